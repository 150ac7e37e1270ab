"""Arrays of ptoc's element types, and safetensors files of them. NumPy has no bf16, so float32 holds it."""

import json
from typing import NamedTuple

import numpy as np

FLOATS = {"f32": np.float32, "f16": np.float16, "bf16": np.float32}
INTEGERS = {
    "i8": np.int8,
    "u8": np.uint8,
    "i16": np.int16,
    "u16": np.uint16,
    "i32": np.int32,
    "u32": np.uint32,
    "i64": np.int64,
}
STORAGE = FLOATS | INTEGERS | {"bool": np.bool_}

# The fraction bits, and the exponents of the least and the greatest normal numbers.
FORMATS = {"f32": (23, -126, 127), "f16": (10, -14, 15), "bf16": (7, -126, 127)}


class Typed(NamedTuple):
    values: np.ndarray
    dtype: str


def spacing(values, dtype):
    """The distance between neighbouring numbers of a float type around each value."""
    bits, lowest, _ = FORMATS[dtype]
    exponent = np.where(values == 0, lowest, np.maximum(np.frexp(values)[1] - 1, lowest))
    return np.ldexp(1.0, exponent - bits)


@np.errstate(all="ignore")
def rounded(values, dtype):
    """Rounds floats to even, and wraps integers."""
    values = np.array(values).astype(STORAGE[dtype], order="C")
    if dtype != "bf16":
        return values
    step = spacing(values, dtype)
    return (np.rint(values / step) * step).astype(np.float32)


def typed(values, dtype="f32"):
    return Typed(rounded(values, dtype), dtype)


def to_bytes(tensor):
    values = np.ascontiguousarray(tensor.values)
    return (values.view(np.uint16)[..., 1::2] if tensor.dtype == "bf16" else values).tobytes()


def from_bytes(raw, dtype, shape):
    if dtype == "bf16":
        values = (np.frombuffer(raw, np.uint16).astype(np.uint32) << 16).view(np.float32)
    else:
        values = np.frombuffer(raw, STORAGE[dtype])
    return Typed(values.reshape(shape), dtype)


def save(path, tensors):
    header, data = {}, bytearray()
    for name, tensor in tensors.items():
        begin = len(data)
        data += to_bytes(tensor)
        header[name] = {
            "dtype": tensor.dtype.upper(),
            "shape": tensor.values.shape,
            "data_offsets": [begin, len(data)],
        }
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)


def load(path):
    raw = path.read_bytes()
    start = 8 + int.from_bytes(raw[:8], "little")
    header, data = json.loads(raw[8:start]), raw[start:]
    header.pop("__metadata__", None)
    return {
        name: from_bytes(data[slice(*entry["data_offsets"])], entry["dtype"].lower(), entry["shape"])
        for name, entry in header.items()
    }
