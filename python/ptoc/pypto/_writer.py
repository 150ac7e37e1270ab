"""Writes a finished kernel as .pto, with Python's names, loops and helpers."""

import itertools
import re
from dataclasses import dataclass, field
from typing import cast

from ptoc.pypto._definitions import Definitions, Samples
from ptoc.pypto._ir import Binding, Branch, Call, Kernel, Loop, Operand, Region, Role, Statement, Trip, Value
from ptoc.pypto._rolling import linear, rolled
from ptoc.pypto._spelling import RESERVED, Line, identifier, identifiers_in, literal
from ptoc.pypto._trips import can_run_as_loop
from ptoc.pypto._uses import Uses

_MOST_ROUNDS = 8


@dataclass
class _Scope:
    """`spelled` is shared by all the scopes of one kernel or helper."""

    helper: Call | None
    spelled: dict[Value, str] = field(default_factory=dict)
    outer: frozenset[str] = frozenset()
    # The position from which each name of this scope may be bound again.
    free_from: dict[str, float] = field(default_factory=dict)

    def inner(self) -> "_Scope":
        return _Scope(self.helper, self.spelled, self.outer | self.free_from.keys())


def lines_of(kernel: Kernel) -> list[Line]:
    uses = Uses(kernel)
    samples: Samples = {}
    for _ in range(_MOST_ROUNDS):
        writer = _Writer(kernel, uses, samples)
        lines = writer.file()
        if writer.definitions.samples == samples:
            break
        samples = writer.definitions.samples
    return lines


def _operations_in(operand: Operand) -> set[str]:
    if isinstance(operand, list):
        return set().union(*map(_operations_in, operand))
    return _operations_of(operand) if isinstance(operand, Value) and not operand.block else set()


def _operations_of(statement: Statement) -> set[str]:
    return {*re.findall(r"(\w+)\(", statement.template), *_operations_in(statement.operands)}


def _indented(lines: list[Line]) -> list[Line]:
    return [line._replace(depth=line.depth + 1) for line in lines]


def _braced(head: Line, body: list[Line]) -> list[Line]:
    return [head._replace(text=head.text + " {"), *_indented(body), head._replace(text="}")]


def _region_at(statement: Statement, depth: int) -> Region | None:
    return statement.regions[depth] if depth < len(statement.regions) else None


def _group_of(statement: Statement, depth: int) -> object:
    region = _region_at(statement, depth)
    if region:
        return region.loop if isinstance(region, Trip) else region
    return (isinstance(statement, Loop) and statement.unrolling) or statement


