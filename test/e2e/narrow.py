"""Arrays of the types of eight bits and fewer, by `ml_dtypes` and `en_dtypes`, and launches on them."""

import json

import numpy as np
import pytest

from tensors import STORAGE, Typed

WHY = "scripts/test installs it"
ml_dtypes = pytest.importorskip("ml_dtypes", reason=WHY)
en_dtypes = pytest.importorskip("en_dtypes", reason=WHY)

NARROW_FLOATS = {
    "f8e4m3": ml_dtypes.float8_e4m3fn,
    "f8e5m2": ml_dtypes.float8_e5m2,
    "f8e8m0": ml_dtypes.float8_e8m0fnu,
    "hif8": en_dtypes.hifloat8,
    "f4e2m1": ml_dtypes.float4_e2m1fn,
}
NARROW = NARROW_FLOATS | {"i4": ml_dtypes.int4, "u4": ml_dtypes.uint4}
PACKED = ("f4e2m1", "i4", "u4")
TYPES = STORAGE | {"bf16": ml_dtypes.bfloat16} | NARROW
NAMES = {np.dtype(dtype): name for name, dtype in TYPES.items()}


def every_code(dtype):
    size = np.dtype(TYPES[dtype]).itemsize
    count = 16 if dtype in PACKED else 2 if dtype == "bool" else 256**size
    return np.arange(count, dtype=f"u{size}").view(TYPES[dtype])


def numbers(array):
    """Exactly."""
    return array.astype(np.float32).astype(np.float64) if NAMES[array.dtype] not in STORAGE else array


def random_codes(rng, dtype, shape):
    """Of finite numbers."""
    codes = every_code(dtype)
    return codes[np.isfinite(numbers(codes))][rng.integers(np.isfinite(numbers(codes)).sum(), size=shape)]


def bytes_of(array):
    """As a parameter holds them."""
    codes = np.ascontiguousarray(array).view(np.uint8)
    return codes[..., ::2] & 15 | codes[..., 1::2] << 4 if NAMES[array.dtype] in PACKED else codes


def from_bytes(raw, dtype, shape):
    codes = np.frombuffer(raw, np.uint8)
    if dtype in PACKED:
        codes = np.stack([codes & 15, codes >> 4], -1)
    return codes.ravel().view(TYPES[dtype]).reshape(shape)


def launch(work, program, inputs, outputs):
    """`outputs` gives the type of each. `program` is what `Workspace.prepare` gave."""

    def stored(value):
        if not isinstance(value, np.ndarray):
            return value
        dtype = NAMES[value.dtype]
        if dtype in NARROW:
            return Typed(bytes_of(value), "u8")
        return Typed(value.astype(STORAGE[dtype]), dtype)

    path = work.folder / "out.safetensors"
    path.unlink(missing_ok=True)
    flags = work.input_flags({name: stored(value) for name, value in inputs.items()})
    work.ptoc("run", *program, *flags, "--out", path.name)
    raw = path.read_bytes()
    start = 8 + int.from_bytes(raw[:8], "little")
    header, results = json.loads(raw[8:start]), {}
    for name, dtype in outputs.items():
        *outer, last = header[name]["shape"]
        shape = [*outer, last * (2 if dtype in ("i4", "u4") else 1)]
        results[name] = from_bytes(raw[start:][slice(*header[name]["data_offsets"])], dtype, shape)
    return results


@np.errstate(all="ignore")
def converted(values, dtype):
    """A cast by the judges. They leave it open what an integer type makes of a number beyond its range."""
    values = numbers(values) if values.dtype in NAMES else values
    if dtype == "bool":
        return values != 0
    if dtype[0] in "iu":
        if values.dtype.kind == "f":
            whole = np.fmod(np.trunc(np.where(np.isfinite(values), values, 0).astype(float)), 2.0**64)
            values = np.abs(whole).astype(np.uint64).astype(np.int64) * np.where(whole < 0, -1, 1)
        if dtype in PACKED:
            return (values.astype(np.uint8) & 15).view(TYPES[dtype])
        return values.astype(TYPES[dtype])
    single = values.astype(np.float32)
    if dtype == "f4e2m1":  # It has no NaN, for which `ml_dtypes` gives either zero.
        single = np.where(np.isnan(single), np.float32(0), single)
    if dtype == "f8e8m0":  # Before 0.6, `ml_dtypes` rounds these up.
        single = np.where((single > 0) & (single < 1.5 * 2.0**-127), np.float32(2.0**-127), single)
    return single.astype(TYPES[dtype])


@np.errstate(all="ignore")
def mismatch(got, want, source=None):
    """None if the bits are the same, but for those of a NaN."""
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    bits = f"u{got.itemsize}"
    both_nan = np.isnan(got.astype(np.float32)) & np.isnan(want.astype(np.float32))
    wrong = np.argwhere((got.view(bits) != want.view(bits)) & ~both_nan)
    if not wrong.size:
        return None
    examples = [
        f"{at}{'' if source is None else f' of {source[at]}'}: got {got[at]}, want {want[at]}"
        for at in map(tuple, wrong[:4].tolist())
    ]
    return f"{len(wrong)} differ: {'; '.join(examples)}"
