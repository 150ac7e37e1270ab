"""Sums that must not drift, numbers that must fit, and values that every executor must order alike."""

import numpy as np
import pytest

from harness import EXECUTORS
from matching import close, difference, same_bits
from tensors import typed

pytestmark = pytest.mark.parametrize("executor", EXECUTORS)


def check(work, executor, source, *launches, match=same_bits):
    """Each launch is the inputs, and the outputs that they should give."""
    (work.folder / "k.pto").write_text(source)
    command = work.prepare("k.pto", executor)
    for inputs, want in launches:
        outputs = work.run(*command, *work.input_flags(inputs))
        for name, values in want.items():
            assert difference(outputs[name], values, match) is None, name


def test_long_sums(work, executor):
    source = """kernel k(c: f32[3], N: int, out columns: f32[3], out rows: f32[3], out fixed: f32[3],
                         out running: f32[3], out huge: f32[3]) {
      columns[:] = mean(expand_clone(c, [N, 3]) + zeros([N, 1], f32), 0)
      line = expand_clone(unsqueeze(c, 1), [3, N])
      rows[:] = mean(line, 1)
      fixed[:] = mean(expand_clone(c, [300000, 3]), 0)
      running[:] = cumsum(line[:, :100000], 1)[:, -1]
      huge[:] = sum(expand_clone(c * 1e35, [N, 3]), 0)
    }"""
    c = typed([0.1, 0.48, 0.7])
    want = dict.fromkeys(["columns", "rows", "fixed"], c.values)
    want |= {"running": c.values * 1e5, "huge": np.full(3, np.inf)}
    check(work, executor, source, ({"c": c, "N": 1000000}, want), match=close(5e-6))


@pytest.mark.parametrize("depth", ["K", "300001"])
def test_deep_products(work, executor, depth):
    source = f"""kernel k(x: f32[{depth}], out dot: f32[1], out square: f32[5, 5]) {{
      dot[:] = x @ x
      wide = expand_clone(unsqueeze(x, 1), [{depth}, 5])
      square[:] = -matmul(wide, wide, a_trans=true)
    }}"""

    def launch(size):
        x = typed(np.full(size, 0.3))
        total = size * float(x.values[0]) ** 2
        return {"x": x}, {"dot": [total], "square": np.full((5, 5), -total)}

    sizes = [300001, 16384, 100] if depth == "K" else [300001]
    check(work, executor, source, *map(launch, sizes), match=close(5e-5))


def test_index_add_rounds_once(work, executor):
    source = """kernel k(ids: i32[N], grad: bf16[N, 5], inout rows: bf16[V, 5], inout cols: f16[5, V]) {
      index_add_(rows, 0, ids, grad, ignore_index=-1)
      index_add_(cols, 1, ids, cast(transpose(grad, 0, 1), f16) * 0.25, ignore_index=-1)
    }"""

    def launch(count, size):
        ids = np.resize([2, 2, 0, -1, 2, 3], count)
        inputs = {"ids": typed(ids, "i32"), "grad": typed(np.ones((count, 5)), "bf16")}
        inputs |= {
            "rows": typed(np.full((size, 5), 256), "bf16"),
            "cols": typed(np.full((5, size), 512), "f16"),
        }
        added = np.bincount(ids[ids >= 0], minlength=size)[:, None] * np.ones(5)
        return inputs, {"rows": 256 + added, "cols": 512 + added.T / 4}

    check(work, executor, source, launch(1000, 4), launch(40, 100), launch(0, 4))


def test_layer_norm_of_large_means(work, executor):
    source = """kernel k(x: f32[R, N], out y: f32[R, N], out half: f32[R, N]) {
      y[:] = layer_norm(x)
      half[:] = cast(layer_norm(cast(x[:, :1] + zeros([N], f32), f16)), f32)
    }"""

    def launch(size):
        rng = np.random.default_rng(1)
        x = typed(rng.uniform(1000, 4000, (4, 1)) + rng.standard_normal((4, size)) * [[0], [0], [1e-3], [1]])
        centred = x.values - x.values.mean(-1, np.float64, keepdims=True)
        y = centred / np.sqrt(np.mean(centred**2, -1, keepdims=True) + 1e-5)
        return {"x": x}, {"y": y, "half": np.zeros_like(y)}

    check(work, executor, source, launch(768), launch(40001), match=close())


