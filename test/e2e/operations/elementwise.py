import math

import numpy as np

from matching import same_bits, same_value, within_ulps
from operations import values
from operations.suite import Input, Suite
from tensors import FLOATS, INTEGERS, STORAGE, rounded

FUNCTION = within_ulps(4)
erf = np.vectorize(math.erf, otypes=[float])


def power(a, b):
    if a.dtype.kind == "f":
        return np.power(a, b)
    return np.where(b >= 0, np.power(a, np.maximum(b, 0)), np.where(np.abs(a) == 1, np.power(a, b & 1), 0))


NUMBERS, BITS = FLOATS | INTEGERS, [*INTEGERS, "bool"]

# The text, the element types, the meaning, and how to compare.
SAME_TYPE = [
    ("add(a, b)", NUMBERS, lambda a, b: a + b, same_bits),
    ("sub(a, b)", NUMBERS, lambda a, b: a - b, same_bits),
    ("mul(a, b)", NUMBERS, lambda a, b: a * b, same_bits),
    ("div(a, b)", FLOATS, lambda a, b: a / b, same_bits),
    ("floor_div(a, b)", NUMBERS, lambda a, b: a // b, within_ulps(2)),
    ("remainder(a, b)", NUMBERS, lambda a, b: a % b, same_value),
    ("maximum(a, b)", NUMBERS, lambda a, b: np.maximum(a, b), same_value),
    ("minimum(a, b)", NUMBERS, lambda a, b: np.minimum(a, b), same_value),
    ("pow(a, b)", NUMBERS, power, within_ulps(16)),
    ("neg(x)", NUMBERS, lambda x: -x, same_bits),
    ("abs(x)", NUMBERS, lambda x: np.abs(x), same_bits),
    ("sign(x)", NUMBERS, lambda x: np.sign(x), same_value),
    ("clip(x, 1, 7)", NUMBERS, lambda x: np.clip(x, 1, 7), same_value),
    ("relu(x)", NUMBERS, lambda x: np.maximum(x, 0), same_value),
    ("exp(x)", FLOATS, lambda x: np.exp(x), FUNCTION),
    ("exp2(x)", FLOATS, lambda x: np.exp2(x), FUNCTION),
    ("expm1(x)", FLOATS, lambda x: np.expm1(x), FUNCTION),
    ("log(x)", FLOATS, lambda x: np.log(x), FUNCTION),
    ("log2(x)", FLOATS, lambda x: np.log2(x), FUNCTION),
    ("log1p(x)", FLOATS, lambda x: np.log1p(x), FUNCTION),
    ("sqrt(x)", FLOATS, lambda x: np.sqrt(x), same_bits),
    ("rsqrt(x)", FLOATS, lambda x: 1 / np.sqrt(x), FUNCTION),
    ("reciprocal(x)", FLOATS, lambda x: 1 / x, same_bits),
    ("sin(x)", FLOATS, lambda x: np.sin(x), FUNCTION),
    ("cos(x)", FLOATS, lambda x: np.cos(x), FUNCTION),
    ("tanh(x)", FLOATS, lambda x: np.tanh(x), FUNCTION),
    ("erf(x)", FLOATS, lambda x: erf(x), FUNCTION),
    ("floor(x)", FLOATS, lambda x: np.floor(x), same_bits),
    ("ceil(x)", FLOATS, lambda x: np.ceil(x), same_bits),
    ("trunc(x)", FLOATS, lambda x: np.trunc(x), same_bits),
    ("round(x)", FLOATS, lambda x: np.rint(x), same_bits),
    ("a & b", BITS, lambda a, b: a & b, same_bits),
    ("a | b", BITS, lambda a, b: a | b, same_bits),
    ("a ^ b", BITS, lambda a, b: a ^ b, same_bits),
    ("~x", BITS, lambda x: ~x, same_bits),
    ("a << b", INTEGERS, lambda a, b: a << b, same_bits),
    ("a >> b", INTEGERS, lambda a, b: a >> b, same_bits),
    ("x << 3", INTEGERS, lambda x: x << 3, same_bits),
    ("x >> 3", INTEGERS, lambda x: x >> 3, same_bits),
    ("where(mask, a, b)", STORAGE, lambda mask, a, b: np.where(mask, a, b), same_bits),
]

PREDICATES = [
    ("eq(a, b)", STORAGE, lambda a, b: a == b),
    ("ne(a, b)", STORAGE, lambda a, b: a != b),
    ("lt(a, b)", STORAGE, lambda a, b: a < b),
    ("le(a, b)", STORAGE, lambda a, b: a <= b),
    ("gt(a, b)", STORAGE, lambda a, b: a > b),
    ("ge(a, b)", STORAGE, lambda a, b: a >= b),
    ("isnan(x)", FLOATS, lambda x: np.isnan(x)),
    ("isfinite(x)", FLOATS, lambda x: np.isfinite(x)),
    ("logical_and(a, b)", ["bool"], lambda a, b: a & b),
    ("logical_or(a, b)", ["bool"], lambda a, b: a | b),
    ("logical_not(x)", ["bool"], lambda x: ~x),
]


def elementwise(dtype):
    suite = Suite(
        {
            "a": Input(dtype, "R C", values.special_left),
            "b": Input(dtype, "R C", values.special_right),
            "x": Input(dtype, "R C", values.special),
            "mask": Input("bool", "R C", values.anything),
        }
    )
    for text, dtypes, meaning, match in SAME_TYPE:
        if dtype in dtypes:
            suite.add(text, dtype, meaning, match)
    for text, dtypes, meaning in PREDICATES:
        if dtype in dtypes:
            suite.add(text, "bool", meaning)
    if dtype in NUMBERS:  # Fusing must keep the first rounding.
        suite.add("a * b + x", dtype, lambda a, b, x: rounded(a * b, dtype) + x)
    return suite


def broadcasts(dtype):
    shapes = {"x": "R C", "row": "1 C", "col": "R 1", "one": "1 1", "flat": "C", "slab": "B 1 C"}
    suite = Suite({name: Input(dtype, dims, values.special) for name, dims in shapes.items()})
    suite.inputs["mask"] = Input("bool", "R 1", values.anything)
    sign, apply = ("^", np.bitwise_xor) if dtype == "bool" else ("-", np.subtract)
    suite.add(f"x {sign} row", dtype, lambda x, row: apply(x, row))
    suite.add(f"row {sign} x", dtype, lambda x, row: apply(row, x))
    suite.add(f"x {sign} col", dtype, lambda x, col: apply(x, col))
    suite.add(f"col {sign} x", dtype, lambda x, col: apply(col, x))
    suite.add(f"col {sign} row", dtype, lambda col, row: apply(col, row))
    suite.add(f"one {sign} x", dtype, lambda x, one: apply(one, x))
    suite.add(f"col {sign} one", dtype, lambda col, one: apply(col, one), dims="R 1")
    suite.add(f"x {sign} flat", dtype, lambda x, flat: apply(x, flat))
    suite.add(f"slab {sign} col", dtype, lambda slab, col: apply(slab, col), dims="B R C")
    suite.add("col < row", "bool", lambda col, row: col < row)
    suite.add("x == col", "bool", lambda x, col: x == col)
    suite.add("where(mask, row, one)", dtype, lambda mask, row, one: np.where(mask, row, one))
    if dtype in NUMBERS:
        add_scalar_forms(suite, dtype)
    return suite


def add_scalar_forms(suite, dtype):
    suite.add("maximum(col, x)", dtype, lambda col, x: np.maximum(col, x), same_value)
    suite.add("x + 3", dtype, lambda x: x + 3)
    suite.add("n - x", dtype, lambda x, n: n - x)
    suite.add("x * n", dtype, lambda x, n: x * n)
    suite.add("x % 7", dtype, lambda x: x % 7, same_value)
    suite.add("x // 4", dtype, lambda x: x // 4, within_ulps(2))
    suite.add("pow(x, 2)", dtype, lambda x: x * x, within_ulps(16))
    suite.add("where(x >= 2, x, n)", dtype, lambda x, n: np.where(x >= 2, x, n))
    if dtype in FLOATS:
        suite.add("x * s", dtype, lambda x, s: rounded(x * rounded([s], "f32"), "f32"))
        suite.add("x / 3.0", dtype, lambda x: x / 3)
        suite.add("s / x", dtype, lambda x, s: rounded(rounded([s], "f32") / x, "f32"))
        suite.add("x / col", dtype, lambda x, col: x / col)
        suite.add("x + 0.0", dtype, lambda x: x + 0.0)
        suite.add("x * 0.0", dtype, lambda x: x * 0.0)
        suite.add("minimum(x, 0.5)", dtype, lambda x: np.minimum(x, 0.5), same_value)
