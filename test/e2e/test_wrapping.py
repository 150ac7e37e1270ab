"""Run-time integers wrap at 64 bits, as Python's do when they are cut after each step."""

import random

import numpy as np
import pytest

from harness import EXECUTORS
from tensors import typed

LOWEST, HIGHEST, HASH = -(2**63), 2**63 - 1, 6364136223846793005
EXTREMES = [LOWEST, LOWEST + 2, -HASH, -5, 0, 3, 2**62, HASH, HIGHEST - 1, HIGHEST]


def wrap(value):
    return (int(value) - LOWEST) % 2**64 + LOWEST


FORMS = {
    "({} + {})": lambda a, b: a + b,
    "({} - {})": lambda a, b: a - b,
    "({} * {})": lambda a, b: a * b,
    "({} < {})": lambda a, b: a < b,
    "({} == {})": lambda a, b: a == b,
    "min({}, {})": min,
    "max({}, {})": max,
    "abs({0})": lambda a, b: abs(a),
    "(-{0})": lambda a, b: -a,
    "({0} // 6)": lambda a, b: a // 6,
    "({0} % 6)": lambda a, b: a % 6,
    "({0} << 61)": lambda a, b: a << 61,
    "({0} >> 3)": lambda a, b: a >> 3,
    "ceil_div({0}, 16)": lambda a, b: -(-a // 16),
}


def expression(chance, depth):
    """Its text, and its value as a function of the names. No part but a leaf is a constant."""
    if depth == 0:
        name = chance.choice(["i", "e[i]", "N"])
        return name, lambda names: names[name]
    form = chance.choice([*FORMS, *list(FORMS)[:3] * 2])
    left, first = expression(chance, depth - 1)
    number = chance.choice([1, 6, 2**62, HASH, HIGHEST])
    right, second = expression(chance, depth - 1) if chance.random() < 0.5 else (number, lambda _: number)
    return form.format(left, right), lambda names: wrap(FORMS[form](first(names), second(names)))


@pytest.mark.parametrize("executor", EXECUTORS)
def test_random_expressions(work, executor):
    chance = random.Random(1)
    samples = [expression(chance, 1 + i % 3) for i in range(90)]
    writes = "".join(f"    y[i, {column}] = {text}\n" for column, (text, _) in enumerate(samples))
    (work.folder / "k.pto").write_text(
        f"kernel k(e: i64[N], out y: i64[N, {len(samples)}]) {{\n  for i in loop(N) {{\n{writes}  }}\n}}\n"
    )
    inputs = work.input_flags({"e": typed(np.array(EXTREMES), "i64")})
    got = work.run(*work.prepare("k.pto", executor), *inputs)["y"].values
    for column, (text, meaning) in enumerate(samples):
        wanted = [meaning({"i": i, "e[i]": e, "N": len(EXTREMES)}) for i, e in enumerate(EXTREMES)]
        assert got[:, column].tolist() == wanted, text


LOOPS = """kernel k(bounds: i64[B, 3], out seen: i64[B, 4], out pairs: i64[B]) {
  for b in loop(B) {
    for i in loop(bounds[b, 0], bounds[b, 1], bounds[b, 2]) {
      seen[b, 0] = seen[b, 0] + 1
      if is_loop_begin(i) { seen[b, 1] = i }
      if is_loop_end(i) { seen[b, 2] = i; seen[b, 3] = seen[b, 3] + 1 }
    }
    if bounds[b, 2] == 1 {
      for i, count in loop_unroll(bounds[b, 0], bounds[b, 1], unroll_list=[2]) { pairs[b] = pairs[b] + count }
    }
  }
}
"""


@pytest.mark.parametrize("executor", EXECUTORS)
def test_loops_with_extreme_bounds(work, executor):
    bounds = [
        (0, HIGHEST, 2**62),
        (LOWEST, HIGHEST, HIGHEST),
        (HIGHEST - 5, HIGHEST, 2),
        (HIGHEST - 5, HIGHEST, 1),
        (LOWEST, LOWEST + 3, 1),
        (5, LOWEST, 1),
        (0, LOWEST + 1, 1),
        (HIGHEST, LOWEST + 3, 1),
        (0, 7, HIGHEST),
    ]
    (work.folder / "k.pto").write_text(LOOPS)
    inputs = work.input_flags({"bounds": typed(np.array(bounds), "i64")})
    outputs = work.run(*work.prepare("k.pto", executor), *inputs)
    trips = [list(range(*row)) for row in bounds]
    assert outputs["seen"].values.tolist() == [[len(t), t[0], t[-1], 1] if t else [0] * 4 for t in trips]
    assert outputs["pairs"].values.tolist() == [
        len(t) * (row[2] == 1) for t, row in zip(trips, bounds, strict=True)
    ]


@pytest.mark.parametrize("executor", EXECUTORS)
def test_a_wrapped_index_keeps_its_check(work, executor):
    (work.folder / "k.pto").write_text(
        f"kernel k(x: f32[1000], out y: f32[4]) {{ for i in loop(4) {{ y[i] = x[min(i * {HASH}, 999)] }} }}"
    )
    flag = "--reference" if executor == "reference" else f"--target={executor}"
    complaint = work.ptoc("run", "k.pto", flag, "--random-inputs", status=1).stderr
    assert f"index {wrap(2 * HASH)} is outside" in complaint


@pytest.mark.parametrize("executor", EXECUTORS)
def test_trips_whose_offsets_meet_after_wrapping_keep_their_order(work, executor):
    (work.folder / "k.pto").write_text(
        "kernel k(n: int, out y: f32[64]) {\n"
        "  for i in loop(n) { if i % 4 == 0 { j = i << 62; y[j:j + 64] = y[j:j + 64] + 1.0 } }\n}"
    )
    assert work.run(*work.prepare("k.pto", executor), "--arg=n=200")["y"].values.tolist() == [50] * 64
