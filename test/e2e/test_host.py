"""The host's C on every CPU level and with both compilers: accuracy, products, streaming and threads."""

import math
import os
import platform
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import aarch64
from matching import close, difference, same_bits, same_value, within_ulps
from operations import SUITES
from operations.suite import RAGGED
from tensors import typed

# The flag in /proc/cpuinfo that tells each level from the one before it.
LEVELS = {"x86-64": "sse2", "x86-64-v2": "sse4_2", "x86-64-v3": "avx2", "x86-64-v4": "avx512bw"}
BUILDS = [
    ("native", "cc"),
    ("native", "clang-19"),
    ("x86-64-v4", "cc"),
    ("x86-64-v3", "cc"),
    ("x86-64", "cc"),
]
CROSS_BUILDS = [("aarch64", aarch64.GCC), ("aarch64-dot", aarch64.GCC), ("aarch64-dot", aarch64.CLANG)]


@cache
def runs_here(cpu):
    if cpu in aarch64.PROCESSORS:
        return "PTOC_AARCH64" in os.environ
    return cpu == "native" or LEVELS[cpu] in Path("/proc/cpuinfo").read_text().split()


def build(work, source, cpu="native", compiler="cc", status=0):
    (work.folder / "k.pto").write_text(source)
    flags = ["--target=host", f"--cpu={cpu}", "--emit=module", "--layout=dense", "-o", "k.ptom"]
    return work.call(work.binary, "k.pto", *flags, status=status, env=os.environ | {"CC": compiler})


def launcher(work, source, cpu, compiler):
    """Compiles a program, and gives a function that launches it."""
    if not runs_here(cpu):
        pytest.skip("see `scripts/test aarch64`" if cpu in aarch64.PROCESSORS else f"this CPU is below {cpu}")
    if cpu not in aarch64.PROCESSORS:
        build(work, source, cpu, compiler)
        return lambda inputs, threads=2: work.run("k.ptom", *work.input_flags(inputs), f"--threads={threads}")

    build(work, source)  # Its outputs tell the shapes.
    native = (work.folder / "k.ptom").rename(work.folder / "native.ptom")
    build(work, source, cpu, compiler)
    return lambda inputs, threads=2: aarch64.launch(
        work, cpu, inputs, work.run(native, *work.input_flags(inputs)), threads
    )


@pytest.fixture(params=BUILDS + CROSS_BUILDS, ids=lambda build: f"{build[0]}-{build[1].split()[0]}")
def load(work, request):
    return lambda source: launcher(work, source, *request.param)


FUNCTIONS = {
    name: getattr(np, name) for name in ["exp", "exp2", "expm1", "log", "log2", "log1p", "tanh", "sin", "cos"]
}
FUNCTIONS["erf"] = np.vectorize(math.erf)


@np.errstate(all="ignore")
def test_functions_are_within_4_ulp(load):
    rng = np.random.default_rng(1)
    every_exponent = np.arange(0, 1 << 32, 40009, dtype=np.int64).astype(np.uint32).view(np.float32)
    edges = [0.0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 1e-45, 88.72283, 88.72284, -103.97, 127.99999, -149]
    near_zeros_of_sine = np.arange(1, 4000) * (np.pi / 2) * 257
    x = np.concatenate([every_exponent, edges, near_zeros_of_sine, rng.uniform(-12, 12, 50000)])
    x = x.astype(np.float32)
    power = np.where(rng.random(x.size) < 0.5, rng.integers(-9, 9, x.size), rng.normal(0, 20, x.size))
    power = power.astype(np.float32)

    outputs = ", ".join(f"out y_{name}: f32[N]" for name in [*FUNCTIONS, "pow"])
    body = "".join(f"  y_{name}[:] = {name}(x)\n" for name in FUNCTIONS)
    launch = load(f"kernel k(x: f32[N], p: f32[N], {outputs}) {{\n{body}  y_pow[:] = pow(x, p)\n}}\n")
    got = launch({"x": typed(x), "p": typed(power)})

    wide = x.astype(np.float64)
    want = {name: function(wide) for name, function in FUNCTIONS.items()} | {
        "pow": wide ** power.astype(float)
    }
    faults = {name: difference(got[f"y_{name}"], want[name], within_ulps(4), {"x": x}) for name in want}
    assert {name: fault for name, fault in faults.items() if fault} == {}


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
def test_integers_are_rounded_to_narrow_floats_once(work, dtype):
    modes = ["rint", "round", "floor", "ceil", "trunc"]
    body = "".join(f'  y[{i}] = cast(x, {dtype}, mode="{mode}")\n' for i, mode in enumerate(modes))
    build(work, f"kernel k(x: i32[N], out y: {dtype}[5, N]) {{\n{body}}}\n")
    # Each number of up to 12 significant bits, at each magnitude, and its neighbours.
    near = (np.arange(-4096, 4096)[:, None, None] << np.arange(20)[:, None]) + np.array([-1, 0, 1, 255])
    flags = work.input_flags({"x": typed(near.reshape(-1), "i32")})
    want = work.run("k.pto", "--reference", *flags)["y"]
    assert same_bits(work.run("k.ptom", *flags)["y"], want.values).all()


