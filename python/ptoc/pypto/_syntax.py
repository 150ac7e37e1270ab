"""Finds the syntax tree of a function, and compiles its expressions with hooks in them."""

import ast
import copy
import functools
import inspect
import linecache
import sys
from types import CodeType, FunctionType
from typing import Any

# The name by which compiled expressions reach the interpreter.
HOOKS = "__pypto__"
_LIBRARIES = sys.stdlib_module_names | {"ptoc", "numpy", "torch", "torch_npu"}


@functools.lru_cache(maxsize=64)
def _definitions_in(text: str) -> dict[tuple[int, str], ast.FunctionDef]:
    found = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef))
    return {
        (min([node.lineno, *(each.lineno for each in node.decorator_list)]), node.name): node
        for node in found
    }


def definition_of(function: Any) -> ast.FunctionDef | None:
    """None for what must run by itself: a library, a generator, a user of `super()`, or built-ins."""
    if not isinstance(function, FunctionType):
        return None
    code = function.__code__
    is_generator = code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
    is_library = function.__globals__.get("__name__", "").partition(".")[0] in _LIBRARIES
    if is_library or is_generator or "__class__" in code.co_freevars:
        return None
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    return _definitions_in(text).get((code.co_firstlineno, code.co_name))


@functools.lru_cache(maxsize=1 << 14)
def updated_by(node: ast.AST) -> ast.expr | None:
    """The variable, entry or attribute that a statement sets from its own value."""
    match node:
        case ast.AugAssign(target=target):
            return target
        case ast.Assign(targets=[ast.Name() | ast.Subscript() | ast.Attribute() as own, *_], value=value):
            alike = (each for each in ast.walk(value) if type(each) is type(own))
            return own if ast.unparse(own) in map(ast.unparse, alike) else None
    return None


def _hook(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Attribute(ast.Name(HOOKS, ast.Load()), name, ast.Load()), list(arguments), [])


def _thunk(body: ast.expr) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], [], None, [], [], None, []), body)


class _Hooks(ast.NodeTransformer):
    """Python would decide these itself, and never show a run-time scalar to the tracer."""

    def visit(self, node: ast.AST) -> Any:
        binds = any(isinstance(each, ast.NamedExpr) for each in ast.walk(node))
        self.generic_visit(node)
        match node:
            case ast.Call():
                node.func = ast.copy_location(_hook("callee", node.func), node.func)
            case ast.UnaryOp(op=ast.Not()):
                return ast.copy_location(_hook("negate", node.operand), node)
            case _ if binds:  # In a lambda, `:=` would bind the lambda's own variable.
                pass
            case ast.BoolOp():
                name = "both" if isinstance(node.op, ast.And) else "either"
                return ast.copy_location(_hook(name, *map(_thunk, node.values)), node)
            case ast.IfExp():
                return ast.copy_location(
                    _hook("choose", node.test, _thunk(node.body), _thunk(node.orelse)), node
                )
            case ast.Compare(ops=[_, _, *_]):
                sides = [node.left, *node.comparators]
                links = [
                    ast.Compare(a, [op], [b]) for a, op, b in zip(sides, node.ops, sides[1:], strict=False)
                ]
                return ast.copy_location(_hook("both", *map(_thunk, links)), node)
        return node


@functools.lru_cache(maxsize=1 << 14)
def compiled(node: ast.expr, file: str, function: str) -> CodeType:
    tree = ast.fix_missing_locations(ast.Expression(_Hooks().visit(copy.deepcopy(node))))
    return compile(tree, file, "eval").replace(co_name=function)
