"""Borrows the memory of a Python object as a DLTensor."""

import ctypes
import sys
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

_CPU, NPU = 1, 12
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
# What `borrow` has met, for the quick way to launch: the types of NumPy's and PyTorch's tensors, and for
# each of PyTorch's element types the bytes of its DLDataType.
IS_TORCH_BY_TYPE: dict[type, bool] = {}
TORCH_DTYPES: dict[object, int] = {}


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
        IS_TORCH_BY_TYPE[kind] = True
        return _from_torch(value)
    if not hasattr(value, "__dlpack__"):
        return _from_scalar(value)
    if "numpy" in sys.modules and kind is sys.modules["numpy"].ndarray:
        IS_TORCH_BY_TYPE[kind] = False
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
    """torch_npu does not hook PyTorch's own export."""
    # The stand-in for torch_npu changes the `device` of tensors, but they stay in CPU memory.
    place = "cpu" if value.is_cpu else value.device.type
    if place not in ("cpu", "npu", "meta"):
        raise BufferError(f"it is on {value.device}, not in CPU memory or on an NPU")
    if value.is_neg():
        raise BufferError("it is negated lazily; pass tensor.resolve_neg()")
    npu = plain_npu_of(value) if place == "npu" else None
    try:
        rank, dtype = len(value.shape), _type_of(value.dtype)
        sizes = (c_int64 * rank)(*value.shape), (c_int64 * rank)(*value.stride())
        tensor = _DLTensor(value.data_ptr(), _CPU if npu is None else NPU, npu or 0, rank, dtype, *sizes)
    except RuntimeError as refusal:
        raise BufferError(refusal) from None
    # Autograd would not know of a write.
    is_read_only = value.requires_grad and sys.modules["torch"].is_grad_enabled()
    return ctypes.addressof(tensor), is_read_only, (tensor, value), npu


def plain_npu_of(tensor: Any) -> int:
    if sys.modules["torch_npu"].get_npu_format(tensor) not in _PLAIN_NPU_FORMATS:
        raise BufferError("it is in a private format such as NZ; pass torch_npu.npu_format_cast(tensor, 2)")
    return int(tensor.device.index)


def _type_of(dtype: Any) -> DLDataType:
    if dtype not in TORCH_DTYPES:
        address, _, _capsule, _ = _through_old_dlpack(
            sys.modules["torch"].empty(0, dtype=dtype, device="cpu")
        )
        TORCH_DTYPES[dtype] = c_uint32.from_buffer_copy(_DLTensor.from_address(address).dtype).value
    return DLDataType.from_buffer_copy(c_uint32(TORCH_DTYPES[dtype]))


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
