"""`x[...]` and `x[...] = value`."""

from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._current import active_trace, refuse, unsupported
from ptoc.pypto._elementwise import element
from ptoc.pypto._gathers import gather, scatter_
from ptoc.pypto._ir import Binding, Operand, Role, Value
from ptoc.pypto._layout import window_extents
from ptoc.pypto._scalar import Size, SymbolicScalar, all_same, same, size_of, unknown
from ptoc.pypto._tensor import Tensor, read, result, write
from ptoc.pypto._writes import assemble, in_shape, move

_ALL = slice(None)


def _is_all(entry: Any) -> bool:
    return isinstance(entry, slice) and entry.start is None and entry.stop is None and entry.step is None


class _Window:
    """A subscript, with one entry for each axis."""

    def __init__(self, key: Any, shape: list[Size]) -> None:
        entries = list(key) if isinstance(key, tuple) else [key]
        gap = next((place for place, entry in enumerate(entries) if entry is ...), len(entries))
        before, after = entries[:gap], entries[gap + 1 :]
        if (missing := len(shape) - len(before) - len(after)) < 0:
            raise refuse(_kinds.INVALID_VAL, f"there are too many indices for a tensor of rank {len(shape)}")
        self.offsets: list[Size] = []
        self.sizes: list[Size] = []
        self.kept: list[int] = []
        self._parts: list[Operand] = []
        for axis, entry in enumerate([*before, *[_ALL] * missing, *after]):
            self._add(axis, entry, shape[axis])

    def _add(self, axis: int, entry: Any, size: Size) -> None:
        def position(bound: Any, default: Size) -> Size:
            bound = default if bound is None else size_of(bound)
            return size_of(size + bound) if isinstance(bound, int) and bound < 0 else bound

        if not isinstance(entry, slice):
            if entry is None or isinstance(entry, Tensor | list):
                raise unsupported(f"a {type(entry).__name__} as an index")
            start = position(entry, 0)
            self.offsets, self.sizes, self._parts = (
                [*self.offsets, start],
                [*self.sizes, 1],
                [*self._parts, start],
            )
            return
        if entry.step is not None and not same(entry.step, 1):
            raise unsupported("a slice with a step, which PyPTO lacks too")
        start, stop = position(entry.start, 0), position(entry.stop, size)
        self.offsets.append(start)
        self.sizes.append(size_of(stop - start))
        self.kept.append(axis)
        self._parts.append(_ALL if same(start, 0) and same(stop, size) else slice(start, stop))

    def spelling(self, first_place: int) -> tuple[str, list[Operand]]:
        """A template for what stands between the brackets, and its operands."""
        parts = list(self._parts)
        while len(parts) > 1 and parts[-1] is _ALL:
            parts.pop()
        texts: list[str] = []
        operands: list[Operand] = []
        for part in parts:
            new = [] if part is _ALL else [part.start, part.stop] if isinstance(part, slice) else [part]
            texts.append(":".join(f"{{{first_place + len(operands) + n}}}" for n in range(len(new))) or ":")
            operands += new
        return ", ".join(texts), operands


def _is_whole_tensor(key: Any) -> bool:
    return all(map(_is_all, key if isinstance(key, tuple) else [key]))


def get_item(self: Tensor, key: Any) -> Any:
    if _is_whole_tensor(key):
        return self
    if isinstance(key, slice) and isinstance(key.stop, Tensor):
        return gather(self, key.start, key.stop)
    x = read(self)
    window = _Window(key, x.shape)
    text, operands = window.spelling(1)
    node = Value(f"{{0}}[{text}]", [x, *operands], (Binding.ATOM,))
    if not window.kept:
        return _scalar_at(node, self, window.offsets)
    node.role = Role.VIEW
    valid = window_extents(x, window.sizes, window.offsets)
    view = result(node, x.dtype, [window.sizes[a] for a in window.kept], [valid[a] for a in window.kept])
    if len(window.kept) == len(x.shape):
        view.window = x, window.offsets
    return view


def _scalar_at(node: Value, tensor: Tensor, position: list[Size]) -> SymbolicScalar:
    """Two reads of an unchanged element are one scalar."""
    if tensor.dtype.is_float:
        raise refuse(
            _kinds.INVALID_TYPE, f"only an integer can be read as a scalar, not a {tensor.dtype.name}"
        )
    trace, x = active_trace(), node.operands[0]
    key = trace.block, x, len(x.root.writes), *(SymbolicScalar(each).form for each in position)
    scalar = unknown(trace.add(node))
    scalar.form = trace.elements.setdefault(key, scalar).form
    return scalar


def set_item(self: Tensor, key: Any, value: Any) -> None:
    if isinstance(key, slice) and isinstance(key.stop, Tensor):
        scatter_(self, key.start, key.stop, value)
        return
    if _is_whole_tensor(key) and isinstance(value, Tensor):
        move(self, value)
        return
    window = _Window(key, self.shape)
    text, operands = window.spelling(2)
    if not isinstance(value, Tensor):
        write(f"{{0}}[{text}] = {{1}}", self, element(value, self.dtype), *operands)
    elif all_same(value.shape, [window.sizes[axis] for axis in window.kept]):
        write(f"{{0}}[{text}] = {{1}}", self, value, *operands)
    else:  # PyPTO disregards where a slice stops.
        sizes = iter(value.shape)
        if value.dim != len(window.kept):
            raise refuse(
                _kinds.INVALID_VAL, f"a tensor of rank {value.dim} cannot fill {len(window.kept)} slices"
            )
        shape = [next(sizes) if axis in window.kept else 1 for axis in range(self.dim)]
        assemble(Tensor.of(in_shape(read(value), shape)), window.offsets, self)
