"""Borrows the memory of a Python object as a DLTensor."""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

_CPU = 1
_INT, _UINT, _FLOAT, _BFLOAT, _COMPLEX, _BOOL = 0, 1, 2, 4, 5, 6
_READ_ONLY = 1

# The address of a DLTensor, whether it is read-only, and the object that keeps it and its data alive.
Borrowed = tuple[int, bool, object]


class DLDataType(ctypes.Structure):
    _fields_ = (("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16))

    def __str__(self) -> str:
        prefixes = {_INT: "i", _UINT: "u", _FLOAT: "f", _BFLOAT: "bf"}
        return "bool" if self.code == _BOOL else f"{prefixes[self.code]}{self.bits}"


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
_capsule_name = ctypes.PYFUNCTYPE(c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class BFloat16Bits:
    """Passes a tensor of 16-bit integers as the bf16 values with those bits, since NumPy has no bf16."""

    def __init__(self, bits: object) -> None:
        self.bits = bits


def borrow(value: Any) -> Borrowed:
    """Raises BufferError, with the reason, if `value` does not lend its memory."""
    if isinstance(value, BFloat16Bits):
        return _as_bfloat16(borrow(value.bits))
    if not hasattr(value, "__dlpack__"):
        if getattr(value, "shape", None) == () and hasattr(value, "__array__"):
            # One of NumPy's scalars, as a sum gives. The array is a copy, so it cannot serve as an output.
            address, _, owner = borrow(value.__array__())
            return address, True, owner
        raise BufferError(f"{type(value).__name__} has no __dlpack__")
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
    except TypeError:  # A producer from before DLPack 1.0.
        capsule = value.__dlpack__()
    if _capsule_name(capsule) != b"dltensor_versioned":
        return _capsule_pointer(capsule, b"dltensor"), False, capsule
    address = _capsule_pointer(capsule, b"dltensor_versioned")
    flags = _DLManagedTensorVersioned.from_address(address).flags
    return address + _TENSOR_OFFSET, bool(flags & _READ_ONLY), capsule


def _through_array_interface(value: Any) -> Borrowed | None:
    if not (interface := getattr(value, "__array_interface__", None)):
        return None
    order, letter, size = interface["typestr"][0], interface["typestr"][1], interface["typestr"][2:]
    codes = {"i": _INT, "u": _UINT, "f": _FLOAT, "c": _COMPLEX, "b": _BOOL}
    code = _BFLOAT if letter == "V" and str(value.dtype) == "bfloat16" else codes.get(letter)
    shape, strides = interface["shape"], interface.get("strides") or ()
    if order == ">" or code is None or any(stride % int(size) for stride in strides):
        return None
    data, read_only = interface["data"]
    tensor = _DLTensor(data, _CPU, 0, len(shape), (code, 8 * int(size), 1), (c_int64 * len(shape))(*shape))
    if strides:
        tensor.strides = (c_int64 * len(strides))(*(stride // int(size) for stride in strides))
    return ctypes.addressof(tensor), read_only, (tensor, value)


def _as_bfloat16(bits: Borrowed) -> Borrowed:
    address, read_only, owner = bits
    tensor = _DLTensor.from_buffer_copy(_DLTensor.from_address(address))
    if tensor.dtype.code not in (_INT, _UINT) or tensor.dtype.bits != 16:
        raise BufferError("BFloat16Bits takes a tensor of 16-bit integers")
    tensor.dtype.code = _BFLOAT
    return ctypes.addressof(tensor), read_only, (tensor, owner)
