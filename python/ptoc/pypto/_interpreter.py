"""Runs the statements of a kernel and its helpers. Python itself evaluates their expressions."""

import ast
import contextlib
import numbers
import operator
from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, cast

from ptoc.pypto import _kinds
from ptoc.pypto._carrying import Carrier
from ptoc.pypto._control import is_run_time
from ptoc.pypto._current import active_trace, refuse, unsupported
from ptoc.pypto._diagnostics import Location, warn_at
from ptoc.pypto._frames import MISSING, Frame, Undecided, container_of
from ptoc.pypto._ir import Effect, Loop, Role, Trip
from ptoc.pypto._merging import trace_branch
from ptoc.pypto._syntax import HOOKS, compiled, updated_by
from ptoc.pypto._tensor import Tensor

Jump = Enum("Jump", "BREAK CONTINUE RETURN")
# A variable, so that the arms of a branch merge it like any other.
_RESULT = "the result"
_MOST_TRIPS = 1_000_000
_IN_PLACE: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.iadd,
    ast.Sub: operator.isub,
    ast.Mult: operator.imul,
    ast.MatMult: operator.imatmul,
    ast.Div: operator.itruediv,
    ast.FloorDiv: operator.ifloordiv,
    ast.Mod: operator.imod,
    ast.Pow: operator.ipow,
    ast.LShift: operator.ilshift,
    ast.RShift: operator.irshift,
    ast.BitAnd: operator.iand,
    ast.BitOr: operator.ior,
    ast.BitXor: operator.ixor,
}


def _ends_in_jump(statements: Sequence[ast.stmt]) -> bool:
    match statements[-1:]:
        case [ast.If(body=body, orelse=orelse)]:
            return _ends_in_jump(body) or _ends_in_jump(orelse)
        case [ast.Return() | ast.Continue()]:
            return True
    return False


