"""`pypto.jit`."""

import functools
import inspect
import sys
from collections.abc import Callable, Hashable, Mapping
from enum import Enum
from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._arguments import Argument, argument_for, is_array, parameters_for, with_twins
from ptoc.pypto._calls import Interpreted, interpreted
from ptoc.pypto._current import TRACE, refuse
from ptoc.pypto._diagnostics import Location, error_at, without_our_frames
from ptoc.pypto._frames import container_of, entries_of
from ptoc.pypto._ir import Kernel
from ptoc.pypto._launch import Program
from ptoc.pypto._options import overridden, section
from ptoc.pypto._pruning import finish
from ptoc.pypto._session import session
from ptoc.pypto._spelling import RESERVED
from ptoc.pypto._syntax import definition_of
from ptoc.pypto._tensor import Tensor
from ptoc.pypto._trace import Trace

_DEEPEST = 8


def _fingerprint(thing: Any, depth: int = 0) -> tuple[Any, ...]:
    """Changes whenever a constant argument does, also if it is a record that was edited in place."""
    container = None if isinstance(thing, Enum) else container_of(thing)
    if depth > _DEEPEST or (container is None and not isinstance(thing, tuple)):
        return type(thing), repr(thing.tolist() if is_array(thing) else thing)
    entries = dict(enumerate(thing)) if container is None else entries_of(container)
    if not isinstance(thing, list | dict | tuple):
        shared = vars(type(thing)).items()
        entries = {
            key: each for key, each in shared if not key.startswith("_") and not callable(each)
        } | entries
    return type(thing), tuple((key, _fingerprint(each, depth + 1)) for key, each in entries.items())


def _tensor_annotations(function: Callable[..., Any], scope: Mapping[str, Any]) -> dict[str, Tensor]:
    found = {}
    for name, parameter in inspect.signature(function).parameters.items():
        annotation = parameter.annotation
        if isinstance(annotation, str) and "ensor" in annotation:  # Postponed by `from __future__`.
            annotation = eval(annotation, function.__globals__, dict(scope))
        if isinstance(annotation, Tensor):
            found[name] = annotation
        elif annotation in (Tensor, Tensor | None):
            found[name] = Tensor([...])
    return found


def _own_places(arguments: tuple[Argument, ...]) -> list[int]:
    return [place for place, each in enumerate(arguments) if each.twin_of is None]


class JitFunction:
    """Traced and compiled at the first call with each combination of types, fixed sizes and constants."""

    def __init__(
        self, function: Callable[..., Any], settings: dict[str, Any], scope: Mapping[str, Any]
    ) -> None:
        functools.update_wrapper(self, function)
        self._function, self._settings = inspect.unwrap(function), settings
        self._signature = inspect.signature(function)
        self._annotations = _tensor_annotations(self._function, scope)
        self._programs: dict[Hashable, tuple[Program, list[int]]] = {}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if TRACE.get():
            return interpreted(self._function)(*args, **kwargs)
        try:
            return self._launch(args, kwargs)
        except Exception as error:
            # The interpreter's frames would bury the user's.
            error.__traceback__ = without_our_frames(error.__traceback__)
            raise

    def _launch(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise refuse(_kinds.BAD_CALL, f"{self._function.__name__}(): {error}") from None
        bound.apply_defaults()
        constants = dict(bound.arguments)
        # A tensor that is left out is the constant None, and no parameter of the compiled kernel.
        annotations = {name: each for name, each in self._annotations.items() if constants[name] is not None}
        arrays = [constants.pop(name) for name in annotations]
        for name, constant in constants.items():
            if hasattr(constant, "data_ptr"):
                raise refuse(
                    _kinds.BAD_ARGUMENT, f"'{name}' is a tensor, but has no `pypto.Tensor` annotation"
                )
        checked = [argument_for(*named, x) for named, x in zip(annotations.items(), arrays, strict=True)]
        in_force = [section(name) for name in ("debug", "host", "runtime", "verify")]
        key = (
            tuple(checked),
            with_twins(checked, arrays),
            _fingerprint([constants, in_force, session().target, session().tile_hints]),
        )
        if key not in self._programs:
            self._programs[key] = self._program(annotations, checked, arrays, constants)
        program, places = self._programs[key]
        program.launch([arrays[place] for place in places])

    def _program(
        self,
        annotations: dict[str, Tensor],
        checked: list[Argument],
        arrays: list[Any],
        constants: dict[str, Any],
    ) -> tuple[Program, list[int]]:
        """Also gives the places of the arrays that the program takes."""
        arguments = with_twins(checked, arrays)
        with overridden(self._settings):
            kernel = self._trace(annotations, arguments, constants)
            # Two inputs that happen to be one tensor stay two parameters.
            pairs = zip(_own_places(arguments), kernel.parameters, strict=True)
            inputs = {place for place, parameter in pairs if not parameter.writes}
            if any(each.twin_of in inputs for each in arguments):
                arguments = with_twins(checked, arrays, apart=inputs)
                kernel = self._trace(annotations, arguments, constants)
            return Program(kernel), _own_places(arguments)

    def _trace(
        self, annotations: dict[str, Tensor], arguments: tuple[Argument, ...], constants: dict[str, Any]
    ) -> Kernel:
        code, definition = self._function.__code__, definition_of(self._function)
        location = Location(code.co_filename, definition.lineno if definition else code.co_firstlineno)
        if definition is None:
            raise error_at(
                location, _kinds.UNSUPPORTED, "a kernel must be a plain `def` whose source is in a file"
            )
        # A factory's inner function is often called `kernel`, which is a word of .pto.
        names = self._function.__qualname__.split(".<locals>.")
        trace = Trace(next((each for each in reversed(names) if each not in RESERVED), names[-1]), location)
        trace.line = location
        with trace.active():
            tensors = parameters_for(trace, annotations, arguments)
            variables = constants | dict(zip(annotations, tensors, strict=True))
            if Interpreted(self._function, definition).run(variables) is not None:
                problem = "a kernel cannot return anything. Write to a parameter, as in `out[:] = ...`."
                raise error_at(location, _kinds.OUTPUT_NOT_WRITTEN, problem)
            return finish(trace)


def jit(func: Callable[..., Any] | None = None, *, new_ir: bool = True, **settings: Any) -> Any:
    scope = dict(sys._getframe(1).f_locals)
    settings = {key: given for key, given in settings.items() if key.endswith("_options")}
    return (
        JitFunction(func, settings, scope)
        if func
        else lambda function: JitFunction(function, settings, scope)
    )


def helper(func: Callable[..., Any] | None = None, **settings: Any) -> Any:
    """`pypto.frontend.function`. Every function that a kernel calls is inlined, so it need not be marked."""
    return func or (lambda function: function)
