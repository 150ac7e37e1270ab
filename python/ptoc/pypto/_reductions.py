"""Reductions, running totals, sorts and the composites built on them."""

from collections.abc import Callable
from typing import Any

from ptoc.pypto._elementwise import apply, cast
from ptoc.pypto._enums import DataType
from ptoc.pypto._ir import Value, expression
from ptoc.pypto._layout import items_of
from ptoc.pypto._scalar import least, size_of
from ptoc.pypto._tensor import Tensor, axis_of, like, read, replaced, result

_INDEX = DataType.DT_INT32


def _reduced(node: Value, x: Value, dims: Any, keepdim: bool, dtype: DataType | None = None) -> Tensor:
    shape, valid, kept = x.shape, x.valid, [1] * keepdim
    for axis in sorted({axis_of(dim, len(x.shape)) for dim in dims}, reverse=True):
        shape, valid = replaced(shape, axis, *kept), replaced(valid, axis, *kept)
    return result(node, dtype or x.dtype, shape or [1], valid or [1])


def _reduction(name: str, dtype: DataType | None = None) -> Callable[..., Tensor]:
    def reduce(input: Tensor, dim: int = -1, keepdim: bool = False) -> Tensor:
        x = read(input)
        return _reduced(expression(name, x, dim, keepdim=bool(keepdim)), x, [dim], bool(keepdim), dtype)

    return reduce


sum, prod, amax, amin = map(_reduction, ("sum", "prod", "amax", "amin"))
argmax, argmin = _reduction("argmax", _INDEX), _reduction("argmin", _INDEX)


def var(input: Tensor, dim: Any = None, correction: float = 1, keepdim: bool = False) -> Tensor:
    x = read(input)
    dims = [dim] if isinstance(dim, int) else list(dim or range(len(x.shape)))
    return _reduced(expression("var", x, dims, correction=correction, keepdim=keepdim), x, dims, keepdim)


def _running(name: str, input: Tensor, dim: int) -> Tensor:
    x = read(input if input.dtype.is_float else cast(input, DataType.DT_INT64))  # As in PyTorch.
    return like(expression(name, x, dim), x)


def cumsum(input: Tensor, dim: int) -> Tensor:
    return _running("cumsum", input, dim)


def cumprod(input: Tensor, dim: int) -> Tensor:
    return _running("cumprod", input, dim)


def topk(
    input: Tensor, k: int, dim: int | None = None, largest: bool = True, algo: object = None
) -> list[Tensor]:
    x, dim = read(input), -1 if dim is None else dim
    axis = axis_of(dim, len(x.shape))
    shape, valid = replaced(x.shape, axis, size_of(k)), replaced(x.valid, axis, least(k, x.valid[axis]))
    node = expression("topk", x, k, dim, *([] if largest else [False]))
    return items_of(node, [x.dtype, _INDEX], shape, valid)


def argsort(input: Tensor, dim: int | None = None, descending: bool = False) -> Tensor:
    x = read(input)
    return like(expression("argsort", x, -1 if dim is None else dim, descending=bool(descending)), x, _INDEX)


def softmax(input: Tensor, dim: int) -> Tensor:
    x = read(input)
    return like(expression("softmax", x, dim), x)


def rms_norm(input: Tensor, gamma: Tensor | None = None, epsilon: float = 1e-6) -> Tensor:
    x = read(input)
    return like(expression("rms_norm", x, gamma, epsilon), x)


def online_softmax(scores: Tensor, scale: float) -> list[Tensor]:
    scaled = apply("*", scores, scale)
    highest = amax(scaled, 0, True)
    weights = apply("exp", apply("-", scaled, highest))
    return [cast(weights, DataType.DT_BF16), highest, sum(weights, 0, True)]


def online_softmax_update(
    previous_max: Tensor,
    previous_sum: Tensor,
    previous_output: Tensor,
    current_max: Tensor,
    current_sum: Tensor,
    current_output: Tensor,
) -> list[Tensor]:
    highest = apply("maximum", previous_max, current_max)
    old, new = (apply("exp", apply("-", each, highest)) for each in (previous_max, current_max))
    pairs = (previous_sum, current_sum), (previous_output, current_output)
    return [highest, *(apply("+", apply("*", a, old), apply("*", b, new)) for a, b in pairs)]
