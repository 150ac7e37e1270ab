"""Calls and short-circuit operators in interpreted code: what the hooks of `_syntax` do."""

import ast
import copy
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from types import CellType, FunctionType, MethodType
from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._control import is_run_time, loop, loop_unroll
from ptoc.pypto._current import active_trace, refuse, unsupported
from ptoc.pypto._frames import Frame, Undecided
from ptoc.pypto._interpreter import Interpreter
from ptoc.pypto._ir import Call
from ptoc.pypto._merging import trace_branch
from ptoc.pypto._scalar import SymbolicScalar, opaque
from ptoc.pypto._syntax import HOOKS, definition_of

Thunk = Callable[[], Any]


class _Cells(MutableMapping[str, Any]):
    """The variables that a function has captured."""

    def __init__(self, function: FunctionType) -> None:
        self._cells: dict[str, CellType] = dict(
            zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        )

    def __getitem__(self, name: str) -> Any:
        try:
            return self._cells[name].cell_contents
        except ValueError:
            raise KeyError(name) from None

    def __setitem__(self, name: str, value: Any) -> None:
        self._cells[name].cell_contents = value

    def __delitem__(self, name: str) -> None:
        del self._cells[name].cell_contents

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def __len__(self) -> int:
        return len(self._cells)


class Interpreted:
    """A function whose statements the interpreter runs."""

    def __init__(
        self, function: FunctionType, definition: ast.FunctionDef, outer: Frame | None = None
    ) -> None:
        self.__name__ = definition.name
        self._function, self._definition, self._outer = function, definition, outer

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            bound = inspect.signature(self._function, follow_wrapped=False).bind(*args, **kwargs)
        except TypeError as error:
            raise refuse(_kinds.BAD_CALL, f"{self.__name__}(): {error}") from None
        bound.apply_defaults()
        trace = active_trace()
        with trace.within(Call(self.__name__, list(bound.arguments), trace.location)):
            return self.run(bound.arguments)

    def run(self, arguments: Mapping[str, Any]) -> Any:
        function, trace = self._function, active_trace()
        outer = self._outer
        frame = Frame(_Cells(function), function.__globals__) if outer is None else Frame(outer, outer.module)
        frame.update({name: trace.named(value, name) for name, value in arguments.items()})
        frame[HOOKS] = Hooks(frame)
        return Interpreter(self._definition, function.__code__.co_filename, frame).run()


def interpreted(function: Any) -> Any:
    """What to call in place of `function`, so that the tracer sees its loops and branches."""
    if isinstance(function, MethodType):
        inner = interpreted(function.__func__)
        return function if inner is function.__func__ else functools.partial(inner, function.__self__)
    if isinstance(function, functools.partial):
        return functools.partial(interpreted(function.func), *function.args, **function.keywords)
    if definition := definition_of(function):
        return Interpreted(function, definition)
    if not isinstance(function, type) and definition_of(method := getattr(type(function), "__call__", None)):  # noqa: B004
        return functools.partial(interpreted(method), function)
    return function


def _extreme(built_in: Callable[..., Any], pick: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def function(*args: Any, **kwargs: Any) -> Any:
        items = list(args[0] if len(args) == 1 else args)
        if kwargs or not any(isinstance(each, SymbolicScalar) for each in items):
            return built_in(items, **kwargs)
        return functools.reduce(pick, map(SymbolicScalar, items))

    return function


def _not_over_a_loop(built_in: Callable[..., Any]) -> Callable[..., Any]:
    def function(*args: Any, **kwargs: Any) -> Any:
        codes = loop.__code__, loop_unroll.__code__
        if any(inspect.isgenerator(each) and each.gi_code in codes for each in args):
            raise unsupported(f"`{built_in.__name__}` of a run-time loop; compute from its index instead")
        return built_in(*args, **kwargs)

    return function


_BUILT_INS: dict[int, Callable[..., Any]] = {
    id(min): _extreme(min, SymbolicScalar.min),
    id(max): _extreme(max, SymbolicScalar.max),
    id(enumerate): _not_over_a_loop(enumerate),
    id(zip): _not_over_a_loop(zip),
    id(range): lambda *bounds: loop(*bounds) if any(map(is_run_time, bounds)) else range(*bounds),
    id(int): lambda *args, **kwargs: (
        args[0] if args and _is_run_time_integer(args[0]) else int(*args, **kwargs)
    ),
}


def _is_run_time_integer(thing: Any) -> bool:
    return is_run_time(thing) and not thing.is_float


class Hooks:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame

    def callee(self, function: Any) -> Any:
        if function is SymbolicScalar:
            return self._scalar
        return _BUILT_INS.get(id(function)) or interpreted(function)

    def _scalar(self, *args: Any, **kwargs: Any) -> SymbolicScalar:
        """PyPTO's symbols are told apart by name, so `SymbolicScalar("n")` is the kernel's variable `n`."""
        if len(args) == 1 and isinstance(args[0], str) and args[0] in self._frame:
            return SymbolicScalar(self._frame[args[0]])
        return SymbolicScalar(*args, **kwargs)

    @staticmethod
    def negate(operand: Any) -> Any:
        return opaque("not ", operand, bounds=(0, 1)) if is_run_time(operand) else not operand

    def both(self, first: Thunk, *rest: Thunk) -> Any:
        left = first()
        if not rest or not is_run_time(left):
            return self.both(*rest) if rest and left else left
        right = self.both(*rest)
        return opaque("and", left, right, bounds=(0, 1)) if is_run_time(right) else left if right else right

    def either(self, first: Thunk, *rest: Thunk) -> Any:
        left = first()
        if not rest or not is_run_time(left):
            return self.either(*rest) if rest and not left else left
        right = self.either(*rest)
        return opaque("or", left, right, bounds=(0, 1)) if is_run_time(right) else right or left

    def choose(self, condition: Any, first: Thunk, second: Thunk) -> Any:
        if not is_run_time(condition):
            return first() if condition else second()
        if isinstance(chosen := trace_branch(condition, self._frame, first, second), Undecided):
            raise refuse(_kinds.INVALID_TYPE, chosen.reason)
        return chosen

    def define(self, node: ast.FunctionDef, interpreter: Interpreter) -> Any:
        """A `def` inside interpreted code. An empty twin lends it a signature with evaluated defaults."""
        arguments = copy.deepcopy(node.args)
        for each in ast.walk(arguments):
            if isinstance(each, ast.arg):
                each.annotation = None
        twin = interpreter.evaluate(ast.copy_location(ast.Lambda(arguments, ast.Constant(None)), node))
        function: Any = Interpreted(twin, node, self._frame)
        for decorator in reversed(node.decorator_list):
            function = interpreter.evaluate(decorator)(function)
        return function
