"""The ranks on which a kernel runs together."""

import weakref
from ctypes import byref, c_void_p
from typing import Any

from ptoc import _runtime
from ptoc._errors import bad_argument
from ptoc._torch_engine import TorchEngine

_DEFAULT_TIMEOUT = 600.0


def _release(handle: int, _engine: object) -> None:
    """The finaliser holds the engine, whose callbacks the runtime may call until now."""
    _runtime.communicator_release(handle)


def _checked(timeout: float) -> float:
    if not isinstance(timeout, int | float) or not 0 < timeout <= 1e9:
        raise bad_argument(
            f"a time-out is a number of seconds above 0 and up to 1e9, but got {timeout!r:.60}"
        )
    return timeout


class Communicator:
    """Every rank makes one, with `mpi` or `torch`, and passes it to `Kernel.on`.

    It serves one launch at a time. `timeout` is how many seconds a rank waits for another.
    """

    def __init__(self, handle: c_void_p, engine: object = None) -> None:
        self.handle = handle.value or 0
        self.rank: int = _runtime.communicator_rank(handle)
        self.world_size: int = _runtime.communicator_world_size(handle)
        weakref.finalize(self, _release, self.handle, engine)

    @classmethod
    def mpi(cls, comm: Any = None, *, timeout: float = _DEFAULT_TIMEOUT) -> "Communicator":
        """The processes of `mpirun`, or those of an mpi4py communicator."""
        handle, given = c_void_p(), None if comm is None else comm.handle
        _runtime.check(_runtime.communicator_open_mpi(given, _checked(timeout), byref(handle)))
        return cls(handle)

    @classmethod
    def torch(cls, group: Any = None, *, timeout: float = _DEFAULT_TIMEOUT) -> "Communicator":
        """A torch.distributed group that can send CPU tensors; by default, that of all processes."""
        handle, engine = c_void_p(), TorchEngine(group, _checked(timeout))
        _runtime.check(_runtime.communicator_create(byref(engine.struct), timeout, byref(handle)))
        return cls(handle, engine)

    def use_hccl(self, comm: int | None = None) -> None:
        """Sends what is on an NPU through HCCL: through the `HcclComm` at this address, or else a new one."""
        _runtime.check(_runtime.communicator_use_hccl(self.handle, comm))

    def __repr__(self) -> str:
        return f"<ptoc.Communicator, rank {self.rank} of {self.world_size}>"
