"""A torch.distributed group as a ptoc_engine."""

import ctypes
import datetime
import importlib
from ctypes import CFUNCTYPE, POINTER, c_double, c_int32, c_size_t, c_uint8, c_void_p
from dataclasses import dataclass, field
from typing import Any

from ptoc._errors import bad_argument

# Tags keep the transfers apart from one another, and from the application's own, which start at 0.
_FIRST_TAG, _TAGS = 1 << 30, 1 << 20


class _Piece(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("bytes", c_size_t))


_Start = CFUNCTYPE(c_void_p, c_void_p, POINTER(_Piece), POINTER(_Piece))
_Wait = CFUNCTYPE(c_void_p, c_void_p, c_void_p, c_double, POINTER(c_uint8))
_Release = CFUNCTYPE(None, c_void_p, c_void_p)


class _Engine(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("rank", c_int32),
        ("world_size", c_int32),
        ("context", c_void_p),
        ("start", _Start),
        ("wait", _Wait),
        ("release", _Release),
    )


@dataclass
class _Transfer:
    works: list[tuple[int, Any]] = field(default_factory=list)
    # The rank to blame, and why.
    failure: tuple[int, BaseException] | None = None


class TorchEngine:
    """No callback lets an exception out, as ctypes would drop it, which would look like success."""

    def __init__(self, group: Any, timeout: float) -> None:
        self._torch, distributed = map(importlib.import_module, ("torch", "torch.distributed"))
        if not distributed.is_initialized():
            raise bad_argument("torch.distributed has no group yet; call init_process_group first")
        self._group = distributed.group.WORLD if group is None else group
        if distributed.get_rank(self._group) < 0:
            raise bad_argument("this process is not in the group")
        if (backend := str(distributed.get_backend(self._group))) in ("hccl", "nccl"):
            raise bad_argument(f"a {backend} group cannot send from the host; pass new_group(backend='gloo')")
        self._timeout = timeout
        self._transfers: dict[int, _Transfer] = {}
        self._count = 0
        self._message = ctypes.create_string_buffer(0)
        rank, size = distributed.get_rank(self._group), distributed.get_world_size(self._group)
        callbacks = _Start(self._start), _Wait(self._wait), _Release(self._release)
        self.struct = _Engine(ctypes.sizeof(_Engine), rank, size, None, *callbacks)

    def _start(self, _context: int, sends: Any, receives: Any) -> int:
        self._count += 1
        transfer = self._transfers[self._count] = _Transfer()
        tag, peer = _FIRST_TAG + self._count % _TAGS, 0
        try:
            for post, pieces in ((self._group.recv, receives), (self._group.send, sends)):
                for peer in range(self.struct.world_size):
                    if size := pieces[peer].bytes:
                        memory = (c_uint8 * size).from_address(pieces[peer].data)
                        tensor = self._torch.frombuffer(memory, dtype=self._torch.uint8)
                        transfer.works.append((peer, post([tensor], peer, tag)))
        except BaseException as error:
            transfer.failure = peer, error
        return self._count

    def _wait(self, _context: int, number: int, _seconds: float, pending: Any) -> int | None:
        """Gloo closes its connections when a wait runs out, so this waits for the whole time-out at once."""
        transfer, peer = self._transfers[number], 0
        try:
            while transfer.works and not transfer.failure:
                peer, work = transfer.works.pop(0)
                work.wait(datetime.timedelta(seconds=max(self._timeout, 0.001)))
        except BaseException as error:
            transfer.failure = peer, error
        if not transfer.failure:
            return None
        peer, reason = transfer.failure
        pending[peer] = 1
        text = str(reason).partition("\n")[0] or type(reason).__name__
        self._message = ctypes.create_string_buffer(text.encode(errors="replace"))
        return ctypes.addressof(self._message)

    def _release(self, _context: int, number: int) -> None:
        del self._transfers[number]
