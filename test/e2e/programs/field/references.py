"""Faults that users have reported against other tile compilers, restated as small programs."""

import numpy as np

from programs.case import Case, as_dtype, cases, row_softmax, wide
from tensors import typed


@cases(0, 1, 2)
def zero_trip_loop(r, n):
    o, total = r.normal(8, 128), typed(np.arange(1, 9)[:, None])
    return Case({"o": o, "l": total, "n": n}, {"y": (wide(o) + n) / (wide(total) * 2**n)})


@cases(0, 1, 3, 4)
def guarded_trips(r, rows):
    x = r.normal(4, 256)
    return Case({"x": x, "r": rows}, {"y": (wide(x) + 1) * (np.arange(4) < rows)[:, None]})


@cases(700)
def many_inputs(r, rows):
    x = r.normal(12, rows, 512)
    return Case({"x": x}, {"y": np.tensordot(np.arange(1, 13), wide(x), 1)})


@cases()
def read_back(r):
    w = r.normal(4, 8)
    return Case({"w": w}, {"y": np.abs(wide(w)) / np.abs(wide(w)).sum(-1, keepdims=True)})


@cases()
def padding_in_reductions(r):
    x = typed(wide(r.normal(4, 100, scale=0.1)) - 5)
    return Case(
        {"x": x}, {"peak": wide(x).max(-1), "p": row_softmax(wide(x)), "total": np.exp(wide(x) + 5).sum(-1)}
    )


@cases()
def overshooting_trip(r):
    a, b = r.normal(16, 64, dtype="f16"), r.normal(64, 1000, dtype="f16")
    return Case({"a": a, "b": b}, {"c": wide(a) @ wide(b)})


@cases()
def unaligned_rows(r):
    bits, a, column = r.ints(-(2**15), 2**15, 33, 100, dtype="i16"), r.normal(13243), r.normal(8, 1)
    return Case(
        {"bits": bits, "a": a, "column": column, "pair": typed(np.full((8, 2), -1))},
        {
            "flipped": ~bits.values,
            "twice": wide(a) * 2,
            "pair": np.hstack([wide(column), np.full((8, 1), -1)]),
        },
        0,
    )


@cases()
def dying_operands(r):
    a, b = r.normal(24, 24), r.normal(24, 16)
    return Case({"a": a, "b": b}, {"y": np.hstack([wide(a).T + 1, wide(b) * 2])})


@cases((64, 200, 128), (5, 100, 17), (1, 1, 1), (3, 0, 4))
def matmul_tails(r, m, k, n):
    a, b = r.normal(m, k, dtype="f16"), r.normal(k, n, dtype="f16")
    return Case(
        {"a": a, "at": typed(a.values.T, "f16"), "b": b, "bt": typed(b.values.T, "f16")},
        {"c": [wide(a) @ wide(b)] * 4},
    )


@cases(0, 3)
def swapped_carries(r, n):
    a, b = r.normal(8, 64), r.normal(8, 64)
    x, y = wide(a, b)
    for _ in range(n):
        x, y = y, x + 1
    return Case({"n": n, "a": a, "b": b}, {"a": x, "b": y})


@cases(40)
def shared_scratch(r, n):
    x, w = r.normal(n, 64, 64), r.normal(64, 64)
    return Case({"x": x, "w": w}, {"y": (wide(x) + 1) @ wide(w)})


@cases()
def scalar_stores(r):
    x = r.normal(16, 32)
    return Case({"x": x}, {"order": np.arange(15, -1, -1), "y": wide(x)[::-1]}, 0)


@cases(70000)
def many_tasks(r, n):
    x = r.normal(n, 8)
    return Case({"x": x}, {"y": wide(x) + 1})


@cases()
def rounding(r):
    x = [0.5, 1.5, 2.5, -2.5, -0.5, 1.01953125, -7.75, 100.25]
    modes = [
        [0, 2, 2, -2, 0, 1, -8, 100],
        [1, 2, 3, -3, -1, 1, -8, 100],
        np.floor(x),
        np.ceil(x),
        np.trunc(x),
    ]
    return Case(
        {"x": typed(x), "big": typed([300, -300, 127, -129], "i32")},
        {
            "modes": modes,
            "narrow": [0.5, 1.5, 2.5, -2.5, -0.5, 1.015625, -7.75, 100],
            "bytes": [[44, -44, 127, 127], [127, -128, 127, -128]],
        },
        0,
    )


@cases()
def integer_compare(r):
    a = r.ints(-(2**31) + 9, 2**31 - 9, 4, 50)
    b = typed(a.values + r.ints(-2, 3, 4, 50).values, "i32")  # too close to tell apart in f32
    b.values[0] = -a.values[0]  # the difference overflows
    h, q = r.normal(70, dtype="bf16"), r.ints(-128, 128, 70, dtype="i8")
    return Case(
        {"a": a, "b": b, "h": h, "q": q},
        {"least": np.minimum(a.values, b.values), "y": as_dtype(wide(h), "f16") + wide(q)},
        1e-6,
    )


@cases()
def broadcasts(r):
    inputs = {"x": r.normal(16, 16), "row": r.normal(1, 16), "column": typed(np.arange(1, 17)[:, None])}
    x, row, column = wide(*inputs.values())
    return Case(inputs, {"y": [x - row, row - x, x / column, column - x, column * row]})


@cases()
def long_unroll(r):
    x, picks = r.ints(0, 100, 64), r.ints(0, 2, 256)
    return Case({"x": x, "picks": picks}, {"y": x.values + np.flatnonzero(picks.values).sum()})
