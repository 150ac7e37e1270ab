"""Padding, interleaving, and the prelude's indexed reads and writes."""

from functools import partial

import numpy as np

from matching import same_value
from operations import values
from operations.indexing import scattered
from operations.suite import Input, Suite


def interleaved(a, b):
    return np.stack([a, b], -1).reshape(len(a), 2 * a.shape[1])


def put(x, index, source, adds=False):
    result = x.copy()
    if adds:
        np.add.at(result, index, source)
    else:
        result[index] = source
    return result


def rearranging(dtype):
    if dtype not in ("f32", "f16", "u8", "i32"):
        return None
    suite = Suite({"x": Input(dtype, "R C", values.special), "z": Input(dtype, "R C", values.anything)})
    suite.inputs["quads"] = Input(dtype, "R 8", values.anything)
    add = partial(suite.add, dtype=dtype)
    add("pad(x, [2, n])", meaning=lambda x, n: np.pad(x, [(0, 0), (2, n)]), dims="R C+5")
    add(
        "pad(x, [0, 1, 3, 2], value=7)",
        meaning=lambda x: np.pad(x, [(3, 2), (0, 1)], constant_values=7),
        dims="R+5 C+1",
    )
    add("interleave(x, z)[0]", meaning=lambda x, z, C: interleaved(x, z)[:, :C])
    add("interleave(x, z)[1]", meaning=lambda x, z, C: interleaved(x, z)[:, C:])
    add("deinterleave(x, z)[0]", meaning=lambda x, z: np.hstack([x, z])[:, ::2])
    add("deinterleave(x, z)[1]", meaning=lambda x, z: np.hstack([x, z])[:, 1::2])
    add("deinterleave(quads)[1]", meaning=lambda quads: quads[:, 1::2], dims="R 4")
    add("gathermask(quads, 1)", meaning=lambda quads: quads[:, ::2], dims="R 4")
    add("gathermask(quads, 5)", meaning=lambda quads: quads[:, 2::4], dims="R 2")
    add(f"unpack(pack(quads), {dtype})", meaning=lambda quads: quads.ravel(), dims="8*R")
    return suite


def paged(table, tokens):
    return table[tokens // 4] * 4 + tokens % 4


def updates(dtype):
    if dtype not in ("f32", "bf16", "i32"):
        return None
    suite = Suite(
        {
            "x": Input(dtype, "R C", values.summable),
            "src": Input(dtype, "R C", values.summable),
            "cube": Input(dtype, "R 5 3", values.summable),
            "slices": Input(dtype, "R 3", values.summable),
            "rows": Input("i32", "R", values.indices("R")),
            "others": Input("i64", "R", lambda rng, dtype, shape, _: rng.integers(0, 5, shape)),
            "down": Input("i32", "R C", values.indices("R")),
            "cache": Input(dtype, "40 C", values.special),
            "table": Input("i32", "1 6", lambda rng, dtype, shape, _: rng.integers(0, 10, shape)),
            "tokens": Input("i64", "1 R", lambda rng, dtype, shape, _: rng.integers(0, 24, shape)),
        }
    )
    add = partial(suite.add, dtype=dtype, match=same_value)
    add("index_add(x, 0, rows, src, alpha=2)", meaning=lambda x, rows, src: put(x, rows, 2 * src, True))
    add(
        'scatter(x, 0, down, src, reduce="add")',
        meaning=lambda x, down, src, C: put(x, (down, np.arange(C)), src, True),
    )
    add(
        "gather_in_ub(cache, tokens, table, 4, -2)",
        meaning=lambda cache, table, tokens: cache[paged(table[0], tokens[0])],
    )
    add(
        "gather_in_l1(cache, tokens, table, n + 1, min(C, 5), true, true)",
        meaning=lambda cache, table, tokens: cache[paged(table[0], tokens[0]), :5],
        dims="R min(C,5)",
    )
    add = partial(add, whole=True)
    add("Y[:] = x; scatter_(Y, 0, down, src)", meaning=lambda x, down, src: scattered(x, 0, down, src))
    add("Y[:] = x; index_put_(Y, [rows], src)", meaning=lambda x, rows, src: put(x, rows, src))
    add("Y[:] = x; index_put_(Y, [rows], 7)", meaning=lambda x, rows: put(x, rows, 7))
    add = partial(add, dims="R 5 3")
    add(
        "Y[:] = cube; index_put_(Y, [rows, others], slices)",
        meaning=lambda cube, rows, others, slices: put(cube, (rows, others), slices),
    )
    add(
        "Y[:] = cube; index_put_(Y, [rows // 8, others], slices, accumulate=true)",
        meaning=lambda cube, rows, others, slices: put(cube, (rows // 8, others), slices, True),
    )
    return suite
