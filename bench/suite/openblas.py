"""OpenBLAS through ctypes, on PyTorch's own buffers."""

import ctypes
import sys
from collections.abc import Callable
from ctypes import c_char_p, c_float, c_int32, c_void_p
from typing import Any

import torch


def declare(library: ctypes.CDLL, name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *parameters)((name, library))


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
