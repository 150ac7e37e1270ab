"""A traced kernel: blocks of statements, each a template of .pto text with its operands."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from typing import TYPE_CHECKING, Any

from ptoc.pypto._diagnostics import Location
from ptoc.pypto._enums import DataType

if TYPE_CHECKING:
    from ptoc.pypto._scalar import Size

# How tightly an expression binds, from the loosest.
Binding = IntEnum("Binding", "ANY OR AND NOT COMPARISON BIT_OR BIT_XOR BIT_AND SHIFT SUM PRODUCT UNARY ATOM")

# A Value, a literal, or a list of operands.
Operand = Any
COPY = "{0}"


@dataclass(eq=False)
class Call:
    """One call of a Python helper."""

    name: str
    parameters: list[str]
    location: Location


@dataclass(eq=False)
class Trip:
    """One trip of a Python loop. The trips of one loop share `loop`."""

    loop: object
    variable: str
    number: int
    location: Location


Region = Call | Trip


@dataclass(eq=False)
class Block:
    parent: "Block | None" = None
    owner: "Statement | None" = None
    statements: "list[Statement]" = field(default_factory=list)

    def encloses(self, other: "Block | None") -> bool:
        while other is not None and other is not self:
            other = other.parent
        return other is self

    def statement_around(self, inner: "Statement") -> "Statement":
        """The statement of this block that is or holds `inner`."""
        while inner.block is not self:
            assert inner.block
            assert inner.block.owner
            inner = inner.block.owner
        return inner

    def walk(self) -> "Iterator[Statement]":
        for statement in self.statements:
            yield from statement.walk()


@dataclass(eq=False, repr=False)
class Statement:
    template: str
    operands: list[Operand]
    # How tightly each operand must bind to need no brackets; any, beyond the end of this.
    needs: tuple[int, ...] = ()
    blocks: list[Block] = field(default_factory=list)
    # An expression without a block is written out wherever it is used.
    block: Block | None = None
    regions: tuple[Region, ...] = ()
    location: Location = Location("", 0)  # noqa: RUF009
    serial: int = 0

    def walk(self) -> "Iterator[Statement]":
        yield self
        for block in self.blocks:
            yield from block.walk()


class Role(Enum):
    RESULT = "the result of an operation, or a scalar read from a tensor"
    FORMULA = "a scalar that can be computed again anywhere from its operands"
    VIEW = "a window of another tensor"
    ALIAS = "its first operand's memory, in the same shape or another"
    BUFFER = "made by tensor()"
    PARAMETER = "a tensor of the caller, or one of its dynamic sizes"
    INDEX = "the index of a run-time loop"


@dataclass(eq=False, repr=False)
class Value(Statement):
    """A tensor, or without a `dtype` a scalar."""

    role: Role = Role.RESULT
    binding: int = Binding.ATOM
    dtype: DataType | None = None
    shape: "list[Size]" = field(default_factory=list)
    valid: "list[Size]" = field(default_factory=list)
    # What Python calls it in each helper; under None, in the kernel itself.
    names: dict[Call | None, str] = field(default_factory=dict)
    writes: "list[Write]" = field(default_factory=list)
    # The buffer that holds it after its block has ended.
    escaped: "Value | None" = None

    @property
    def root(self) -> "Value":
        """The owner of its memory."""
        root: Value = self.operands[0].root if self.role is Role.ALIAS else self
        return root

    @property
    def name(self) -> str:
        return next(iter(self.names.values()), "")


@dataclass(eq=False, repr=False)
class Write(Statement):
    """Changes its first operand."""

    # For a move, which replaces the whole tensor: the valid extents that it leaves.
    extents: "list[Size] | None" = None
    accumulates: bool = False
    # Why it cannot be done. That is an error only if something reads the target.
    problem: str = ""


@dataclass(eq=False, repr=False)
class Effect(Statement):
    """A print or a check, which is kept though nothing uses it."""


@dataclass(eq=False, repr=False)
class Hint(Statement):
    """Holds for the statements after it, until the next with the same template."""


@dataclass(eq=False)
class Unrolling:
    """What the loops of one `loop_unroll` share."""

    factors: list[int]
    variable: str = "n"


@dataclass(eq=False, repr=False)
class Loop(Statement):
    index: Value = field(default_factory=lambda: Value("", [], role=Role.INDEX))
    unrolling: Unrolling | None = None


@dataclass(eq=False, repr=False)
class Branch(Statement):
    """Without an operand, its one block always runs."""


@dataclass(eq=False)
class Kernel:
    name: str
    location: Location
    parameters: list[Value] = field(default_factory=list)
    body: Block = field(default_factory=Block)
    uses_ranks: bool = False


def values_in(operand: Operand) -> Iterator[Value]:
    """The placed values that an operand mentions, once for each mention."""
    if isinstance(operand, list):
        for each in operand:
            yield from values_in(each)
    elif isinstance(operand, Value):
        yield from [operand] if operand.block else values_in(operand.operands)


def map_values(operand: Operand, change: Callable[[Value], Operand]) -> Operand:
    if isinstance(operand, list):
        return [map_values(each, change) for each in operand]
    return change(operand) if isinstance(operand, Value) else operand


def unplaced(value: Value, operands: list[Operand]) -> Value:
    """The same expression on other operands."""
    copy = Value(value.template, operands, value.needs, role=value.role, binding=value.binding)
    copy.dtype, copy.shape, copy.valid = value.dtype, value.shape, value.valid
    return copy


_INFIX = {
    "or": Binding.OR,
    "and": Binding.AND,
    **dict.fromkeys(["==", "!=", "<", "<=", ">", ">="], Binding.COMPARISON),
    "|": Binding.BIT_OR,
    "^": Binding.BIT_XOR,
    "&": Binding.BIT_AND,
    **dict.fromkeys(["<<", ">>"], Binding.SHIFT),
    **dict.fromkeys(["+", "-"], Binding.SUM),
    **dict.fromkeys(["*", "/", "//", "%"], Binding.PRODUCT),
}


def expression(operation: str, *operands: Operand, **keywords: Operand) -> Value:
    """An operator or a call. A keyword that is None or False is left out."""
    if len(operands) == 2 and operation in _INFIX:
        binding = _INFIX[operation]
        left = binding + (binding is Binding.COMPARISON)  # Comparisons would chain.
        return Value(f"{{0}} {operation} {{1}}", list(operands), (left, binding + 1), binding=binding)
    if operation in ("-", "~", "not "):
        binding = Binding.NOT if operation == "not " else Binding.UNARY
        return Value(f"{operation}{{0}}", list(operands), (binding + 1,), binding=binding)
    given = {name: value for name, value in keywords.items() if value is not None and value is not False}
    labels = [""] * len(operands) + [f"{name}=" for name in given]
    arguments = ", ".join(f"{label}{{{place}}}" for place, label in enumerate(labels))
    return Value(f"{operation}({arguments})", [*operands, *given.values()])
