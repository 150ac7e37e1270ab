import numpy as np

from programs.case import Case, cases, rms, rotate, row_softmax, sigmoid, wide
from tensors import typed


@cases(1, 5)
def softmax(r, batch):
    x = r.normal(batch, 32, 1, 256, scale=4)
    return Case({"x": x}, {"y": row_softmax(wide(x))})


@cases()
def valid_window(r):
    x = typed([[1, 1, 2, 2, 3, 3, 4, 4]] * 2 + [[1, 1, 2, 2, 5, 5, 6, 6]] * 2)
    return Case({"x": x}, {"y": [[5, 5, 6, 6]] * 2 + [[0] * 4] * 2}, 0)


@cases()
def ragged_add(r):
    lens = [64, 1, 0, 37, 17]
    x = r.normal(5, 64, 96)
    y = np.zeros((5, 64, 96))
    for b, n in enumerate(lens):
        y[b, :n] = wide(x)[b, :n] + 1
        x.values[b, n:] = np.nan
    return Case({"x": x, "lens": typed(lens, "i32")}, {"y": y, "total": y.sum(1)})


@cases(0, 1, 16, 45)
def tail_tile(r, rows):
    x = r.normal(rows, 200, dtype="f16")
    return Case({"x": x}, {"y": wide(x) * 2, "marks": np.full((rows, 8), 3.0)}, 0)


@cases(7)
def rope(r, tokens):
    x, cos, sin = r.normal(tokens, 16, 128), r.normal(tokens, 1, 64), r.normal(tokens, 1, 64)
    return Case({"x": x, "cos": cos, "sin": sin}, {"y": rotate(wide(x)[..., 64:], *wide(cos, sin))})


@cases(1, 300)
def carried_state(r, steps):
    x = r.normal(steps, 128)
    y = wide(x)
    for i in range(1, steps):
        y[i] += y[i - 1] * 0.5
    return Case({"x": x, "decay": 0.5}, {"y": y})


@cases(1, 300)
def matmul_tiled(r, rows):
    a, b = r.normal(rows, 512, dtype="f16"), r.normal(512, 384, dtype="f16")
    return Case({"a": a, "b": b}, {"c": wide(a) @ wide(b)})


@cases(600)
def mlp_chain(r, tokens):
    x, w = r.normal(tokens, 256), r.normal(6, 256, 256, scale=1 / 16)
    h = wide(x)
    for layer in wide(w):
        h = h @ layer
        h = rms(h * sigmoid(h))
    return Case({"x": x, "w": w}, {"y": h}, 3e-4)


@cases((130, 1000), (2, 70001))
def whole_tensor(r, rows, columns):
    x, gamma = r.normal(rows, columns), r.normal(columns)
    return Case({"x": x, "gamma": gamma}, {"y": row_softmax(rms(wide(x)) * wide(gamma))}, 3e-4)


@cases()
def two_stages(r):
    x, w = r.normal(512, 128), r.normal(128, 256)
    return Case({"x": x, "w": w}, {"y": (wide(x) @ wide(w)).max(0)})
