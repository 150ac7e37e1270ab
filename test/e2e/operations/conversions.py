from functools import partial

import numpy as np

from operations import values
from operations.suite import Input, Suite
from tensors import FLOATS, FORMATS, INTEGERS, STORAGE, rounded, spacing

MODES = {
    "rint": np.rint,
    "round": lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x),
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
}


def to_float(x, dtype, mode):
    bits, _, highest = FORMATS[dtype]
    largest, step = (2 - 2.0**-bits) * 2.0**highest, spacing(x, dtype)
    result = MODES[mode](x / step) * step
    stops_short = {"trunc": True, "floor": x > 0, "ceil": x < 0}.get(mode, False) & np.isfinite(x)
    overflow = np.copysign(np.where(stops_short, largest, np.inf), x)
    return np.where(np.abs(result) > largest, overflow, result).astype(np.float64)


def to_integer(whole, dtype, saturate):
    if saturate:
        limits = np.iinfo(STORAGE[dtype])
        whole = np.clip(whole, np.longdouble(limits.min), np.longdouble(limits.max))
    low_bits = np.fmod(np.where(np.isfinite(whole), np.abs(whole), 0), 2.0**64).astype(np.uint64)
    return np.where(whole < 0, -low_bits, low_bits).astype(STORAGE[dtype])


def convert(x, dtype, mode, saturate):
    is_whole, x = x.dtype.kind != "f", x.astype(np.longdouble)  # That holds every i64.
    if dtype in FLOATS:
        return to_float(x, dtype, mode)
    return x != 0 if dtype == "bool" else to_integer(x if is_whole else MODES[mode](x), dtype, saturate)


def boundaries(dtype):
    """The special values, then those on and beside the ties and limits of every other type."""
    if dtype == "bool":
        return values.special_values(dtype)
    if dtype in FLOATS:
        ties = [
            2.0**e * (1 + k * 2.0**-p) for e in (-25, -24, -15, 0, 15, 127) for p in (8, 11) for k in (1, 3)
        ]
        limits = [2.0**e + d for e in (0, 7, 8, 15, 22, 24, 31, 32, 63, 64) for d in (-1, -0.5, 0, 0.5)]
        middle = np.array([*ties, *limits, 2.0**-25, 65520], np.float32)
        sizes = np.concatenate(
            [np.nextafter(middle, np.float32(0)), middle, np.nextafter(middle, np.float32(np.inf))]
        )
    else:
        ties = [
            2**e + (k << (e - p))
            for e in (11, 14, 24, 30, 40, 62)
            for p in (8, 11, 24)
            for k in (1, 3)
            if p <= e
        ]
        middle = np.array([*ties, 2**7, 2**8, 2**15, 65520, 2**16, 2**31, 2**32 - 128, 2**53])
        sizes = np.concatenate([middle - 1, middle, middle + 1])
    return np.concatenate([values.special_values(dtype), rounded(sizes, dtype), rounded(-sizes, dtype)])


def casts(source):
    suite = Suite({"x": Input(source, "R C", values.starting_with(boundaries))})
    for dtype in STORAGE:
        default = "rint" if dtype in FLOATS else "trunc"
        suite.add(f"cast(x, {dtype})", dtype, partial(convert, dtype=dtype, mode=default, saturate=False))
        # Unsigned words are rounded as the signed ones are, so one mode shows that it is passed on.
        for mode in ["ceil"] if dtype in ("u16", "u32") else MODES:
            for saturate in [False, True] if dtype in INTEGERS else [False]:
                text = f'cast(x, {dtype}, mode="{mode}", saturate={str(saturate).lower()})'
                suite.add(text, dtype, partial(convert, dtype=dtype, mode=mode, saturate=saturate))
    return suite
