"""`reshape`. PyPTO's accepts any partly valid tensor; in .pto the valid elements must still form a box."""

from collections.abc import Iterator, Sequence
from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._creation import narrowed
from ptoc.pypto._current import refuse
from ptoc.pypto._ir import Role, Value, expression
from ptoc.pypto._scalar import Size, SymbolicScalar, all_same, product, same, size_of, sizes_of
from ptoc.pypto._tensor import Tensor, is_whole, per_axis, read, result


def _divides(divisor: Size, number: Size) -> bool:
    return SymbolicScalar(number).form.exact_quotient(SymbolicScalar(divisor).form) is not None


def _groups(old: list[Size], new: list[Size]) -> Iterator[tuple[list[int], list[int]]]:
    """Runs of old and new axes that hold the same elements, innermost first. Axes of size 1 are left out."""
    olds, news = ([axis for axis, size in enumerate(shape) if not same(size, 1)] for shape in (old, new))
    while olds and news:
        left, right = [olds.pop()], [news.pop()]
        while not same(have := product(old[a] for a in left), want := product(new[a] for a in right)):
            grows_left = (
                have < want if isinstance(have, int) and isinstance(want, int) else isinstance(have, int)
            )
            if olds and (grows_left or not news):
                left.insert(0, olds.pop())
            elif news:
                right.insert(0, news.pop())
            else:
                break
        yield left, right


def _resolved(shape: Sequence[Any], x: Value) -> list[Size]:
    sizes, count = sizes_of(shape), product(x.shape)
    known = product(size for size in sizes if not same(size, -1))
    sizes = [size_of(count // known) if same(size, -1) and not same(known, 0) else size for size in sizes]
    if isinstance(count, int) and isinstance(wanted := product(sizes), int) and wanted != count:
        raise refuse(_kinds.INVALID_VAL, f"{x.shape} has {count} elements, but {list(shape)} has {wanted}")
    return sizes


def reshape(input: Tensor, shape: Sequence[Any], *, valid_shape: Any = None, inplace: bool = False) -> Tensor:
    x = read(input)
    sizes = _resolved(shape, x)
    if inplace and is_whole(x) and narrowed(sizes, valid_shape)[1] is None:
        alias = expression("reshape", x, sizes)
        alias.role = Role.ALIAS
        return result(alias, x.dtype, sizes)
    return reshaped(x, sizes, valid_shape and per_axis("valid_shape", valid_shape, len(sizes)))


def reshaped(x: Value, shape: list[Size], valid_shape: list[Size] | None = None) -> Tensor:
    valid, is_box = list(shape), True
    for olds, news in _groups(x.shape, shape):
        inner_old, inner_new = product(x.shape[a] for a in olds[1:]), product(shape[a] for a in news[1:])
        partial = [axis for axis in olds if not same(x.valid[axis], x.shape[axis])]
        if partial == olds[:1] and _divides(inner_new, inner_old):
            valid[news[0]] = size_of(x.valid[olds[0]] * (inner_old // inner_new))
        elif partial and valid_shape and _repacks(x, olds, [valid_shape[axis] for axis in news]):
            return _packed(x, shape, valid_shape)
        elif partial:
            is_box = False
    within, limits = narrowed(valid if is_box else shape, valid_shape or (None if is_box else valid))
    if is_box and limits is None and all_same(shape, x.shape):
        return result(Value("{0}", [x]), x.dtype, shape, within)
    source = x if is_box else expression("fillpad", x)
    return result(expression("reshape", source, shape, valid_shape=limits), x.dtype, shape, within)


def _repacks(x: Value, olds: list[int], extents: list[Size]) -> bool:
    """Whether the new extents ask for the valid elements of those axes to be laid out afresh."""
    if len(extents) == 1:
        return not _divides(product(x.shape[axis] for axis in olds[1:]), extents[0])
    have = SymbolicScalar(x.valid[olds[0]])
    return len(olds) == 1 and any(same(each, product(extents)) for each in (have, *have.least_of))


def _packed(x: Value, shape: list[Size], valid_shape: list[Size]) -> Tensor:
    """PyPTO closes the gaps between valid elements to merge axes, and opens them to split one."""
    exact = expression("view", x, x.valid, [0] * len(x.shape))
    node = expression("view", expression("reshape", exact, valid_shape), shape, [0] * len(shape))
    return result(node, x.dtype, shape, narrowed(shape, valid_shape)[0])
