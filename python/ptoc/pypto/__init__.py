"""PyPTO's Python API. A kernel is traced into .pto text, which ptoc compiles and launches.

Run a script with `python -m ptoc.pypto SCRIPT`, or write `import ptoc.pypto as pypto` in it.
"""

import sys as _sys
from importlib.util import find_spec as _find_spec
from types import ModuleType as _ModuleType
from typing import Any as _Any

from ptoc.pypto import _current, _methods, _names
from ptoc.pypto._diagnostics import Error
from ptoc.pypto._session import session


def _submodule(name: str) -> _ModuleType:
    module = _sys.modules[f"{__name__}.{name}"] = _ModuleType(f"{__name__}.{name}")

    def refuse(member: str) -> _Any:
        raise _current.missing(f"{name}.{member}")

    vars(module).update(_names.members_of(name), __getattr__=refuse)
    return module


# `symbolic_scalar` is both a module and a class, and as an attribute the class.
_contents = {name: _submodule(name) for name in _names.submodule_names()} | _names.members_of("")
globals().update(_contents)
_methods.attach(_names.members_of("Tensor"))
__all__ = ["Error", "install", "session"]
__all__ += _contents


def install() -> None:
    """Makes `import pypto` get this package, and stands in for torch_npu if PyTorch lacks it."""
    for suffix in ("", *(f".{name}" for name in _names.submodule_names())):
        _sys.modules[f"pypto{suffix}"] = _sys.modules[__name__ + suffix]
    if _find_spec("torch") and not _find_spec("torch_npu"):
        from ptoc.pypto._stand_in import stand_in

        stand_in()


def __getattr__(name: str) -> _Any:
    raise _current.missing(name)
