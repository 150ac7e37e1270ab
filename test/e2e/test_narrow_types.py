"""Moving, computing with and storing the types of eight bits and fewer."""

import json

import numpy as np
import pytest

from harness import EXECUTORS, executor_flag
from narrow import NARROW, PACKED, bytes_of, converted, every_code, launch, mismatch, numbers, random_codes

ROWS, COLUMNS = 6, 44
INDICES = np.array([4, 0, 3], np.int32)


def assigned(y, where, x):
    y = y.copy()
    y[where] = x
    return y


# Statements that write Y, which starts as y, and their meaning. a is an offset, and n a length.
MOVES = {
    "Y[:] = x": lambda x, y, a, n: x,
    "Y[1:3, 4:20] = x[2:4, 10:26]": lambda x, y, a, n: assigned(y, np.s_[1:3, 4:20], x[2:4, 10:26]),
    "Y[:, 3:10] = x[:, 5:12]": lambda x, y, a, n: assigned(y, np.s_[:, 3:10], x[:, 5:12]),
    "Y[:, a:a + n] = x[:, 1:1 + n]": lambda x, y, a, n: assigned(y, np.s_[:, a : a + n], x[:, 1 : 1 + n]),
    "Y[:, :n] = x[:, a:a + n]": lambda x, y, a, n: assigned(y, np.s_[:, :n], x[:, a : a + n]),
    "Y[::2, 1:31:3] = x[1::2, a:a + 20:2]": lambda x, y, a, n: assigned(
        y, np.s_[::2, 1:31:3], x[1::2, a : a + 20 : 2]
    ),
    "Y[:, a:a + n] = x[:, 3:4]": lambda x, y, a, n: assigned(y, np.s_[:, a : a + n], x[:, 3:4]),
    "Y[2:, a:] = 2": lambda x, y, a, n: assigned(y, np.s_[2:, a:], 2),
    "Y[:, 1:] = Y[:, :-1]": lambda x, y, a, n: assigned(y, np.s_[:, 1:], y[:, :-1]),
    "for i in loop(0, 40, 5) { Y[:, i:i + 5] = x[:, :5] }": lambda x, y, a, n: assigned(
        y, np.s_[:, :40], np.tile(x[:, :5], 8)
    ),
    "Y[:, :6] = transpose(x[:, 2:8], 0, 1)": lambda x, y, a, n: assigned(y, np.s_[:, :6], x[:, 2:8].T),
    "Y[:, :11] = reshape(x, [24, 11])[3:9]": lambda x, y, a, n: assigned(
        y, np.s_[:, :11], x.reshape(24, 11)[3:9]
    ),
    "Y[:, :22] = reshape(x, [12, 22])[3:9]": lambda x, y, a, n: assigned(
        y, np.s_[:, :22], x.reshape(12, 22)[3:9]
    ),
    "Y[:] = concat([x[:, 7:], x[:, :7]], 1)": lambda x, y, a, n: np.roll(x, -7, 1),
    "Y[:3] = index_select(x, 0, rows)": lambda x, y, a, n: assigned(y, np.s_[:3], x[INDICES]),
    "Y[:, :3] = index_select(x, 1, rows)": lambda x, y, a, n: assigned(y, np.s_[:, :3], x[:, INDICES]),
    "scatter_update(Y, -2, rows, x[:3])": lambda x, y, a, n: assigned(y, INDICES, x[:3]),
    "index_put_(Y, [rows, rows + a], x[0, :3])": lambda x, y, a, n: assigned(
        y, (INDICES, INDICES + a), x[0, :3]
    ),
    "flat = alias(Y, [24, 11]); flat[5] = x[0, :11]": lambda x, y, a, n: assigned(
        y.reshape(24, 11), 5, x[0, :11]
    ).reshape(y.shape),
    "Y[:] = view(view(x, dtype=i16), dtype=x.dtype)": lambda x, y, a, n: x,
    "Y[:, :8] = view(view(x[:, 3:11], dtype=u8), dtype=x.dtype)": lambda x, y, a, n: assigned(
        y, np.s_[:, :8], x[:, 3:11]
    ),
    "Y[:] = where(arange(44) < n, x, Y)": lambda x, y, a, n: assigned(y, np.s_[:, :n], x[:, :n]),
}


def write_kernel(work, dtype, statements, columns):
    outputs = "".join(f", inout y{i}: {dtype}[{ROWS}, {columns}]" for i in range(len(statements)))
    body = "".join(f"  {text.replace('Y', f'y{i}')}\n" for i, text in enumerate(statements))
    (work.folder / "k.pto").write_text(
        f"kernel k(x: {dtype}[{ROWS}, {columns}], rows: i32[3], a: int, n: int{outputs}) {{\n{body}}}\n"
    )


def check(work, program, dtype, meanings, x, y, a, n):
    outputs = {f"y{i}": dtype for i in range(len(meanings))}
    got = launch(
        work, program, {"x": x, "rows": INDICES, "a": a, "n": n} | dict.fromkeys(outputs, y), outputs
    )
    faults = [
        f"{text} with a={a}, n={n}: {fault}"
        for name, (text, meaning) in zip(outputs, meanings.items(), strict=True)
        if (fault := mismatch(got[name], meaning(x, y, a, n)))
    ]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(("dtype", "columns"), [("f8e4m3", COLUMNS), ("i4", COLUMNS), ("f4e2m1", "C")])
