"""The accuracy of the Ascend formulas."""

import math

import numpy as np
import pytest

from matching import difference, within_ulps
from tensors import typed

COUNT = 60000
SPECIALS = [0.0, -0.0, 1.0, -1.0, 2.0, -3.0, 0.5, np.inf, -np.inf, np.nan, 1e-45, 3.4e38, 65536.0]
FUNCTIONS = {
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "exp2": np.exp2,
    "expm1": np.expm1,
    "log2": np.log2,
    "log1p": np.log1p,
    "tanh": np.tanh,
    "erf": np.vectorize(math.erf),
    "sin": np.sin,
    "cos": np.cos,
}


def any_floats(rng):
    """Every exponent, the range where formulas change over, and the neighbours of multiples of pi/2."""
    bits = rng.integers(0, 2**32, COUNT, dtype=np.uint32).view(np.float32)
    parts = [SPECIALS, bits, rng.normal(0, 1, COUNT), rng.normal(0, 40, COUNT), np.arange(COUNT) * np.pi / 2]
    return np.concatenate([np.asarray(part, np.float32) for part in parts])


def check_formula(work, text, meaning, ulps, **inputs):
    parameters = "".join(f"{name}: f32[N], " for name in inputs)
    (work.folder / "k.pto").write_text(f"kernel k({parameters}out y: f32[N]) {{ y[:] = {text} }}")
    got = work.run("k.pto", *work.input_flags({name: typed(x) for name, x in inputs.items()}))["y"]
    with np.errstate(all="ignore"):
        want = meaning(*(x.astype(np.float64) for x in inputs.values()))
    assert difference(got, want, within_ulps(ulps), inputs) is None


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_is_within_4_ulps(work, name):
    check_formula(work, f"{name}(x)", FUNCTIONS[name], 4, x=any_floats(np.random.default_rng(1)))


def test_pow_is_within_6_ulps(work):
    rng = np.random.default_rng(2)
    x = any_floats(rng)
    with np.errstate(all="ignore"):
        e = (rng.uniform(-160, 140, x.size) / np.log2(np.abs(x))).astype(np.float32)
    e[::3] = np.rint(e[::3])
    bases, exponents = (grid.ravel() for grid in np.meshgrid(np.float32(SPECIALS), np.float32(SPECIALS)))
    check_formula(work, "pow(x, e)", np.power, 6, x=np.append(x, bases), e=np.append(e, exponents))


def test_remainder_is_exact(work):
    rng = np.random.default_rng(3)
    x = any_floats(rng)
    check_formula(work, "x % d", np.remainder, 0, x=x, d=rng.permutation(x))