class _Writer:
    def __init__(self, kernel: Kernel, uses: Uses, samples: Samples) -> None:
        self._kernel, self._uses = kernel, uses
        statements = list(kernel.body.walk())
        # A variable or a helper would hide an operation of its name.
        self._operations = RESERVED.union(*map(_operations_of, statements))
        calls = {region for each in statements for region in each.regions if isinstance(region, Call)}
        self._reserved = {*self._operations, *map(self._helper_name, calls)}
        names = {name for each in statements if isinstance(each, Value) for name in each.names.values()}
        self.definitions = Definitions(samples, self._reserved | names)

    def _helper_name(self, call: Call) -> str:
        name = identifier(call.name, "helper")
        return name + "_" * (name in self._operations)

    def file(self) -> list[Line]:
        kernel, scope = self._kernel, _Scope(None)
        for parameter in kernel.parameters:
            self._bind(parameter, scope, 0, for_good=True)
        parameters = [self._parameter(each, scope) for each in kernel.parameters]
        head = Line(0, f"kernel {kernel_name(kernel)}({', '.join(parameters)})", kernel.location)
        body = self._run(kernel.body.statements, 0, scope)
        return [*self.definitions.lines, *_braced(head, body)]

    def _parameter(self, parameter: Value, scope: _Scope) -> str:
        name = scope.spelled[parameter]
        for axis, size in enumerate(parameter.operands):
            if isinstance(size, Value) and size not in scope.spelled:
                self._bind(size, scope, 0, for_good=True, fallback=f"{name}_dim{axis}")
        mode = "" if not parameter.writes else "inout " if self._uses.is_read(parameter) else "out "
        return f"{mode}{name}: {literal(parameter.dtype)}{self._text(parameter.operands, scope)}"

    def _free_name(
        self, wanted: str, scope: _Scope, position: int, avoiding: frozenset[str] = frozenset()
    ) -> str:
        wanted += "_" * (wanted in self._reserved)
        numbered = (f"{wanted.removesuffix('_')}_{number}" for number in itertools.count(2))
        return next(
            name
            for name in itertools.chain([wanted], numbered)
            if name not in self._reserved and name not in scope.outer and name not in avoiding
            if scope.free_from.get(name, position) <= position
        )

    def _bind(
        self, value: Value, scope: _Scope, position: int, for_good: bool = False, fallback: str = ""
    ) -> str:
        fallback = fallback or ("i" if value.role is Role.INDEX else "t" if value.dtype else "n")
        name = self._free_name(
            identifier(value.names.get(scope.helper) or value.name, fallback), scope, position
        )
        scope.spelled[value] = name
        scope.free_from[name] = float("inf") if for_good else max(self._uses.last_use(value), position + 1)
        return name

    def _text(self, operand: Operand, scope: _Scope, needs: int = Binding.ANY) -> str:
        if isinstance(operand, list):
            return f"[{', '.join(self._text(each, scope) for each in operand)}]"
        if not isinstance(operand, Value):
            return literal(operand)
        if operand.block and operand not in self._uses.inlined:
            return scope.spelled[operand]
        if operand.template == "{0}":
            return self._text(operand.operands[0], scope, needs)
        text = self._filled(operand, scope)
        return text if operand.binding >= needs else f"({text})"

    def _filled(self, statement: Statement, scope: _Scope) -> str:
        needs = itertools.chain(statement.needs, itertools.repeat(Binding.ANY))
        return statement.template.format(
            *(self._text(each, scope, next(needs)) for each in statement.operands)
        )

    def _run(self, statements: list[Statement], depth: int, scope: _Scope) -> list[Line]:
        """Statements that share their first `depth` regions."""
        lines: list[Line] = []
        for _, members in itertools.groupby(statements, lambda each: _group_of(each, depth)):
            group = list(members)
            region = _region_at(group[0], depth)
            if isinstance(region, Call):
                lines += self._call(region, group, depth, scope)
            elif region:
                lines += self._trips(group, depth, scope)
            elif isinstance(group[0], Loop):
                lines += self._loops([each for each in group if isinstance(each, Loop)], scope)
            elif isinstance(group[0], Branch):
                lines += self._branch(group[0], scope)
            elif group[0] not in self._uses.inlined:
                lines.append(self._statement(group[0], scope))
        return lines

    def _statement(self, statement: Statement, scope: _Scope) -> Line:
        text = self._filled(statement, scope)
        if isinstance(statement, Value):
            text = f"{self._bind(statement, scope, self._uses.position[statement])} = {text}"
        return Line(0, text, statement.location)

    def _branch(self, branch: Branch, scope: _Scope) -> list[Line]:
        arms = [self._run(arm.statements, len(branch.regions), scope.inner()) for arm in branch.blocks]
        first, second = [*arms, []][:2]
        if not first:
            test = self._text(branch.operands[0], scope, Binding.COMPARISON + 1)
            return _braced(Line(0, f"if not {test}", branch.location), second)
        lines = _braced(Line(0, f"if {self._filled(branch, scope)}", branch.location), first)
        if not second:
            return lines
        if second[0].text.startswith("if ") and all(line.depth or line.text[0] == "}" for line in second[1:]):
            return [*lines[:-1], second[0]._replace(text="} else " + second[0].text), *second[1:]]
        return [*lines[:-1], *_braced(Line(0, "} else", branch.location), second)]

    def _loops(self, loops: list[Loop], scope: _Scope) -> list[Line]:
        """One loop, or those of one `loop_unroll`."""
        bodies = []
        for loop in loops:
            inner = scope.inner()
            self._bind(loop.index, inner, self._uses.position[loop], for_good=True)
            bodies.append(self._run(loop.blocks[0].statements, len(loop.regions), inner))
        lines: list[Line] = []
        for place, loop in enumerate(loops):
            # The largest factors often take another path through the body.
            if unrolled := self._as_loop_unroll(loops[place:], bodies[place:], scope):
                return lines + unrolled
            head = f"for {scope.spelled[loop.index]} in {self._filled(loop, scope)}"
            lines += _braced(Line(0, head, loop.location), bodies[place])
        return lines

    def _as_loop_unroll(
        self, loops: list[Loop], bodies: list[list[Line]], scope: _Scope
    ) -> list[Line] | None:
        first, steps = loops[0], [each.operands[2] if len(each.operands) > 2 else 1 for each in loops]
        if not first.unrolling or len(loops) < 2 or steps != first.unrolling.factors[-len(loops) :]:
            return None
        index = scope.spelled[first.index]
        words = frozenset(word for line in bodies[0] for word in identifiers_in(line.text)) | {index}
        count = self._free_name(identifier(first.unrolling.variable, "n"), scope.inner(), 0, words)
        body = rolled(bodies, lambda column: linear(column, steps, count))
        bounds = self._text([first.operands[0], loops[-1].operands[1]], scope)[1:-1].removeprefix("0, ")
        head = f"for {index}, {count} in loop_unroll({bounds}, unroll_list={steps})"
        return body and _braced(Line(0, head, first.location), body)

    def _trips(self, statements: list[Statement], depth: int, scope: _Scope) -> list[Line]:
        """`range` has no scope and only repeats its text, so any trips that read alike can be rolled up."""
        start, held = self._uses.position[statements[0]], dict(scope.free_from)
        groups = [
            list(members) for _, members in itertools.groupby(statements, lambda each: each.regions[depth])
        ]
        is_loop = can_run_as_loop(groups, depth, self._uses)
        scopes = [scope.inner() if is_loop else scope for _ in groups]
        trips = [
            (cast(Trip, group[0].regions[depth]), self._run(group, depth + 1, own))
            for group, own in zip(groups, scopes, strict=True)
        ]
        words = frozenset(word for _, lines in trips for line in lines for word in identifiers_in(line.text))
        before = _Scope(scope.helper, outer=scope.outer, free_from=held)
        variable = self._free_name(identifier(trips[0][0].variable, "i"), before, start, words)
        if is_loop and trips[0][0].number < trips[1][0].number and (loop := _as_one(trips, variable, "loop")):
            return loop
        for name in (name for own in scopes for name in list(own.free_from)):
            scope.free_from.setdefault(name, 0)
        # The first trips often read what came before the loop, and the last leaves its results.
        for head, tail in ((0, 0), (1, 0), (0, 1), (1, 1), (2, 0)):
            end = len(trips) - tail
            if loop := _as_one(trips[head:end], variable, "range"):
                scope.free_from.setdefault(variable, 0)
                return [*_joined(trips[:head]), *loop, *_joined(trips[end:])]
        return _joined(trips)

    def _call(self, call: Call, statements: list[Statement], depth: int, scope: _Scope) -> list[Line]:
        taken, results = self._uses.crossing(statements)
        end = max(each.serial for statement in statements for each in statement.walk())
        # A helper returns a buffer as a snapshot.
        returns_memory = any(write.serial >= end for each in results for write in each.root.writes)
        if returns_memory or not any(
            each.blocks or not isinstance(each, Value) or each.dtype for each in statements
        ):
            return self._run(statements, depth + 1, scope)
        taken.sort(
            key=lambda each: (
                call.parameters.index(name)
                if (name := each.names.get(call)) in call.parameters
                else len(call.parameters)
            )
        )
        inner, start = _Scope(call), self._uses.position[statements[0]]
        parameters = [
            self._bind(each, inner, start - 1, for_good=bool(each.root.writes) or not each.dtype)
            for each in taken
        ]
        body = self._run(statements, depth + 1, inner)
        if results:
            returned = ", ".join(inner.spelled[each] for each in results)
            last = (
                body.pop()
                if results == statements[-1:] and body[-1].text.startswith(f"{returned} = ")
                else None
            )
            returned = last.text.partition(" = ")[2] if last else returned
            body.append(Line(0, f"return {returned}", (last or body[-1]).location))
        rebound = {line.text.partition(" = ")[0] for line in body}
        sizes = {
            f"{name}.shape[{axis}]": size
            for name, each in zip(parameters, taken, strict=True)
            for axis, size in enumerate(each.shape)
            if isinstance(size, int) and not any(name in targets.split(", ") for targets in rebound)
        }
        name, integers = self.definitions.call(self._helper_name(call), parameters, sizes, body)
        text = f"{name}({self._text([*taken, *integers], scope)[1:-1]})"
        after = max(self._uses.position[each] for each in statements[-1].walk())
        targets = ", ".join(self._bind(each, scope, after) for each in results)
        return [Line(0, f"{targets} = {text}" if results else text, call.location)]


def _joined(trips: list[tuple[Trip, list[Line]]]) -> list[Line]:
    return [line for _, lines in trips for line in lines]


def _as_one(trips: list[tuple[Trip, list[Line]]], variable: str, kind: str) -> list[Line] | None:
    numbers = [trip.number for trip, _ in trips]
    steps = {later - earlier for earlier, later in itertools.pairwise(numbers)}
    if len(steps) != 1:
        return None
    [step] = steps
    body = rolled([lines for _, lines in trips], lambda column: linear(column, numbers, variable))
    bounds = f"{numbers[0]}, {numbers[-1] + step}"
    bounds = bounds.removeprefix("0, ") if step == 1 else f"{bounds}, {step}"
    return body and _braced(Line(0, f"for {variable} in {kind}({bounds})", trips[0][0].location), body)


def kernel_name(kernel: Kernel) -> str:
    name = identifier(kernel.name, "main")
    return name + "_" * (name in RESERVED)
