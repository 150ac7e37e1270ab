"""New tensors for a kernel's outputs, in the library and on the device of its inputs."""

import importlib
import sys
from collections.abc import Iterable
from typing import Any

from ptoc._errors import bad_argument
from ptoc._tensors import BFloat16Bits, is_torch

_PACKED = ("f4e2m1", "i4", "u4")
_NAMES = {
    "bf16": "bfloat16",
    "bool": "bool",
    "f8e4m3": "float8_e4m3fn",
    "f8e5m2": "float8_e5m2",
    "f8e8m0": "float8_e8m0fnu",
    **dict.fromkeys(("hif8", *_PACKED), "uint8"),
    **{f"f{bits}": f"float{bits}" for bits in (16, 32)},
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32)},
}


def library_name(dtype: str) -> str:
    """As NumPy and PyTorch spell an element type, or else its bytes."""
    return _NAMES[dtype]


def stored_shape(shape: tuple[Any, ...], dtype: str) -> tuple[Any, ...]:
    """A library counts the bytes of a four-bit type, and the language its elements."""
    return (*shape[:-1], shape[-1] // 2) if dtype in _PACKED else shape


def declared_shape(shape: tuple[Any, ...], dtype: str) -> tuple[Any, ...]:
    return (*shape[:-1], shape[-1] * 2) if dtype in _PACKED else shape


def zeros(shape: tuple[int, ...], dtype: str, inputs: Iterable[Any]) -> Any:
    """Zeros, since a kernel may leave elements as they are."""
    name, shape = library_name(dtype), stored_shape(shape, dtype)
    tensors = [each for each in inputs if hasattr(each, "shape") or hasattr(each, "__dlpack__")]
    if devices := [each.device for each in tensors if is_torch(type(each))]:
        torch = sys.modules["torch"]
        device = next((each for each in devices if each.type != "cpu"), devices[0])
        return torch.zeros(shape, dtype=getattr(torch, name), device=device)
    if any(hasattr(each, "__dlpack_device__") and each.__dlpack_device__()[0] != 1 for each in tensors):
        raise bad_argument("outputs are allocated on an NPU only beside PyTorch's tensors; pass them")
    numpy = importlib.import_module("numpy")
    if "ml_dtypes" in sys.modules or not name.startswith(("bfloat", "float8")):
        return numpy.zeros(shape, name)
    if dtype != "bf16":
        raise bad_argument(f"NumPy has no {dtype} until ml_dtypes is imported")
    return BFloat16Bits(numpy.zeros(shape, "uint16"))
