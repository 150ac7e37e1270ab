"""The settings of this process. PyPTO's API sets them from anywhere, so they have one shared home."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import ptoc
    from ptoc.pypto._launch import Launch, Program

TARGETS = ("host", "a2a3", "a5")


@dataclass
class Session:
    """What `python -m ptoc.pypto` takes as options. The default target is the NPU's, or `host`."""

    target: str | None = None
    emit: Path | None = None
    profile: Path | None = None
    tile_hints: bool = False
    launches: bool = True
    # Each is called after a launch.
    observers: "list[Callable[[Launch], None]]" = field(default_factory=list)
    # PyPTO's options and tile shapes, by section.
    options: dict[str, Any] = field(default_factory=dict)
    last_function: "Program | Exception | None" = None
    # The text that each file name stands for.
    file_names: dict[str, str] = field(default_factory=dict)
    # While the stand-in captures a graph: takes each launch instead.
    capture: Callable[[Callable[[], None]], None] | None = None
    # The ranks of the kernels that use `pypto.distributed`. By default, the first such launch finds them.
    communicator: "ptoc.Communicator | None" = None


@functools.cache
def session() -> Session:
    return Session()
