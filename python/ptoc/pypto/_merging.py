"""Run-time branches: traces both arms, and merges what they leave in Python's variables."""

import numbers
from collections.abc import Callable
from typing import Any, cast

from ptoc.pypto._current import active_trace, unsupported
from ptoc.pypto._enums import DataType
from ptoc.pypto._frames import MISSING, Frame, Undecided, containers_in, entries_of, is_same, refill
from ptoc.pypto._ir import Branch, Operand, Role, Value
from ptoc.pypto._polynomial import Bounds
from ptoc.pypto._scalar import SymbolicScalar, all_same, opaque, same, size_of, unknown
from ptoc.pypto._tensor import Tensor, is_fresh, is_unwritten, replaced
from ptoc.pypto._trace import known_before


def trace_branch(condition: SymbolicScalar, frame: Frame, *arms: Callable[[], Any]) -> Any:
    """Gives the merged results of the two arms."""
    trace = active_trace()
    branch = trace.add(Branch("{0}", [condition]))
    before = [(container, entries_of(container)) for container in containers_in(frame, set())]
    results, after = [], []
    for arm in arms:
        with trace.at(trace.new_block(branch)):
            results.append(arm())
        after.append([entries_of(container) for container, _ in before])
        for (container, entries), left in zip(before, after[-1], strict=True):
            if left.keys() != entries.keys() or any(left[key] is not entries[key] for key in left):
                refill(container, entries)
    merger = _Merger(branch, condition)
    for (container, entries), first, second in zip(before, *after, strict=True):
        if isinstance(container, list) and len(first) != len(second):
            raise unsupported("changing the length of a list in one arm of a run-time branch")
        merged = {
            key: merger.merge(first.get(key, MISSING), second.get(key, MISSING), key)
            for key in first | second
        }
        if merged.keys() != entries.keys() or any(merged[key] is not entries[key] for key in merged):
            refill(container, merged)
    return merger.merge(results[0], results[1], None)


def _can_fail(node: Operand) -> bool:
    """Whether an expression divides by a run-time number, which its branch may be guarding."""
    if not isinstance(node, Value) or node.block:
        return False
    divides = node.template in ("{0} // {1}", "{0} % {1}") and isinstance(node.operands[1], Value)
    return divides or any(map(_can_fail, node.operands))


def _bounds_of(a: SymbolicScalar, b: SymbolicScalar) -> Bounds:
    ends = [*a.form.bounds, *b.form.bounds]
    return min(ends), max(ends)


class _Merger:
    def __init__(self, branch: Branch, condition: SymbolicScalar) -> None:
        self._trace, self._branch, self._condition = active_trace(), branch, condition

    def merge(self, a: Any, b: Any, key: Any) -> Any:
        name = key if isinstance(key, str) else ""
        if b is MISSING or is_same(a, b):
            return a
        if a is MISSING:
            return b
        if isinstance(a, Tensor) and isinstance(b, Tensor):
            return self._tensors(a, b, name)
        if all(isinstance(each, SymbolicScalar | numbers.Real) for each in (a, b)):
            return self._scalars(SymbolicScalar(a), SymbolicScalar(b), name)
        if type(a) is type(b) and type(a) in (list, tuple) and len(a) == len(b):
            return type(a)(self.merge(x, y, key) for x, y in zip(a, b, strict=True))
        return self._undecided(a, b)

    def _undecided(self, a: Any, b: Any) -> Undecided:
        line = self._branch.location.line
        return Undecided(f"the run-time branch at line {line} leaves it as either {a!r:.60} or {b!r:.60}")

    def _declare(self, shape: Any, dtype: DataType, name: str) -> Value:
        assert self._branch.block
        with self._trace.at(self._branch.block, before=self._branch):
            return self._trace.declare(shape, dtype, name)

    def _tensors(self, a: Tensor, b: Tensor, name: str) -> Tensor | Undecided:
        if is_unwritten(a.value) != is_unwritten(b.value) and (
            a.dtype is not b.dtype or not all_same(a.shape, b.shape)
        ):
            return b if is_unwritten(a.value) else a
        if a.dtype is not b.dtype or not all_same(a.shape, b.shape):
            return self._undecided(a, b)
        if a.value.root is b.value.root or not a.shape:
            return a
        if any(known_before(size, self._branch) is None for size in a.shape):
            return self._undecided(a, b)
        buffer = self._declare(a.value.shape, a.dtype, name)
        moves = []
        for arm, tensor in zip(self._branch.blocks, (a, b), strict=True):
            if not is_fresh(tensor.value):
                with self._trace.at(arm):
                    moves.append(self._trace.fill(buffer, tensor.read()))
        if len(moves) == 2:  # An extent that is a formula needs no cell of its own.
            for axis, pair in enumerate(zip(*(move.extents or [] for move in moves), strict=True)):
                if (chosen := self._formula(*map(SymbolicScalar, pair))) is not None:
                    for move in moves:
                        move.extents = replaced(move.extents or [], axis, size_of(chosen))
        merged = Tensor.of(buffer)
        if Role.PARAMETER in (a.value.root.role, b.value.root.role):
            merged.why_read_only = "is a parameter in only one arm of a run-time branch"
        return merged

    def _formula(self, a: SymbolicScalar, b: SymbolicScalar) -> SymbolicScalar | None:
        """The choice between two scalars, if both can be computed before the branch."""
        if same(a, b):
            return a
        early = [known_before(each, self._branch) for each in (a, b)]
        if None in early or any(map(_can_fail, early)):
            return None
        return opaque("where", self._condition, a, b, bounds=_bounds_of(a, b))

    def _scalars(self, a: SymbolicScalar, b: SymbolicScalar, name: str) -> SymbolicScalar | Undecided:
        if (chosen := self._formula(a, b)) is not None:
            return (
                cast(SymbolicScalar, self._trace.named(chosen, name)) if name and chosen is not a else chosen
            )
        if a.is_float or b.is_float:
            return self._undecided(a, b)
        cell = self._declare([1], DataType.DT_INT64, name)
        for arm, scalar in zip(self._branch.blocks, (a, b), strict=True):
            with self._trace.at(arm):
                self._trace.store_scalar(cell, scalar)
        return unknown(self._trace.load_scalar(cell), _bounds_of(a, b))
