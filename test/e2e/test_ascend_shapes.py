"""Shapes and types that suit neither the vector unit nor a plain grid still give NumPy's results."""

import numpy as np
import pytest

from tensors import typed

RNG_SEED = 7


def check(work, text, want, **inputs):
    """Runs the kernel, whose output `y` must equal `want`."""
    (work.folder / "k.pto").write_text(text)
    got = work.run("k.pto", "--verify-each", *work.input_flags(inputs))["y"]
    np.testing.assert_array_equal(got.values, want)


def integers(low, high, *shape):
    return np.random.default_rng([RNG_SEED, *shape]).integers(low, high, shape)


@pytest.mark.parametrize(("rows", "cols"), [(5, 3), (300001, 3), (3000, 130)])
def test_long_reduction_with_a_small_result(work, rows, cols):
    x = integers(-9, 10, rows, cols)
    text = f"kernel k(x: f32[N, {cols}], out y: f32[{cols}]) {{ y[:] = sum(x, 0) }}"
    check(work, text, x.sum(0), x=typed(x))


def test_argmax_of_a_long_row_is_the_first_of_the_greatest(work):
    x = integers(0, 30000, 2, 150000)
    text = "kernel k(x: f32[B, 150000], out y: i32[B]) { y[:] = cast(argmax(x, 1), i32) }"
    check(work, text, x.argmax(1), x=typed(x))


@pytest.mark.parametrize(("dtype", "cols"), [("i8", 5), ("f16", 3), ("f32", 16)])
def test_short_rows(work, dtype, cols):
    x, w = integers(-9, 10, 2001, cols), integers(-9, 10, cols)
    shape = f"{dtype}[N, {cols}]"
    text = f"kernel k(x: {shape}, w: {dtype}[{cols}], out y: {shape}) {{ y[:] = x * w }}"
    check(work, text, x * w, x=typed(x, dtype), w=typed(w, dtype))


@pytest.mark.parametrize("shape", [(9, 700), (9, 1), (1, 700), (1, 1)])
@pytest.mark.parametrize("bits", [16, 32])
def test_shift_by_a_tensor(work, bits, shape):
    x = integers(-(2 ** (bits - 1)), 2 ** (bits - 1), 9, 700)
    counts = integers(-3, bits + 3, *shape)
    is_within = (counts >= 0) & (counts < bits)
    left = np.where(is_within, x << np.clip(counts, 0, bits), 0).astype(f"int{bits}")
    want = [left, x >> np.where(is_within, counts, bits)]
    t = f"i{bits}"
    text = f"""kernel k(x: {t}[9, 700], n: {t}{list(shape)}, out y: {t}[2, 9, 700]) {{
      y[0] = x << n
      y[1] = x >> n
    }}"""
    check(work, text, want, x=typed(x, t), n=typed(counts, t))


@pytest.mark.parametrize("bits", [10, 20, 30, 31, 45])
def test_i64_is_exact_whether_or_not_it_fits_32_bits(work, bits):
    a, b = integers(-(2**bits), 2**bits, 2, 3, 200)
    text = """kernel k(a: i64[3, 200], b: i64[3, 200], out y: i64[6, 3, 200]) {
      y[0] = a - b
      y[1] = a * b
      y[2] = where(a < b, a >> 3, b << 2)
      y[3] = a // 7 + b % 1000
      y[4] = cumsum(a, 1)
      y[5] = a + unsqueeze(sum(b, 1), 1)
    }"""
    chosen = np.where(a < b, a >> 3, b << 2)
    want = [a - b, a * b, chosen, a // 7 + b % 1000, a.cumsum(1), a + b.sum(1, keepdims=True)]
    check(work, text, want, a=typed(a, "i64"), b=typed(b, "i64"))


@pytest.mark.parametrize("axis", [0, 1])
def test_scan_within_tiles(work, axis):
    x = integers(-9, 10, 700, 37)
    text = f"kernel k(x: f32[700, 37], out y: f32[700, 37]) {{ y[:] = cumsum(x, {axis}) }}"
    check(work, text, x.cumsum(axis), x=typed(x))


@pytest.mark.parametrize("cols", [64, 20000])
def test_strided_operands(work, cols):
    x, w = integers(-9, 10, 5, cols), integers(-9, 10, cols // 2, 3)
    text = f"""kernel k(x: f32[N, {cols}], w: f32[{cols // 2}, 3], out y: f32[N, {cols // 2}]) {{
      y[:] = x[:, 0::2] * w[:, 1] - x[:, 1::2]
    }}"""
    check(work, text, x[:, 0::2] * w[:, 1] - x[:, 1::2], x=typed(x), w=typed(w))


@pytest.mark.parametrize(("value", "factor"), [("x", 1), ("x * 2", 2)])
def test_scatter_of_rows_keeps_the_last_duplicate(work, value, factor):
    x, slots = integers(-99, 99, 1500, 1100), integers(-1, 300, 1500)
    want = np.zeros((400, 1100))
    for row, slot in zip(x, slots, strict=True):
        if slot >= 0:
            want[slot] = row * factor
    text = f"""kernel k(x: f32[T, 1100], slots: i64[T], inout y: f32[400, 1100]) {{
      scatter_update(y, -2, slots, {value}, ignore_index=-1)
    }}"""
    check(work, text, want, x=typed(x), slots=typed(slots, "i64"), y=typed(np.zeros_like(want)))


def test_scatter_along_a_long_row_keeps_the_last_duplicate(work):
    x, index = integers(-99, 99, 2, 2500), integers(0, 900, 2, 2500)
    want = x.copy()
    for (row, col), place in np.ndenumerate(index):
        want[row, place] = -x[row, col]
    text = "kernel k(x: f32[2, N], at: i32[2, N], out y: f32[2, N]) { y[:] = scatter(x, 1, at, -x) }"
    check(work, text, want, x=typed(x), at=typed(index, "i32"))


@pytest.mark.parametrize("rows", [3, 70])
def test_deep_product_with_dynamic_rows(work, rows):
    a, b = integers(-3, 4, rows, 4096), integers(-3, 4, 4096, 64)
    text = "kernel k(a: f16[T, 4096], b: f16[4096, 64], out y: f32[T, 64]) { y[:] = matmul(a, b, f32) }"
    check(work, text, a @ b, a=typed(a, "f16"), b=typed(b, "f16"))


@pytest.mark.parametrize("shift", [-700, 0, 37, 2**31 - 50])
def test_causal_mask_also_where_positions_wrap(work, shift):
    x = integers(1, 99, 300, 520)
    rows = (np.arange(300) + shift).astype(np.int32)[:, None]
    text = """kernel k(x: f32[300, 520], n: int, out y: f32[2, 300, 520]) {
      seen = arange(520) <= unsqueeze(arange(300) + n, 1)
      y[0] = where(seen, x, 0.0)
      y[1] = where(seen, 0.0, x)
    }"""
    seen = np.arange(520) <= rows
    check(work, text, [x * seen, x * ~seen], x=typed(x), n=shift)


@pytest.mark.parametrize("dtype", ["f32", "f16"])
@pytest.mark.parametrize(("cols", "step"), [(66, 2), (131, 2), (257, 4)])
def test_strided_lanes_stop_at_the_last_element(work, dtype, cols, step):
    x = integers(-99, 99, 7, cols)
    want = x[:, (cols - 1) % step :: step]
    text = f"""kernel k(x: {dtype}[7, {cols}], out y: {dtype}{list(want.shape)}) {{
      y[:] = x[:, {(cols - 1) % step}::{step}]
    }}"""
    check(work, text, want, x=typed(x, dtype))
