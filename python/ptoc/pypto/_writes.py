"""Moves and assembles. Any tensor can be written to; `_buffers` later makes it a buffer."""

from collections.abc import Sequence
from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._creation import full
from ptoc.pypto._current import active_trace, refuse
from ptoc.pypto._elementwise import apply, cast
from ptoc.pypto._enums import DataType
from ptoc.pypto._ir import Role, Value, expression
from ptoc.pypto._layout import tril, triu
from ptoc.pypto._reshape import reshaped
from ptoc.pypto._scalar import Size, all_same, product, same
from ptoc.pypto._tensor import Tensor, is_fresh, is_unwritten, is_whole, per_axis, read, write
from ptoc.pypto._trace import known_before


def assemble(*arguments: Any, parallel: bool = False) -> None:
    if len(arguments) != (2 if arguments and isinstance(arguments[0], Sequence) else 3):
        raise refuse(
            _kinds.BAD_CALL, "`assemble` takes (tensor, offsets, target) or ([(tensor, offsets)], target)"
        )
    for source, offsets in arguments[0] if len(arguments) == 2 else [arguments[:2]]:
        write("assemble({1}, {2}, {0})", arguments[-1], read(source), list(offsets))


def atomic_add(src: Tensor, offsets: Sequence[Size], dst: Tensor) -> None:
    write(
        "atomic_add({1}, {2}, {0})", dst, read(src), per_axis("offsets", offsets, dst.dim), accumulates=True
    )


def fits(value: Value, buffer: Value) -> bool:
    return value.dtype is buffer.dtype and same(product(value.shape), product(buffer.shape))


def in_shape(value: Value, shape: list[Size]) -> Value:
    return value if all_same(value.shape, shape) else reshaped(value, shape).value


def alias_in_shape(buffer: Value, shape: list[Size]) -> Value:
    if all_same(buffer.shape, shape):
        return buffer
    alias = expression("reshape", buffer, shape)
    alias.role, alias.dtype, alias.shape, alias.valid = Role.ALIAS, buffer.dtype, shape, shape
    return active_trace().add(alias)


def move(self: Tensor, other: Tensor) -> None:
    """`self[:] = other`. It writes to a parameter; any other tensor denotes `other` from now on."""
    trace, source = active_trace(), read(other)
    target = self.storage()
    root = target.root
    if root.role is Role.PARAMETER:
        _move_to_parameter(self, source)
    elif is_fresh(source) and root.block is not trace.block:
        if is_unwritten(root):
            _retype(root, source)
    elif is_fresh(source) or (source.role is Role.ALIAS and (is_fresh(root) or source.root is root)):
        self.denote(source)
    elif root.block is trace.block:
        self.denote(trace.copy(source))
        self.value.names.update(target.names)
        if root.role is Role.VIEW:
            trace.moved_views.append(self.value)
    else:
        _move_across_blocks(self, source)


def _move_to_parameter(tensor: Tensor, source: Value) -> None:
    target = tensor.value
    if source.root is target.root:
        return
    if is_fresh(source):  # PyPTO's way to give an output its shape, before it is assembled.
        active_trace().emptied_parameters.setdefault(target.root, active_trace().location)
        return
    if len(source.shape) != len(target.shape) or (fits(source, target) and is_whole(source)):
        source = in_shape(source, target.shape)
    if all_same(source.shape, target.shape):
        write("{0}[:] = {1}", tensor, source)
    else:
        write("assemble({1}, {2}, {0})", tensor, source, [0] * len(target.shape))


def _retype(buffer: Value, model: Value) -> bool:
    """Gives a `tensor()` that holds nothing yet the type of what is first moved in."""
    shape = [known_before(size, buffer) for size in model.shape]
    if None in shape:
        return False
    buffer.operands, buffer.dtype = [shape, model.dtype], model.dtype
    buffer.shape = buffer.valid = model.shape
    return True


def _move_across_blocks(tensor: Tensor, source: Value) -> None:
    trace, root = active_trace(), tensor.value.root
    if is_unwritten(root) and tensor.value is root:
        _retype(root, source)
    if not fits(source, root):
        raise refuse(
            _kinds.NAME_CARRIED,
            f"a run-time loop or branch cannot change {tensor!r}, which was made outside it, "
            f"to {Tensor.of(source)!r}",
        )
    snapshot = trace.copy(source)
    holder = tensor.value if all_same(tensor.shape, root.shape) else alias_in_shape(tensor.value, root.shape)
    written = trace.fill(holder, in_shape(snapshot, root.shape))
    tensor.denote(alias_in_shape(holder, source.shape))
    if not is_whole(source):
        tensor.last_move = snapshot, written


def _moved(self: Tensor, new: Tensor) -> Tensor:
    move(self, new)
    return self


def fill_(self: Tensor, other: Any) -> Tensor:
    return _moved(self, full(self.shape, other, self.dtype))


def tril_(self: Tensor, diagonal: Size = 0) -> Tensor:
    return _moved(self, tril(self, diagonal))


def triu_(self: Tensor, diagonal: Size = 0) -> Tensor:
    return _moved(self, triu(self, diagonal))


def axpy_(y: Tensor, x: Tensor, alpha: float = 1.0) -> Tensor:
    wide = DataType.DT_FP32
    return _moved(y, cast(apply("+", cast(y, wide), apply("*", cast(x, wide), alpha)), y.dtype))