PRODUCTS = """
kernel k(a: DT[M, K], at: DT[K, M], b: DT[K, N], bt: DT[N, K], out c: CT[4, M, N]) {
  c[0] = matmul(a, b, CT)
  c[1] = matmul(at, b, CT, a_trans=true)
  c[2] = matmul(a, bt, CT, b_trans=true)
  c[3] = matmul(at, bt, CT, a_trans=true, b_trans=true)
}
"""
# Thin and few rows, a compact right operand, a short last tile of rows, and several blocks of depth.
PRODUCT_SIZES = [(1, 1100, 70), (70, 1100, 3), (7, 300, 49), (23, 33, 300), (64, 64, 64), (203, 1100, 290)]
# Depths that end inside a group of narrow elements, and that need several blocks of such groups.
PRODUCT_SIZES += [(9, 131, 17), (31, 4355, 67)]
# Operands that change places, and rows that compete for the cache.
PRODUCT_SIZES += [(13, 4400, 131), (32, 259, 200), (16, 40, 512)]


@pytest.mark.parametrize(("dtype", "result"), [("f32", "f32"), ("bf16", "f32"), ("i8", "i32")])
def test_products_on_every_path(load, dtype, result):
    rng = np.random.default_rng(2)
    launch = load(f"const DT = {dtype}\nconst CT = {result}\n{PRODUCTS}")
    for m, k, n in PRODUCT_SIZES:
        # Bytes of one sign, so that their sums pass 2**24.
        a, b = (
            typed(rng.integers(-128, -124, shape) if dtype == "i8" else rng.normal(size=shape), dtype)
            for shape in [(m, k), (k, n)]
        )
        inputs = {"a": a, "b": b, "at": typed(a.values.T, dtype), "bt": typed(b.values.T, dtype)}
        got = launch(inputs, threads=3)["c"]
        want = np.stack([a.values.astype(np.float64) @ b.values.astype(np.float64)] * 4)
        assert difference(got, want, close()) is None, (m, k, n)
        assert same_bits(got, launch(inputs, threads=1)["c"].values).all(), (m, k, n)


def test_products_in_a_task_keep_their_operands_apart(load):
    launch = load(
        """kernel k(x: f32[H, 200, 64], u: f32[H, N, 64], v: f32[H, N, 32], out y: f32[H, 200, 32]) {
          for h in loop(H) {
            for t in loop(0, 200, 96) { y[h, t:t + 96] = matmul(x[h, t:t + 96], u[h], b_trans=true) @ v[h] }
          }
        }"""
    )
    rng = np.random.default_rng(4)
    # Results of whole panels, which are written in place, and others.
    for n in (128, 131, 320):
        x, u, v = (rng.integers(-3, 4, (9, *shape)) for shape in [(200, 64), (n, 64), (n, 32)])
        got = launch({"x": typed(x), "u": typed(u), "v": typed(v)})["y"]
        assert same_value(got, x @ u.swapaxes(1, 2) @ v).all(), n


def test_a_deep_product_writes_only_its_part_of_the_result(load):
    launch = load("kernel k(x: f32[M, 700], w: f32[700, N], inout y: f32[M, 400]) { y[:, 3:N + 3] = x @ w }")
    rng = np.random.default_rng(5)
    for m, n in [(101, 320), (101, 323), (5, 64)]:
        x, w, y = (rng.integers(-3, 4, shape) for shape in [(m, 700), (700, n), (m, 400)])
        got = launch({"x": typed(x), "w": typed(w), "y": typed(y)})["y"]
        y[:, 3 : n + 3] = x @ w
        assert same_value(got, y).all(), (m, n)


def test_a_packed_operand_is_not_kept_after_it_changes(work):
    build(
        work,
        """kernel k(x: f32[400, 200], inout w: f32[200, 100], out y: f32[2, 400, 100]) {
          for i in loop(2) {
            y[i] = x @ w
            w[:] = w + 1.0
          }
        }""",
    )
    x, w = (np.random.default_rng(3).integers(-4, 4, shape) for shape in [(400, 200), (200, 100)])
    got = work.run("k.ptom", *work.input_flags({"x": typed(x), "w": typed(w)}))["y"]
    assert same_value(got, np.stack([x @ w, x @ (w + 1)])).all()


