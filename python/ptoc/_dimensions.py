"""Works out a dimension such as "2*N" on numbers of any kind, so also on PyTorch's symbolic ones."""

import ast
import functools
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

Functions = Mapping[str, Callable[..., Any]]

ARITHMETIC: Functions = {
    "wrap": operator.pos,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.floordiv,
    "mod": operator.mod,
    "shl": lambda a, b: a * 2**b,
    "shr": lambda a, b: a // 2**b,
}
_OPERATORS: Mapping[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
}


def names_in(dimension: int | str) -> list[str]:
    return re.findall(r"\b[A-Za-z_]\w*\b(?!\()", str(dimension))


def evaluate(dimension: int | str, values: Mapping[str, Any], functions: Functions) -> Any:
    """Raises KeyError if it needs a value or a function that is not given."""

    if isinstance(dimension, int):
        return dimension

    def value_of(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return values[name[1:]]
            case ast.UnaryOp(ast.USub(), operand):
                return -value_of(operand)
            case ast.BinOp(left, op, right):
                return _OPERATORS[type(op)](value_of(left), value_of(right))
            case ast.Call(ast.Name(name), arguments):
                return functions[name[1:]](*map(value_of, arguments))
        raise KeyError(dimension)

    return value_of(_parse(dimension))


@functools.lru_cache(1024)
def _parse(dimension: str) -> ast.expr:
    """The prefix keeps a name such as `lambda` from being a keyword."""
    return ast.parse(re.sub(r"\b(?=[A-Za-z_])", "_", dimension), mode="eval").body
