"""The prelude's functions of single elements."""

import math
from functools import partial

import numpy as np

from matching import same_bits, within_ulps
from operations import values
from operations.suite import Input, Suite
from tensors import INTEGERS, STORAGE, rounded

erfc = np.vectorize(math.erfc, otypes=[float])


def function(got, want, steps=4):
    """Within a few ulp, and a zero has the right sign."""
    return within_ulps(steps)(got, want) & ((want != 0) | same_bits(got, want))


def tanh_gelu(x):
    inner = math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)
    return np.where(np.isneginf(x), -0.0, x / (1 + np.exp(-2 * inner)))


def near_tanh_gelu(got, want):
    """Below 0 the result is about exp(u), so the rounding errors of u count as many times as u is large."""
    steps = np.where(want < 0, 4 - 3 * np.log(abs(want)), 4)
    return within_ulps(steps)(got, want) | ((want < 0) & (want > -4e-38) & (got.values == 0))


def with_decimals(x, decimals):
    scale = 10.0 ** abs(decimals)
    scaled = rounded(x * scale if decimals > 0 else x / scale, "f32").astype(np.float64)
    whole = np.rint(scaled) / scale if decimals > 0 else np.rint(scaled) * scale
    return np.where(abs(scaled) < 2**24, rounded(whole, "f32"), x)


def single(value):
    return float(np.float32(value))


def within_1(rng, dtype, shape, sizes):
    return np.where(
        rng.random(shape) < 0.5, rng.uniform(-1, 1, shape), values.special(rng, dtype, shape, sizes)
    )


def functions(dtype):
    if dtype not in ("f32", "f16", "bf16", "i8", "u8", "i32", "i64"):
        return None
    suite = Suite(
        {
            "a": Input(dtype, "R C", values.special_left),
            "b": Input(dtype, "R C", values.special_right),
            "x": Input(dtype, "R C", values.special),
        }
    )
    suite.add("fmod(a, b)", dtype, lambda a, b: np.fmod(a, b))
    suite.add("fmod(x, n)", dtype, lambda x, n: np.fmod(x, n))
    suite.add("signbit(x) & ~isnan(x)", "bool", lambda x: np.signbit(x) & ~np.isnan(x))
    (add_integer_functions if dtype in INTEGERS else add_float_functions)(suite, dtype)
    return suite


def add_integer_functions(suite, dtype):
    add = partial(suite.add, dtype=dtype)
    add("ceil_div(a, b)", meaning=lambda a, b: a // b + (a % b != 0))
    add("ceil_div(x, 4)", meaning=lambda x: x // 4 + (x % 4 != 0))
    add("round(x, 2)", meaning=lambda x: x)
    # Every step divides on the scalar unit, so these are kept small.
    corner = "assemble(gcd(view({}, [9, 70], [0, 0]), {}), [0, 0], Y)".format
    dims = "min(R,9) min(C,70)"
    add(corner("a", "view(b, [9, 70], [0, 0])"), meaning=lambda a, b: np.gcd(a, b)[:9, :70], dims=dims)
    add(corner("x", 12), meaning=lambda x: np.gcd(x, 12)[:9, :70], dims=dims)
    # Neighbours in Fibonacci's sequence take the most steps.
    small, large = 1, 2
    while small + large <= np.iinfo(STORAGE[dtype]).max:
        small, large = large, small + large
    add(f"gcd(full([1], {small}, {dtype}), {large})", meaning=lambda: 1, dims="1")


def add_float_functions(suite, dtype):
    suite.inputs["unit"] = Input(dtype, "R C", within_1)
    suite.inputs["slopes"] = Input("f32", "C", values.normal)
    add = partial(suite.add, dtype=dtype, match=function)
    add("tan(x)", meaning=lambda x: np.tan(x), match=partial(function, steps=5))
    add("atan(x)", meaning=lambda x: np.arctan(x))
    add("asin(unit)", meaning=lambda unit: np.arcsin(unit))
    add("acos(unit)", meaning=lambda unit: np.arccos(unit))
    add("sinh(x)", meaning=lambda x: np.sinh(x))
    add("cosh(x)", meaning=lambda x: np.cosh(x))
    add("asinh(x)", meaning=lambda x: np.arcsinh(x))
    add("acosh(x)", meaning=lambda x: np.arccosh(x))
    add("atanh(unit)", meaning=lambda unit: np.arctanh(unit))
    add("log10(x)", meaning=lambda x: np.log10(x))
    add("erfc(x)", meaning=lambda x: erfc(x), match=partial(function, steps=5))
    add("cbrt(x)", meaning=lambda x: np.cbrt(x))
    add("softplus(x)", meaning=lambda x: np.logaddexp(0, x))
    add("atan2(a, b)", meaning=lambda a, b: np.arctan2(a, b))
    add("atan2(s, x)", meaning=lambda s, x: np.arctan2(single(s), x))
    add("hypot(a, b)", meaning=lambda a, b: np.hypot(a, b))
    add("expand_exp_dif(x, 1)", meaning=lambda x: np.exp(rounded(x - 1, "f32").astype(np.float64)))
    add('gelu(x, approximate="tanh")', meaning=tanh_gelu, match=near_tanh_gelu)

    add = partial(add, match=same_bits)
    add("copysign(a, where(isnan(b), -1, b))", meaning=lambda a, b: np.copysign(a, np.nan_to_num(b, nan=-1)))
    add("copysign(x, -0.0)", meaning=lambda x: -abs(x))
    add("lrelu(x)", meaning=lambda x: np.where(x < 0, rounded(x * single(0.01), "f32"), x))
    add("prelu(x, slopes)", meaning=lambda x, slopes: np.where(x < 0, rounded(x * slopes, "f32"), x))
    add("round(x, decimals=2)", meaning=lambda x: with_decimals(x, 2))
    add("round(x, -1)", meaning=lambda x: with_decimals(x, -1))
    add(f"log10(full([1], 1000, {dtype}))", meaning=lambda: 3, dims="1")
    add(
        "Y[:] = 3; axpy_(Y, unit, s)",
        meaning=lambda unit, s: rounded(3 + rounded(single(s) * unit, "f32"), "f32"),
        whole=True,
    )
