"""The methods and operators of `Tensor`, most of which repeat a function."""

import numbers
from collections.abc import Callable, Mapping
from typing import Any

from ptoc.pypto import _writes
from ptoc.pypto._elementwise import PLAIN
from ptoc.pypto._enums import DataType
from ptoc.pypto._products import matmul
from ptoc.pypto._scalar import SymbolicScalar
from ptoc.pypto._subscripts import get_item, set_item
from ptoc.pypto._tensor import Element, Tensor

_ARITHMETIC = {"add": "add", "sub": "sub", "mul": "mul", "truediv": "div", "mod": "remainder", "pow": "pow"}


def _reflected(operation: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda self, other: operation(other, self)


def _equality(operation: Callable[..., Tensor]) -> Callable[..., Any]:
    operands = Tensor | Element | SymbolicScalar | numbers.Real
    return lambda self, other: operation(self, other) if isinstance(other, operands) else NotImplemented


def _product(self: Tensor, other: Tensor) -> Tensor:
    wide = DataType.DT_FP32 if other.dtype.is_float else DataType.DT_INT32
    return matmul(self, other, wide if other.dtype.is_narrow or not other.dtype.is_float else other.dtype)


def assemble(self: Tensor, input: Tensor, offsets: Any) -> None:
    _writes.assemble(input, offsets, self)


def attach(methods: Mapping[str, Callable[..., Any]]) -> None:
    operators = {
        **{name: PLAIN[operation] for name, operation in _ARITHMETIC.items()},
        **{f"r{name}": _reflected(PLAIN[operation]) for name, operation in _ARITHMETIC.items()},
        **{name: PLAIN[name] for name in ("lt", "le", "gt", "ge", "neg")},
        **{name: _equality(PLAIN[name]) for name in ("eq", "ne")},
        "floordiv": PLAIN["floor_div"],
        "pos": lambda self: self,
        "matmul": _product,
        "getitem": get_item,
        "setitem": set_item,
    }
    for name, method in {**methods, **{f"__{name}__": each for name, each in operators.items()}}.items():
        setattr(Tensor, name, method)
