from functools import partial

import numpy as np

from operations import values
from operations.suite import Input, Suite
from tensors import FLOATS, STORAGE, from_bytes


def layout(dtype):
    shapes = {"x": "R C", "cube": "B R C", "col": "R 1"}
    suite = Suite({name: Input(dtype, dims, values.special) for name, dims in shapes.items()})
    add = partial(suite.add, dtype=dtype)
    add("clone(x)", meaning=lambda x: x)
    add("transpose(x, 0, 1)", meaning=lambda x: x.T, dims="C R")
    add("permute(cube, [2, 0, 1])", meaning=lambda cube: cube.transpose(2, 0, 1), dims="C B R")
    add("permute(cube, [1, 0, 2])", meaning=lambda cube: cube.transpose(1, 0, 2), dims="R B C")
    add("unsqueeze(x, 1)", meaning=lambda x: x[:, None], dims="R 1 C")
    add("squeeze(col, 1)", meaning=lambda col: col[:, 0], dims="R")
    add(
        "reshape(cube, [B * R, C])",
        meaning=lambda cube, B, R, C: cube.reshape(B * R, C),
        dims="B*R C",
        whole=True,
    )
    add("reshape(transpose(x, 0, 1), [-1])", meaning=lambda x: x.T.ravel(), dims="R*C", whole=True)
    add("expand_clone(col, [col.shape[0], 5])", meaning=lambda col: col, dims="R 5")
    add("concat([col, x], 1)", meaning=lambda col, x: np.hstack([col, x]), dims="R C+1")
    add("concat([x, x, x], 0)", meaning=lambda x: np.vstack([x] * 3), dims="3*R C", whole=True)
    add("tril(x)", meaning=lambda x: np.tril(x))
    add("triu(cube, diagonal=-2)", meaning=lambda cube: np.triu(cube, -2), dims="B R C")
    add("x[:, C // 2:]", meaning=lambda x, C: x[:, C // 2 :], dims="R C-C//2", whole=True)
    add("assemble(view(x, [5, 9], [0, 0]), [0, 0], Y)", meaning=lambda x: x[:5, :9], dims="min(R,5) min(C,9)")
    add_creation(suite, dtype)
    if dtype not in FLOATS:  # Widening a float in NumPy would change the bits of a NaN.
        byte, size = "i8" if dtype == "u8" else "u8", np.dtype(STORAGE[dtype]).itemsize
        suite.add(f"view(x, dtype={byte})", byte, lambda x: x.view(np.uint8), dims=f"R {size}*C")
    else:
        suite.inputs["bits"] = Input("i32" if dtype == "f32" else "i16", "R C", values.special)
        add(
            f"view(bits, dtype={dtype})",
            meaning=lambda bits: from_bytes(bits.tobytes(), dtype, bits.shape).values,
        )
    return suite


def add_creation(suite, dtype):
    add = partial(suite.add, dtype=dtype)
    seven = "true" if dtype == "bool" else "7"
    add(f"zeros([R, C], {dtype})", meaning=lambda: 0)
    add(f"ones([C], {dtype})", meaning=lambda: 1, dims="C")
    add(f"full(x.shape, {seven}, {dtype}, valid_shape=[R, C])", meaning=lambda: 7)
    add(
        f"fillpad(view(x, [7, 70], [0, 0]), {seven})",
        meaning=lambda x: np.pad(x, [(0, 7), (0, 70)], constant_values=7)[:7, :70],
        dims="7 70",
    )
    if dtype != "bool":
        add(f"full([R, C], n, {dtype})", meaning=lambda n: n)
        add(
            f"arange(min(C, 128), dtype={dtype})", meaning=lambda C: np.arange(min(C, 128)), dims="min(C,128)"
        )
        add(f"arange(5, 100, 7, dtype={dtype})", meaning=lambda: np.arange(5, 100, 7), dims="14")
