"""Operations that rearrange elements."""

from collections.abc import Iterable, Sequence
from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._creation import narrowed
from ptoc.pypto._current import active_trace, refuse, unsupported
from ptoc.pypto._elementwise import broadcast, element
from ptoc.pypto._enums import DataType
from ptoc.pypto._ir import Binding, Role, Value, expression
from ptoc.pypto._scalar import Size, all_same, ceildiv, least, product, same, size_of, sizes_of
from ptoc.pypto._tensor import (
    Tensor,
    axis_of,
    extent_of,
    is_whole,
    like,
    per_axis,
    read,
    replaced,
    result,
    valid_extent,
)


def window_extents(x: Value, shape: list[Size], offsets: list[Size]) -> list[Size]:
    # An offset is checked to lie within its axis, so the window's first element exists.
    return [
        1 if same(size, 1) and same(whole, extent) else least(size, extent - offset)
        for size, offset, whole, extent in zip(shape, offsets, x.shape, x.valid, strict=True)
    ]


def view(
    input: Tensor,
    shape: Any = None,
    offsets: Any = None,
    *,
    valid_shape: Any = None,
    dtype: DataType | None = None,
) -> Tensor:
    x = read(input)
    if dtype is not None:
        sizes, extents = (
            [*each[:-1], size_of(each[-1] * input.dtype.bits // dtype.bits)] for each in (x.shape, x.valid)
        )
        return result(expression("view", x, dtype=dtype), dtype, sizes, extents)
    if shape is None or offsets is None:
        raise refuse(_kinds.BAD_CALL, "`view` needs a shape and offsets, or a dtype")
    sizes, starts = per_axis("shape", shape, len(x.shape)), per_axis("offsets", offsets, len(x.shape))
    sizes = [size_of(x.shape[a] - starts[a]) if same(size, -1) else size for a, size in enumerate(sizes)]
    valid = narrowed(window_extents(x, sizes, starts), valid_shape)[0]
    # Even a limit that changes no extent matters: an empty window may start outside its tensor.
    node = expression("view", x, sizes, starts, valid_shape=narrowed(sizes, valid_shape)[1])
    node.role = Role.VIEW
    window = result(node, x.dtype, sizes, valid)
    window.window = x, starts
    return window


def clone(input: Tensor) -> Tensor:
    return Tensor.of(active_trace().copy(read(input)))


def unsqueeze(input: Tensor, dim: int) -> Tensor:
    x = read(input)
    axis = axis_of(dim, len(x.shape) + 1)
    shape, valid = ([*each[:axis], 1, *each[axis:]] for each in (x.shape, x.valid))
    return result(expression("unsqueeze", x, dim), x.dtype, shape, valid)


def _reordered(node: Value, x: Value, order: list[int]) -> Tensor:
    return result(node, x.dtype, [x.shape[axis] for axis in order], [x.valid[axis] for axis in order])


def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    x = read(input)
    a, b = axis_of(dim0, len(x.shape)), axis_of(dim1, len(x.shape))
    order = [{a: b, b: a}.get(axis, axis) for axis in range(len(x.shape))]
    return _reordered(expression("transpose", x, dim0, dim1), x, order)


def permute(input_tensor: Tensor, dims: Sequence[int]) -> Tensor:
    x = read(input_tensor)
    return _reordered(expression("permute", x, dims), x, [axis_of(dim, len(x.shape)) for dim in dims])


def expand_clone(input: Tensor, shape: Sequence[Size], *, valid_shape: Any = None) -> Tensor:
    x, sizes = read(input), sizes_of(shape)
    valid, limits = narrowed(broadcast([(x.shape, x.valid), (sizes, sizes)])[1], valid_shape)
    return result(expression("expand_clone", x, sizes, valid_shape=limits), x.dtype, sizes, valid)


def concat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    pieces = [read(each) for each in tensors]
    if len({len(each.shape) for each in pieces}) != 1:
        raise refuse(_kinds.INVALID_VAL, "`concat` needs one or more tensors of one rank")
    axis = axis_of(dim, len(pieces[0].shape))
    shape, valid = broadcast([(replaced(x.shape, axis, 1), replaced(x.valid, axis, 1)) for x in pieces])
    start = sum(each.shape[axis] for each in pieces[:-1])
    shape[axis], valid[axis] = sizes_of([start + pieces[-1].shape[axis], start + pieces[-1].valid[axis]])
    # In PyPTO a piece takes its whole size, however much of it is valid.
    padded = [x if same(x.shape[axis], x.valid[axis]) else _padded_along(x, axis) for x in pieces[:-1]]
    return result(expression("concat", [*padded, pieces[-1]], dim), pieces[0].dtype, shape, valid)


def _padded_along(x: Value, axis: int) -> Value:
    whole = expression("fillpad", x)
    if all_same(replaced(x.valid, axis), replaced(x.shape, axis)):
        return whole
    limits = [
        size if other == axis or same(size, extent) else extent_of(x, other)
        for other, (size, extent) in enumerate(zip(x.shape, x.valid, strict=True))
    ]
    return expression("view", whole, x.shape, [0] * len(x.shape), valid_shape=limits)


def _require_constant_mode(mode: str) -> None:
    if mode != "constant":
        raise unsupported(f"the padding mode {mode!r}")


def fillpad(x: Tensor, mode: str = "constant", value: Any = 0) -> Tensor:
    _require_constant_mode(mode)
    source = read(x)
    return result(expression("fillpad", source, element(value, source.dtype)), source.dtype, source.shape)


def pad(x: Tensor, padding: Sequence[int], mode: str = "constant", value: Any = 0) -> Tensor:
    _require_constant_mode(mode)
    source = read(x)
    shape, valid = list(source.shape), list(source.valid)
    for place, amount in enumerate(padding):
        axis = axis_of(-1 - place // 2, len(shape))
        shape[axis], valid[axis] = size_of(shape[axis] + amount), size_of(valid[axis] + amount)
    node = expression("pad", source, padding, value=element(value, source.dtype))
    return result(node, source.dtype, shape, valid)


def tril(input: Tensor, diagonal: Size = 0) -> Tensor:
    x = read(input)
    return like(expression("tril", x, diagonal), x)


def triu(input: Tensor, diagonal: Size = 0) -> Tensor:
    x = read(input)
    return like(expression("triu", x, diagonal), x)


def items_of(
    node: Value, dtypes: list[DataType | None], shape: list[Size], valid: list[Size]
) -> list[Tensor]:
    """The results of an operation that gives a list."""
    both = active_trace().add(node)
    return [
        result(Value("{0}[{1}]", [both, place], (Binding.ATOM,)), dtype, shape, valid)
        for place, dtype in enumerate(dtypes)
    ]


def with_traced_extents(tensor: Tensor, sources: list[Value], axes: Iterable[int] = (-1,)) -> Tensor:
    """Leaves the valid extents of a new result to the compiler, unless its sources are whole."""
    if not all(map(is_whole, sources)):
        for axis in axes:
            tensor.value.valid[axis] = valid_extent(tensor.value, axis % len(tensor.value.shape))
    return tensor


def interleave(input: Tensor, other: Tensor) -> list[Tensor]:
    x, y = read(input), read(other)
    halves = items_of(expression("interleave", x, y), [x.dtype] * 2, x.shape, x.valid)
    return [with_traced_extents(half, [x, y]) for half in halves]


def deinterleave(input: Tensor, other: Tensor | None = None) -> list[Tensor]:
    sources = [read(each) for each in (input, other) if each is not None]
    x = sources[0]
    last = size_of(x.shape[-1] * len(sources) // 2)
    halves = items_of(
        expression("deinterleave", *sources), [x.dtype] * 2, [*x.shape[:-1], last], [*x.valid[:-1], last]
    )
    return [with_traced_extents(half, sources) for half in halves]


def gathermask(self: Tensor, pattern_mode: int) -> Tensor:
    x = read(self)
    last = size_of(ceildiv(x.shape[-1], 1 if pattern_mode == 7 else 2 if pattern_mode <= 2 else 4))
    kept = result(
        expression("gathermask", x, pattern_mode), x.dtype, [*x.shape[:-1], last], [*x.valid[:-1], last]
    )
    return with_traced_extents(kept, [x])


def _as_flat(node: Value, input: Tensor, dtype: DataType) -> Tensor:
    x = input.read()
    shape, valid = ([size_of(product(each) * input.dtype.bits // dtype.bits)] for each in (x.shape, x.valid))
    return result(node, dtype, shape, valid)


def pack(input: Tensor) -> Tensor:
    return _as_flat(expression("pack", read(input)), input, DataType.DT_UINT8)


def unpack(input: Tensor, dtype: DataType) -> Tensor:
    return _as_flat(expression("unpack", read(input), dtype), input, dtype)
