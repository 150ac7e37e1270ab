"""The few calls to CANN with which `ptoc.check_npu` plays an application, on a machine without PyTorch."""

import ctypes
import math
import os
from ctypes import byref, c_int64, c_size_t, c_void_p
from typing import Any

from ptoc import _tensors
from ptoc._errors import error_of

_HOST_TO_DEVICE, _DEVICE_TO_HOST = 1, 2
_ALREADY_INITIALISED = 100002
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_CAPSULE_NAME = b"dltensor"


class Acl:
    def __init__(self) -> None:
        home = os.environ.get("ASCEND_HOME_PATH")
        try:
            self._library = ctypes.CDLL(
                f"{home}/lib64/libascendcl.so" if home else "libascendcl.so", ctypes.RTLD_GLOBAL
            )
        except OSError as reason:
            raise error_of("F70004", "DEVICE_UNAVAILABLE", f"CANN cannot be loaded: {reason}") from None
        self.call("aclInit", None)

    def call(self, name: str, *arguments: object) -> None:
        if (status := getattr(self._library, name)(*arguments)) not in (0, _ALREADY_INITIALISED):
            raise error_of("F70004", "DEVICE_UNAVAILABLE", f"{name} failed with error {status}")

    def make(self, name: str, *arguments: object) -> c_void_p:
        """For a function whose first parameter takes the result."""
        made = c_void_p()
        self.call(name, byref(made), *arguments)
        return made

    def upload(self, contents: bytes) -> int:
        """To the thread's device."""
        size = c_size_t(len(contents))
        address = self.make("aclrtMalloc", size, 0)
        self.call("aclrtMemcpy", address, size, contents, size, _HOST_TO_DEVICE)
        return address.value or 0

    def download(self, address: int, size: int) -> bytes:
        contents = ctypes.create_string_buffer(size)
        self.call("aclrtMemcpy", contents, c_size_t(size), c_void_p(address), c_size_t(size), _DEVICE_TO_HOST)
        return contents.raw


class NpuTensor:
    """Lends memory of an NPU through DLPack. `dtype` is DLPack's code, bits and lanes."""

    def __init__(
        self,
        address: int,
        device: int,
        dtype: tuple[int, int, int],
        shape: tuple[int, ...],
        strides: tuple[int, ...] = (),
    ) -> None:
        sizes = c_int64 * len(shape)
        strides = strides or tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        self._tensor = _tensors._DLTensor(
            address, _tensors.NPU, device, len(shape), dtype, sizes(*shape), sizes(*strides)
        )

    def __dlpack_device__(self) -> tuple[int, int]:
        return _tensors.NPU, self._tensor.device_id

    def __dlpack__(self) -> Any:
        """Good only for ptoc, which calls no deleter, and only while this object lives."""
        return _new_capsule(ctypes.addressof(self._tensor), _CAPSULE_NAME, None)
