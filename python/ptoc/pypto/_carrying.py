"""Carries what the body of a run-time loop rebinds from one trip to the next, in buffers."""

import ast
import numbers
from dataclasses import dataclass
from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._current import active_trace, refuse
from ptoc.pypto._enums import DataType
from ptoc.pypto._frames import MISSING, Container, Frame, Undecided, containers_in, entries_of, is_same
from ptoc.pypto._ir import Loop, Role, Value, Write
from ptoc.pypto._scalar import SymbolicScalar, same, unknown
from ptoc.pypto._syntax import updated_by
from ptoc.pypto._tensor import Tensor, is_unwritten
from ptoc.pypto._trace import mentions
from ptoc.pypto._writes import alias_in_shape, fits, in_shape


@dataclass
class _Slot:
    container: Container
    key: Any
    initial: Any

    @property
    def name(self) -> str:
        return self.key if isinstance(self.key, str) else ""

    def get(self) -> Any:
        return entries_of(self.container).get(self.key, MISSING)

    def set(self, thing: Any) -> None:
        self.container[self.key] = thing


def _is_integer(thing: Any) -> bool:
    return isinstance(thing, numbers.Integral) or (isinstance(thing, SymbolicScalar) and not thing.is_float)


def _slots_in(thing: Any) -> list[_Slot]:
    containers = containers_in(thing, set())
    return [_Slot(each, key, held) for each in containers for key, held in entries_of(each).items()]


def _base_name(target: ast.AST) -> str:
    while isinstance(target, ast.Subscript | ast.Attribute):
        target = target.value
    return target.id if isinstance(target, ast.Name) else ""


def _assigned_slots(source: ast.For, frame: Frame) -> list[_Slot]:
    """The variables that the body assigns to, and what it may assign to in their lists, dicts and objects."""
    names: dict[str, None] = {}
    holders: dict[str, bool] = {}  # Whether numbers in them are updated, and not just set.
    for node in (node for statement in source.body for node in ast.walk(statement)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names[node.id] = None
        elif isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store):
            holders.setdefault(_base_name(node), False)
        if (target := updated_by(node)) and not isinstance(target, ast.Name):
            holders[_base_name(target)] = True
    own = {node.id for node in ast.walk(source.target) if isinstance(node, ast.Name)}
    slots = [_Slot(frame, name, frame.get(name)) for name in names if name in frame and name not in own]
    for name, updates_numbers in holders.items():
        inner = _slots_in(frame.get(name))
        slots += [
            s for s in inner if isinstance(s.initial, Tensor) or (updates_numbers and _is_integer(s.initial))
        ]
    return list({(id(slot.container), slot.key): slot for slot in slots}.values())


