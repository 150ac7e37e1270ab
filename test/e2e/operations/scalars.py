"""Scalars that the tensor's type cannot hold. They keep their own value, and only the result is rounded."""

import operator

import numpy as np

from matching import same_value, within_ulps
from operations import values
from operations.suite import SCALARS, Input, Suite
from tensors import STORAGE, rounded

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
COMPARISONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne}
S, N = np.float32(SCALARS["s"]), SCALARS["n"]


def scalars(dtype):
    makers = {"f16": float_scalars, "bf16": float_scalars, "i8": integer_scalars, "u8": integer_scalars}
    make = (makers | {"i32": integer_scalars}).get(dtype)
    return make(dtype) if make else None


def add_both_orders(suite, dtype, symbol, apply, text, value):
    """`apply` gets the tensor as it is and the scalar as a Python number."""
    suite.add(f"x {symbol} ({text})", dtype, lambda x: apply(x, value), same_value)
    suite.add(f"({text}) {symbol} x", dtype, lambda x: apply(value, x), same_value)


def in_f32(apply):
    return lambda a, b: rounded(apply(a, b), "f32")


def float_scalars(dtype):
    def near_scalars(dtype):
        neighbours = [value * (1 + step / 512) for value in (0.1, S, 2049) for step in range(-4, 5)]
        return np.concatenate([values.special_values(dtype), rounded(neighbours, dtype)])

    suite = Suite({"x": Input(dtype, "R C", values.starting_with(near_scalars))})
    for text, value in {"65536.0": 65536, "1e-8": 1e-8, "s": S, "n * 683": N * 683}.items():
        for symbol, apply in ARITHMETIC.items():
            add_both_orders(suite, dtype, symbol, in_f32(apply), text, float(np.float32(value)))
    for text, value in {"0.1": 0.1, "-1e5": -1e5, "1e-8": 1e-8, "2049": 2049, "s": S}.items():
        for symbol, apply in COMPARISONS.items():
            add_both_orders(suite, "bool", symbol, apply, text, float(np.float32(value)))
    suite.add("clip(x, -1e9, s)", dtype, lambda x: np.clip(x, -1e9, float(S)), same_value)
    suite.add("pow(x, 0.3)", dtype, lambda x: x ** float(np.float32(0.3)), within_ulps(16))
    suite.add("pow(s, x)", dtype, lambda x: float(S) ** x, within_ulps(16))
    suite.add("x % 70001", dtype, lambda x: x % 70001, same_value)
    return suite


def integer_scalars(dtype):
    suite = Suite({"x": Input(dtype, "R C", values.special)})
    limits = np.iinfo(STORAGE[dtype])

    def exactly(apply):
        """In Python's numbers, which neither wrap nor round."""
        return lambda a, b: np.frompyfunc(apply, 2, 1)(a, b).astype(np.int64)

    # Of these, the compiler knows no bound, a lower one, an upper one, or the value.
    beyond = {
        f"n + {limits.max}": N + limits.max,
        f"{limits.min} - n": limits.min - N,
        f"max(n << 32, {limits.min + 1})": N << 32,
        f"min(-n << 32, {limits.max - 1})": -N << 32,
        "n": N,
        str(limits.max + 1): limits.max + 1,
    }
    fractions = {"2.5": 2.5, "nan": np.nan, "s": float(S), "floor(s) * 16777216": 2.0**24}
    for text, value in (beyond | fractions).items():
        for symbol in ["<", "<=", "=="]:
            add_both_orders(suite, "bool", symbol, exactly(COMPARISONS[symbol]), text, value)
    large = N + 2**32
    for symbol, apply in {"//": operator.floordiv, "%": operator.mod}.items():
        divide = exactly(lambda a, b, apply=apply: apply(a, b) if b else 0)
        add_both_orders(suite, dtype, symbol, divide, f"n + {2**32}", large)
    suite.add(f"x * (n + {2**32})", dtype, lambda x: x * N)
    suite.add(f"x << n + {2**32}", dtype, lambda: 0)
    suite.add(f"x >> n + {2**32}", dtype, lambda x: np.where(x < 0, -1, 0))
    suite.add(f"clip(x, -n << 32, {2**40})", dtype, lambda x: x)
    if dtype != "i32":
        suite.add("pow(x, n + 253)", dtype, lambda x: exactly(lambda a, b: pow(a, b, 256))(x, 256))
    return suite
