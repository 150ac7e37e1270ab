"""The products of narrow floats that a5's cube takes as they are, in each layout and tiling."""

import numpy as np
import pytest

from harness import needs_pto_isa
from narrow import converted, launch, numbers, random_codes

HINT = "set_cube_tile_shapes([32, 64], [64, 128], [64, 128])"

# The types, the sizes, which operands are transposed, which sizes are dynamic, and a hint.
CASES = {
    "plain": ("f8e4m3", "f8e5m2", (70, 320, 90), "", "", ""),
    "turned": ("f8e5m2", "f8e4m3", (33, 192, 300), "a b sa sb", "", ""),
    "as weights lie": ("f8e4m3", "f8e4m3", (300, 128, 17), "b sb", "MN", ""),
    "dynamic depth": ("f8e4m3", "f8e4m3", (5, 256, 40), "b", "MKN", ""),
    "one of each": ("f8e4m3", "f8e4m3", (1, 64, 1), "", "", ""),
    "several loads of scales": ("f8e5m2", "f8e5m2", (40, 4224, 33), "sa", "", HINT),
    "split depth": ("f8e4m3", "f8e4m3", (3, 8256, 20), "b sb", "", ""),
    "totals together": ("f8e4m3", "f8e4m3", (100, 320, 150), "", "M", HINT),
    "four bits": ("f4e2m1", "f4e2m1", (37, 576, 50), "b sb", "M", ""),
    "four bits, packed across": ("f4e2m1", "f4e2m1", (18, 192, 34), "a", "", ""),
}


def write_program(work, case):
    left, right, sizes, turned, dynamic, hint = CASES[case]
    m, k, n = (name if name in dynamic else size for name, size in zip("MKN", sizes, strict=True))
    p = "P" if "K" in dynamic else k // 64
    shapes = {"a": (m, k), "b": (k, n), "sa": (m, p), "sb": (p, n)}
    a, b, sa, sb = (
        "{}, {}".format(*shape[:: -1 if x in turned.split() else 1]) for x, shape in shapes.items()
    )
    a_t, b_t, sa_t, sb_t = (str(x in turned.split()).lower() for x in shapes)
    (work.folder / "k.pto").write_text(f"""
kernel k(a: {left}[{a}], b: {right}[{b}], sa: f8e8m0[{sa}, 2], sb: f8e8m0[{sb}, 2],
         out y: f32[{m}, {n}], out z: f32[{m}, {n}]) {{
  {hint}
  y[:] = scaled_mm(a, b, f32, sa, sb, {a_t}, {b_t}, {sa_t}, {sb_t})
  z[:] = matmul(a, b, f32, a_trans={a_t}, b_trans={b_t})
}}""")


def check(work, case, *flags):
    left, right, (m, k, n), turned, _, _ = CASES[case]
    rng = np.random.default_rng(0)
    a, b = random_codes(rng, left, (m, k)), random_codes(rng, right, (k, n))
    sa, sb = (converted(2.0 ** rng.integers(-6, 6, (lines, k // 64, 2)), "f8e8m0") for lines in (m, n))
    inputs = {"a": a, "b": b, "sa": sa, "sb": sb.swapaxes(0, 1)}
    inputs |= {name: inputs[name].swapaxes(0, 1) for name in turned.split()}
    write_program(work, case)
    got = launch(work, ["k.pto", "--target=a5", *flags], inputs, {"y": "f32", "z": "f32"})
    x = numbers(a) * np.repeat(numbers(sa).reshape(m, -1), 32, 1)
    w = numbers(b) * np.repeat(numbers(sb).reshape(n, -1), 32, 1).T
    for name, p, q in [("y", x, w), ("z", numbers(a), numbers(b))]:
        assert (abs(got[name] - p @ q) <= 1e-5 * (abs(p) @ abs(q))).all(), name


@pytest.mark.parametrize("case", CASES)
def test_on_the_simulator(work, case):
    check(work, case, "--verify-each")
    assert 'op="ScaledMatmul"' in work.ptoc("k.pto", "--target=a5", "--emit=block", "-o", "-").stdout


@pytest.mark.parametrize("case", ["plain", "turned", "four bits"])
def test_every_pass_keeps_the_result(work, case):
    check(work, case, "--verify=passes")


@pytest.mark.parametrize("case", ["plain", "turned", "as weights lie"])
def test_operands_and_scales_are_read_in_place(work, case):
    write_program(work, case)
    assert "alloc" not in work.ptoc("k.pto", "--target=a5", "--emit=tile", "-o", "-").stdout


@needs_pto_isa
@pytest.mark.parametrize("case", ["plain", "turned", "totals together", "four bits"])
def test_on_the_headers_of_the_vendor(work, case):
    check(work, case, "--device=vendor-sim")
    work.ptoc("k.pto", "--target=a5", "--device=vendor-emu", "--emit=module", "-o", "k.ptom")
