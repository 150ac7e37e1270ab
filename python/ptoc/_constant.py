"""Tensors that never change."""

import weakref
from ctypes import byref, c_void_p

from ptoc import _runtime
from ptoc._errors import bad_argument
from ptoc._tensors import borrow


def _release(handle: int, _owner: object) -> None:
    """The finaliser holds the tensor's memory."""
    _runtime.constant_release(handle)


class Constant:
    """A tensor that nobody will write to from now on, so that products may keep a packed copy of it."""

    def __init__(self, tensor: object) -> None:
        try:
            described, _, owner, self.npu = borrow(tensor)
        except BufferError as reason:
            raise bad_argument(f"a constant must be a tensor: {reason}") from None
        handle = c_void_p()
        _runtime.check(_runtime.constant_create(described, byref(handle)))
        self.tensor, self.handle = tensor, handle.value or 0
        weakref.finalize(self, _release, self.handle, owner).atexit = False

    def __reduce__(self) -> tuple[type["Constant"], tuple[object]]:
        """A copy gets a handle of its own."""
        return Constant, (self.tensor,)

    @property
    def packed_bytes(self) -> int:
        """The size of its packed copies so far."""
        return int(_runtime.constant_packed_bytes(self.handle))
