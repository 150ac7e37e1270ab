"""What lib/Runtime/CApi/PythonLaunch.cpp needs in order to read the arguments of a launch itself."""

import ctypes
import struct
import sys
from collections.abc import Sequence
from ctypes import c_char_p, c_int64, c_size_t, c_void_p
from typing import Any

from ptoc import _tensors
from ptoc._signature import Slot

# A ptoc_argument_kind for each kind of scalar; that of tensors is 0.
_KINDS = {"int": 1, "float": 2}
_METHODS = ("__dlpack__", "data_ptr", "shape", "stride", "dtype", "is_cpu", "is_neg", "requires_grad")


def current_stream(npu: int) -> Any:
    """Asking for the handle is what hands torch_npu's own queue to ACL."""
    return sys.modules["torch"].npu.current_stream(npu).npu_stream


def _npu_of(tensor: Any) -> int:
    return _tensors.plain_npu_of(tensor) if tensor.device.type == "npu" else -1


_HELPERS = (
    None,
    Exception,
    _tensors.IS_TORCH_BY_TYPE,
    _tensors.TORCH_DTYPES,
    _npu_of,
    current_stream,
    *_METHODS,
)
_HELPER_ADDRESSES = (c_void_p * len(_HELPERS))(*map(id, _HELPERS))


class _Plan(ctypes.Structure):
    _fields_ = (
        ("helpers", c_void_p),
        ("kernel", c_void_p),
        ("arguments", c_char_p),
        ("count", c_size_t),
        ("npu", c_int64),
        ("follows_current_stream", c_int64),
    )


class Plan:
    """All of a launch but the values for `slots`. `python_launch` gives `address` if it declines those."""

    def __init__(
        self, kernel: int, bound: Sequence[bytes], npu: int | None, slots: Sequence[Slot], has_stream: bool
    ) -> None:
        unbound = [struct.pack("Piq", name, _KINDS.get(kind, 0), kind != "in") for _, kind, name in slots]
        arguments = [*bound, *unbound]
        helpers = ctypes.addressof(_HELPER_ADDRESSES)
        self._plan = _Plan(
            helpers, kernel, b"".join(arguments), len(arguments), -1 if npu is None else npu, not has_stream
        )
        self.address = ctypes.addressof(self._plan)
