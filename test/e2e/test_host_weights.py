"""Products on the host whose large temporaries never exist whole: narrow weights, groups and attention."""

import re

import numpy as np
import pytest

from harness import ROOT
from tensors import typed
from test_host import build, launcher, load  # noqa: F401

NIBBLE_VALUES = "cast(concat([runs & 15, runs >> 4], -1), i8)"


def nibbles(w, span):
    runs = w.reshape(len(w), -1, span).astype(np.int64)
    return np.concatenate([runs & 15, runs >> 4], -1).reshape(len(w), -1)


def in_runs(span, formula=NIBBLE_VALUES):
    return f"runs = reshape(w, [N, -1, {span}])\n return reshape({formula}, [N, K])"


SIGNED = "concat([cast(runs << 4, i8) >> 4, cast(runs, i8) >> 4], -1)"
# How `integers` gets [N, K] from the bytes `w`, the same in NumPy, and the elements in a byte.
CODES = {
    "bytes": ("return view(w, dtype=i8)", lambda w: w.view(np.int8), 1),
    "biased bytes": ("return cast(cast(w, i32) - 128, i8)", lambda w: w.astype(np.int64) - 128, 1),
    "halves": (in_runs(16) + " - 8", lambda w: nibbles(w, 16) - 8, 2),
    "far halves": (in_runs(64), lambda w: nibbles(w, 64), 2),
    "signed pairs": (in_runs(1, SIGNED), lambda w: (nibbles(w, 1) ^ 8) - 8, 2),
    "i4": ("return cast(view(w, dtype=i4), i8)", lambda w: (nibbles(w, 1) ^ 8) - 8, 2),
    "squares": (in_runs(16, f"pow({NIBBLE_VALUES} - 8, 2)"), lambda w: (nibbles(w, 16) - 8) ** 2, 2),
}

GROUPED = """
kernel k(x: i8[T, G, GROUP], xs: f32[T, G], w: u8[N, ROW], ws: SCALE[N, G], out y: f32[T, N]) {
  dots = permute(x, [1, 0, 2]) @ permute(reshape(integers(w), [N, G, GROUP]), [1, 2, 0])
  left, right = unsqueeze(transpose(xs, 0, 1), 2), unsqueeze(transpose(cast(ws, f32), 0, 1), 1)
  y[:] = sum(cast(dots, f32) * left * right, 0) + 1.0
}
"""


