"""The host's scans, sorts, shared reductions and strided rows, at lengths that take each of their paths."""

import numpy as np
import pytest

from matching import same_bits, same_value
from tensors import typed

CPUS = ["native", "x86-64"]


@pytest.fixture(params=CPUS)
def load(work, request):
    def compile_program(source):
        (work.folder / "k.pto").write_text(source)
        work.ptoc(
            "k.pto",
            "--target=host",
            f"--cpu={request.param}",
            "--verify-each",
            "--emit=module",
            "--layout=dense",
        )
        return lambda x, *flags: work.run("k.ptom", *work.input_flags({"x": x}), *flags)

    return compile_program


@pytest.mark.parametrize("dtype", ["f32", "i64"])
def test_scans_carry_across_vectors_and_tiles(load, dtype):
    launch = load(f"""kernel k(x: {dtype}[M, N], out along: {dtype}[M, N], out across: {dtype}[M, N]) {{
      along[:] = cumsum(x - amin(x, 1, keepdim=true), 1)
      across[:] = cumsum(x, 0) + 1
    }}""")
    for shape in [(1, 1), (5, 37), (300, 270), (2, 70001)]:
        x = np.random.default_rng(1).integers(-9, 9, shape)
        got = launch(typed(x, dtype))
        assert same_value(got["along"], (x - x.min(1, keepdims=True)).cumsum(1)).all(), shape
        assert same_value(got["across"], x.cumsum(0) + 1).all(), shape


@pytest.mark.parametrize("dtype", ["f32", "i32"])
def test_sorts_are_stable(load, dtype):
    launch = load(f"""kernel k(x: {dtype}[M, N], out up: i32[M, N], out down: i32[M, N],
                               out top: i32[M, 20]) {{
      up[:] = argsort(x, 1)
      down[:] = argsort(x, 0, descending=true)
      _, best = topk(x, 20)
      top[:] = best
    }}""")
    rng = np.random.default_rng(2)
    extremes = [np.inf, -np.inf, 0.0, -0.0, 1e-45] if dtype == "f32" else [2**31 - 1, -(2**31), 0]
    for shape in [(1, 20), (7, 150), (200, 33), (3, 5001)]:
        x = np.where(
            rng.random(shape) < 0.002 * shape[0], rng.choice(extremes, shape), rng.normal(0, 300, shape)
        )
        x = typed(x.round(), dtype)
        keys = x.values.astype(np.float64)
        got = launch(x)
        assert same_value(got["up"], keys.argsort(1, kind="stable")).all(), shape
        assert same_value(got["down"], (-keys).argsort(0, kind="stable")).all(), shape
        assert same_value(got["top"], (-keys).argsort(1, kind="stable")[:, :20]).all(), shape


def test_a_long_row_has_the_same_bits_alone_and_in_a_batch(load):
    launch = load("""kernel k(x: f32[T, 40001], out y: f32[T, 40001], out total: f32[T]) {
      y[:] = softmax(x, -1)
      total[:] = sum(x, -1)
    }""")
    x = np.random.default_rng(3).normal(size=(40, 40001))
    batch, few = launch(typed(x)), launch(typed(x[:2]), "--threads=3")
    for name in ("y", "total"):
        assert same_bits(few[name], batch[name].values[:2]).all()
    assert np.allclose(few["y"].values, np.exp(x[:2]) / np.exp(x[:2]).sum(1, keepdims=True), 1e-4, 0)


def test_each_vector_of_a_trip_gets_its_own_result(load):
    launch = load("""kernel k(x: f32[T, N], out y: f32[T, N], out total: f32[T], out peak: f32[T]) {
      y[:] = exp(x) + tanh(x)
      total[:] = sum(x, -1)
      peak[:] = amax(x, -1)
    }""")
    for length in [31, 32, 63, 77, 2048 + 56, 4096 + 127]:
        x = np.random.default_rng(length).integers(-20, 20, (3, length)) / 4
        x[1, ::37] = -100  # Beyond the range of the quick `exp`, beside lanes within it.
        got = launch(typed(x))
        assert np.allclose(got["y"].values, np.exp(x) + np.tanh(x), 1e-6, 1e-6), length
        assert same_value(got["total"], x.sum(1)).all(), length
        assert same_value(got["peak"], x.max(1)).all(), length


def test_threads_share_the_rows_of_a_column_sum(load):
    launch = load("kernel k(x: f32[M, N], out y: f32[N]) { y[:] = sum(x, 0) }")
    for shape in [(3000, 300), (40001, 1)]:
        x = np.random.default_rng(4).integers(-9, 9, shape)
        assert same_value(launch(typed(x), "--threads=3")["y"], x.sum(0)).all(), shape


@pytest.mark.parametrize("dtype", ["f32", "bf16", "i8", "i64"])
def test_every_other_element(load, dtype):
    launch = load(f"""kernel k(x: {dtype}[M, N, 2], out y: {dtype}[M, N, 2]) {{
      y[:, :, 1] = x[:, :, 0] - x[:, :, 1]
    }}""")
    x = np.random.default_rng(5).integers(-50, 50, (3, 37, 2))
    want = np.stack([np.zeros((3, 37)), x[..., 0] - x[..., 1]], -1)
    assert same_value(launch(typed(x, dtype))["y"], want).all()
