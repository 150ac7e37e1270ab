"""Constant arguments: products read packed copies of them, and give the same bits."""

import copy
import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ptoc
from harness import TARGETS
from test_host import BUILDS, build, runs_here
from test_python import load

PRODUCTS = """
kernel plain(x: f32[T, K], w: f32[K, N], out y: f32[T, N]) { y[:] = x @ w }
kernel transposed(x: f32[T, K], w: f32[N, K], out y: f32[T, N]) { y[:] = matmul(x, w, b_trans=true) }
kernel halves(x: bf16[T, K], w: bf16[K, N], out y: f32[T, N]) { y[:] = matmul(x, w, f32) }
kernel bytes(x: i8[T, K], w: i8[K, N], out y: i32[T, N]) { y[:] = x @ w }
"""
LAYER = "kernel k(x: f32[T, 128], w: f32[128, 128], out y: f32[T, 128]) { y[:] = x @ w }"
SIZES = [(1, 200, 100), (16, 300, 1030), (37, 131, 77), (48, 9000, 40), (130, 129, 65), (0, 200, 100)]


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def bf16(x):
    return ptoc.BFloat16Bits((x.view(np.uint32) >> 16).astype(np.uint16))


@pytest.mark.parametrize(("cpu", "compiler"), BUILDS)
def test_a_constant_changes_no_bit(work, cpu, compiler):
    if not runs_here(cpu):
        pytest.skip(f"this CPU is below {cpu}")
    build(work, PRODUCTS, cpu, compiler)
    module = ptoc.load(work.folder / "k.ptom")
    for rows, depth, cols in SIZES:
        x, w = normal(rows, depth), normal(depth, cols)
        for name, left, right in [
            ("plain", x, w),
            ("transposed", x, w.T.copy()),
            ("halves", bf16(x), bf16(w)),
            ("bytes", (x * 30).astype(np.int8), (w * 30).astype(np.int8)),
        ]:
            want, constant = module[name].run(left, right), ptoc.Constant(right)
            for _ in range(2):
                assert module[name].run(left, constant).tobytes() == want.tobytes(), (name, rows)
            if name == "plain":
                np.testing.assert_allclose(want, x @ w, rtol=0, atol=2e-3)
                assert (constant.packed_bytes > w.nbytes / 2) == (rows > 0)


def test_it_is_packed_once_for_all_threads_and_kernels(work):
    kernel, x, w = load(work, "host", LAYER)["k"], normal(8, 128), normal(128, 128)
    want, constant = kernel.run(x, w), ptoc.Constant(w)
    bound = kernel.bind(w=constant)
    with ThreadPoolExecutor(4) as pool:
        for got in pool.map(bound.run, [x] * 16):
            np.testing.assert_array_equal(got, want)
    np.testing.assert_array_equal(load(work, "host", LAYER)["k"].run(x, constant), want)
    assert constant.packed_bytes == w.nbytes


def test_a_new_constant_at_the_same_address_has_no_stale_copy(work):
    kernel, x, w = load(work, "host", LAYER)["k"], normal(8, 128), normal(128, 128)
    first = kernel.run(x, ptoc.Constant(w))
    w *= 2
    np.testing.assert_array_equal(kernel.run(x, ptoc.Constant(w)), first * 2)
    np.testing.assert_array_equal(kernel.run(x, w), first * 2)


def test_a_tensor_that_only_starts_in_a_constant_may_change(work):
    source = LAYER.replace("w:", "frozen: f32[64, 128], w:")
    kernel, x, w = load(work, "host", source)["k"], normal(8, 128), normal(128, 128)
    frozen = ptoc.Constant(w[:64])
    kernel.run(x, frozen, w)
    w[64:] = 0
    np.testing.assert_allclose(kernel.run(x, frozen, w), x @ w, rtol=0, atol=1e-4)


def test_moving_windows_take_bounded_memory(work):
    source = """kernel k(x: f32[4, 128], w: f32[256, 64], at: int, out y: f32[4, 64]) {
      y[:] = x @ view(w, [128, 64], [at, 0])
    }"""
    kernel, x, w = load(work, "host", source)["k"], normal(4, 128), normal(256, 64)
    constant = ptoc.Constant(w)
    for at in range(20):
        np.testing.assert_array_equal(kernel.run(x, constant, at), kernel.run(x, w, at))
    assert w.nbytes < constant.packed_bytes <= 3 * w.nbytes


@pytest.mark.parametrize("target", TARGETS)
def test_it_holds_its_tensor_on_every_target(work, target):
    kernel, x = load(work, target, LAYER)["k"], normal(8, 128)
    bound = kernel.bind(w=copy.copy(ptoc.Constant(np.eye(128, dtype=np.float32) * 2)))
    gc.collect()
    np.testing.assert_array_equal(bound.run(x), x * 2)


def test_what_cannot_be_constant(work):
    source = "kernel k(x: f32[N], n: int, out y: f32[N]) { y[:] = x + n }"
    kernel, x = ptoc.compile(source, target="host", cache=False)["k"], normal(8)
    with pytest.raises(ptoc.Error, match="'y' is a constant, but the kernel writes it"):
        kernel(normal(8), 1, ptoc.Constant(x))
    with pytest.raises(ptoc.Error, match="'x' is a constant, but it is also the output 'y'"):
        kernel(ptoc.Constant(x), 1, x)
    with pytest.raises(ptoc.Error, match="'n' must be a 64-bit integer"):
        kernel.run(x, ptoc.Constant(x))
    with pytest.raises(ptoc.Error, match="a constant must be a tensor"):
        ptoc.Constant([1.0])
