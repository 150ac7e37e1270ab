"""Products of narrow types, with and without scales, and `quant_mx`, against NumPy."""

import numpy as np
import pytest

from harness import EXECUTORS
from narrow import TYPES, converted, launch, mismatch, numbers, random_codes

EVERYWHERE = [*EXECUTORS, "a5"]

PRODUCTS = """
kernel k(a: A[M, K], b: B[K, N], at: A[K, M], bt: B[N, K], sa: f8e8m0[M, P, 2], sb: f8e8m0[P, N, 2],
         sat: f8e8m0[P, M, 2], sbt: f8e8m0[N, P, 2], bias: f16[1, N],
         out plain: f32[M, N], out scaled: f32[M, N], out turned: f32[M, N],
         out tiled: f32[M, N], out batched: f32[2, M // 2, N]) {
  plain[:] = matmul(a, bt, b_trans=true)
  scaled[:] = scaled_mm(a, b, f32, sa, sb, bias=bias)
  turned[:] = scaled_mm(at, bt, f32, sat, sbt, a_trans=true, b_trans=true,
                        scale_a_trans=true, scale_b_trans=true)
  for i in loop(0, M, 16) {
    for j in loop(0, K, 128) {
      p = j // 64
      part = scaled_mm(a[i:i + 16, j:j + 128], b[j:j + 128], f32, sa[i:i + 16, p:p + 2], sb[p:p + 2])
      atomic_add(part, [i, 0], tiled)
    }
  }
  batched[:] = scaled_mm(reshape(a, [2, M // 2, K]), b, f32, reshape(sa, [2, M // 2, P, 2]), sb)
}
"""