def prelude(codes, n, group, groups, scale="f16"):
    k = group * groups
    sizes = {"N": n, "K": k, "G": groups, "GROUP": group, "ROW": k // CODES[codes][2], "SCALE": scale}
    constants = "".join(f"const {name} = {value}\n" for name, value in sizes.items())
    return f"{constants}def integers(w) {{\n {CODES[codes][0]}\n}}\n"


def random_weights(rng, codes, n, group, groups):
    """The bytes, their integers by groups, and scales whose products with those are exact."""
    w = rng.integers(0, 256, (n, group * groups // CODES[codes][2]), np.uint8)
    w[0], w[1] = 0x80, 0xFF
    return (
        w,
        CODES[codes][1](w).reshape(n, groups, group).astype(np.float64),
        rng.integers(-8, 8, (n, groups)) / 8,
    )


def workspace(work, inputs):
    return work.stats(work.binary, "run", "k.ptom", *work.input_flags(inputs))["workspace_bytes"]


def check_grouped(launch, codes, n, group, groups, scale, all_rows):
    rng = np.random.default_rng(0)
    w, integers, ws = random_weights(rng, codes, n, group, groups)
    for rows in all_rows:
        x, xs = rng.integers(-128, 128, (rows, groups, group)), rng.normal(size=(rows, groups))
        x[:1] = -128
        inputs = {"x": typed(x, "i8"), "xs": typed(xs), "w": typed(w, "u8"), "ws": typed(ws, scale)}
        terms = np.einsum("tgk,ngk->tng", x, integers) * inputs["xs"].values[:, None] * ws
        got = launch(inputs, threads=3)["y"].values
        assert (np.abs(got - terms.sum(-1) - 1) <= 2e-6 * (np.abs(terms).sum(-1) + 1)).all(), rows
        assert (got == launch(inputs, threads=1)["y"].values).all()
    return inputs


@pytest.mark.parametrize("codes", ["bytes", "signed pairs"])
def test_groups_on_every_build(load, codes):  # noqa: F811
    # An odd number of blocks, more than either path takes at once.
    check_grouped(load(prelude(codes, 37, 32, 131) + GROUPED), codes, 37, 32, 131, "f16", [1, 7, 70])


@pytest.mark.parametrize(
    ("codes", "group", "scale"),
    [
        ("biased bytes", 96, "bf16"),
        ("halves", 32, "f32"),
        ("far halves", 128, "f16"),
        ("i4", 64, "f16"),
        ("squares", 32, "f16"),
        ("bytes", 16, "f16"),
    ],
)
def test_groups_of_each_layout(work, codes, group, scale):
    launch = launcher(work, prelude(codes, 301, group, 9, scale) + GROUPED, "native", "cc")
    inputs = check_grouped(launch, codes, 301, group, 9, scale, [0, 2, 13])
    if codes != "squares" and group % 32 == 0:
        assert workspace(work, inputs) == 0


WIDENED = """
kernel k(x: f32[T, K], w: u8[N, ROW], ws: SCALE[N, G], zeros: f32[N, G], out y: f32[T, N]) {
  wide = (cast(reshape(integers(w), [N, G, GROUP]), f32) - unsqueeze(zeros, 2)) * unsqueeze(cast(ws, f32), 2)
  y[:] = matmul(x, reshape(wide, [N, K]), b_trans=true) + 1.0
}
"""


@pytest.mark.parametrize("codes", ["bytes", "halves", "i4", "squares"])
def test_widened_weights_have_no_copy(work, codes):
    n, group, groups = 301, 32, 9
    build(work, prelude(codes, n, group, groups) + WIDENED)
    rng = np.random.default_rng(1)
    w, integers, ws = random_weights(rng, codes, n, group, groups)
    zeros = rng.integers(-4, 4, ws.shape)
    wide = ((integers - zeros[..., None]) * ws[..., None]).reshape(n, -1)
    for rows in (1, 5, 100):
        x = rng.integers(-4, 4, (rows, group * groups))
        inputs = {"x": typed(x), "w": typed(w, "u8"), "ws": typed(ws, "f16"), "zeros": typed(zeros)}
        assert (work.run("k.ptom", *work.input_flags(inputs))["y"].values == x @ wide.T + 1).all(), rows
        assert workspace(work, inputs) == 0


@pytest.mark.parametrize("form", ["u4", "u4 x i8", "i8 x i8"])
def test_the_reference_follows_every_pass(work, form):
    program = ROOT / "bench/programs/narrow_linear.pto", f'-DFORM="{form}"', "-DK=256", "-DN=300"
    report = work.ptoc(
        "run", *program, "--target=host", "--verify=passes", "--random-inputs", "--arg=T=1"
    ).stdout
    assert re.search("form-strips +agrees" if form == "u4" else "form-grouped-products +agrees", report)


LAYOUTS = {
    "across": "y[:] = x @ reshape(cast(reshape(w, [8, 32, 300]), f32) * unsqueeze(s[:8], 1), [256, 300])",
    "by channel": "y[:] = x @ (cast(w, f32) * s[0])",
    "by depth": "y[:] = x @ (cast(w, f32) * s[:, :1])",
    "on the left": "y[:] = transpose((cast(transpose(w, 0, 1), f32) * s[0, 0]) @ transpose(x, 0, 1), 0, 1)",
    "in a loop": "for e in loop(2) { y[:] = y + x @ (cast(w, f32) * s[e]) }",
    "padded": "y[:] = x @ concat([cast(w[:200], f32) * s[0], full([56, 300], 2.0, f32)], 0)",
    "by position": "y[:] = x @ (cast(w, f32) * s[0]) + unsqueeze(arange(x.shape[0], dtype=f32), 1) + 1.0",
    "from a table": "y[:] = x @ reshape(index_select(s[0], 0, reshape(cast(w, i32) + 8, [-1])), [256, 300])",
    "in bf16": "y[:] = matmul(cast(x, bf16), cast(w, bf16) * cast(s[0], bf16), f32)",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_other_widened_operands(work, layout):
    signature = "x: f32[T, 256], w: i8[256, 300], s: f32[256, 300], inout y: f32[T, 300]"
    (work.folder / "k.pto").write_text(f"kernel k({signature}) {{ {LAYOUTS[layout]} }}")
    (work.folder / work.module("k.pto", "host")).rename(work.folder / "k.ptom")
    rng = np.random.default_rng(2)
    for rows in (1, 3):
        shapes = {"x": (rows, 256), "w": (256, 300), "s": (256, 300), "y": (rows, 300)}
        inputs = {
            key: typed(rng.integers(-8, 8, s), "i8" if key == "w" else "f32") for key, s in shapes.items()
        }
        flags = work.input_flags(inputs)
        want = work.run("k.pto", "--reference", *flags)["y"].values
        assert (work.run("k.ptom", *flags)["y"].values == want).all()
        assert layout == "from a table" or workspace(work, inputs) < 256 * 300


def test_attention_from_its_formula_has_linear_workspace(work):
    build(
        work,
        """kernel k(q: f32[H, S, 8], k: f32[H, S, 8], v: f32[H, S, 8], out o: f32[H, S, 8]) {
          scores = where(arange(S) <= unsqueeze(arange(S), 1), matmul(q, k, b_trans=true), -inf)
          o[:] = softmax(scores, -1) @ v
        }""",
    )
    rng = np.random.default_rng(3)
    # Too few strips for a task each, enough, and too long for a thread's own memory.
    for heads, length in [(2, 1), (2, 401), (5, 301), (1, 8200)]:
        inputs = {name: typed(rng.normal(size=(heads, length, 8))) for name in "qkv"}
        q, k, v = (x.values.astype(np.float64) for x in inputs.values())
        rows = np.arange(length)[::-1][:: 1 + length // 500]
        odds = np.exp(q[:, rows] @ k.swapaxes(1, 2)) * (np.arange(length) <= rows[:, None])
        got = work.run("k.ptom", *work.input_flags(inputs))["o"].values[:, rows]
        np.testing.assert_allclose(got, odds / odds.sum(-1, keepdims=True) @ v, atol=2e-5)
        assert workspace(work, inputs) <= 16384 + 8192 * heads * length


@pytest.mark.parametrize("dtype", ["u8", "bool", "bf16", "i16", "f32"])
def test_even_and_odd_elements_are_stored_together(work, dtype):
    build(
        work,
        f"""kernel k(x: {dtype}[R, C], out y: {dtype}[R, 2 * C]) {{
          y[:, ::2] = cast(cast(x, f32) == 0.0, {dtype})
          y[:, 1::2] = x
        }}""",
    )
    for cols in (1, 3, 13, 37):
        x = typed(np.random.default_rng(4).integers(0, 3, (3, cols)) * 100, dtype)
        got = work.run("k.ptom", *work.input_flags({"x": x}))["y"].values
        assert (got == np.stack([x.values == 0, x.values], -1).reshape(3, -1)).all()
