from functools import partial

import numpy as np

from matching import same_value
from operations import values
from operations.suite import Input, Suite
from tensors import FLOATS, rounded


def scattered(x, axis, index, source):
    result = x.copy()
    source = np.broadcast_to(source, index.shape)
    for at in np.ndindex(index.shape):
        result[(index[at], at[1]) if axis == 0 else (at[0], index[at])] = source[at]
    return result


def with_rows(x, index, source, combine):
    """Duplicates apply in order, and -1 is padding."""
    result = x.copy()
    for row, new in zip(index, source, strict=True):
        if row >= 0:
            result[row] = combine(result[row], new)
    return result


def indexing(dtype):
    suite = Suite(
        {
            "x": Input(dtype, "R C", values.special),
            "src": Input(dtype, "R C", values.anything),
            "across": Input("i32", "R C", values.indices("C")),
            "down": Input("i64", "R C", values.indices("R")),
            "cols": Input("i64", "C", values.indices("C")),
            "rows": Input("i32", "R", values.indices("R", low=-1)),
        }
    )
    add = partial(suite.add, dtype=dtype)
    add("gather(x, 1, across)", meaning=lambda x, across: np.take_along_axis(x, across, 1))
    add("gather(x, 0, down)", meaning=lambda x, down: np.take_along_axis(x, down, 0))
    add("index_select(x, 1, cols)", meaning=lambda x, cols: x[:, cols])
    add(
        "index_select(x, 0, rows, ignore_index=-1)",
        meaning=lambda x, rows: np.where(rows[:, None] < 0, 0, x[rows]),
    )
    add("scatter(x, 1, across, src)", meaning=lambda x, across, src: scattered(x, 1, across, src))
    add("scatter(x, 0, down, src)", meaning=lambda x, down, src: scattered(x, 0, down, src))

    start = "assemble(x, [0, 0], Y); "
    add(
        start + "scatter_update(Y, -2, rows, src, ignore_index=-1)",
        meaning=lambda x, rows, src: with_rows(x, rows, src, lambda old, new: new),
        whole=True,
    )
    if dtype == "bool":
        return suite

    def total(old, new):
        return rounded(old + new, "f32" if dtype in FLOATS else dtype)

    add("scatter(x, 1, across, 1)", meaning=lambda x, across: scattered(x, 1, across, 1))
    add(start + "atomic_add(src, [0, 0], Y)", meaning=lambda x, src: x + src, match=same_value)
    add(
        start + "index_add_(Y, 0, rows, src, ignore_index=-1)",
        meaning=lambda x, rows, src: with_rows(x, rows, src, total),
        match=same_value,
        whole=True,
    )
    if dtype == "i32":
        add(
            "one_hot(rows, R, ignore_index=-1)",
            meaning=lambda rows, R: rows[:, None] == np.arange(R),
            dims="R R",
        )
    return suite
