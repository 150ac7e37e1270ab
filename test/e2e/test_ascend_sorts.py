"""Sorts on the device's sort unit, at lengths that take each of their paths. NumPy is the judge."""

import numpy as np
import pytest

from harness import needs_pto_isa
from matching import same_value
from tensors import typed

SPECIAL = {
    "f32": [np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-45, 3.4028235e38],
    "f16": [np.nan, np.inf, -np.inf, -0.0],
    "i32": [2**31 - 1, -(2**31), 2**24 + 1, 2**24, -65536],
    "i16": [32767, -32768],
}


def check(work, dtype, declared, count, shapes, *flags):
    first = f"[{declared.split(',')[0]}, {count}]"
    (work.folder / "k.pto").write_text(f"""
    kernel k(x: {dtype}[{declared}], out up: i32{first}, out down: i32{first}, out best: {dtype}{first}) {{
      _, least = topk(x, {count}, largest=false)
      values, greatest = topk(x, {count})
      best[:] = values
      up[:] = least
      down[:] = greatest
    }}""")
    rng = np.random.default_rng(2)
    for shape in shapes:
        numbers = rng.normal(0, 30, shape).round()
        is_special = rng.random(shape) < min(0.3, 60 / shape[1])
        x = typed(np.where(is_special, rng.choice(SPECIAL[dtype], shape), numbers), dtype)
        ranks = np.nan_to_num(x.values.astype(np.float64), nan=2e300, posinf=1e300, neginf=-1e300)
        got = work.run("k.pto", "--verify-each", *work.input_flags({"x": x}), *flags)
        for name, keys in [("up", ranks), ("down", -ranks)]:
            wanted = keys.argsort(1, kind="stable")[:, : got[name].values.shape[1]]
            assert same_value(got[name], wanted).all(), (name, shape)
        assert same_value(got["best"], np.take_along_axis(x.values, wanted, 1)).all(), shape


def test_a_dynamic_length_takes_each_path(work):
    check(
        work, "f32", "M, N", "N", [(1, 1), (100, 31), (50, 100), (3, 500), (2, 1100), (2, 2049), (1, 10500)]
    )


def test_a_few_keys_are_selected_from_many_at_run_time(work):
    check(work, "f32", "M, N", 5, [(3, 70), (5, 53001), (5, 53248)])


@pytest.mark.parametrize(
    ("dtype", "rows", "length", "count"),
    [
        ("f32", 101, 250, 8),
        ("f32", 3, 1024, 1000),
        ("f32", 2, 7000, 2100),
        ("f32", 9, 30011, 40),
        ("f16", 9, 30016, 40),
        ("i32", 9, 30011, 40),
        ("i32", 2, 2500, 2500),
        ("i16", 5, 70, 9),
    ],
)
def test_the_first_keys_of_a_constant_length(work, dtype, rows, length, count):
    check(work, dtype, f"{rows}, {length}", count, [(rows, length)])


@needs_pto_isa
@pytest.mark.parametrize(("rows", "length", "count"), [(50, 250, 240), (1, 4500, 4500)])
def test_the_device_headers_sort_alike(work, rows, length, count):
    check(work, "f32", f"{rows}, {length}", count, [(rows, length)], "--device=vendor-emu")
