"""Removes what no output depends on, and reports what PyPTO would drop in silence."""

from collections.abc import Iterable

from ptoc.pypto import _kinds
from ptoc.pypto._buffers import make_buffers
from ptoc.pypto._diagnostics import Kind, Location, error_at, warn_at
from ptoc.pypto._ir import Block, Branch, Effect, Hint, Kernel, Role, Statement, Value, Write, values_in
from ptoc.pypto._tensor import is_unwritten
from ptoc.pypto._trace import Trace


def finish(trace: Trace) -> Kernel:
    kernel = trace.kernel
    _drop_empty_moves(kernel)
    _report_lost_writes(trace, live := _live(kernel))
    _check_outputs(trace, live)
    make_buffers(trace)
    live = _live(kernel)
    _keep(kernel.body, live)
    for statement in kernel.body.walk():
        if isinstance(statement, Write) and statement.problem:
            raise error_at(statement.location, _kinds.NAME_CARRIED, statement.problem)
    return kernel


def _drop_empty_moves(kernel: Kernel) -> None:
    """A merge copies each arm's tensor, though one may be a `tensor()` that nothing ever wrote."""
    for move in list(kernel.body.walk()):
        if isinstance(move, Write) and move.extents is not None and is_unwritten(move.operands[1]):
            assert move.block
            move.block.statements.remove(move)
            move.operands[0].root.writes.remove(move)


def _live(kernel: Kernel) -> set[Statement]:
    pending: list[Statement] = [write for parameter in kernel.parameters for write in parameter.writes]
    pending += (each for each in kernel.body.walk() if isinstance(each, Effect))
    live: set[Statement] = set()
    while pending:
        if (statement := pending.pop()) not in live:
            live.add(statement)
            pending += values_in(statement.operands)
            pending += statement.writes if isinstance(statement, Value) else []
            pending += [statement.block.owner] if statement.block and statement.block.owner else []
    return live


def _keep(block: Block, live: set[Statement]) -> None:
    kept: list[Statement] = []
    for statement in block.statements:
        if isinstance(statement, Hint):
            if kept and isinstance(kept[-1], Hint) and kept[-1].template == statement.template:
                kept.pop()
            kept.append(statement)
        elif statement in live:
            for inner in statement.blocks:
                _keep(inner, live)
            if isinstance(statement, Branch) and not statement.operands:
                kept += _adopted(block, statement.blocks[0].statements)
            else:
                kept.append(statement)
    block.statements = kept


def _adopted(block: Block, statements: list[Statement]) -> Iterable[Statement]:
    for statement in statements:
        statement.block = block
    return statements


def _report(kernel: Kernel, location: Location, kind: Kind, problem: str) -> None:
    """A warning if the kernel does something all the same, since PyPTO would run it."""
    if not _has_effect(kernel):
        raise error_at(location, kind, problem)
    warn_at(location, kind, problem)


def _has_effect(kernel: Kernel) -> bool:
    writes = any(each.writes for each in kernel.parameters)
    return writes or any(isinstance(each, Effect) for each in kernel.body.walk())


def _report_lost_writes(trace: Trace, live: set[Statement]) -> None:
    views = [each for each in trace.kernel.body.walk() if isinstance(each, Value) and each.role is Role.VIEW]
    lost: list[Statement] = [view.writes[0] for view in views if view.writes and view not in live]
    for write in [*lost, *(move for move in trace.moved_views if move not in live)]:
        _report(
            trace.kernel,
            write.location,
            _kinds.WRITE_TO_VALUE,
            "this writes into a view, which never reaches the view's parent, and nothing reads the view "
            "afterwards. Write to the parent, with `parent[a:b] = x` or `pypto.assemble`.",
        )


def _check_outputs(trace: Trace, live: set[Statement]) -> None:
    kernel = trace.kernel
    for parameter, (location, new) in trace.rebound_parameters.items():
        if parameter not in live or (parameter.writes and new not in live):
            name = parameter.name
            problem = f"this rebinds the name '{name}', which writes nothing. Write `{name}[:] = ...`."
            _report(kernel, location, _kinds.OUTPUT_NOT_WRITTEN, problem)
    for parameter, location in trace.emptied_parameters.items():
        if not parameter.writes:
            problem = f"nothing has written the tensor that this moves into '{parameter.name}'"
            _report(kernel, location, _kinds.NO_PRODUCER, problem)
    if not _has_effect(kernel):
        raise error_at(
            kernel.location, _kinds.OUTPUT_NOT_WRITTEN, f"'{kernel.name}' writes none of its tensors"
        )
