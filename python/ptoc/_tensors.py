"""Borrows the memory of a Python object as a DLTensor."""

import ctypes
import functools
import struct
import sys
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

_CPU, _NPU = 1, 12
_INT, _UINT, _FLOAT, _BFLOAT, _COMPLEX, _BOOL = 0, 1, 2, 4, 5, 6
_READ_ONLY = 1
_PADDED = 4
# For each small float: its code, and its names in the language and in NumPy.
_SMALL_FLOATS = (
    (10, "f8e4m3", "float8_e4m3fn"),
    (12, "f8e5m2", "float8_e5m2"),
    (14, "f8e8m0", "float8_e8m0fnu"),
    (17, "f4e2m1", "float4_e2m1fn"),
    (200, "hif8", "hifloat8"),
)
_NAMES = {_BOOL: "bool"} | {code: name for code, name, _ in _SMALL_FLOATS}
_CODES_IN_NUMPY = {"bfloat16": _BFLOAT} | {name: code for code, _, name in _SMALL_FLOATS}
_UNPACKED = (
    "it has a byte for each element of four bits; pass uint8 with two in each, the first in the low bits"
)
_PLAIN_NPU_FORMATS = (0, 2, 30)  # NCHW, ND and NCDHW

# The address of a DLTensor, whether it is read-only, the object that keeps it and its data alive, and the
# number of its NPU if it is torch_npu's.
Borrowed = tuple[int, bool, object, int | None]
# For the types that `borrow` has met, a part of it. If that fails, `borrow` knows what else to try.
QUICK_WAYS: dict[type, Callable[[Any], Borrowed]] = {}


