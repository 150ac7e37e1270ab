from functools import partial

import numpy as np

from matching import close, same_value
from operations import values
from operations.elementwise import erf
from operations.suite import Input, Suite
from tensors import FLOATS, STORAGE


def extreme(x, axis, greatest):
    limits = (-np.inf, np.inf) if x.dtype.kind == "f" else (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
    return x.max(axis, initial=limits[0]) if greatest else x.min(axis, initial=limits[1])


def position(x, axis, greatest):
    if x.shape[axis] == 0:
        return 0
    return x.argmax(axis) if greatest else x.argmin(axis)


def order(ties, axis, descending):
    keys = ties if not descending else -ties if ties.dtype.kind == "f" else ~ties
    return np.argsort(keys, axis, kind="stable")


def factors(rng, dtype, shape, _):
    """Products of these are exact, and neither overflow nor vanish."""
    if dtype not in FLOATS:
        return values.anything(rng, dtype, shape) | 1
    rare = min(0.25, 4 / max(*shape, 1))
    return rng.choice([-2, 0.5, 1, -1], shape, p=[rare, rare, 0.5 - rare, 0.5 - rare])


def few_nans(rng, dtype, shape, sizes):
    if dtype not in FLOATS:
        return values.anything(rng, dtype, shape)
    return np.where(rng.random(shape) < 0.01, np.nan, values.summable(rng, dtype, shape, sizes) - 8)


def reductions(dtype):
    if dtype == "bool":
        return None
    makers = {"x": values.summable, "f": factors, "z": few_nans, "ties": values.with_ties}
    suite = Suite({name: Input(dtype, "B R C", make) for name, make in makers.items()})
    for axis, dims in enumerate(["R C", "B C", "B R"]):
        add_axis(suite, dtype, axis, dims)
    suite.add("sum(x, -1, keepdim=true)", dtype, lambda x: x.sum(-1, keepdims=True), same_value, "B R 1")
    suite.add("amin(ties, 2)", dtype, lambda ties: extreme(ties, 2, False), same_value, "B R")
    suite.add("argmax(ties, 2)", "i32", lambda ties: position(ties, 2, True), dims="B R")
    suite.add(
        "amax(amax(amax(ties, 0), 0), 0)", dtype, lambda ties: extreme(ties, None, True), same_value, "1"
    )
    suite.add("argsort(ties)", "i32", partial(order, axis=2, descending=False), dims="B R C")
    suite.add(
        "argsort(ties, 1, descending=true)", "i32", partial(order, axis=1, descending=True), dims="B R C"
    )
    suite.add(
        "_, at = topk(ties, 5, largest=false); assemble(at, [0, 0, 0], Y)",
        "i32",
        lambda ties: order(ties, 2, False)[..., :5],
        dims="B R min(C,5)",
    )
    suite.add(
        "best, _ = topk(ties, 5, 1); assemble(best, [0, 0, 0], Y)",
        dtype,
        lambda ties: np.take_along_axis(ties, order(ties, 1, True), 1)[:, :5],
        dims="B min(R,5) C",
    )
    return suite


def add_axis(suite, dtype, axis, dims):
    add = partial(suite.add, match=same_value, dims=dims)
    add(f"sum(x, {axis})", dtype, lambda x: x.sum(axis))
    add(f"amax(z, {axis})", dtype, lambda z: extreme(z, axis, True))
    if axis == 0:  # It is tiled as axis 1 is.
        return
    add(f"prod(f, {axis})", dtype, lambda f: f.prod(axis))
    add(f"amin(z, {axis})", dtype, lambda z: extreme(z, axis, False))
    add(f"argmax(z, {axis})", "i32", lambda z: position(z, axis, True))
    add(f"argmin(z, {axis})", "i32", lambda z: position(z, axis, False))
    add(f"cumsum(x, {axis})", dtype, lambda x: x.cumsum(axis), dims="B R C")
    if dtype in FLOATS:
        add(f"mean(x, {axis})", dtype, lambda x: x.sum(axis) / x.shape[axis], match=close())


def products(dtype):
    if dtype == "bool":
        return None
    shapes = {
        "a": "R K",
        "b": "K C",
        "at": "K R",
        "bt": "C K",
        "batch": "B R K",
        "stack": "B K C",
        "row": "1 K",
    }
    suite = Suite({name: Input(dtype, dims, values.summable) for name, dims in shapes.items()})
    wide = "f32" if dtype in FLOATS else "i64" if dtype in ("u32", "i64") else "i32"

    def times(a, b):
        return a @ b if dtype in FLOATS else a.astype(STORAGE[wide]) @ b.astype(STORAGE[wide])

    add = partial(suite.add, match=same_value)
    add("a @ b", "i32" if dtype == "i8" else dtype, times)
    add(f"matmul(at, b, {wide}, a_trans=true)", wide, lambda at, b: times(at.T, b))
    add(f"matmul(a, bt, {wide}, b_trans=true)", wide, lambda a, bt: times(a, bt.T))
    add(f"matmul(at, bt, {wide}, a_trans=true, b_trans=true)", wide, lambda at, bt: times(at.T, bt.T))
    add(f"matmul(batch, stack, {wide})", wide, lambda batch, stack: times(batch, stack), dims="B R C")
    add(f"matmul(a, stack, {wide})", wide, lambda a, stack: times(a, stack), dims="B R C")
    add(f"matmul(row, b, {wide})", wide, lambda row, b: times(row, b), dims="1 C")
    add(f"matmul(a, row, {wide}, b_trans=true)", wide, lambda a, row: times(a, row.T), dims="R 1")
    if dtype in FLOATS:
        suite.inputs |= {"p": Input(dtype, "R K", values.normal), "q": Input(dtype, "K C", values.normal)}
        add("matmul(p, q, f32)", "f32", lambda p, q: p @ q, match=close())
        add("relu(matmul(a, b, f32) - 1.0)", "f32", lambda a, b: np.maximum(a @ b - 1, 0))
    if dtype == "i8":
        suite.inputs |= {"u": Input("u8", "B R K", values.anything), "v": Input("u8", "C K", values.anything)}
        add("u @ b", "i32", lambda u, b: times(u, b), dims="B R C")
        add("matmul(a, v, b_trans=true)", "i32", lambda a, v: times(a, v.T))
    if dtype in ("f16", "bf16", "i8"):
        suite.inputs |= {"x": Input("f32", "R K", values.summable), "w": Input("f32", "K C", values.summable)}
        add("x @ cast(b, f32)", "f32", lambda x, b: x @ b)
        add("matmul(x, cast(bt, f32), f32, b_trans=true)", "f32", lambda x, bt: x @ bt.T)
        add("matmul(cast(at, f32), w, f32, a_trans=true)", "f32", lambda at, w: at.T @ w)
    return suite


def softmax(x, axis):
    e = np.exp(x - x.max(axis, keepdims=True, initial=-np.inf))
    return e / e.sum(axis, keepdims=True)


def mean(x):
    return x.sum(-1, keepdims=True) / x.shape[-1]


def rms_norm(x, epsilon):
    return x / np.sqrt(mean(x * x) + epsilon)


def composites(dtype):
    if dtype not in FLOATS:
        return None
    suite = Suite(
        {
            "x": Input(dtype, "R C", lambda rng, dtype, shape, _: rng.standard_normal(shape) * 4 + 1),
            "gamma": Input("f32", "C", values.normal),
            "beta": Input("bf16", "C", values.normal),
        }
    )
    add = partial(suite.add, dtype=dtype, match=close())
    add("sigmoid(x)", meaning=lambda x: 1 / (1 + np.exp(-x)))
    add("silu(x)", meaning=lambda x: x / (1 + np.exp(-x)))
    add("gelu(x)", meaning=lambda x: x * (1 + erf(x / 2**0.5)) / 2)
    add("softmax(x, -1)", meaning=lambda x: softmax(x, -1))
    add("softmax(x, 0)", meaning=lambda x: softmax(x, 0))
    add("rms_norm(x)", meaning=lambda x: rms_norm(x, 1e-6))
    add("rms_norm(x, gamma, epsilon=0.5)", meaning=lambda x, gamma: rms_norm(x, 0.5) * gamma)
    add("layer_norm(x)", meaning=lambda x: rms_norm(x - mean(x), 1e-5))
    add(
        "layer_norm(x, gamma, beta)",
        meaning=lambda x, gamma, beta: rms_norm(x - mean(x), 1e-5) * gamma + beta,
    )
    return suite
