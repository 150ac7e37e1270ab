"""A few rows times i8 weights, which Ascend multiplies in pieces of the rows, and never widens."""

import numpy as np
import pytest

from tensors import typed

K, N = 2048, 4100


def awkward_rows(rng, dtype):
    x = rng.normal(size=(9, K))
    x[1] = 0
    x[2, 5] = np.inf
    x[3, 7] = np.nan
    x[4, 9] = 1e30 if dtype == "bf16" else 60000  # Its weights are 0, so only the small elements count.
    x[5] *= 1e-30 if dtype == "bf16" else 1e-7
    x[6] *= 1e33 if dtype == "bf16" else 1e3
    x[7] *= 2.0 ** rng.integers(-14, 14, K)
    return typed(x, dtype)


@pytest.mark.parametrize(("dtype", "rows", "turned"), [("bf16", "T", False), ("f16", "9", True)])
@np.errstate(invalid="ignore")
def test_every_row_is_as_accurate_as_in_f32(work, dtype, rows, turned):
    (work.folder / "k.pto").write_text(f"""
kernel k(x: {dtype}[{rows}, {K}], w: i8[{f"{N}, {K}" if turned else f"{K}, {N}"}], out y: f32[{rows}, {N}]) {{
  y[:] = matmul(x, cast(w, {dtype}), f32, b_trans={str(turned).lower()})
}}""")
    rng = np.random.default_rng(0)
    x, w = awkward_rows(rng, dtype), rng.integers(-128, 128, (K, N))
    w[9] = 0
    flags = work.input_flags({"x": x, "w": typed(w.T if turned else w, "i8")})
    got = work.run("k.pto", "--verify-each", "--max-workspace-kb=4096", "--stats=stats.json", *flags)[
        "y"
    ].values

    exact = x.values.astype(float) @ w
    finite = np.isfinite(exact)
    np.testing.assert_array_equal(got[~finite], exact[~finite])
    assert (abs(got - exact) <= 1e-6 * (abs(x.values.astype(float)) @ abs(w)))[finite].all()
    assert '"round_trips": 0' in (work.folder / "stats.json").read_text()
