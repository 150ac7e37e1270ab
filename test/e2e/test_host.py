"""The host's C on every CPU level and with both compilers: accuracy, products, streaming and threads."""

import math
import os
import platform
from functools import cache
from pathlib import Path

import numpy as np
import pytest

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
CROSS_COMPILER = "clang-19 --target=aarch64-linux-gnu -fuse-ld=lld"


@cache
def runs_here(cpu):
    return cpu == "native" or LEVELS[cpu] in Path("/proc/cpuinfo").read_text().split()


def build(work, source, cpu="native", compiler="cc", status=0):
    (work.folder / "k.pto").write_text(source)
    flags = ["--target=host", f"--cpu={cpu}", "--emit=module", "--layout=dense", "-o", "k.ptom"]
    return work.call(work.binary, "k.pto", *flags, status=status, env=os.environ | {"CC": compiler})


@pytest.fixture(params=BUILDS, ids="-".join)
def load(work, request):
    """Compiles a program, and gives a function that launches it."""
    cpu, compiler = request.param
    if not runs_here(cpu):
        pytest.skip(f"this CPU is below {cpu}")

    def compile_program(source):
        build(work, source, cpu, compiler)
        return lambda inputs, *flags: work.run("k.ptom", *work.input_flags(inputs), *flags)

    return compile_program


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
        got = launch(inputs, "--threads=3")["c"]
        want = np.stack([a.values.astype(np.float64) @ b.values.astype(np.float64)] * 4)
        assert difference(got, want, close()) is None, (m, k, n)
        assert same_bits(got, launch(inputs, "--threads=1")["c"].values).all(), (m, k, n)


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
@pytest.mark.parametrize(("cpu", "compiler"), [BUILDS[1], *BUILDS[3:]])
def test_operations_on_other_builds(work, cpu, compiler, dtype):
    if not runs_here(cpu):
        pytest.skip(f"this CPU is below {cpu}")
    for suite in (suite for (_, suite_dtype), suite in SUITES.items() if suite_dtype == dtype):
        suite = suite.select(RAGGED, bool)
        build(work, suite.source(RAGGED), cpu, compiler)
        for sizes in suite.sizes(RAGGED):
            arguments = suite.arguments(RAGGED, sizes)
            outputs = work.run("k.ptom", *work.input_flags(arguments))
            assert [fault for _, fault in suite.faults(sizes, arguments, outputs)] == []


MIXED = """
kernel k(x: f16[M, 100], w: f16[50, 100], out y: i8[M, 50]) {
  y[:] = cast(softmax(sin(matmul(x, w, f32, b_trans=true)), -1) * 100.0, i8, mode="floor")
}
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it must be another machine's code")
def test_aarch64_compiles_and_is_refused_here(work):
    build(work, MIXED, "aarch64", CROSS_COMPILER)
    refusal = work.ptoc("run", "k.ptom", "--random-inputs", "--arg=M=3", status=1).stderr
    assert "DEVICE_UNAVAILABLE" in refusal
    assert "aarch64" in refusal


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
