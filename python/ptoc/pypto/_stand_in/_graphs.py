"""`torch.npu.graph`: records work instead of doing it, and `replay` does it."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch

from ptoc.pypto._session import session
from ptoc.pypto._stand_in._devices import Devices, tensors_in


class NPUGraph:
    def __init__(self, devices: Devices) -> None:
        self._devices = devices
        self.steps: list[Callable[[], Any]] = []

    def capture_begin(self, *args: Any, **kwargs: Any) -> None:
        self._devices.recorder, session().capture = self.record, self.steps.append

    def capture_end(self) -> None:
        self._devices.recorder = session().capture = None

    def replay(self) -> None:
        with torch.no_grad():
            for step in self.steps:
                step()

    def reset(self) -> None:
        self.steps.clear()

    def record(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        name = getattr(func, "__name__", "")
        if name == "__setitem__" or (name.endswith("_") and not name.endswith("__")):
            self.steps.append(lambda: func(*args, **kwargs))
            return args[0]
        earlier = len(self.steps)
        result = func(*args, **kwargs)
        operands = {each.untyped_storage().data_ptr() for each in tensors_in(args)}
        is_fresh = [each.untyped_storage().data_ptr() not in operands for each in tensors_in(result)]
        # A custom operator has recorded its own steps by now.
        if any(is_fresh) and "empty" not in name and len(self.steps) == earlier:
            self.steps.append(lambda: _refresh(result, func(*args, **kwargs)))
        return result


def _refresh(recorded: Any, fresh: Any) -> None:
    for old, new in zip(tensors_in(recorded), tensors_in(fresh), strict=True):
        old.copy_(new)


@contextlib.contextmanager
def capturing(graph: NPUGraph, *args: Any, **kwargs: Any) -> Iterator[None]:
    graph.capture_begin()
    try:
        yield
    finally:
        graph.capture_end()
