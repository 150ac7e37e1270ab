"""Finds every kernel of the examples and models, and compiles those that the suite's cases never call."""

import ast
import gc
import inspect
from pathlib import Path
from typing import Any

import ptoc.pypto
from ptoc.pypto._jit import JitFunction

# The file and line of a kernel's `def`.
Place = tuple[str, int]


def all_in(root: Path) -> dict[Place, str]:
    files = [*(root / "examples").rglob("*.py"), *(root / "models").rglob("*.py")]
    return {
        (str(file), node.lineno): node.name
        for file in sorted(files)
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.FunctionDef)
        if any(ast.unparse(each).partition("(")[0].endswith(".jit") for each in node.decorator_list)
    }


def _family(kernel: Any) -> tuple[str, ...]:
    return inspect.unwrap(kernel).__code__.co_filename, *inspect.signature(kernel).parameters


class Variants:
    """Models keep a kernel for each chip or size. They take the same parameters, so one call serves all."""

    def __init__(self) -> None:
        self._calls: dict[JitFunction, tuple[Any, Any]] = {}
        self._call = JitFunction.__call__

        def noting(kernel: JitFunction, /, *args: Any, **kwargs: Any) -> Any:
            self._calls.setdefault(kernel, (args, kwargs))
            return self._call(kernel, *args, **kwargs)

        JitFunction.__call__ = noting  # type: ignore[method-assign]

    def compile_the_uncalled(self) -> None:
        ptoc.pypto.session().launches = False
        arguments = {_family(kernel): call for kernel, call in reversed(self._calls.items())}
        for kernel in [each for each in gc.get_objects() if type(each) is JitFunction]:
            if kernel not in self._calls and _family(kernel) in arguments:
                args, kwargs = arguments[_family(kernel)]
                try:
                    self._call(kernel, *args, **kwargs)
                except ptoc.Error as error:
                    print(error)
