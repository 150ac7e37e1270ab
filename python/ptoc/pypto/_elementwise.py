"""Operations that work on each element, with broadcasting."""

import math
import numbers
from collections.abc import Callable
from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._current import refuse, unsupported
from ptoc.pypto._enums import CastMode, DataType, SaturationMode
from ptoc.pypto._ir import Value, expression
from ptoc.pypto._scalar import Size, least, same
from ptoc.pypto._tensor import Element, Tensor, like, read, result

Operation = Callable[..., Tensor]
_FP32, _BOOL = DataType.DT_FP32, DataType.DT_BOOL
# The least numbers that round to infinity.
_OVERFLOW = {_FP32: 2.0**128 - 2.0**103, DataType.DT_BF16: 2.0**128 - 2.0**119, DataType.DT_FP16: 65520.0}


def element(number: Any, dtype: DataType | None) -> Any:
    """A scalar as PyPTO stores it in an element: floats overflow to infinity, and integers wrap."""
    number = number.value if isinstance(number, Element) else number
    if dtype is None or not isinstance(number, numbers.Real):
        return number
    if dtype.is_float:
        real = float(number)
        return math.copysign(math.inf, real) if math.fabs(real) >= _OVERFLOW.get(dtype, math.inf) else real
    if dtype is _BOOL:
        return bool(number)
    if not math.isfinite(number):
        raise refuse(_kinds.INVALID_VAL, f"{dtype.name} cannot hold {number}")
    lowest = 0 if "UINT" in dtype.name else -(1 << dtype.bits - 1)
    return (int(float(number) if isinstance(number, float) else math.floor(number)) - lowest) % (
        1 << dtype.bits
    ) + lowest


def broadcast(operands: list[tuple[list[Size], list[Size]]]) -> tuple[list[Size], list[Size]]:
    """The shape and valid extents of a result. The compiler checks that the shapes agree."""
    shape: list[Size] = []
    valid: list[Size] = []
    for axis in range(-max(len(sizes) for sizes, _ in operands), 0):
        present = [(sizes[axis], extents[axis]) for sizes, extents in operands if len(sizes) >= -axis]
        unstretched = [pair for pair in present if not same(pair[0], 1)] or present
        shape.append(min((size for size, _ in unstretched), key=lambda size: not isinstance(size, int)))
        partial = [extent for size, extent in unstretched if not same(size, extent)]
        valid.append(least(*partial) if partial else shape[-1])
    return shape, valid


def _broadcast_result(node: Value, dtype: DataType | None) -> Tensor:
    tensors = [each for each in node.operands if isinstance(each, Value) and each.dtype]
    return result(node, dtype, *broadcast([(each.shape, each.valid) for each in tensors]))


def _operand(given: Any, dtype: DataType) -> Any:
    if isinstance(given, Tensor):
        return given.read()
    number = given.value if isinstance(given, Element) else given
    # Floats keep their own value, which is closer to what was meant than PyPTO's rounded one.
    return (
        element(number, _FP32)
        if dtype.is_float
        else element(number, dtype)
        if type(number) is int
        else number
    )


def apply(operation: str, *operands: Any, dtype: DataType | None = None, **keywords: Any) -> Tensor:
    first = next((each for each in operands if isinstance(each, Tensor)), None)
    if first is None:
        raise refuse(_kinds.INVALID_TYPE, f"`{operation}` needs a tensor")
    node = expression(operation, *(_operand(each, first.dtype) for each in operands), **keywords)
    return _broadcast_result(node, dtype or first.dtype)


def _operation(spelling: str, count: int, dtype: DataType | None = None) -> Operation:
    def function(*operands: Any, precision_type: object = None, **named: Any) -> Tensor:
        """The operands have many names in PyPTO, so any keywords will do. A precision may follow them."""
        given = [*operands[:count], *(named[key] for key in sorted(named, key=lambda key: key == "other"))]
        if len(given) != count or len(operands) > count + 1:
            raise refuse(
                _kinds.BAD_CALL, f"`{spelling}` takes {count} operands, but got {len(operands) + len(named)}"
            )
        return apply(spelling, *given, dtype=dtype)

    return function


_UNARY = """abs acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp expm1 floor log log10 log1p
    log2 reciprocal relu rsqrt sigmoid sign sin sinh sqrt tan tanh trunc"""
