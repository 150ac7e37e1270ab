"""Records the statements of one kernel, and keeps each value reachable from where it is used."""

import itertools
import numbers
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from ptoc.pypto import _kinds
from ptoc.pypto._current import TRACE, refuse, unsupported
from ptoc.pypto._diagnostics import Location, user_frame, user_location
from ptoc.pypto._enums import DataType
from ptoc.pypto._ir import (
    COPY,
    Binding,
    Block,
    Call,
    Kernel,
    Operand,
    Region,
    Role,
    Statement,
    Value,
    Write,
    unplaced,
    values_in,
)
from ptoc.pypto._scalar import Size, SymbolicScalar, all_same

S = TypeVar("S", bound=Statement)
_MOVE = re.compile(r"(view|reshape|assemble|unsqueeze|transpose|concat)\(|\{0\}(\[.*\] = |\.|$)")


class Traced:
    """What a trace needs of a tensor."""

    def read(self) -> Value:
        raise NotImplementedError

    def suggest_name(self, name: str) -> None:
        raise NotImplementedError


class Trace:
    def __init__(self, name: str, location: Location) -> None:
        self.kernel = Kernel(name, location)
        self.block = self.kernel.body
        self.regions: tuple[Region, ...] = ()
        # The statement that the interpreter is at. Without it, the user's Python runs by itself.
        self.line: Location | None = None
        # For the older style, innermost last: how each loop answers a test on a run-time scalar.
        self.deciders: list[Callable[[SymbolicScalar], bool]] = []
        self.rebound_parameters: dict[Value, tuple[Location, Value]] = {}
        self.emptied_parameters: dict[Value, Location] = {}
        # For each run-time loop: the ids of Python's dicts and lists from before it.
        self.outer_containers: list[set[int]] = []
        self.moved_views: list[Value] = []
        self.elements: dict[object, SymbolicScalar] = {}
        self.barriers = 0
        self._anchor: Statement | None = None
        self._serials = itertools.count(1)

    @contextmanager
    def active(self) -> Iterator[None]:
        if TRACE.get():
            raise unsupported("starting a kernel while another is being traced")
        token = TRACE.set(self)
        try:
            yield
        finally:
            TRACE.reset(token)

    @property
    def location(self) -> Location:
        return self.line or user_location()

    @property
    def helper(self) -> Call | None:
        return helper_of(self.regions)

    @contextmanager
    def within(self, region: Region) -> Iterator[None]:
        outer, self.regions = self.regions, (*self.regions, region)
        try:
            yield
        finally:
            self.regions = outer

    @contextmanager
    def at(self, block: Block, before: Statement | None = None) -> Iterator[None]:
        """Statements go to the end of `block`, or before one of its statements."""
        saved = self.block, self._anchor, self.regions
        self.block, self._anchor = block, before
        if neighbour := before or block.owner:
            self.regions = neighbour.regions
        try:
            yield
        finally:
            self.block, self._anchor, self.regions = saved

    def add(self, statement: S) -> S:
        if self.line is None:
            self._learn_names()
        statement.operands = self.lower(statement.operands)
        if _computes_on_u64(statement):
            raise unsupported(
                "computing with DT_UINT64; such a tensor can only be moved, or be a `scale_tensor`"
            )
        statement.block, statement.regions = self.block, self.regions
        statements = self.block.statements
        if anchor := self._anchor:
            statement.location, statement.serial = anchor.location, anchor.serial
            statements.insert(statements.index(anchor), statement)
        else:
            statement.location, statement.serial = self.location, next(self._serials)
            statements.append(statement)
        if isinstance(statement, Write):
            statement.operands[0].root.writes.append(statement)
        return statement

    def new_block(self, owner: Statement) -> Block:
        owner.blocks.append(Block(owner.block, owner))
        return owner.blocks[-1]

    def declare(self, shape: list[Size], dtype: DataType, name: str = "") -> Value:
        buffer = Value("tensor({0}, {1})", [shape, dtype], role=Role.BUFFER, dtype=dtype)
        buffer.shape = buffer.valid = list(shape)
        if name:
            buffer.names[self.helper] = name
        return self.add(buffer)

    def copy(self, value: Value, role: Role = Role.RESULT) -> Value:
        """A snapshot, or with `Role.ALIAS` another name."""
        return self.add(
            Value(COPY, [value], role=role, dtype=value.dtype, shape=value.shape, valid=value.valid)
        )

    def fill(self, buffer: Value, value: Value) -> Write:
        """Moves in a tensor of the same shape."""
        return self.add(Write("{0}[:] = {1}", [buffer, value], extents=value.valid))

    def store_scalar(self, cell: Value, scalar: Any, place: int = 0) -> None:
        self.add(Write("{0}[{1}] = {2}", [cell, place, scalar]))

    def load_scalar(self, cell: Value, place: int = 0) -> Value:
        return self.add(Value("{0}[{1}]", [cell, place], (Binding.ATOM,)))

    def lower(self, thing: Any) -> Operand:
        """What PyPTO's user passed, as an operand that can be used here."""
        if isinstance(thing, list | tuple):
            return [self.lower(each) for each in thing]
        if isinstance(thing, Traced):
            return thing.read()
        if isinstance(thing, SymbolicScalar):
            thing = thing.node
        if isinstance(thing, Value):
            return self.reach(thing)
        if isinstance(thing, DataType) and not thing.spelling:
            raise unsupported(f"the element type {thing.name}")
        if thing is None or isinstance(thing, bool | str | DataType):
            return thing
        if isinstance(thing, numbers.Real):
            return int(thing) if isinstance(thing, numbers.Integral) else float(thing)
        raise refuse(_kinds.INVALID_TYPE, f"a kernel cannot compute with a {type(thing).__name__}")

    def reach(self, value: Value) -> Value:
        """Python's names outlive a loop or a branch, but those of .pto do not."""
        if value.block and value.block.encloses(self.block):
            return value
        if value.block is None and value.role is Role.PARAMETER:
            raise refuse(_kinds.INVALID_TYPE, f"no tensor parameter has the dynamic size '{value.name}'")
        if value.block is None or value.role in (Role.FORMULA, Role.ALIAS):
            again = unplaced(value, self.lower(value.operands))
            return self.add(again) if value.role is Role.ALIAS else again
        if not (value.escaped and value.escaped.block and value.escaped.block.encloses(self.block)):
            value.escaped = self._escape(value)
        return value.escaped if value.dtype else self.load_scalar(value.escaped)

    def _escape(self, value: Value) -> Value:
        shared: Block | None = self.block
        while shared and not shared.encloses(value.block):
            shared = shared.parent
        if shared is None or value.block is None:
            raise refuse(_kinds.INVALID_TYPE, "this tensor or scalar belongs to another kernel")
        around = shared.statement_around(value)
        shape = [known_before(size, around) for size in value.shape]
        if any(size is None for size in shape):
            raise unsupported("using a tensor after the loop or branch that computes its size")
        with self.at(shared, before=around):
            buffer = self.declare(value.shape or [1], value.dtype or DataType.DT_INT64, value.name)
        with self.at(value.block):
            if value.dtype:
                self.fill(buffer, value)
            else:
                self.store_scalar(buffer, value)
        return buffer

    def named(self, thing: Any, name: str) -> Any:
        """Notes what Python calls a tensor or a scalar, and gives what to bind to that name."""
        if isinstance(thing, Traced):
            thing.suggest_name(name)
        elif isinstance(thing, SymbolicScalar) and isinstance(thing.node, Value):
            if thing.node.block is None and thing.node.role is Role.FORMULA:
                thing = SymbolicScalar(thing)
                thing.node = self.add(unplaced(thing.node, thing.node.operands))
            thing.node.names.setdefault(self.helper, name)
        return thing

    def _learn_names(self) -> None:
        for name, thing in user_frame().f_locals.items():
            if isinstance(thing, Traced):
                thing.suggest_name(name)
            elif isinstance(thing, SymbolicScalar) and isinstance(thing.node, Value):
                thing.node.names.setdefault(None, name)

    def decide(self, condition: SymbolicScalar) -> bool:
        if self.line or not self.deciders:
            raise refuse(
                _kinds.NOT_CONSTANT,
                "only an `if` or an `assert` can test this, as it is decided when the kernel runs",
            )
        return self.deciders[-1](condition)


