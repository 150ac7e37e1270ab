from functools import partial

import numpy as np

from operations import values
from operations.suite import UNTOUCHED, Input, Suite
from tensors import FLOATS


def statements(dtype):
    suite = Suite({"x": Input(dtype, "R C", values.special)})
    add = partial(suite.add, dtype=dtype)
    add("move(Y, x)", meaning=lambda x: x, whole=True)
    add(
        "for i in loop(R, submit_before_loop=true) { assemble(x[i:i + 1], [R - 1 - i, 0], Y) }",
        meaning=lambda x: x[::-1],
    )
    add(
        "for i, k in loop_unroll(R, unroll_list=[8, 2]) { assemble(x[i:i + k], [i, 0], Y) }",
        meaning=lambda x: x,
    )
    add(
        "for i in loop(R) { if i % 2 == 1 { assemble(x[i:i + 1], [i, 0], Y) } }",
        meaning=lambda x, R: np.where(np.arange(R)[:, None] % 2, x, np.array(UNTOUCHED, x.dtype)),
    )
    add(
        f"t = tensor([R + 1, C], {dtype}); assemble(x, [0, 0], t); old = t; "
        "assemble(old, [max(min(R, 1), 0), 0], t); assemble(t, [0, 0], Y, valid_shape=[R, C])",
        meaning=lambda x, R: np.vstack([x[:1], x])[:R],
    )
    add(
        f"t = tensor([assume_divisible(2 * R + n + 1, 2), C], {dtype}); assemble(x, [1, 0], t); "
        "assemble(t, [0, 0], Y, valid_shape=[R, C])",
        meaning=lambda x, R: np.pad(x, [(1, 0), (0, 0)])[:R],
    )
    if dtype not in FLOATS and dtype != "bool":
        suite.add(
            "for i in loop(min(R, C)) { Y[i] = x[i, i] }", "i64", lambda x: x.diagonal(), dims="min(R,C)"
        )
    return suite