class Carrier:
    """Made before the loop. A buffer that turns out to be unread is dropped later, as dead code."""

    def __init__(self, loop: Loop, source: ast.For, frame: Frame) -> None:
        self._trace, self._loop, self._frame = active_trace(), loop, frame
        self._tensors: list[tuple[_Slot, Value]] = []
        self._integers: list[tuple[_Slot, Value]] = []
        self._others: list[_Slot] = []
        self._reshaped: list[tuple[_Slot, Value, Value]] = []
        self._read: dict[str, Any] = {}
        for slot in _assigned_slots(source, frame):
            self._prepare(slot)
        slots = _slots_in(frame)
        self._lists = [(slot, len(slot.initial)) for slot in slots if isinstance(slot.initial, list)]
        self._containers = {id(frame.module), *(id(slot.container) for slot in slots)}
        carried = {(id(slot.container), slot.key) for slot, _ in self._tensors}
        # A helper may assign to these.
        self._unforeseen = [
            slot
            for slot in slots
            if isinstance(slot.initial, Tensor) and (id(slot.container), slot.key) not in carried
        ]

    def _prepare(self, slot: _Slot) -> None:
        if isinstance(slot.initial, Tensor) and slot.initial.shape:
            # Until the body proves otherwise, this is the same memory under another name.
            state = self._trace.copy(slot.initial.read(), Role.ALIAS)
            slot.set(self._trace.named(Tensor.of(state), slot.name) if slot.name else Tensor.of(state))
            self._tensors.append((slot, state))
        elif _is_integer(slot.initial):
            cell = self._trace.declare([1], DataType.DT_INT64, slot.name)
            self._trace.store_scalar(cell, SymbolicScalar(slot.initial))
            self._integers.append((slot, cell))
        else:
            self._others.append(slot)

    def begin_trip(self) -> None:
        self._load_integers()
        self._frame.watchers.append(self._read)
        self._trace.outer_containers.append(self._containers)

    def _load_integers(self) -> None:
        for slot, cell in self._integers:
            slot.set(unknown(self._trace.load_scalar(cell)))

    def end_trip(self) -> None:
        self._frame.watchers.pop()
        self._trace.outer_containers.pop()
        self._refuse_lost_changes()
        # All are read before any is written, as in `a, b = b, a`.
        finals = [slot.get() for slot, _ in self._tensors]
        values = [self._trace.copy(x.read()) if isinstance(x, Tensor) and x.shape else None for x in finals]
        is_own = [
            value and _passes_through(final.value, state)
            for final, value, (_, state) in zip(finals, values, self._tensors, strict=True)
        ]
        for (slot, state), final, value, stays in zip(self._tensors, finals, values, is_own, strict=True):
            if stays:
                slot.set(slot.initial if final.value is state else final)
            else:
                self._carry(slot, state, final, value)
        self._integers = [pair for pair in self._integers if self._store(*pair)]

    def _refuse_lost_changes(self) -> None:
        lost = [
            slot
            for slot in self._others
            if self._read.get(slot.name, MISSING) is slot.initial and not is_same(slot.get(), slot.initial)
        ]
        lost += [
            slot
            for slot in self._unforeseen
            if isinstance(slot.get(), Tensor)
            and slot.get() is not slot.initial
            and mentions(self._loop, slot.initial.value)
        ]
        if lost:
            what = f"'{lost[0].name}'" if lost[0].name else "an entry of a list"
            raise refuse(
                _kinds.NAME_CARRIED,
                f"this run-time loop reads {what} and then changes it, but can carry only tensors and "
                "integers that its own body assigns to",
            )

    def _carry(self, slot: _Slot, state: Value, final: Any, value: Value | None) -> None:
        initial = state.operands[0]
        was_empty = is_unwritten(initial)
        if was_empty and not mentions(self._loop, state):
            return
        writes = [write for write in state.root.writes if _passes_through(write.operands[0], state)]
        if writes and state.root.role is Role.PARAMETER:
            raise refuse(
                _kinds.NAME_CARRIED, f"this loop both writes to the parameter '{slot.name}' and rebinds it"
            )
        state.root.writes = [write for write in state.root.writes if write not in writes]
        state.role, state.writes = Role.RESULT, writes
        if is_unwritten(initial):
            state.role, state.template = Role.BUFFER, "tensor({0}, {1})"
            state.operands = self._trace.lower([state.shape, state.dtype])
        if value is None or not fits(value, state):
            self._forbid_reading(state, slot, repr(slot.initial))
        else:
            if not is_unwritten(final.value):
                self._trace.fill(state, in_shape(value, state.shape))
            self._reshaped.append((slot, state, value))

    def _forbid_reading(self, state: Value, slot: _Slot, old: str) -> None:
        problem = f"this run-time loop reads '{slot.name}' as {old}, and then changes it to "
        self._trace.add(Write("", [state], problem=f"{problem}{slot.get()!r:.60}"))

    def _store(self, slot: _Slot, cell: Value) -> bool:
        """Gives whether the slot has to be read from its cell after the loop."""
        final = slot.get()
        if not _is_integer(final):
            self._forbid_reading(cell, slot, "an integer")
            return False
        if same(final, slot.initial):
            slot.set(slot.initial)
            return False
        self._trace.store_scalar(cell, SymbolicScalar(final))
        return True

    def after_loop(self) -> None:
        self._load_integers()
        self._spoil_grown_lists()
        for slot, state, value in self._reshaped:
            slot.set(Tensor.of(alias_in_shape(state, value.shape)))

    def _spoil_grown_lists(self) -> None:
        """The body was traced once, so a list that it appends to has only one trip's items."""
        reason = f"the run-time loop at line {self._loop.location.line} changes its length"
        for slot, length in self._lists:
            if slot.get() is slot.initial and len(slot.initial) != length:
                slot.set(Undecided(reason))


def _passes_through(value: Value, state: Value) -> bool:
    return value is state or (value.role is Role.ALIAS and _passes_through(value.operands[0], state))