class DLDataType(ctypes.Structure):
    _fields_ = (("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16))

    def __str__(self) -> str:
        prefixes = {_INT: "i", _UINT: "u", _FLOAT: "f", _BFLOAT: "bf"}
        return _NAMES.get(self.code) or f"{prefixes[self.code]}{self.bits}"


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("dtype", DLDataType),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _DLManagedTensorVersioned(ctypes.Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("manager_ctx", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("dl_tensor", _DLTensor),
    )


_TENSOR_OFFSET = _DLManagedTensorVersioned.dl_tensor.offset
_FLAGS_OFFSET = _DLManagedTensorVersioned.flags.offset
_word_at = c_uint64.from_address
_pack_address = struct.Struct("P").pack
_BYTES_OFFSET = bytes.__basicsize__ - 1  # Where CPython keeps the contents, which are aligned.
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class BFloat16Bits:
    """Passes a tensor of 16-bit integers as the bf16 values with those bits, since NumPy has no bf16."""

    def __init__(self, bits: object) -> None:
        self.bits = bits


def borrow(value: Any) -> Borrowed:
    """Raises BufferError, with the reason, if `value` does not lend its memory."""
    kind = type(value)
    if issubclass(kind, BFloat16Bits):
        return _as_bfloat16(borrow(value.bits))
    if is_torch(kind):
        QUICK_WAYS[kind] = _from_torch
        return _from_torch(value)
    if not hasattr(value, "__dlpack__"):
        return _from_scalar(value)
    if "numpy" in sys.modules and kind is sys.modules["numpy"].ndarray:
        QUICK_WAYS[kind] = _through_old_dlpack  # It refuses a read-only array.
    return _from_producer(value)


def is_torch(kind: type) -> bool:
    return "torch" in sys.modules and issubclass(kind, sys.modules["torch"].Tensor)


def _from_scalar(value: Any) -> Borrowed:
    """One of NumPy's scalars, as a sum gives. The array is a copy, so it cannot serve as an output."""
    if getattr(value, "shape", None) != () or not hasattr(value, "__array__"):
        raise BufferError(f"{type(value).__name__} has no __dlpack__")
    address, _, owner, _ = borrow(value.__array__())
    return address, True, owner, None


def _from_producer(value: Any) -> Borrowed:
    try:
        return _through_dlpack(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as refusal:
        # NumPy's DLPack refuses ml_dtypes' bfloat16, and in old releases bool and read-only arrays too.
        if borrowed := _through_array_interface(value):
            return borrowed
        raise BufferError(refusal) from None


def _through_dlpack(value: Any) -> Borrowed:
    """The capsule is left unconsumed, so that dropping it calls the producer's deleter."""
    try:
        capsule = value.__dlpack__(max_version=(1, 0), copy=False)
        address = _capsule_pointer(capsule, b"dltensor_versioned")
    except (TypeError, ValueError):  # A producer from before DLPack 1.0.
        return _through_old_dlpack(value)
    flags = _word_at(address + _FLAGS_OFFSET).value
    if flags & _PADDED:
        raise BufferError(_UNPACKED)
    return address + _TENSOR_OFFSET, flags & _READ_ONLY != 0, capsule, None


def _through_old_dlpack(value: Any) -> Borrowed:
    capsule = value.__dlpack__()
    return _capsule_pointer(capsule, b"dltensor"), False, (capsule, value), None


def _from_torch(value: Any) -> Borrowed:
    """PyTorch's own export takes longer than a launch, and torch_npu does not hook it."""
    try:
        rest, sizes, npu = _describe(value.shape, value.stride(), value.dtype, value.is_cpu or value.device)
        tensor = _pack_address(value.data_ptr()) + rest
    except RuntimeError as refusal:
        raise BufferError(refusal) from None
    if value.is_neg():
        raise BufferError("it is negated lazily; pass tensor.resolve_neg()")
    if npu is not None and sys.modules["torch_npu"].get_npu_format(value) not in _PLAIN_NPU_FORMATS:
        raise BufferError("it is in a private format such as NZ; pass torch_npu.npu_format_cast(tensor, 2)")
    # Autograd would not know of a write.
    is_read_only = value.requires_grad and sys.modules["torch"].is_grad_enabled()
    return id(tensor) + _BYTES_OFFSET, is_read_only, (tensor, sizes, value), npu


@functools.lru_cache(4096)
def _describe(
    shape: tuple[int, ...], strides: tuple[int, ...], dtype: Any, device: Any
) -> tuple[bytes, object, int | None]:
    """A DLTensor after its first field, what that points to, and its NPU. `device` is True for the CPU."""
    kind = "cpu" if device is True else device.type
    if kind not in ("cpu", "npu", "meta"):
        raise BufferError(f"it is on {device}, not in CPU memory or on an NPU")
    npu = device.index if kind == "npu" else None
    sizes = c_int64 * len(shape)
    tensor = _DLTensor(
        0,
        _CPU if npu is None else _NPU,
        npu or 0,
        len(shape),
        _type_of(dtype),
        sizes(*shape),
        sizes(*strides),
    )
    return bytes(tensor)[_DLTensor.device_type.offset :], tensor, npu


@functools.cache
def _type_of(dtype: Any) -> DLDataType:
    address, _, _capsule, _ = _through_old_dlpack(sys.modules["torch"].empty(0, dtype=dtype, device="cpu"))
    return DLDataType.from_buffer_copy(_DLTensor.from_address(address).dtype)


def _through_array_interface(value: Any) -> Borrowed | None:
    if not (interface := getattr(value, "__array_interface__", None)):
        return None
    order, letter, size = interface["typestr"][0], interface["typestr"][1], interface["typestr"][2:]
    codes = {"i": _INT, "u": _UINT, "f": _FLOAT, "c": _COMPLEX, "b": _BOOL}
    name = str(getattr(value, "dtype", ""))
    if name in ("int4", "uint4", "float4_e2m1fn"):
        raise BufferError(_UNPACKED)
    code = _CODES_IN_NUMPY.get(name, codes.get(letter))
    shape, strides = interface["shape"], interface.get("strides") or ()
    if order == ">" or code is None or any(stride % int(size) for stride in strides):
        return None
    data, read_only = interface["data"]
    tensor = _DLTensor(data, _CPU, 0, len(shape), (code, 8 * int(size), 1), (c_int64 * len(shape))(*shape))
    if strides:
        tensor.strides = (c_int64 * len(strides))(*(stride // int(size) for stride in strides))
    return ctypes.addressof(tensor), read_only, (tensor, value), None


def _as_bfloat16(bits: Borrowed) -> Borrowed:
    address, read_only, owner, npu = bits
    tensor = _DLTensor.from_buffer_copy(_DLTensor.from_address(address))
    if tensor.dtype.code not in (_INT, _UINT) or tensor.dtype.bits != 16:
        raise BufferError("BFloat16Bits takes a tensor of 16-bit integers")
    tensor.dtype.code = _BFLOAT
    return ctypes.addressof(tensor), read_only, (tensor, owner), npu
