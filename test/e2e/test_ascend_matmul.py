"""Each way to tile a matmul gives the exact product of small integers, at sizes that leave tails."""

import re

import numpy as np
import pytest

from tensors import typed


def multiply(work, m, k, n, dtype="f16", hint="", flipped="", dynamic=""):
    """Checks the product, and gives the Tile Graph."""
    rng = np.random.default_rng(1)
    a, b = rng.integers(-3, 4, (m, k)), rng.integers(-3, 4, (k, n))
    rows, depth, cols = (x if x in dynamic else size for x, size in zip("MKN", (m, k, n), strict=True))
    a_flips, b_flips = "a" in flipped, "b" in flipped
    total = "i32" if dtype == "i8" else "f32"
    (work.folder / "k.pto").write_text(f"""
        kernel k(a: {dtype}[{f"{depth}, {rows}" if a_flips else f"{rows}, {depth}"}],
                 b: {dtype}[{f"{cols}, {depth}" if b_flips else f"{depth}, {cols}"}],
                 out c: {total}[{rows}, {cols}]) {{
          {hint and f"set_cube_tile_shapes({hint})"}
          c[:] = matmul(a, b, {total}, a_trans={str(a_flips).lower()}, b_trans={str(b_flips).lower()})
        }}""")
    inputs = {
        "a": typed(a.T.copy() if a_flips else a, dtype),
        "b": typed(b.T.copy() if b_flips else b, dtype),
    }
    got = work.run("k.pto", "--verify-each", *work.input_flags(inputs))["c"]
    assert np.array_equal(got.values, a.astype(np.float64) @ b)
    compiled = work.ptoc("k.pto", "--emit=tile", "-o", "-")
    assert not compiled.stderr
    return compiled.stdout


@pytest.mark.parametrize("flipped", ["", "a", "b", "ab"])
@pytest.mark.parametrize("dtype", ["f16", "bf16", "f32", "i8"])
def test_deep_product_is_split(work, dtype, flipped):
    graph = multiply(work, 5, 20011, 70, dtype, flipped=flipped)
    assert 'core="vector"' in graph


@pytest.mark.parametrize("dynamic", ["", "M", "MKN"])
@pytest.mark.parametrize(
    ("sizes", "flipped"), [((1900, 300, 900), ""), ((250, 1100, 1500), "ab"), ((1, 3000, 1), "")]
)
def test_chosen_tiles(work, sizes, flipped, dynamic):
    multiply(work, *sizes, flipped=flipped, dynamic=dynamic)


@pytest.mark.parametrize("dynamic", ["", "MN"])
@pytest.mark.parametrize("dtype", ["f16", "i8"])
@pytest.mark.parametrize(
    ("hint", "loads"),
    [
        ("[32, 96], [64, 320], [64, 128]", ["96, 320", "320, 128"]),  # The whole depth.
        ("[32, 96], [32, 64], [64, 128]", ["96, 64", "64, 128"]),  # Six totals share L0C.
        ("[128, 256], [64, 128], [256, 512]", ["128, 128", "128, 256"]),  # One total fills it.
    ],
)
def test_hint_with_larger_l1_sizes(work, hint, loads, dtype, dynamic):
    graph = multiply(work, 300, 290, 530, dtype, hint, dynamic=dynamic)
    assert re.findall(r"= load .* l1 \w+\[(\d+, \d+)\]", graph) == loads


def test_tiles_share_a_panel(work):
    assert re.search(r"= load .*\n *for \$(across|down)", multiply(work, 1500, 500, 1500))
