"""Loads modules that ptoc compiled, and launches their kernels on DLPack tensors without copying them.

module = ptoc.load("scale.ptom")
module["scale"](x, 2.0, y)
"""

from ptoc._kernel import Kernel, Stats
from ptoc._module import Module, load
from ptoc._runtime import Error, version
from ptoc._signature import Parameter
from ptoc._tensors import BFloat16Bits

__all__ = ["BFloat16Bits", "Error", "Kernel", "Module", "Parameter", "Stats", "load"]
__version__: str = version().decode()
