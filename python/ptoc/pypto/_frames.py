"""The variables of interpreted Python, and the lists, dicts and objects that they hold."""

import builtins
import dataclasses
import types
from collections.abc import Iterator, MutableMapping
from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._current import refuse

MISSING: Any = object()
_DEEPEST = 4


@dataclasses.dataclass(frozen=True)
class Undecided:
    """Stands for what a run-time branch or loop has changed in a way that no kernel can follow."""

    reason: str

    def _refuse(self, *args: Any) -> Any:
        raise refuse(_kinds.NAME_CARRIED, f"this cannot be used here: {self.reason}")

    __iter__ = __len__ = __getitem__ = append = extend = _refuse


class Frame(dict[str, Any]):
    """Serves `eval` as its globals, so that lambdas and comprehensions see the variables too."""

    def __init__(self, outer: MutableMapping[str, Any], module: dict[str, Any]) -> None:
        super().__init__()
        self.outer, self.module = outer, module
        # Where `global` and `nonlocal` send a name.
        self.homes: dict[str, MutableMapping[str, Any]] = {}
        # For each run-time loop: what its first trip has read.
        self.watchers: list[dict[str, Any]] = []

    def __getitem__(self, name: str) -> Any:
        found = self.get(name, MISSING)
        if found is MISSING:
            return self._look_outside(name)
        if isinstance(found, Undecided):
            raise refuse(_kinds.NAME_CARRIED, f"'{name}' cannot be used here: {found.reason}")
        for watcher in self.watchers:
            watcher.setdefault(name, found)
        return found

    def _look_outside(self, name: str) -> Any:
        if isinstance(self.outer, Frame) or name in self.outer:
            return self.outer[name]
        return self.module[name] if name in self.module else vars(builtins)[name]

    def home_of(self, name: str) -> MutableMapping[str, Any]:
        return self.homes.get(name, self)


# A list, or a dict, which may be a frame or an object's attributes.
Container = Any


def container_of(thing: Any) -> Container | None:
    if isinstance(thing, list | dict):
        return thing
    is_record = isinstance(thing, types.SimpleNamespace) or (
        not callable(thing) and not type(thing).__module__.startswith(("ptoc.", "torch", "numpy", "builtins"))
    )
    return getattr(thing, "__dict__", None) if is_record and not hasattr(type(thing), "__members__") else None


def entries_of(container: Container) -> dict[Any, Any]:
    return dict(enumerate(container)) if isinstance(container, list) else dict(dict.items(container))


def containers_in(thing: Any, seen: set[int], depth: int = 0) -> Iterator[Container]:
    container = container_of(thing)
    if depth > _DEEPEST or id(thing) in seen or thing is vars(builtins):
        return
    if container is not None:
        seen.add(id(thing))
        yield container
    inner = (
        list(thing)
        if isinstance(thing, tuple)
        else []
        if container is None
        else entries_of(container).values()
    )
    for each in inner:
        yield from containers_in(each, seen, depth + 1)
    if isinstance(thing, Frame) and isinstance(thing.outer, Frame):
        yield from containers_in(thing.outer, seen, depth)


def refill(container: Container, entries: dict[Any, Any]) -> None:
    if isinstance(container, list):
        container[:] = entries.values()
    else:
        container.clear()
        container.update(entries)


def is_same(a: Any, b: Any) -> bool:
    """Equality that never asks a tensor or a run-time scalar."""
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, list | tuple):
        return len(a) == len(b) and all(map(is_same, a, b))
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(is_same(a[key], b[key]) for key in a)
    if dataclasses.is_dataclass(a) and hasattr(a, "__dict__"):
        return is_same(vars(a), vars(b))
    return isinstance(a, int | float | str | range) and a == b