@pytest.mark.parametrize("dtype", ["f32", "f16"])
def test_negative_zero_is_the_lesser(work, executor, dtype):
    source = f"""kernel k(x: {dtype}[40, 40], s: float, out low: {dtype}[7, 40], out high: {dtype}[7, 40]) {{
      a = x[0]; b = x[1]
      low[0] = minimum(a, b); high[0] = maximum(a, b)
      low[1] = minimum(a, -0.0); high[1] = relu(a)
      low[2] = clip(a, -1.0, -s); high[2] = clip(a, s, 1.0)
      low[3] = amin(x, 0); high[3] = amax(x, 0)
      low[4] = amin(x, 1); high[4] = amax(x, 1)
      low[5] = min(s, -s); high[5] = max(-s, s)
      low[6] = min(0.0, -0.0); high[6] = abs(-s)
    }}"""
    x = typed(np.where(np.indices((40, 40)).sum(0) % 2, 0.0, -0.0), dtype)
    want = {"low": np.full((7, 40), -0.0), "high": np.zeros((7, 40))}
    check(work, executor, source, ({"x": x, "s": 0.0}, want))


def test_nan_sorts_above_infinity(work, executor):
    source = """kernel k(x: f32[N], out up: i32[N], out down: i32[N], out best: i32[3], out least: i32[7]) {
      up[:] = argsort(x); down[:] = argsort(x, descending=true)
      best[:] = topk(x, 3)[1]; least[:] = topk(x, 7, largest=false)[1]
    }"""
    x = typed([np.inf, np.nan, 1, np.inf, -np.nan, -np.inf, 2])
    up, down = [5, 2, 6, 0, 3, 1, 4], [1, 4, 0, 3, 6, 2, 5]
    check(work, executor, source, ({"x": x}, {"up": up, "down": down, "best": down[:3], "least": up}))


MISFITS = [
    ("cast(sum(arange(n, dtype=i8), 0), i64)", 129, "'arange' runs from 0 to 128, but i8 holds -128 to 127"),
    ("cast(arange(n, n + 1), i64)", 2**31, "but i32 holds"),
    ("cast(arange(n, n + 1, dtype=f16), i64)", 70000, "but f16 holds"),
    ("cast(argmax(zeros([n], f32), 0), i64)", 2**31 + 1, "'argmax' needs 2147483649 positions"),
    ("cast(topk(zeros([n], i32), 1)[1], i64)", 2**31 + 1, "'topk' needs 2147483649 positions"),
    ("cast(amax(one_hot(zeros([1], i32), n), 1), i64)", 2**32 + 1, "'one_hot' needs 4294967297 positions"),
    ("cast(full([1], n, u8), i64)", -1, "the integer -1 does not fit in u8"),
    ("cast(maximum(zeros([1], i16), n), i64)", 40000, "the integer 40000 does not fit in i16"),
]


def test_what_does_not_fit_is_an_error(work, executor):
    arms = "".join(f"  if arm == {i} {{ y[:] = {text} }}\n" for i, (text, _, _) in enumerate(MISFITS))
    (work.folder / "k.pto").write_text(f"kernel k(arm: int, n: int, out y: i64[1]) {{\n{arms}}}")
    command = work.prepare("k.pto", executor)
    for i, (_, n, message) in enumerate(MISFITS):
        assert message in work.ptoc("run", *command, f"--arg=arm={i}", f"--arg=n={n}", status=1).stderr
    assert work.run(*command, "--arg=arm=0", "--arg=n=128")["y"].values == [-64]
