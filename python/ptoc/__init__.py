"""Compiles kernels, and launches them on NumPy, PyTorch and other DLPack tensors without copying those.

module = ptoc.compile("scale.pto", target="host")
module["scale"](x, 2.0, y)
"""

import importlib
from typing import Any

from ptoc._communicator import Communicator
from ptoc._compile import compile
from ptoc._constant import Constant
from ptoc._errors import CompileWarning, Diagnostic, Error, Note
from ptoc._kernel import Kernel, Stats
from ptoc._module import Module, load
from ptoc._runtime import version
from ptoc._signature import Parameter
from ptoc._tensors import BFloat16Bits

__all__ = [
    "BFloat16Bits",
    "Communicator",
    "CompileWarning",
    "Constant",
    "Diagnostic",
    "Error",
    "Kernel",
    "Module",
    "Note",
    "Parameter",
    "Stats",
    "compile",
    "load",
]
__version__: str = version().decode()


def __getattr__(name: str) -> Any:
    """PyTorch is imported only by those who use `ptoc.torch`."""
    if name != "torch":
        raise AttributeError(f"module 'ptoc' has no attribute {name!r}")
    return importlib.import_module("ptoc.torch")
