"""Operations that make a tensor from numbers."""

import math
from collections.abc import Sequence
from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._current import refuse
from ptoc.pypto._elementwise import element
from ptoc.pypto._enums import DataType
from ptoc.pypto._ir import expression
from ptoc.pypto._scalar import Size, all_same, ceildiv, least, maximum, size_of, sizes_of
from ptoc.pypto._tensor import Tensor, per_axis, read, result


def narrowed(extents: list[Size], valid_shape: Sequence[Size] | None) -> tuple[list[Size], list[Size] | None]:
    """The extents within `valid_shape`, and what to pass as `valid_shape`: None if it changes nothing."""
    if not valid_shape:
        return extents, None
    limits = per_axis("valid_shape", valid_shape, len(extents))
    within = [least(limit, extent) for limit, extent in zip(limits, extents, strict=True)]
    return within, None if all_same(within, extents) else limits


def full(size: Sequence[Size], fill_value: Any, dtype: DataType, *, valid_shape: Any = None) -> Tensor:
    shape = sizes_of(size)
    valid, limits = narrowed(shape, valid_shape)
    node = expression("full", shape, element(fill_value, dtype), dtype, valid_shape=limits)
    return result(node, dtype, shape, valid)


def _constant(operation: str, size: tuple[Any, ...], dtype: DataType | None) -> Tensor:
    shape = sizes_of(size[0] if size and isinstance(size[0], Sequence) else size)
    dtype = dtype or DataType.DT_FP32
    return result(expression(operation, shape, dtype), dtype, shape)


def zeros(*size: Any, dtype: DataType | None = None) -> Tensor:
    return _constant("zeros", size, dtype)


def ones(*size: Any, dtype: DataType | None = None) -> Tensor:
    return _constant("ones", size, dtype)


def range_of(bounds: Sequence[Any]) -> tuple[Any, Any, Any]:
    if not 1 <= len(bounds) <= 3:
        raise refuse(_kinds.BAD_CALL, f"expected [start,] stop[, step], but got {len(bounds)} arguments")
    start, stop, step = (0, bounds[0], 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    if isinstance(step, int | float) and step == 0:
        raise refuse(_kinds.INVALID_VAL, "the step is 0")
    return start, stop, step


def arange(*bounds: Any) -> Tensor:
    start, stop, step = range_of(bounds)
    if any(isinstance(each, float) for each in bounds):
        dtype, count = DataType.DT_FP32, max(math.ceil((stop - start) / step), 0)
        return result(expression("arange", *bounds, dtype=dtype), dtype, [count])
    is_wide = any(isinstance(each, int) and not -(2**31) <= each < 2**31 for each in bounds)
    dtype = DataType.DT_INT64 if is_wide else DataType.DT_INT32
    length = ceildiv(stop - start, step) if int(step) > 0 else ceildiv(start - stop, -step)
    node = expression("arange", *bounds, dtype=dtype if is_wide else None)
    return result(node, dtype, [size_of(maximum(length, 0))])


def one_hot(input: Tensor, num_classes: int) -> Tensor:
    x, wide = read(input), DataType.DT_INT64
    node = expression("cast", expression("one_hot", x, num_classes), wide)
    return result(node, wide, [*x.shape, num_classes], [*x.valid, num_classes])


def _random(operation: str, shape: Any, key: Any, counter: Any, alg: Any, dtype: DataType | None) -> Tensor:
    dtype = dtype or DataType.DT_FP32
    key, counter = ([element(word, DataType.DT_INT64) for word in words] for words in (key, counter))
    # PyPTO disregards the counter's first word.
    return result(expression(operation, shape, key, [0, *counter[1:]], alg, dtype), dtype, sizes_of(shape))


def uniform(shape: Any, key: Any, counter: Any, alg: Any, dtype: DataType) -> Tensor:
    return _random("uniform", shape, key, counter, alg, dtype)


def normal(shape: Any, key: Any, counter: Any, alg: Any, dtype: DataType) -> Tensor:
    return _random("normal", shape, key, counter, alg, dtype)
