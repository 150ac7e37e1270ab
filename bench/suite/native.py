"""libptocrt and OpenBLAS through ctypes, on PyTorch's own buffers."""

import ctypes
import sys
from collections.abc import Callable, Mapping
from ctypes import POINTER, byref, c_char_p, c_double, c_float, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import torch

from suite.tools import ROOT

TENSOR, INT, FLOAT = range(3)


class Value(ctypes.Union):
    _fields_ = (("tensor", c_void_p), ("integer", c_int64), ("real", c_double))


class Argument(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("kind", c_int32), ("value", Value))


class Stats(ctypes.Structure):
    """The leading fields of ptoc_launch_stats."""

    _fields_ = (("struct_size", c_size_t), ("counts", c_int64 * 4), ("workspace_bytes", c_int64))


def declare(library: ctypes.CDLL, name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *parameters)((name, library))


class Launch:
    """The first kernel of a module, bound to its arguments."""

    def __init__(self, path: Path, arguments: Mapping[str, torch.Tensor | float]) -> None:
        library = ctypes.CDLL(str(ROOT / "build/lib/libptocrt.so"))
        self._message = declare(library, "ptoc_status_message", c_char_p, c_void_p)
        self._release = declare(library, "ptoc_module_release", None, c_void_p)
        self._launch = declare(
            library, "ptoc_kernel_launch", c_void_p, c_void_p, c_void_p, c_size_t, c_void_p, POINTER(Stats)
        )
        self._module = c_void_p()
        load = declare(library, "ptoc_module_load_file", c_void_p, c_char_p, c_void_p)
        self._check(load(bytes(path), byref(self._module)))
        self._kernel = declare(library, "ptoc_module_kernel", c_void_p, c_void_p, c_size_t)(self._module, 0)
        self._capsules: list[object] = []
        self._arguments = (Argument * len(arguments))(*(self._bind(*item) for item in arguments.items()))
        self.stats = Stats(ctypes.sizeof(Stats))

    def __call__(self) -> None:
        self._check(self._launch(self._kernel, self._arguments, len(self._arguments), None, self.stats))

    def close(self) -> None:
        self._release(self._module)

    def _bind(self, name: str, value: torch.Tensor | float) -> Argument:
        if isinstance(value, int):
            return Argument(name.encode(), INT, Value(integer=value))
        if isinstance(value, float):
            return Argument(name.encode(), FLOAT, Value(real=value))
        self._capsules.append(torch.utils.dlpack.to_dlpack(value))
        unwrap = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        return Argument(name.encode(), TENSOR, Value(tensor=unwrap(self._capsules[-1], b"dltensor")))

    def _check(self, status: int | None) -> None:
        if status:
            sys.exit(self._message(status).decode())


def openblas() -> ctypes.CDLL:
    return ctypes.CDLL(f"{sys.prefix}/lib/libopenblas.so.0")


def openblas_version() -> str:
    return str(declare(openblas(), "openblas_get_config", c_char_p)().decode())


def openblas_product(a: torch.Tensor, b: torch.Tensor) -> Callable[[], torch.Tensor]:
    row_major, plain = 101, 111
    matrix = (c_void_p, c_int32)
    sgemm = declare(openblas(), "cblas_sgemm", None, *[c_int32] * 6, c_float, *matrix * 2, c_float, *matrix)
    (m, k), n = a.shape, b.shape[1]
    c = torch.empty(m, n)

    def multiply() -> torch.Tensor:
        sgemm(row_major, plain, plain, m, n, k, 1, a.data_ptr(), k, b.data_ptr(), n, 0, c.data_ptr(), n)
        return c

    return multiply
