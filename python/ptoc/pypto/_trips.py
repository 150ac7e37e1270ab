"""Tells when the trips of a Python loop can become a run-time loop, which compiles to better tasks."""

import re
from collections.abc import Sequence

from ptoc.pypto._ir import Operand, Role, Statement, Trip, Value
from ptoc.pypto._scalar import SymbolicScalar
from ptoc.pypto._uses import Uses

_FEWEST = 8
# Subscripts, windows and writes, in which any integer may be a run-time one.
_TAKES_OFFSETS = re.compile(r"\{0\}\[|(view|assemble|atomic_add)\(")


def can_run_as_loop(trips: Sequence[list[Statement]], depth: int, uses: Uses) -> bool:
    """They must leave no name behind, and differ only in offsets and scalars."""
    if len(trips) < _FEWEST or any(uses.crossing(trip)[1] for trip in trips):
        return False
    first, *others = ([_constants_of(each, depth) for top in trip for each in top.walk()] for trip in trips)
    return all(other == first for other in others)


def _constants_of(statement: Statement, depth: int) -> list[object]:
    """What has to be known at compile time."""
    inner_trips = [each.number for each in statement.regions[depth + 1 :] if isinstance(each, Trip)]
    constants: list[object] = [statement.template, inner_trips]
    if isinstance(statement, Value):
        constants += (SymbolicScalar(size).form for size in statement.shape)
    is_formula = isinstance(statement, Value) and statement.role is Role.FORMULA
    if not is_formula and not _TAKES_OFFSETS.match(statement.template):
        constants.append(_literals_in(statement.operands))
    return constants


def _literals_in(operand: Operand) -> object:
    if isinstance(operand, Value):
        return None if operand.block else _literals_in(operand.operands)
    return [_literals_in(each) for each in operand] if isinstance(operand, list) else operand
