"""PyPTO's options and hints. All can be set and read back; `_launch` acts on a few."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ptoc.pypto._calls import interpreted
from ptoc.pypto._current import TRACE
from ptoc.pypto._ir import Hint, expression
from ptoc.pypto._session import session

SECTIONS = ("codegen", "debug", "host", "operation", "pass", "runtime", "verify")


def set_options(**settings: Any) -> None:
    options = session().options
    for key, given in settings.items():
        if given is not None:
            options[key] = {**options.get(key, {}), **given} if isinstance(given, Mapping) else given


def reset_options() -> None:
    session().options = {}


def section(name: str) -> dict[str, Any]:
    return dict(session().options.get(f"{name}_options", {}))


def _setter(name: str) -> Callable[..., None]:
    def set_section(**settings: Any) -> None:
        set_options(
            **{f"{name}_options": {key: given for key, given in settings.items() if given is not None}}
        )

    return set_section


SECTION_ACCESS: dict[str, Callable[..., Any]] = {
    **{f"set_{name}_options": _setter(name) for name in (*SECTIONS, "print")},
    **{f"get_{name}_options": functools.partial(section, name) for name in SECTIONS},
}


@contextlib.contextmanager
def overridden(settings: Mapping[str, Any]) -> Iterator[None]:
    saved = dict(session().options)
    set_options(**settings)
    try:
        yield
    finally:
        session().options = saved


class options:
    """Sets options for a `with` block, or for each call of a function."""

    def __init__(self, name: str = "", **settings: Any) -> None:
        self._settings = settings
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> "options":
        self._stack.enter_context(overridden(self._settings))
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def with_options(*args: Any, **kwargs: Any) -> Any:
            trace = TRACE.get()
            with overridden(self._settings):
                return (interpreted(function) if trace and trace.line else function)(*args, **kwargs)

        return with_options


def _hint(operation: str, *operands: Any) -> None:
    if trace := TRACE.get():
        call = expression(operation, *operands)
        trace.add(Hint(call.template, call.operands))


def set_vec_tile_shapes(*shapes: int) -> None:
    set_options(vec_tile_shapes=list(shapes))
    if session().tile_hints:
        _hint("set_vec_tile_shapes", *map(int, shapes))


def set_cube_tile_shapes(m: list[int], k: list[int], n: list[int], enable_split_k: bool = False) -> None:
    set_options(cube_tile_shapes=(list(m), list(k), list(n), enable_split_k))
    if session().tile_hints:  # A third entry of `k` sizes the right operand's tile apart; ptoc has one size.
        _hint("set_cube_tile_shapes", *(list(each)[:2] for each in (m, k, n)))


def set_conv_tile_shapes(tile_l1_info: object, tile_l0_info: object = None) -> None:
    set_options(conv_tile_shapes=(tile_l1_info, tile_l0_info, tile_l0_info is not None))


def get_vec_tile_shapes() -> list[int]:
    return list(session().options.get("vec_tile_shapes", []))


def get_cube_tile_shapes() -> Any:
    return session().options.get("cube_tile_shapes", ([0, 0], [0, 0], [0, 0], False))


def get_conv_tile_shapes() -> Any:
    return session().options.get("conv_tile_shapes", (None, None, False))


def set_semantic_label(label: str) -> None:
    _hint("set_semantic_label", str(label))


def set_global_config(key: str, value: Any) -> None:
    set_options(global_config={key: value})


def get_global_config(key: str) -> Any:
    return session().options.get("global_config", {}).get(key)


class Platform:
    @property
    def npuarch(self) -> str:
        return str(
            session().options.get("npuarch") or ("DAV_3510" if session().target == "a5" else "DAV_2201")
        )

    @npuarch.setter
    def npuarch(self, name: str) -> None:
        set_options(npuarch=name)
