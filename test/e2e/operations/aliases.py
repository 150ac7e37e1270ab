"""Reads and writes through a buffer's other shapes."""

from functools import partial

import numpy as np

from matching import same_value
from operations import values
from operations.suite import Input, Suite


def with_flat_part(x, index, part):
    result = x.copy()
    result.reshape(-1)[index] = part
    return result


def with_added(x, index, part):
    result = x.copy()
    np.add.at(result.reshape(-1), index, part)
    return result


def aliases(dtype):
    if dtype not in ("f32", "bf16"):
        return None
    suite = Suite(
        {
            "x": Input(dtype, "R C", values.summable),
            "cube": Input(dtype, "B R C", values.summable),
            "line": Input(dtype, "R", values.summable),
            "rows": Input("i32", "R", values.indices("R")),
        }
    )
    add = partial(suite.add, dtype=dtype, whole=True)
    add("a = alias(Y, [B * R, C]); a[:] = reshape(cube, a.shape)", meaning=lambda cube: cube, dims="B R C")
    add(
        "a = alias(Y, [B * R, C]); "
        "for t in loop(0, B * R, 400) { a[t:t + 400] = alias(cube_in, a.shape)[t:t + 400] }",
        meaning=lambda cube: cube,
        dims="B R C",
    )
    # A snapshot through one shape does not see a later write through another, but a later read does.
    add("a = alias(Y, [-1]); Y[:] = x; old = a; Y[:] = 1; a[:] = old + a", meaning=lambda x: x + 1)
    add("a = alias(Y, [-1]); Y[:] = x; old = Y; a[:] = 1; Y[:] = old - Y", meaning=lambda x: x - 1)
    add(
        "a = alias(Y, [-1]); Y[:] = x; a[1:] = a[:-1]",
        meaning=lambda x: with_flat_part(x, np.s_[1:], x.ravel()[:-1]),
    )
    add(
        "t = tensor([R, C], x.dtype); a = alias(alias(t, [C, R]), [-1]); a[::2] = 3; Y[:] = t",
        meaning=lambda x: with_flat_part(np.zeros_like(x), np.s_[::2], 3),
    )
    add = partial(add, match=same_value)
    add(
        "Y[:] = x; atomic_add(line, [0], alias(Y, [-1]))",
        meaning=lambda x, line: with_added(x, np.arange(min(line.size, x.size)), line[: x.size]),
    )
    add(
        "Y[:] = x; if C > 0 { index_add_(alias(Y, [-1]), 0, rows, line) }",
        meaning=lambda x, rows, line: with_added(x, rows, line) if x.size else x,
    )
    return suite