@pytest.mark.parametrize("executor", EXECUTORS)
def test_moves(work, executor, dtype, columns):
    write_kernel(work, dtype, MOVES, columns)
    program = work.prepare("k.pto", executor)
    x, y = random_codes(np.random.default_rng(0), dtype, (2, ROWS, COLUMNS))
    for a, n in [(0, 0), (2, 8), (3, 8), (4, 7), (5, 1), (5, 39)]:
        check(work, program, dtype, MOVES, x, y, a, n)


def computed(formula, dtype):
    return lambda x, y, a, n: converted(formula(numbers(x), numbers(y), a), dtype)


def added_to_rows(x, y, a):
    np.add.at(y, INDICES // 2, x[:3])
    return y


@pytest.mark.parametrize("dtype", ["f8e4m3", "hif8", "f4e2m1", "i4", "u4"])
@pytest.mark.parametrize("executor", EXECUTORS)
def test_arithmetic_rounds_or_wraps_once(work, executor, dtype):
    formulas = {
        "Y[:] = x + Y": lambda x, y, a: x + y,
        "Y[:] = x * Y": lambda x, y, a: x * y,
        "Y[:] = x * a": lambda x, y, a: x * a,
        "Y[:] = where(x < Y, Y, full([1], a, x.dtype))": lambda x, y, a: np.where(x < y, y, a),
        "Y[:] = amax(abs(x), 0, keepdim=true)": lambda x, y, a: np.tile(
            numbers(converted(abs(x), dtype)).max(0), (ROWS, 1)
        ),
        "index_add_(Y, 0, rows // 2, x[:3])": added_to_rows,
    }
    if dtype in ("i4", "u4"):
        formulas["Y[:] = x >> 1 ^ ~Y"] = lambda x, y, a: x.astype(int) >> 1 ^ ~y.astype(int)
        formulas["Y[:] = x[2, a]"] = lambda x, y, a: np.full(x.shape, x[2, a])
    meanings = {text: computed(formula, dtype) for text, formula in formulas.items()}
    write_kernel(work, dtype, meanings, COLUMNS)
    x, y = random_codes(np.random.default_rng(1), dtype, (2, ROWS, COLUMNS))
    check(work, work.prepare("k.pto", executor), dtype, meanings, x, y, 3, 0)


@pytest.mark.parametrize("executor", EXECUTORS)
def test_printing(work, executor):
    (work.folder / "k.pto").write_text(
        "kernel k(x: i4[N], out y: f8e4m3[3]) { y[:] = cast(cast(x[1:], f32) / 4.0, f8e4m3)\n"
        "print(x[1:], y) }"
    )
    np.save(work.folder / "x.npy", np.array([0, -8, 7, 2], np.int8))
    printed = work.ptoc("run", "k.pto", executor_flag(executor), "--in=x=x.npy")
    assert "i4[3] [-8, 7, 2] f8e4m3[3] [-2.0, 1.8, 0.5]" in printed.stdout + printed.stderr


@pytest.mark.parametrize("dtype", NARROW)
def test_files(work, dtype):
    (work.folder / "k.pto").write_text(f"kernel k(x: {dtype}[2, N], out y: {dtype}[2, N]) {{ y[:] = x }}")
    x = every_code(dtype).reshape(2, -1)
    wide = x.astype(np.int8 if dtype in ("i4", "u4") else np.float32)
    run = ["run", "k.pto", "--reference", "--rtol=0"]
    for name, stored in {"codes": x, "numbers": wide, "bytes": bytes_of(x)}.items():
        np.save(work.folder / f"{name}.npy", stored)
        work.ptoc(
            *run, f"--in=x={name}.npy", f"--expect=y={name}.npy", "--out=y=y.npy", "--out=y.safetensors"
        )
        np.testing.assert_array_equal(np.load(work.folder / "y.npy"), wide, strict=True)

    raw = (work.folder / "y.safetensors").read_bytes()
    entry = json.loads(raw[8 : 8 + int.from_bytes(raw[:8], "little")])["y"]
    name = {"f8e4m3": "F8_E4M3", "f8e5m2": "F8_E5M2", "f8e8m0": "F8_E8M0", "f4e2m1": "F4"}.get(dtype, "U8")
    assert (entry["dtype"], entry["shape"]) == (name, list((bytes_of(x) if name == "U8" else x).shape))
    assert raw.endswith(bytes_of(x).tobytes())
    work.ptoc(*run, "--in=x=y.safetensors", "--expect=y.safetensors")

    np.save(work.folder / "other.npy", np.roll(x, 1))
    assert (
        "elements of 'y' differ"
        in work.ptoc(*run, "--in=x=codes.npy", "--expect=y=other.npy", status=3).stderr
    )
    np.save(work.folder / "inexact.npy", np.full_like(wide, 19))
    assert f"but the kernel takes {dtype}" in work.ptoc(*run, "--in=x=inexact.npy", status=1).stderr
    if dtype in PACKED:
        np.save(work.folder / "odd.npy", x[:, :3])
        assert "is 3, but must be even" in work.ptoc(*run, "--in=x=odd.npy", status=1).stderr
