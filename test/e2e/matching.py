"""Ways to compare a result. Each marks the elements of a `Typed` that agree with an expected array."""

import numpy as np

from tensors import FLOATS, rounded, spacing

TOLERANCE = {"f32": 1e-4, "f16": 3e-3, "bf16": 2e-2}


def same_value(got, want):
    """Any NaN is as good as another, and so is either zero."""
    want = rounded(want, got.dtype)
    return (got.values == want) | (np.isnan(got.values) & np.isnan(want))


def same_bits(got, want):
    """As `same_value`, but the sign of a zero counts."""
    agree = same_value(got, want)
    if got.dtype in FLOATS:
        agree &= (got.values != 0) | (np.signbit(got.values) == np.signbit(want))
    return agree


def within_ulps(count):
    """The result of rounding, to the element type, something within `count` f32 steps of the truth."""

    @np.errstate(all="ignore")
    def match(got, want):
        if got.dtype not in FLOATS:
            return same_value(got, want)
        slack = count * spacing(want, "f32")
        low, high = rounded(want - slack, got.dtype), rounded(want + slack, got.dtype)
        return same_value(got, want) | ((low <= got.values) & (got.values <= high))

    return match


def close(tolerance=None):
    """Relative to each element and to the mean magnitude, as suits sums. The default depends on the type."""

    def match(got, want):
        if got.dtype not in FLOATS:
            return got.values == want
        relative = TOLERANCE[got.dtype] if tolerance is None else tolerance
        finite = np.abs(want[np.isfinite(want)].astype(np.float64))
        floor = relative * finite.mean() if finite.size else 0
        return np.isclose(got.values.astype(np.float64), want, relative, floor, equal_nan=True)

    return match


def difference(got, want, match, operands=None):
    """None if all is well, else a line on the first few wrong elements, with those of `operands`."""
    want = np.asarray(want)
    if got.values.shape != want.shape:
        return f"the shape is {got.values.shape}, not {want.shape}"
    wrong = np.argwhere(~match(got, want))
    if not wrong.size:
        return None

    def describe(at):
        given = "".join(f" {name}={x[at]}" for name, x in (operands or {}).items() if x.shape == want.shape)
        return f"{list(at)}{given}: got {got.values[at]}, want {want[at]}"

    return f"{len(wrong)} of {want.size} differ; " + "; ".join(
        describe(tuple(at)) for at in wrong[:3].tolist()
    )