def test_large_outputs_with_rows_of_every_alignment(load):
    launch = load("kernel k(x: f32[R, 1], out y: f32[R, 1001]) { y[:] = x + arange(1001, dtype=f32) }")
    x = np.arange(2200.0)[:, None] * 1024
    assert same_value(launch({"x": typed(x)})["y"], x + np.arange(1001)).all()


@pytest.mark.parametrize("dtype", ["f16", "i64"])
@pytest.mark.parametrize(("cpu", "compiler"), [BUILDS[1], *BUILDS[3:], *CROSS_BUILDS])
def test_operations_on_other_builds(work, cpu, compiler, dtype):
    for suite in (suite for (_, suite_dtype), suite in SUITES.items() if suite_dtype == dtype):
        suite = suite.select(RAGGED, bool)
        launch = launcher(work, suite.source(RAGGED), cpu, compiler)
        for sizes in suite.sizes(RAGGED):
            arguments = suite.arguments(RAGGED, sizes)
            assert [fault for _, fault in suite.faults(sizes, arguments, launch(arguments))] == []


MIXED = """
kernel k(x: f16[M, 100], w: f16[50, 100], out y: i8[M, 50]) {
  y[:] = cast(softmax(sin(matmul(x, w, f32, b_trans=true)), -1) * 100.0, i8, mode="floor")
}
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it must be another machine's code")
@pytest.mark.parametrize("cpu", aarch64.PROCESSORS)
def test_aarch64_compiles_and_is_refused_here(work, cpu):
    build(work, MIXED, cpu, aarch64.CLANG)
    refusal = work.ptoc("run", "k.ptom", "--random-inputs", "--arg=M=3", status=1).stderr
    assert "DEVICE_UNAVAILABLE" in refusal
    assert cpu in refusal


def test_aarch64_without_dot_products_refuses_them(work):
    launcher(work, "kernel k(out y: f32[4]) { y[:] = 1.0 }", "aarch64-dot", aarch64.GCC)
    refusal = aarch64.launch(work, "aarch64", {}, {"y": typed(np.zeros(4))}, status=1)
    assert "this CPU lacks AArch64 with dot products" in refusal


def test_compiling_twice_gives_the_same_bytes(work):
    modules = set()
    for _ in range(2):
        build(work, MIXED)
        modules.add((work.folder / "k.ptom").read_bytes())
    assert len(modules) == 1


@pytest.mark.parametrize(
    ("compiler", "message"),
    [
        ("no-such-compiler", "'no-such-compiler' cannot be run"),
        ("false", "'false' failed"),
        ("true", "failed"),
    ],
)
def test_a_broken_compiler_is_named(work, compiler, message):
    stderr = build(work, MIXED, compiler=compiler, status=1).stderr
    assert "TOOL_FAILED" in stderr
    assert message in stderr
    assert not (work.folder / "k.ptom").exists()


def test_an_unknown_cpu_lists_the_known(work):
    assert "x86-64-v3" in build(work, MIXED, cpu="pentium", status=2).stderr


COUNTS = """
kernel k(ids: ID[B, N], n: int, out each: i32[B, 100], out first: i64[70, B], out all: i32[64]) {
  each[:] = sum(cast(unsqueeze(ids, 2) == arange(100, dtype=ID), i32), 1)
  some = view(ids, [B, 40], [0, 0], valid_shape=[B, n])
  first[:] = sum(cast(reshape(arange(70, dtype=ID), [70, 1, 1]) == some, i64), 2)
  all[:] = sum(one_hot(reshape(ids, [-1]) & 63, 64), 0)
}
"""


@pytest.mark.parametrize("dtype", ["i32", "i64"])
def test_counts_of_classes_leave_out_other_ids(work, dtype):
    build(work, f"const ID = {dtype}\n{COUNTS}")
    ids = np.random.default_rng(0).integers(-5, 120, (3, 1001))
    ids[0, :2] = (2**32 + 1, -(2**63)) if dtype == "i64" else (2**31 - 1, -(2**31))
    for valid in (0, 29):
        outputs = work.run("k.ptom", *work.input_flags({"ids": typed(ids, dtype), "n": valid}))
        want = {
            "each": (ids[..., None] == np.arange(100)).sum(1),
            "first": (np.arange(70)[:, None, None] == ids[:, :valid]).sum(2),
            "all": np.bincount(ids.ravel() & 63),
        }
        for name, counts in want.items():
            np.testing.assert_array_equal(outputs[name].values, counts, name)