@pytest.mark.parametrize(
    ("left", "right", "constants"),
    [
        ("f8e4m3", "f8e5m2", ""),
        ("f4e2m1", "f4e2m1", "const M = 20; const K = 150; const N = 34; const P = 3"),
    ],
)
@pytest.mark.parametrize("executor", EVERYWHERE)
def test_scaled_products(work, executor, left, right, constants):
    (work.folder / "k.pto").write_text(f"const A = {left}; const B = {right}; {constants}\n{PRODUCTS}")
    program, rng = work.prepare("k.pto", executor), np.random.default_rng(0)
    for m, k, n in [(20, 150, 34)] + ([] if constants else [(2, 64, 1), (6, 7, 5), (4, 0, 3)]):
        pairs = -(-k // 64)
        a, b = random_codes(rng, left, (m, k)), random_codes(rng, right, (k, n))
        sa, sb = (converted(2.0 ** rng.integers(-6, 6, (lines, pairs, 2)), "f8e8m0") for lines in (m, n))
        bias = rng.normal(size=(1, n)).astype(np.float16)
        inputs = {"a": a, "b": b, "at": a.T, "bt": b.T, "sa": sa, "sbt": sb, "bias": bias}
        inputs |= {"sat": sa.swapaxes(0, 1), "sb": sb.swapaxes(0, 1)}
        got = launch(
            work, program, inputs, dict.fromkeys(["plain", "scaled", "turned", "tiled", "batched"], "f32")
        )

        x = numbers(a) * np.repeat(numbers(sa).reshape(m, 2 * pairs), 32, 1)[:, :k]
        w = numbers(b) * np.repeat(numbers(sb).reshape(n, 2 * pairs), 32, 1)[:, :k].T
        for name, y in got.items():
            p, q = (numbers(a), numbers(b)) if name == "plain" else (x, w)
            error = abs(y.reshape(m, n) - p @ q - (bias if name == "scaled" else 0))
            assert (error <= 1e-6 * (abs(p) @ abs(q) + abs(bias))).all(), name


@pytest.mark.parametrize("executor", EVERYWHERE)
def test_plain_products(work, executor):
    (work.folder / "k.pto").write_text("""
kernel k(a: i4[M, K], b: i4[K, N], c: u4[N, K], h: hif8[M, K],
         out y: i32[M, N], out z: i32[N, N], out w: f32[M, M]) {
  y[:] = a @ b
  z[:] = matmul(c, c, b_trans=true)
  w[:] = matmul(h, h, b_trans=true)
}""")
    rng = np.random.default_rng(1)
    shapes = {"a": ("i4", (5, 70)), "b": ("i4", (70, 18)), "c": ("u4", (18, 70)), "h": ("hif8", (5, 70))}
    inputs = {name: random_codes(rng, *kind) for name, kind in shapes.items()}
    got = launch(work, work.prepare("k.pto", executor), inputs, {"y": "i32", "z": "i32", "w": "f32"})
    a, b, c, h = map(numbers, inputs.values())
    np.testing.assert_array_equal(got["y"], a @ b)
    np.testing.assert_array_equal(got["z"], c @ c.T)
    assert (abs(got["w"] - h @ h.T) <= 1e-6 * (abs(h) @ abs(h.T))).all()


@np.errstate(all="ignore")
def quantised(x, dtype, mode):
    """Along the last axis."""
    limit = {"f8e4m3": 448, "f8e5m2": 57344, "f4e2m1": 6}[dtype]
    rows, length = x.shape
    groups = np.pad(x.astype(float), [(0, 0), (0, -length % 64)]).reshape(rows, -1, 32)
    largest = abs(groups).max(-1, keepdims=True)
    if mode == "floor":
        exponent = np.minimum(np.floor(np.log2(largest)), 128) - np.floor(np.log2(limit))
    else:
        exponent = np.ceil(np.log2(largest / limit))
    scales = 2.0 ** np.clip(exponent, -127, 127)
    elements = np.clip(groups / scales, -limit, limit).reshape(rows, -1)[:, :length]
    return converted(elements, dtype), converted(scales.reshape(rows, -1, 2), "f8e8m0")


@pytest.mark.parametrize(
    ("source", "dtype", "mode", "length"),
    [("f32", "f8e4m3", "floor", "256"), ("bf16", "f4e2m1", "ceil", "K"), ("f32", "f8e5m2", "ceil", "100")],
)
@pytest.mark.parametrize("executor", EXECUTORS)
def test_quant_mx(work, executor, source, dtype, mode, length):
    (work.folder / "k.pto").write_text(f"""
kernel k(x: {source}[R, {length}], xt: {source}[{length}, R],
         out q: {dtype}[R, {length}], out qt: {dtype}[{length}, R],
         out s: f8e8m0[R, ({length} + 63) // 64, 2], out st: f8e8m0[({length} + 63) // 64, R, 2]) {{
  for i in loop(0, R, 8) {{
    elements, scales = quant_mx(x[i:i + 8], {dtype}, "{mode}")
    q[i:i + 8] = elements
    s[i:i + 8] = scales
  }}
  elements, scales = quant_mx(xt, {dtype}, "{mode}", -2)
  qt[:] = elements
  st[:] = scales
}}""")
    rng, shape = np.random.default_rng(2), (14, 150 if length == "K" else int(length))
    x = rng.normal(size=shape) * 2.0 ** rng.integers(-30, 30, (14, 1))
    x[0, :32], x[1, 40], x[2, 70], x[3] = 0, np.nan, -np.inf, rng.normal(size=shape[1]) * 2.0**-125
    x[4:10] = rng.uniform(-1, 1, (6, shape[1]))
    x[4:10, 0] = [448, 450, 6, 6.0625, 57344, 2.0**127]
    x = x.astype(np.float32).astype(TYPES[source])
    types = {"q": dtype, "qt": dtype, "s": "f8e8m0", "st": "f8e8m0"}
    got = launch(work, work.prepare("k.pto", executor), {"x": x, "xt": x.T}, types)
    elements, scales = quantised(x.astype(np.float32), dtype, mode)
    for name, want in {"s": scales, "st": scales.swapaxes(0, 1), "q": elements, "qt": elements.T}.items():
        assert mismatch(got[name], np.ascontiguousarray(want)) is None, name
