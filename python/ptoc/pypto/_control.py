"""Run-time loops. Each is a generator that yields once, with the trace inside the loop's body."""

from collections.abc import Iterator, Sequence
from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._creation import range_of
from ptoc.pypto._current import active_trace, refuse, unsupported
from ptoc.pypto._ir import Branch, Effect, Loop, Unrolling, Value, expression
from ptoc.pypto._scalar import Size, SymbolicScalar, at_most, combine, index_within, opaque, same, sizes_of
from ptoc.pypto._tensor import Tensor
from ptoc.pypto._trace import Trace, known_before

_MOST_PATHS = 256


def loop(*bounds: Size, **options: Any) -> Iterator[SymbolicScalar]:
    start, stop, step = sizes_of(range_of(bounds))
    if isinstance(step, int) and step < 0:
        raise refuse(_kinds.INVALID_VAL, f"a run-time loop needs a positive step, but got {step}")
    for index in _trips(start, stop, step, stop - 1):
        if index.is_concrete():
            index.trip_tests = SymbolicScalar(1), SymbolicScalar(1)
        else:
            begin, end = (opaque(test, index, bounds=(0, 1)) for test in ("is_loop_begin", "is_loop_end"))
            index.trip_tests = begin, end
        yield index


def loop_unroll(
    *bounds: Size, unroll_list: Sequence[int] = (), **options: Any
) -> Iterator[tuple[SymbolicScalar, int]]:
    start, stop, step = sizes_of(range_of(bounds))
    factors = sorted({*(unroll_list or ()), 1}, reverse=True)
    if factors[-1] < 1:
        raise refuse(
            _kinds.INVALID_VAL, f"the factors of `unroll_list` must be positive, but got {factors[-1]}"
        )
    unrolling = Unrolling(factors) if same(step, 1) else None
    begin = start
    for factor in factors:
        stride = step * factor
        origin = start if all(larger % factor == 0 for larger in factors if larger > factor) else begin
        end = stop if factor == 1 else origin + SymbolicScalar(stop - origin).max(0) // stride * stride
        for index in _trips(begin, end, stride, stop - (1 if factor == 1 else stride), unrolling):
            index.trip_tests = combine("==", index, start), combine(">=", index + stride, stop)
            yield index, factor
        begin = end


def _trips(
    start: Size, stop: Size, step: Size, last: Size, unrolling: Unrolling | None = None
) -> Iterator[SymbolicScalar]:
    """The index is sure not to exceed `last`."""
    trace = active_trace()
    if at_most(stop, start):
        return
    if (
        trace.line
        and SymbolicScalar(start).is_concrete()
        and at_most(start + 1, stop)
        and at_most(stop, start + step)
    ):
        yield SymbolicScalar(int(start))  # PyPTO needs such a loop around any operation; it is no scope here.
        return
    bounds = (
        [start, stop, step]
        if not same(step, 1)
        else [stop]
        if same(start, 0) and not unrolling
        else [start, stop]
    )
    call = expression("loop", *bounds)
    statement = trace.add(Loop(call.template, call.operands, unrolling=unrolling))
    index = statement.index
    index.block, index.serial, index.regions = trace.new_block(statement), statement.serial, statement.regions
    if all(SymbolicScalar(each).is_concrete() for each in (start, stop, step)):
        last = range(start, stop, step)[-1]
    with trace.at(index.block):
        for _ in [None] if trace.line else each_path(trace):
            yield index_within(index, start, last)


def each_path(trace: Trace) -> Iterator[None]:
    """The older style sees a branch only as a call of `bool`, so it traces a body once for each outcome."""
    pending: list[list[bool]] = [[]]
    taken: list[tuple[SymbolicScalar, bool]] = []

    def decide(condition: SymbolicScalar) -> bool:
        for earlier, answer in taken:
            if same(earlier, condition):
                return answer
        if len(taken) == len(planned):
            pending.append([*planned, False])
            planned.append(True)
        taken.append((condition, planned[len(taken)]))
        return taken[-1][1]

    for _ in range(_MOST_PATHS):
        planned = pending.pop()
        taken.clear()
        branch = trace.add(Branch("", []))
        trace.deciders.append(decide)
        with trace.at(trace.new_block(branch)):
            yield
        trace.deciders.pop()
        if taken:
            branch.template, branch.operands = "{0}", [_test_of(taken, branch)]
        if not pending:
            return
    raise unsupported(f"over {_MOST_PATHS} combinations of branches in one loop of `pypto.function`")


def _test_of(taken: list[tuple[SymbolicScalar, bool]], branch: Branch) -> Value:
    whole: Value | None = None
    for condition, answer in taken:
        if (test := known_before(condition, branch, reread=True)) is None:
            raise unsupported("a branch of `pypto.function` on what the same trip computes; use `pypto.jit`")
        test = test if answer else expression("not ", test)
        whole = expression("and", whole, test) if whole else test
    assert whole
    return whole


def _trip_tests(scalar: Any) -> tuple[SymbolicScalar, SymbolicScalar]:
    if not isinstance(scalar, SymbolicScalar) or scalar.trip_tests is None:
        raise refuse(_kinds.INVALID_TYPE, "expected the index of a `pypto.loop`")
    return scalar.trip_tests


def is_loop_begin(scalar: SymbolicScalar) -> SymbolicScalar:
    return _trip_tests(scalar)[0]


def is_loop_end(scalar: SymbolicScalar) -> SymbolicScalar:
    return _trip_tests(scalar)[1]


def cond(scalar: Any, file: str | None = None, lineno: int | None = None) -> Any:
    return scalar


def is_run_time(thing: Any) -> bool:
    return isinstance(thing, SymbolicScalar) and not thing.is_concrete()


def pass_verify_print(*values: Any, cond: Any = 1) -> None:
    trace = active_trace()
    call = expression(
        "print", *(each if isinstance(each, Tensor | SymbolicScalar) else str(each) for each in values)
    )
    if is_run_time(cond):
        with trace.at(trace.new_block(trace.add(Branch("{0}", [cond])))):
            trace.add(Effect(call.template, call.operands))
    elif cond:
        trace.add(Effect(call.template, call.operands))
