"""Slices with steps, and bounds that count from the end."""

from functools import partial

import numpy as np

from operations import values
from operations.suite import UNTOUCHED, Input, Suite


def with_part(x, index, part):
    result = np.full_like(x, UNTOUCHED)
    result[index] = part
    return result


def slices(dtype):
    if dtype not in ("f32", "i8"):
        return None
    suite = Suite({"x": Input(dtype, "R C", values.summable)})
    add = partial(suite.add, dtype=dtype)
    add("x[:, ::2]", meaning=lambda x: x[:, ::2], dims="R (C+1)//2")
    add("x[1::2, 2::3]", meaning=lambda x: x[1::2, 2::3], dims="R//2 C//3")
    add("(x + x)[::2][::2, 1::2]", meaning=lambda x: 2 * x[::4, 1::2], dims="(R+3)//4 C//2")
    add("transpose(x, 0, 1)[::3]", meaning=lambda x: x.T[::3], dims="(C+2)//3 R")
    add(f"cast(arange(C)[1::2], {dtype})", meaning=lambda C: np.arange(C)[1::2], dims="C//2")
    add(
        "concat([fillpad(x[:, :5]), x], 1)[:, ::2]",
        meaning=lambda x: np.hstack([np.pad(x, [(0, 0), (0, 5)])[:, :5], x])[:, ::2],
        dims="R (C+6)//2",
        whole=True,
    )
    add(
        "Y[:x.shape[0], 1:x.shape[1]:2] = x[:, 1::2]",
        meaning=lambda x: with_part(x, np.s_[:, 1::2], x[:, 1::2]),
    )
    add("Y[:R:3, :C:2] = 7", meaning=lambda x: with_part(x, np.s_[::3, ::2], 7))

    add = partial(add, whole=True)
    add("x[::-1, ::-2]", meaning=lambda x: x[::-1, ::-2], dims="R (C+1)//2")
    add("Y[:, ::-3] = x[:, ::3]", meaning=lambda x: with_part(x, np.s_[:, ::-3], x[:, ::3]))
    add("Y[:, :-n] = x[:, n:]", meaning=lambda x, n: with_part(x, np.s_[:, :-n], x[:, n:]))
    add("Y[-min(n, R):] = 7", meaning=lambda x, n: with_part(x, np.s_[-n:], 7))
    add("x[:-(n - 3)]", meaning=lambda x: x)
    add(
        "Y[:] = x; Y[:, 1::2] = Y[:, :-1:2]",
        meaning=lambda x, C: x[:, np.arange(C) // 2 * 2],
    )
    return suite