class Interpreter:
    """One call of one function."""

    def __init__(self, definition: ast.FunctionDef, file: str, frame: Frame) -> None:
        self._trace, self._definition, self._file, self.frame = active_trace(), definition, file, frame

    def run(self) -> Any:
        caller = self._trace.line
        try:
            self._block(self._definition.body, Jump.RETURN)
        finally:
            self._trace.line = caller
        if isinstance(result := self.frame.get(_RESULT), Undecided):
            raise refuse(_kinds.NAME_CARRIED, f"the result of this call cannot be used: {result.reason}")
        return result

    def evaluate(self, node: ast.expr) -> Any:
        return eval(compiled(node, self._file, self._definition.name), self.frame)

    def _stand_at(self, node: ast.stmt) -> None:
        self._trace.line = Location(self._file, node.lineno)

    def _block(self, statements: Sequence[ast.stmt], ending: Jump | None = None) -> Jump | None:
        """`ending` is the jump that reaching the end amounts to, if any."""
        for place, statement in enumerate(statements):
            self._stand_at(statement)
            if isinstance(statement, ast.If):
                # What follows an early exit belongs to the other arm.
                takes_rest = _ends_in_jump([statement])
                rest = statements[place + 1 :] if takes_rest else []
                jump = self._if(statement, rest, ending if takes_rest else None)
                if takes_rest:
                    return jump
            else:
                jump = self._statement(statement)
            if jump:
                return jump
        return ending

    def _if(self, node: ast.If, rest: Sequence[ast.stmt], ending: Jump | None) -> Jump | None:
        condition = self.evaluate(node.test)
        first, second = [*node.body, *rest], [*node.orelse, *rest]
        if not is_run_time(condition):
            return self._block(first if condition else second, ending)

        def arm(statements: Sequence[ast.stmt]) -> Jump | None:
            jump = self._block(statements, ending)
            self._stand_at(node)
            return jump

        jump: Jump | Undecided | None = trace_branch(
            condition, self.frame, lambda: arm(first), lambda: arm(second)
        )
        if isinstance(jump, Undecided):
            raise unsupported("leaving a loop by `break`, `continue` or `return` in this run-time branch")
        return jump

    def _warn_of_uncarried(self, target: ast.expr) -> None:
        """A loop carries what its own body updates. What a helper updates would change only once."""
        if isinstance(target, ast.Name):
            container = self.frame.homes.get(target.id)
        else:
            container = container_of(self.evaluate(cast(ast.Attribute, target).value))
        if container is None or id(container) not in self._trace.outer_containers[-1]:
            return
        if isinstance(self.evaluate(ast.parse(ast.unparse(target), mode="eval").body), numbers.Real):
            problem = (
                f"the run-time loop around this is traced once, so '{ast.unparse(target)}' changes only once"
            )
            warn_at(self._trace.location, _kinds.NAME_CARRIED, problem)

    def _statement(self, node: ast.stmt) -> Jump | None:
        if self._trace.outer_containers and (updated := updated_by(node)):
            self._warn_of_uncarried(updated)
        match node:
            case ast.Expr():
                self.evaluate(node.value)
            case ast.Assign():
                value = self.evaluate(node.value)
                for target in node.targets:
                    self._assign(target, value)
            case ast.AnnAssign():
                if node.value:
                    self._assign(node.target, self.evaluate(node.value))
            case ast.AugAssign():
                self._update(node)
            case ast.For():
                return self._for(node)
            case ast.While():
                return self._while(node)
            case ast.With():
                return self._with(node)
            case ast.Try():
                return self._try(node)
            case ast.Return():
                self.frame[_RESULT] = self.evaluate(node.value) if node.value else None
                return Jump.RETURN
            case ast.Break() | ast.Continue():
                return Jump.BREAK if isinstance(node, ast.Break) else Jump.CONTINUE
            case ast.Assert():
                self._assert(node)
            case ast.FunctionDef() if not any(
                isinstance(each, ast.Yield | ast.YieldFrom) for each in ast.walk(node)
            ):
                self.frame[node.name] = self.frame[HOOKS].define(node, self)
            case ast.Global() | ast.Nonlocal():
                self._send_outwards(node)
            case ast.Raise(exc=None):
                raise
            case ast.Match():
                raise unsupported("`match` in a kernel")
            case _:
                code = compile(ast.Module([node], []), self._file, "exec")
                exec(code.replace(co_name=self._definition.name), self.frame)
        return None

    def _send_outwards(self, node: ast.Global | ast.Nonlocal) -> None:
        for name in node.names:
            home = self.frame.outer
            while isinstance(home, Frame) and name not in home:
                home = home.outer
            self.frame.homes[name] = self.frame.module if isinstance(node, ast.Global) else home

    def _assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name():
                self._note_rebinding(target.id, value)
                named = value if target.id == "_" else self._trace.named(value, target.id)
                self.frame.home_of(target.id)[target.id] = named
            case ast.Subscript():
                self.evaluate(target.value)[self.evaluate(target.slice)] = value
            case ast.Attribute():
                setattr(self.evaluate(target.value), target.attr, value)
            case ast.Tuple() | ast.List():
                self._unpack(target.elts, list(value))

    def _note_rebinding(self, name: str, new: Any) -> None:
        old = self.frame.get(name, MISSING)
        if isinstance(old, Tensor) and isinstance(new, Tensor) and old.value.root.role is Role.PARAMETER:
            self._trace.rebound_parameters.setdefault(old.value.root, (self._trace.location, new.value))

    def _unpack(self, targets: list[ast.expr], values: list[Any]) -> None:
        for place, target in enumerate(targets):
            if isinstance(target, ast.Starred) and (end := len(values) - len(targets) + place + 1) >= place:
                values[place:end] = [values[place:end]]
        if len(values) != len(targets):
            raise refuse(
                _kinds.INVALID_VAL, f"expected {len(targets)} values to unpack, but got {len(values)}"
            )
        for target, value in zip(targets, values, strict=True):
            self._assign(target.value if isinstance(target, ast.Starred) else target, value)

    def _update(self, node: ast.AugAssign) -> None:
        target, combine = node.target, _IN_PLACE[type(node.op)]
        if isinstance(target, ast.Name):
            self._assign(target, combine(self.frame[target.id], self.evaluate(node.value)))
        elif isinstance(target, ast.Attribute):
            holder = self.evaluate(target.value)
            setattr(holder, target.attr, combine(getattr(holder, target.attr), self.evaluate(node.value)))
        else:
            holder, key = self.evaluate(target.value), self.evaluate(target.slice)
            holder[key] = combine(holder[key], self.evaluate(node.value))

    def _for(self, node: ast.For) -> Jump | None:
        trace, outer = self._trace, self._trace.block
        items, this_loop = self.evaluate(node.iter), object()
        carrier: Carrier | None = None
        for item in items:
            # Taking an item from `pypto.loop`, however wrapped, leaves the trace inside a new loop.
            statement = trace.block.owner if trace.block is not outer else None
            if statement and (not isinstance(statement, Loop) or statement.block is not outer):
                raise unsupported("iterating over several run-time loops at once")
            with trace.at(outer, before=statement) if statement else contextlib.nullcontext():
                if carrier:
                    carrier.after_loop()
                carrier = Carrier(statement, node, self.frame) if isinstance(statement, Loop) else None
            if carrier:
                self._run_time_trip(node, item, carrier)
                continue
            self._assign(node.target, item)
            is_range = isinstance(items, range) and isinstance(node.target, ast.Name)
            region = Trip(this_loop, ast.unparse(node.target), item, trace.location) if is_range else None
            with trace.within(region) if region else contextlib.nullcontext():
                jump = self._block(node.body, Jump.CONTINUE)
            self._stand_at(node)
            if jump is not Jump.CONTINUE:
                return None if jump is Jump.BREAK else jump
        if carrier:
            carrier.after_loop()
        return self._block(node.orelse)

    def _run_time_trip(self, node: ast.For, item: Any, carrier: Carrier) -> None:
        statement = self._trace.block.owner
        if isinstance(statement, Loop) and statement.unrolling and isinstance(node.target, ast.Tuple):
            statement.unrolling.variable = ast.unparse(node.target.elts[-1])
        carrier.begin_trip()
        self._assign(node.target, item)
        if self._block(node.body, Jump.CONTINUE) is not Jump.CONTINUE:
            raise unsupported("leaving a run-time loop by `break` or `return`")
        self._stand_at(node)
        carrier.end_trip()

    def _while(self, node: ast.While) -> Jump | None:
        for _ in range(_MOST_TRIPS):
            self._stand_at(node)
            if is_run_time(condition := self.evaluate(node.test)):
                raise unsupported("`while` on a run-time scalar; use `pypto.loop`")
            if not condition:
                return self._block(node.orelse)
            if (jump := self._block(node.body, Jump.CONTINUE)) is not Jump.CONTINUE:
                return None if jump is Jump.BREAK else jump
        raise unsupported(f"a `while` loop of over {_MOST_TRIPS:,} trips")

    def _with(self, node: ast.With) -> Jump | None:
        with contextlib.ExitStack() as stack:
            for item in node.items:
                entered = stack.enter_context(self.evaluate(item.context_expr))
                if item.optional_vars:
                    self._assign(item.optional_vars, entered)
            return self._block(node.body)
        return None

    def _try(self, node: ast.Try) -> Jump | None:
        try:
            jump = self._block(node.body)
        except Exception as error:
            for handler in node.handlers:
                if handler.type is None or isinstance(error, self.evaluate(handler.type)):
                    if handler.name:
                        self.frame[handler.name] = error
                    return self._block(handler.body)
            raise
        else:
            return jump or self._block(node.orelse)
        finally:
            self._block(node.finalbody)

    def _assert(self, node: ast.Assert) -> None:
        if is_run_time(condition := self.evaluate(node.test)):
            text = str(self.evaluate(node.msg)) if node.msg else ast.unparse(node.test)
            self._trace.add(Effect("assert({0}, {1})", [condition, text]))
        elif not condition:
            said = self.evaluate(node.msg) if node.msg else ast.unparse(node.test)
            raise AssertionError(f"{self._file}:{node.lineno}: {said}")
