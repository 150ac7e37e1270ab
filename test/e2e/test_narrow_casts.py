"""Every cast from and to the types of eight bits and fewer, over every code, on every executor."""

import numpy as np
import pytest

from harness import EXECUTORS
from narrow import NARROW, NARROW_FLOATS, TYPES, converted, every_code, launch, mismatch, numbers

MODES = ["rint", "round", "floor", "ceil", "trunc"]


@np.errstate(all="ignore")
def singles_around(dtype):
    """Each number of the type, each tie, the first tie beyond the range, their neighbours, and any bits."""
    values = np.unique(np.abs(numbers(every_code(dtype))))
    values = values[np.isfinite(values)]
    points = [values, (values[1:] + values[:-1]) / 2, values[-1] * (1 + np.arange(33) / 32), [np.inf, np.nan]]
    points = np.concatenate(points).astype(np.float32)
    bits = np.random.default_rng(0).integers(2**31, size=2000, dtype=np.uint32).view(np.float32)
    points = np.concatenate(
        [points, np.nextafter(points, np.float32(0)), np.nextafter(points, np.float32(np.inf)), bits]
    )
    return np.concatenate([points, -points])


def samples_of(source, dtype):
    if source == "f32":
        return singles_around(dtype)
    if np.dtype(TYPES[source]).itemsize <= 2:
        return every_code(source)
    wide = np.random.default_rng(1).integers(-(2**63), 2**63 - 1, 1024) >> np.arange(1024) % 64
    return np.concatenate([np.arange(-512, 512), wide]).astype(TYPES[source])


@np.errstate(all="ignore")
def chosen_from_table(x, dtype, mode):
    """The neighbour that a mode picks among the type's numbers, and the next beyond its range."""
    codes = every_code(dtype)
    table = np.unique(np.abs(numbers(codes)))
    table = table[np.isfinite(table)]
    largest, step = table[-1], table[-1] - table[-2]
    table = np.append(table, largest + (2 * step if dtype in ("f8e8m0", "hif8") else step))
    size = np.clip(np.abs(x.astype(float)), table[0], table[-1])
    above = np.searchsorted(table, np.nan_to_num(size))
    low, high = table[np.maximum(above - 1, 0)], table[above]
    is_tie = size - low == high - size
    is_even = (high / (high - low)) % 2 == 0
    goes_up = {
        "rint": (size - low > high - size) | is_tie & is_even,
        "round": size - low >= high - size,
        "floor": x < 0,
        "ceil": x > 0,
        "trunc": False,
    }[mode]
    result = np.where(goes_up | (size == high), high, low)
    if mode in ("floor", "ceil", "trunc"):
        result = np.where(goes_up, result, np.minimum(result, largest))
    result = np.copysign(np.where(result > largest, np.inf, result), x)
    return converted(np.where(np.isfinite(x) & (x != 0), result, x), dtype)


@np.errstate(all="ignore")
def casts_of(dtype):
    """For each cast: its source's type, its own, its options, and what it should give."""
    casts = [
        (dtype, other, "", lambda x, other=other: converted(x, other)) for other in TYPES if other != dtype
    ]
    casts += [(other, dtype, "", lambda x: converted(x, dtype)) for other in TYPES if other not in NARROW]
    finite = [value for value in numbers(every_code(dtype)) if np.isfinite(value)]
    casts += [
        (
            source,
            dtype,
            ", saturate=true",
            lambda x: converted(np.clip(x.astype(float), min(finite), max(finite)), dtype),
        )
        for source in ("f32", "i32")
    ]
    if dtype in NARROW_FLOATS:
        casts += [
            ("f32", dtype, f', mode="{mode}"', lambda x, mode=mode: chosen_from_table(x, dtype, mode))
            for mode in MODES
        ]
    else:
        casts += [("f32", dtype, ', mode="rint"', lambda x: converted(np.rint(x), dtype))]
    return casts


def write_kernel(work, dtype):
    casts = casts_of(dtype)
    inputs = {f"{source}_in": samples_of(source, dtype) for source, *_ in casts}
    parameters = [f"{name}: {name[:-3]}[{len(values)}]" for name, values in inputs.items()]
    parameters += [
        f"out y{i}: {to}[{len(inputs[f'{source}_in'])}]" for i, (source, to, *_) in enumerate(casts)
    ]
    body = [f"y{i}[:] = cast({source}_in, {to}{options})" for i, (source, to, options, _) in enumerate(casts)]
    (work.folder / "casts.pto").write_text(
        f"kernel casts({', '.join(parameters)}) {{\n" + "\n".join(body) + "\n}\n"
    )
    return casts, inputs


@pytest.mark.parametrize("dtype", NARROW)
@pytest.mark.parametrize("executor", EXECUTORS)
def test_every_cast(work, executor, dtype):
    casts, inputs = write_kernel(work, dtype)
    outputs = launch(
        work, work.prepare("casts.pto", executor), inputs, {f"y{i}": cast[1] for i, cast in enumerate(casts)}
    )
    faults = []
    for i, (source, to, options, meaning) in enumerate(casts):
        x = inputs[f"{source}_in"]
        with np.errstate(all="ignore"):
            if fault := mismatch(outputs[f"y{i}"], meaning(x), x):
                faults.append(f"{source} to {to}{options}: {fault}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("dtype", NARROW)
def test_no_conversion_is_left_to_the_scalar_unit(work, dtype):
    others = [other for other in ("f32", "f16", "bf16", "i8", "i32", "f8e5m2", "u4") if other != dtype]
    parameters = "".join(
        f", inout {other}_io: {other}[R, 256], out {other}_out: {dtype}[R, 256]" for other in others
    )
    body = "".join(f"{t}_out[:] = cast({t}_io, {dtype}); {t}_io[:] = cast(x, {t})\n" for t in others)
    (work.folder / "k.pto").write_text(f"kernel k(x: {dtype}[R, 256]{parameters}) {{\n{body}}}\n")
    blocks = work.ptoc("k.pto", "--target=a2a3", "--emit=block", "-o", "-").stdout
    assert 'op="Convert"' in blocks
    assert "GetValue" not in blocks
    assert "SetValue" not in blocks
