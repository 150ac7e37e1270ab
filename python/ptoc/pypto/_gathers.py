"""Reads and writes through tensors of indices."""

from collections.abc import Sequence
from typing import Any

from ptoc.pypto._current import unsupported
from ptoc.pypto._elementwise import element
from ptoc.pypto._ir import Value, expression
from ptoc.pypto._layout import view
from ptoc.pypto._reshape import reshaped
from ptoc.pypto._scalar import least, product, same
from ptoc.pypto._tensor import Tensor, axis_of, like, read, replaced, result, write
from ptoc.pypto._writes import in_shape, move


def gather(input: Tensor, dim: int, index: Tensor) -> Tensor:
    x, picks = read(input), read(index)
    axis = axis_of(dim, len(x.shape))
    valid = [
        extent if place == axis or same(size, have) else least(extent, have)
        for place, (extent, size, have) in enumerate(zip(picks.valid, x.shape, x.valid, strict=False))
    ]
    return result(expression("gather", x, dim, picks), x.dtype, picks.shape, valid)


def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    x, picks = read(input), read(index)
    axis, flat = axis_of(dim, len(x.shape)), in_shape(picks, [product(picks.shape)])
    shape, valid = replaced(x.shape, axis, *flat.shape), replaced(x.valid, axis, *flat.valid)
    chosen = result(expression("index_select", x, dim, flat), x.dtype, shape, valid)
    if flat is picks:
        return chosen
    return reshaped(
        chosen.value, replaced(x.shape, axis, *picks.shape), replaced(x.valid, axis, *picks.valid)
    )


def scatter(input: Tensor, dim: int, index: Tensor, src: Any, *, reduce: str | None = None) -> Tensor:
    if reduce not in (None, "add"):
        raise unsupported(f"`scatter` with reduce={reduce!r}")
    x = read(input)
    return like(expression("scatter", x, dim, index, element(src, x.dtype), reduce=reduce), x)


def scatter_(input: Tensor, dim: int, index: Tensor, src: Any, *, reduce: str | None = None) -> Tensor:
    move(input, scatter(input, dim, index, src, reduce=reduce))
    return input


def scatter_update(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    write("scatter_update({0}, {1}, {2}, {3})", input, dim, read(index), read(src))
    return input


def index_add_(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    scale = "" if alpha == 1 else ", alpha={4}"
    operands = dim, read(index), read(source), element(alpha, input.dtype)
    write(f"index_add_({{0}}, {{1}}, {{2}}, {{3}}{scale})", input, *operands, accumulates=True)
    return input


def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    x = read(input)
    return like(expression("index_add", x, dim, index, source, alpha=element(alpha, x.dtype)), x)


def index_add_by_move(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    move(input, index_add(input, dim, index, source, alpha=alpha))
    return input


def index_put_(input: Tensor, indices: Sequence[Tensor], values: Tensor, accumulate: bool = False) -> None:
    operands = list(indices), read(values), bool(accumulate)
    write("index_put_({0}, {1}, {2}, accumulate={3})", input, *operands, accumulates=bool(accumulate))


def _whole_cache(cache: Tensor) -> Value:
    """PyPTO's paged gathers take only an address from a view, and reach rows beyond its end."""
    window = read(cache)
    if cache.window is None or len(window.shape) != 2:
        return window
    parent, (row, column) = cache.window
    shape = [parent.shape[0] - row, window.shape[1]]
    if same(row, 0) and same(column, 0) and same(shape[1], parent.shape[1]):
        return parent
    return view(Tensor.of(parent), shape, [row, column], valid_shape=[shape[0], window.valid[1]]).value


def gather_in_ub(param: Tensor, indices: Tensor, block_table: Tensor, block_size: int, axis: int) -> Tensor:
    x, picks = _whole_cache(param), read(indices)
    node = expression("gather_in_ub", x, picks, block_table, block_size, axis)
    return result(node, x.dtype, [picks.shape[-1], x.shape[-1]], [picks.valid[-1], x.valid[-1]])


def gather_in_l1(
    src: Tensor,
    indices: Tensor,
    block_table: Tensor,
    block_size: int,
    size: int,
    is_b_matrix: bool,
    is_trans: bool,
) -> Tensor:
    x, picks = _whole_cache(src), read(indices)
    # `is_trans` says how the product will read the rows; the result is not transposed.
    node = expression("gather_in_l1", x, picks, block_table, block_size, size, is_b_matrix, False)
    return result(node, x.dtype, [picks.shape[-1], size], [picks.valid[-1], least(size, x.valid[-1])])