def _computes_on_u64(statement: Statement) -> bool:
    """It is held as i64, which is the same only to an operation that moves bits."""
    if isinstance(statement, Value) and statement.role in (Role.VIEW, Role.ALIAS, Role.BUFFER):
        return False
    tensors = [*values_in(statement.operands), *([statement] if isinstance(statement, Value) else [])]
    return not _MOVE.match(statement.template) and any(each.dtype is DataType.DT_UINT64 for each in tensors)


def helper_of(regions: tuple[Region, ...]) -> Call | None:
    return next((region for region in reversed(regions) if isinstance(region, Call)), None)


def known_before(
    size: Size | Operand, statement: Statement, block: Block | None = None, reread: bool = False
) -> Operand | None:
    """A scalar as an expression that can stand in `block` before `statement`, or None if there is none.

    With `reread`, it may read an input earlier than the user did.
    """
    node = size.node if isinstance(size, SymbolicScalar) else size
    if not isinstance(node, Value):
        return node
    if node.block and node.block.encloses(block or statement.block) and node.serial < statement.serial:
        return node
    reads_input = reread and not node.dtype and any(not each.root.writes for each in _tensors_of(node))
    if node.role is not Role.FORMULA and not reads_input:
        return None
    operands = [known_before(operand, statement, block, reread) for operand in node.operands]
    return None if None in operands else unplaced(node, operands)


def _tensors_of(node: Value) -> list[Value]:
    return [each for each in values_in(node.operands) if each.dtype]


def steady_extents(buffer: Value) -> list[Size | None]:
    """The valid extents that every move into a buffer leaves, with None where they vary."""
    moves = [write for write in buffer.writes if write.extents is not None]
    if not moves or buffer.role is Role.PARAMETER:
        return list(buffer.valid)
    left = [move.extents or [] for move in moves] + [buffer.valid] * (buffer.role is not Role.BUFFER)
    first = min(moves, key=lambda move: move.serial)
    steady: list[Size | None] = []
    for extents in map(list, zip(*left, strict=True)):
        agreed = all_same(extents, extents[:1] * len(extents))
        steady.append(
            extents[0] if agreed and known_before(extents[0], first, buffer.block) is not None else None
        )
    return steady


def mentions(statement: Statement, value: Value) -> bool:
    return any(used is value for each in statement.walk() for used in values_in(each.operands))
