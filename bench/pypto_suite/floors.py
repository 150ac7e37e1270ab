"""The least time that a launch can take on a2a3, by the rule of bench/model/operators.py.

A traced kernel is rewritten to count, instead of compute: the arithmetic of its products, and the valid
elements that it reads or writes of each parameter. No parameter counts for more than its whole size.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

import ptoc
from operators import Operator
from ptoc.pypto._enums import DataType
from ptoc.pypto._ir import Block, Kernel, Operand, Role, Statement, Value, Write, expression
from ptoc.pypto._spelling import page
from ptoc.pypto._tensor import extent_of
from ptoc.pypto._writer import lines_of

# In halves of an operation on f16, for a multiplication and its addition.
_COST = {DataType.DT_INT8: 2, DataType.DT_FP16: 4, DataType.DT_BF16: 4, DataType.DT_FP32: 16}
_PRODUCTS = ("matmul(", "transposed_batchmatmul(")
_GATHERS = ("gather(", "gather_in_l1(", "gather_in_ub(", "index_select(")
_RESHAPES = ("reshape(", "alias(", "unsqueeze(")


class Timing(NamedTuple):
    script: str
    kernel: str
    microseconds: float
    floor: float


def _elements(value: Value) -> Operand:
    count: Operand = 1
    for axis in range(len(value.shape)):
        count = expression("*", count, extent_of(value, axis))
    return count


def _arithmetic(product: Value) -> Operand:
    left = product.operands[0]
    depth = extent_of(left, len(left.shape) - (2 if "a_trans" in product.template else 1))
    return expression("*", expression("*", _elements(product), depth), _COST[left.dtype])


def _passes_on(statement: Statement) -> bool:
    """Whether it only names some of its first operand's elements."""
    if not isinstance(statement, Value):
        return False
    return statement.role in (Role.VIEW, Role.ALIAS) or statement.template.startswith(_RESHAPES)


def _parameter_of(operand: Operand) -> Value | None:
    while isinstance(operand, Value) and _passes_on(operand):
        operand = operand.operands[0]
    return (
        operand if isinstance(operand, Value) and operand.role is Role.PARAMETER and operand.dtype else None
    )


def _tensors_in(operand: Operand) -> Iterator[Value]:
    if isinstance(operand, list) or (isinstance(operand, Value) and not operand.block and not operand.dtype):
        for each in operand if isinstance(operand, list) else operand.operands:
            yield from _tensors_in(each)
    elif isinstance(operand, Value) and operand.dtype:
        yield operand


def _accesses(statement: Statement) -> Iterator[tuple[Value | None, Operand]]:
    """Parameters, each with a number of its elements."""
    tensors = list(_tensors_in(statement.operands))
    if not tensors or _passes_on(statement) or ".valid_shape" in statement.template:
        return
    if isinstance(statement, Write):
        yield _parameter_of(tensors.pop(0)), _elements(tensors[-1]) if tensors else 1
    elif isinstance(statement, Value) and statement.template.startswith(_GATHERS):
        yield _parameter_of(tensors.pop(0)), _elements(statement)
    elif statement.template.startswith("{0}["):
        yield _parameter_of(tensors.pop(0)), 1
    yield from ((_parameter_of(each), _elements(each)) for each in tensors)


def _count_in(block: Block, parameters: list[Value], counts: Value) -> None:
    rewritten: list[Statement] = []
    for statement in block.statements:
        amounts = [(parameters.index(each), amount) for each, amount in _accesses(statement) if each]
        if isinstance(statement, Value) and statement.template.startswith(_PRODUCTS):
            amounts.append((len(parameters), _arithmetic(statement)))
        if not (isinstance(statement, Write) and _parameter_of(statement.operands[0])):
            rewritten.append(statement)
        for place, each in amounts:
            counts.writes.append(Write("{0}[{1}] = {0}[{1}] + {2}", [counts, place, each], accumulates=True))
            rewritten.append(counts.writes[-1])
        for inner in statement.blocks:
            _count_in(inner, parameters, counts)
    for statement in rewritten:
        statement.block, statement.regions = block, ()
    block.statements = rewritten


def floor_of(kernel: Kernel, arrays: Sequence[Any]) -> float:
    """In microseconds. It uses up `kernel`."""
    parameters = list(kernel.parameters)
    totals = np.zeros(len(parameters) + 1, np.int64)
    counts = Value("", [len(totals)], role=Role.PARAMETER, block=kernel.body, dtype=DataType.DT_INT64)
    counts.names = {None: "counts"}
    _count_in(kernel.body, parameters, counts)
    for parameter in parameters:
        parameter.writes = []
    kernel.parameters.append(counts)
    [counter] = ptoc.compile(page(lines_of(kernel), with_locations=False), target="a2a3").kernels.values()
    counter(*arrays, totals)
    traffic = sum(min(int(n), x.numel()) * x.element_size() for n, x in zip(totals, arrays, strict=False))
    return Operator("", "", {}, traffic, int(totals[-1]) / 2).floor
