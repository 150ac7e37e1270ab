"""Which values of a finished kernel need a name, and for how long."""

from collections import defaultdict
from collections.abc import Iterator

from ptoc.pypto._ir import Block, Kernel, Loop, Role, Statement, Value, Write, values_in
from ptoc.pypto._trace import helper_of


class Uses:
    def __init__(self, kernel: Kernel) -> None:
        statements = list(kernel.body.walk())
        self.position = {statement: place for place, statement in enumerate(statements)}
        self._users: dict[Value, list[Statement]] = defaultdict(list)
        for statement in statements:
            for value in values_in(statement.operands):
                self._users[value].append(statement)
        # What Python computed within an expression is written within one too.
        self.inlined: set[Statement] = set()
        self._find_inlined(kernel.body)
        self._last = {value: self.position[each] for each in statements for value in self.named_in(each)}

    def _find_inlined(self, block: Block) -> None:
        since_write: set[Statement] = set()
        for statement in block.statements:
            self.inlined.update(
                value
                for value in values_in(statement.operands)
                if value in since_write and self._is_temporary(value, statement)
            )
            if isinstance(statement, Write) or statement.blocks:
                since_write.clear()
            since_write.add(statement)
            for inner in statement.blocks:
                self._find_inlined(inner)

    def _is_temporary(self, value: Value, user: Statement) -> bool:
        is_memory = value.role is Role.BUFFER or value.template.startswith("alias(")
        is_beside = value.regions == user.regions and value.location == user.location
        return (
            is_beside
            and not is_memory
            and len(self._users[value]) == 1
            and helper_of(value.regions) not in value.names
        )

    def named_in(self, statement: Statement) -> Iterator[Value]:
        """The values whose names the statement's own line holds."""
        if statement not in self.inlined:
            yield from self._named_under(statement)

    def _named_under(self, statement: Statement) -> Iterator[Value]:
        for value in values_in(statement.operands):
            yield from self._named_under(value) if value in self.inlined else [value]

    def last_use(self, value: Value) -> int:
        return self._last.get(value, -1)

    def is_read(self, tensor: Value) -> bool:
        for user in self._users[tensor]:
            if isinstance(user, Value) and user.template.startswith("alias("):
                if self.is_read(user):
                    return True
            elif not isinstance(user, Write) or user.accumulates or tensor in values_in(user.operands[1:]):
                return True
        return False

    def crossing(self, statements: list[Statement]) -> tuple[list[Value], list[Value]]:
        """What a run of statements takes from before it, and what it leaves for later."""
        inside = [inner for each in statements for inner in each.walk()]
        own = {*inside, *(each.index for each in inside if isinstance(each, Loop))}
        taken = dict.fromkeys(value for each in inside for value in self.named_in(each) if value not in own)
        end = self.position[inside[-1]]
        return list(taken), [
            each for each in statements if isinstance(each, Value) and self.last_use(each) > end
        ]
