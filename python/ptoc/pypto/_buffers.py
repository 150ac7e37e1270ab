"""Decides, once a kernel is traced, which of its tensors are buffers."""

from ptoc.pypto._enums import DataType
from ptoc.pypto._ir import (
    COPY,
    Binding,
    Operand,
    Role,
    Statement,
    Value,
    Write,
    expression,
    map_values,
    unplaced,
)
from ptoc.pypto._scalar import Size, same
from ptoc.pypto._trace import Trace, known_before, steady_extents


def make_buffers(trace: Trace) -> None:
    values = [each for each in trace.kernel.body.walk() if isinstance(each, Value) and each.dtype]
    _substitute(trace, {each: each.operands[0] for each in values if _is_needless_copy(each)})
    narrowed: dict[Value, Operand] = {}
    for value in values:
        if value.role is Role.ALIAS and value.template != COPY and _is_written_after(value):
            value.template = "alias({0}, {1})"
        elif value.writes:
            extents = steady_extents(value)
            if value.role is not Role.BUFFER:
                _promote(trace, value)
            if any(
                known is None or not same(known, size)
                for known, size in zip(extents, value.shape, strict=True)
            ):
                narrowed[value] = _valid_part(trace, value, extents)
    for statement in trace.kernel.body.walk():
        is_target = isinstance(statement, Write) or (
            isinstance(statement, Value) and statement.role is Role.ALIAS
        )
        statement.operands[is_target:] = _replaced(statement.operands[is_target:], narrowed)


def _is_written_after(copy: Value) -> bool:
    return any(write.serial >= copy.serial for write in copy.operands[0].root.writes)


def _is_needless_copy(value: Value) -> bool:
    if value.template != COPY or value.writes:
        return False
    return value.role is Role.ALIAS or not _is_written_after(value)


def _replaced(operand: Operand, changes: dict[Value, Operand]) -> Operand:
    def change(value: Value) -> Operand:
        if value.block is None and (operands := _replaced(value.operands, changes)) != value.operands:
            return unplaced(value, operands)
        return changes.get(value, value)

    return map_values(operand, change) if changes else operand


def _substitute(trace: Trace, copies: dict[Value, Value]) -> None:
    for copy, source in copies.items():  # Sources come first.
        copies[copy] = source = copies.get(source, source)
        source.names = source.names | {
            helper: name for helper, name in copy.names.items() if helper not in source.names
        }
    for statement in trace.kernel.body.walk():
        statement.operands = _replaced(statement.operands, copies)


def _add_after(trace: Trace, anchor: Statement, new: Statement) -> None:
    assert anchor.block
    with trace.at(anchor.block, before=anchor):
        trace.add(new)
    place = anchor.block.statements.index(anchor)
    anchor.block.statements[place - 1 : place + 1] = [anchor, new]


def _promote(trace: Trace, value: Value) -> None:
    """`x = f(y)` becomes `x = tensor(...)` and `x[:] = f(y)`."""
    assert value.block
    definition = value.operands[0] if value.template == COPY else unplaced(value, value.operands)
    with trace.at(value.block, before=value):
        value.operands = trace.lower([value.shape, value.dtype])
    value.template, value.needs, value.binding, value.role = "tensor({0}, {1})", (), Binding.ATOM, Role.BUFFER
    _add_after(trace, value, Write("{0}[:] = {1}", [value, definition], extents=value.valid))


def _valid_part(trace: Trace, buffer: Value, extents: list[Size | None]) -> Value:
    """A buffer of .pto is wholly valid, so the extents of what was moved in are applied at each read."""
    assert buffer.block
    moves = [write for write in buffer.writes if write.extents is not None]
    first = min(moves, key=lambda move: move.serial)
    limits: list[Operand] = []
    for axis, known in enumerate(extents):
        name = f"{buffer.name or 'tile'}_valid_{axis}"
        if known is None:
            limits.append(Value("{0}[0]", [_extent_cell(trace, buffer, moves, axis, name)], (Binding.ATOM,)))
        elif isinstance(limit := known_before(known, first, buffer.block), Value) and not limit.block:
            with trace.at(buffer.block, before=buffer.block.statement_around(first)):
                limits.append(trace.add(unplaced(limit, limit.operands)))
                limits[-1].names[trace.helper] = name
        else:
            limits.append(limit)
    return expression("view", buffer, buffer.operands[0], [0] * len(limits), valid_shape=limits)


def _extent_cell(trace: Trace, buffer: Value, moves: list[Write], axis: int, name: str) -> Value:
    assert buffer.block
    with trace.at(buffer.block, before=buffer):
        cell = trace.declare([1], DataType.DT_INT64, name)
        trace.store_scalar(cell, buffer.shape[axis])
    for move in moves:
        assert move.extents
        _add_after(trace, move, Write("{0}[0] = {1}", [cell, move.extents[axis]]))
    return cell
