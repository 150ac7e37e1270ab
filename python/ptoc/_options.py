"""ptoc_launch_options, in the parts that lie around the fields of a listener."""

import struct
from dataclasses import dataclass, field
from typing import Any

from ptoc import _callbacks
from ptoc._callbacks import Printer
from ptoc._errors import bad_argument
from ptoc._tensors import borrow

NO_CHECK, NO_PRINT, ESTIMATE = 1, 2, 4

_HEAD = struct.Struct("NiiqQQ")
_TAIL = struct.Struct("PPPPP")
_SIZE = _HEAD.size + _callbacks.FIELDS.size + _TAIL.size


@dataclass
class Options:
    """The options never change once it is made."""

    threads: int = 0
    stitch_max: int = 0
    max_workspace_bytes: int = 0
    seed: int = 0
    flags: int = 0
    printer: Printer = _callbacks.to_standard_output
    stream: Any = None
    workspace: object = None
    profile: object = None
    """The listener that takes the report."""
    trace_path: int = 0
    head: bytes = field(init=False)
    tail: bytes = field(init=False)
    """For no stream."""
    listeners: list[_callbacks.Listener] = field(init=False, default_factory=list)
    """Those that no launch is using."""

    def __post_init__(self) -> None:
        self._workspace_address, self._workspace_owner = 0, None
        try:
            if self.workspace is not None:
                self._workspace_address, is_read_only, self._workspace_owner, _ = borrow(self.workspace)
                if is_read_only:
                    raise BufferError("it is read-only")
            self.head = _HEAD.pack(
                _SIZE, self.stitch_max, self.threads, self.max_workspace_bytes, self.seed, self.flags
            )
        except BufferError as reason:
            raise bad_argument(f"the workspace cannot be passed as a tensor: {reason}") from None
        except struct.error as error:
            raise bad_argument(f"a launch option is not an integer in range: {error}") from None
        self.tail = self.tail_on(0)

    def tail_on(self, stream: Any) -> bytes:
        """Asking a stream of torch_npu for its handle is what hands its own queue to ACL."""
        report = (_callbacks.DELIVER, id(self.profile)) if self.profile else (0, 0)
        try:
            return _TAIL.pack(
                getattr(stream, "npu_stream", stream), self._workspace_address, *report, self.trace_path
            )
        except struct.error:
            raise bad_argument(
                f"a stream is one of torch_npu or an aclrtStream's address, not {stream!r:.60}"
            ) from None
