"""Weights in the format NZ: `to_nz`, `from_nz`, and products that read them where they lie."""

import numpy as np
import pytest

from harness import needs_pto_isa
from tensors import typed

WIDTHS = {"f32": 8, "f16": 16, "bf16": 16, "i8": 32}


def in_nz(x, dtype, padding=0):
    """Element (r, c) goes to [c // width, r // 16, r % 16, c % width]."""
    (*batch, rows, cols), width = x.shape, WIDTHS[dtype]
    nz = np.full([*batch, -(-cols // width), -(-rows // 16), 16, width], padding)
    r, c = np.indices((rows, cols))
    nz[..., c // width, r // 16, r % 16, c % width] = x
    return typed(nz, dtype)


@pytest.mark.parametrize("executor", ["reference", "a2a3", "host"])
@pytest.mark.parametrize("dtype", ["f32", "i8"])
def test_packing_and_unpacking(work, executor, dtype):
    x = np.random.default_rng(0).integers(-100, 100, (2, 37, 70))
    nz = in_nz(x, dtype)
    (work.folder / "k.pto").write_text(
        f"""kernel k(x: {dtype}[B, 37, 70], out nz: {dtype}[B, {str(nz.values.shape[1:])[1:-1]}],
                     out back: {dtype}[B, 37, 70]) {{
          nz[:] = to_nz(x)
          back[:] = from_nz(nz)[:, :37, :70]
        }}"""
    )
    got = work.run(*work.prepare("k.pto", executor), *work.input_flags({"x": typed(x, dtype)}))
    assert (got["nz"].values == nz.values).all()
    assert (got["back"].values == x).all()


# The type, the shapes of x and of the weights, the statement, the same in NumPy, and whether it is in place.
PRODUCTS = {
    "plain": ("bf16", (70, 512), (512, 400), "y[:] = matmul(x, W, R)", lambda x, w: x @ w, True),
    "transposed": (
        "f16",
        (3, 320),
        (272, 320),
        "y[:] = matmul(x, W, R, b_trans=true)",
        lambda x, w: x @ w.T,
        True,
    ),
    "ragged": ("f32", (19, 45), (45, 37), "y[:] = matmul(x, W[:45, :37], R)", lambda x, w: x @ w, True),
    "bytes": ("i8", (33, 200), (200, 90), "y[:] = matmul(x, W[:200, :90], R)", lambda x, w: x @ w, True),
    "bytes transposed": (
        "i8",
        (5, 96),
        (48, 96),
        "y[:] = matmul(x, W, R, b_trans=true)",
        lambda x, w: x @ w.T,
        True,
    ),
    "on the left": (
        "f16",
        (40, 64),
        (48, 64),
        "y[:] = transpose(matmul(W, x, R, b_trans=true), 0, 1)",
        lambda x, w: x @ w.T,
        True,
    ),
    "deep": ("f16", (4, 8192), (8192, 32), "y[:] = matmul(x, W, R)", lambda x, w: x @ w, True),
    "far panels": (
        "f16",
        (2, 32),
        (66000, 32),
        "y[:] = matmul(x, W, R, b_trans=true)",
        lambda x, w: x @ w.T,
        True,
    ),
    "a corner": (
        "f16",
        (9, 64),
        (128, 96),
        "y[:] = matmul(x, W[32:96, 16:80], R)",
        lambda x, w: x @ w[32:96, 16:80],
        True,
    ),
    "batched": (
        "f16",
        (9, 64),
        (3, 64, 48),
        "y[:] = sum(matmul(x, W, R), 0)",
        lambda x, w: (x @ w).sum(0),
        True,
    ),
    "experts": (
        "bf16",
        (40, 64),
        (5, 64, 48),
        "for e in loop(5) { y[:] = y + relu(matmul(x, from_nz(w[e]), R)) }",
        lambda x, w: np.maximum(x @ w, 0).sum(0),
        True,
    ),
    "within a box": (
        "f16",
        (9, 60),
        (64, 48),
        "y[:] = matmul(x, W[3:63, 5:], R)",
        lambda x, w: x @ w[3:63, 5:],
        False,
    ),
    "across matrices": (
        "f16",
        (9, 96),
        (2, 48, 32),
        "y[:] = matmul(x, reshape(W, [96, 32]), R)",
        lambda x, w: x @ w.reshape(96, 32),
        False,
    ),
}


def check_product(work, name, *flags):
    dtype, x_shape, w_shape, statement, formula, is_in_place = PRODUCTS[name]
    rng = np.random.default_rng(1)
    x, w = rng.integers(-3, 4, x_shape), rng.integers(-3, 4, w_shape)
    # The padding must not count, whatever it holds.
    nz, want, result = in_nz(w, dtype, padding=99), formula(x, w), "i32" if dtype == "i8" else "f32"
    (work.folder / "k.pto").write_text(
        f"""const R = {result}
        kernel k(x: {dtype}[T, {x_shape[1]}], w: {dtype}{list(nz.values.shape)},
                 inout y: R[T, {want.shape[1]}]) {{
          W = from_nz(w)
          {statement}
        }}"""
    )
    inputs = {"x": typed(x, dtype), "w": nz, "y": typed(0 * want, result)}
    assert (work.run("k.pto", *flags, "--verify-each", *work.input_flags(inputs))["y"].values == want).all()
    if flags != ("--target=host",):
        assert ("LoadPanels" in work.ptoc("k.pto", "--emit=block", "-o", "-").stdout) == is_in_place


@pytest.mark.parametrize("target", ["a2a3", "a5"])
@pytest.mark.parametrize("name", PRODUCTS)
def test_product(work, name, target):
    check_product(work, name, f"--target={target}")


HEADS = """kernel k(x: f16[512, 64], w: f16[{shape}], keys: f16[48, 72, 512], v: f16[48, 512, 64],
         out y: f32[48, 512, 64]) {{
  q = cast(matmul(x, from_nz(w), f32, b_trans={transposed}), f16)
  s = matmul(permute(reshape(q, [512, 48, 72]), [1, 0, 2]), keys, f32)
  y[:] = matmul(cast(softmax(s * 0.01, -1), f16), v, f32)
}}"""
# Programs in which later passes would cut the weights inside their boxes, or join their matrices.
REGROUPED = {
    "heads across panels": HEADS.format(shape="216, 4, 16, 16", transposed="false"),
    "heads across boxes": HEADS.format(shape="4, 216, 16, 16", transposed="true"),
    "a batch on the left": """kernel k(w: f16[8, 4, 25, 16, 16], x: f16[64, 32], out y: f32[8, 400, 32]) {
      y[:] = matmul(from_nz(w), x, f32)
    }""",
    "trips in a batch": """kernel k(x: f16[40, 16, 64], w: f16[40, 2, 4, 16, 16], out y: f32[40, 16, 4]) {
      for e in loop(40) { y[e], _ = topk(tanh(matmul(x[e] * 2.0, from_nz(w[e]), f32) * 0.01), 4) }
    }""",
}


@pytest.mark.parametrize("name", REGROUPED)
def test_regrouped_products_match_those_of_a_copy(work, name):
    (work.folder / "k.pto").write_text(REGROUPED[name])
    want = work.run("k.pto", "--random-inputs", "--disable-pass=read-nz")["y"].values
    np.testing.assert_allclose(work.run("k.pto", "--random-inputs")["y"].values, want, atol=1e-4)


def test_product_on_the_host(work):
    check_product(work, "experts", "--target=host")


def test_the_reference_follows_the_pass(work):
    check_product(work, "experts", "--target=a2a3")
    report = work.ptoc("run", "k.pto", "--verify=passes", "--random-inputs", "--arg=T=5").stdout
    assert ["read-nz", "agrees"] in [line.split()[:2] for line in report.splitlines()]


@needs_pto_isa
@pytest.mark.parametrize("device", ["vendor-emu", "vendor-sim"])
@pytest.mark.parametrize("name", PRODUCTS)
def test_product_on_the_vendors_headers(work, name, device):
    check_product(work, name, f"--device={device}")


@needs_pto_isa
def test_product_instantiates_for_a5(work):
    check_product(work, "transposed", "--target=a5")
    said = work.ptoc("k.pto", "--target=a5", "--device=vendor-emu", "--emit=module", "-o", "k.ptom").stderr
    assert "its intrinsics are not emulated" in said