_BINARY = "atan2 ceil_div copysign expand_exp_dif fmod gcd hypot maximum minimum pow"
_OPERATORS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "div": "/",
    "floor_div": "//",
    "remainder": "%",
    "bitwise_and": "&",
    "bitwise_or": "|",
    "bitwise_xor": "^",
    "bitwise_left_shift": "<<",
    "bitwise_right_shift": ">>",
}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "greater": ">"}

# The operations that need no code of their own.
PLAIN: dict[str, Operation] = {
    **{name: _operation(name, 1) for name in _UNARY.split()},
    **{name: _operation(name, 2) for name in _BINARY.split()},
    **{name: _operation(symbol, 2) for name, symbol in _OPERATORS.items()},
    **{name: _operation(symbol, 2, _BOOL) for name, symbol in _COMPARISONS.items()},
    **{name: _operation(name, 1, _BOOL) for name in ("isfinite", "isnan", "logical_not", "signbit")},
    "logical_and": _operation("logical_and", 2, _BOOL),
    "neg": _operation("-", 1),
    "bitwise_not": _operation("~", 1),
}


def cast(
    input: Tensor,
    dtype: DataType,
    mode: CastMode = CastMode.CAST_NONE,
    satmode: SaturationMode = SaturationMode.OFF,
) -> Tensor:
    x, saturate = read(input), satmode is SaturationMode.ON
    if dtype is x.dtype and mode is CastMode.CAST_NONE and not saturate:
        return input
    if mode is CastMode.CAST_ODD:
        raise unsupported("CastMode.CAST_ODD")
    if dtype is x.dtype is _FP32 and mode is not CastMode.CAST_NONE:  # PyPTO rounds to a whole number.
        return _round_in_mode(input, mode)
    return like(expression("cast", x, dtype, mode=mode.value or None, saturate=saturate), x, dtype)


def _round_in_mode(x: Tensor, mode: CastMode) -> Tensor:
    if mode is not CastMode.CAST_ROUND:
        return apply("round" if mode is CastMode.CAST_RINT else mode.value, x)
    whole = apply("trunc", x)
    half_or_more = apply(">=", apply("abs", apply("-", x, whole)), 0.5, dtype=_BOOL)
    return where(half_or_more, apply("+", whole, apply("sign", x)), whole)


def exp2(input: Tensor) -> Tensor:
    return apply("exp2", input if input.dtype.is_float else cast(input, _FP32))


def round(input: Tensor, decimals: int = 0) -> Tensor:
    return apply("round", input, decimals=decimals or None)


def clip(input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    if isinstance(min, Tensor) or isinstance(max, Tensor):
        floored = input if min is None else apply("maximum", input, min)
        return floored if max is None else apply("minimum", floored, max)
    x = read(input)
    bounds = [bound.value if isinstance(bound, Element) else bound for bound in (min, max)]
    bounds = [element(bound, _FP32 if input.dtype.is_float else DataType.DT_INT64) for bound in bounds]
    return like(expression("clip", x, *bounds), x)


def where(condition: Tensor, input: Any, other: Any) -> Tensor:
    typed = sorted((input, other), key=lambda each: not isinstance(each, Tensor))
    dtype = next((each.dtype for each in typed if isinstance(each, Tensor | Element)), _FP32)
    arms = [each.read() if isinstance(each, Tensor) else element(each, dtype) for each in (input, other)]
    node = expression("where", read(condition), *arms)
    if isinstance(typed[0], Tensor):
        return _broadcast_result(node, dtype)
    implied = _FP32 if dtype.is_float else _BOOL if dtype is _BOOL else DataType.DT_INT32
    return cast(_broadcast_result(node, implied), dtype)


def lrelu(other: Tensor, negative_slope: Any = 0.01) -> Tensor:
    return apply("lrelu", other, negative_slope)


def prelu(self: Tensor, weight: Tensor) -> Tensor:
    x = read(self)
    return like(expression("prelu", x, weight), x)


def quantize(input: Tensor, scale: Any, otype: DataType, axis: int, zero_points: Any = None) -> Tensor:
    x = read(input)
    return like(expression("quantize", x, scale, otype, axis, zero_points=zero_points), x, otype)


def dequantize(input: Tensor, scale: Any, otype: DataType, axis: int, zero_points: Any = None) -> Tensor:
    x = read(input)
    return like(expression("dequantize", x, scale, otype, axis, zero_points=zero_points), x, otype)


def scalar_divide(tensor: Tensor, other: Any, reverse: bool = False) -> Tensor:
    return apply("/", other, tensor) if reverse else apply("/", tensor, other)
