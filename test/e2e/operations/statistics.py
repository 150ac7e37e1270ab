"""Variances, running products and quantisation."""

import warnings
from functools import partial

import numpy as np

from matching import close, within_ulps
from operations import values
from operations.suite import Input, Suite
from tensors import FLOATS, rounded


def variance(x, axis, correction=1, keepdims=False):
    with warnings.catch_warnings(action="ignore"):  # About too few elements.
        return np.var(x, axis, ddof=correction, keepdims=keepdims)


def factors(rng, dtype, shape, _):
    """Their products are exact. Two neighbours can overflow f32, but no running product of line 0 does."""
    if dtype not in FLOATS:
        return values.anything(rng, dtype, shape) | 1
    steps = np.indices(shape).sum(0) % 4
    wide = 2.0 ** (7 if dtype == "f16" else 100)
    return np.where(steps % 3 == 0, 1 / wide, wide) * rng.choice([-1, 1], shape)


def near_1(rng, dtype, shape, _):
    return 1 + rng.standard_normal(shape) / 50


def quantized(x, scale, zero, low, high):
    scaled = rounded(rounded(x * scale, "f32") + zero, "f32")
    return np.clip(np.rint(np.nan_to_num(scaled)), low, high)


def statistics(dtype):
    if dtype not in ("f32", "f16", "bf16", "i32"):
        return None
    suite = Suite({"steps": Input(dtype, "R C", factors)})
    add = partial(suite.add, dtype=dtype)
    add("cumprod(steps, 0)", meaning=lambda steps: np.cumprod(steps, 0))
    add("cumprod(steps, -1)", meaning=lambda steps: np.cumprod(steps, -1))
    if dtype not in FLOATS:
        return suite

    suite.inputs |= {
        "x": Input(dtype, "R C", near_1),
        "cube": Input(dtype, "B R C", lambda rng, dtype, shape, _: 100 + rng.standard_normal(shape)),
        "odd": Input(dtype, "R 4", values.with_ties),
    }
    add("cumprod(odd, 1)", meaning=lambda odd: np.cumprod(odd, 1), match=within_ulps(4), dims="R 4")
    add = partial(add, match=close())
    add("cumprod(x, 1)", meaning=lambda x: np.cumprod(x, 1))
    add("var(x, 1)", meaning=lambda x: variance(x, 1), dims="R")
    add("var(x, 0, 0, keepdim=true)", meaning=lambda x: variance(x, 0, 0, True), dims="1 C")
    add("var(cube, [0, -1], correction=0.5)", meaning=lambda cube: variance(cube, (0, 2), 0.5), dims="R")
    add("var(cube)", meaning=lambda cube: variance(cube, None), dims="1")
    add_quantization(suite, dtype)
    return suite


def add_quantization(suite, dtype):
    suite.inputs |= {
        "wild": Input(dtype, "R C", values.special),
        "q": Input("i8", "R C", values.special),
        "rows": Input("f32", "R", values.normal),
        "cols": Input("f32", "C", values.normal),
    }
    suite.add(
        "quantize(wild, rows, i8, -1)", "i8", lambda wild, rows: quantized(wild, rows[:, None], 0, -128, 127)
    )
    suite.add(
        "quantize(wild, 0.5, u8, -2, cols)", "u8", lambda wild, cols: quantized(wild, 0.5, cols, 0, 255)
    )
    suite.add(f"dequantize(q, cols, {dtype}, 0)", dtype, lambda q, cols: rounded(q * cols, "f32"))
    suite.add(
        f"dequantize(q, unsqueeze(rows, 1), {dtype}, -1, 3)",
        dtype,
        lambda q, rows: rounded((q - 3.0) * rows[:, None], "f32"),
    )
