"""Strided arguments, and outputs in the place of inputs."""

import platform

import numpy as np
import pytest

import ptoc
from harness import ROOT, TARGETS

RANDOM = np.random.default_rng(0)
each_target = pytest.mark.parametrize("target", TARGETS)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PTOC_CACHE_DIR", str(tmp_path / "cache"))


def whole_numbers(*shape, dtype=np.float32):
    return RANDOM.integers(-4, 5, shape).astype(dtype)


def stored(work, source, target, *options):
    (work.folder / "k.pto").write_text(source)
    assert not work.ptoc("k.pto", f"--target={target}", "--emit=module", "--verify-each", *options).stderr
    return ptoc.load(work.folder / "k.ptom")["k"]


@each_target
def test_a_stored_module_takes_slices_of_a_fused_tensor_a_cache_and_a_table(work, target):
    source = """kernel k(q: f32[T, 2, 16], v: f32[T, 2, 16], table: i32[T, 2], w: f32[16, 16],
                         inout keys: f32[P, 4, 16], inout values: f32[P, 4, 16], out y: f32[T, 32]) {
      for t in loop(T) {
        keys[table[t, 0], :2] = q[t] @ w
        values[table[t, 1], 2:] = v[t]
      }
      y[:] = reshape(q + v, [T, 32])
    }"""
    kernel = stored(work, source, target)
    qkv, w, table = (
        whole_numbers(5, 6, 16),
        whole_numbers(16, 16),
        RANDOM.permutation(20).reshape(5, 4).astype(np.int32),
    )
    cache, y = whole_numbers(20, 2, 4, 16), whole_numbers(5, 50)
    want_cache, want_y = cache.copy(), y.copy()
    q, v = qkv[:, :2], qkv[:, 4:]
    want_cache[table[:, 0], 0, :2], want_cache[table[:, 1], 1, 2:] = q @ w, v
    want_y[:, 7:39] = (q + v).reshape(5, 32)
    kernel(q, v, table[:, :2], w, cache[:, 0], cache[:, 1], y[:, 7:39])
    assert (cache == want_cache).all()
    assert (y == want_y).all()
    with pytest.raises(ptoc.Error, match=r"'w' is not contiguous(?s:.*)--layout=k:q/1,w/1\b"):
        kernel(
            q,
            v.copy(),
            table[:, :2].copy(),
            whole_numbers(16, 32)[:, :16],
            *cache.swapaxes(0, 1).copy(),
            y[:, :32].copy(),
        )


@each_target
def test_slots_of_a_strided_cache_are_reached_without_a_copy(target):
    source = """kernel k(x: f32[T, 16], slots: i32[T], inout cache: f32[P, S, 16], out y: f32[T, 16]) {
      y[:] = index_select(reshape(cache, [P * S, 16]), 0, slots, ignore_index=-5)
      scatter_update(cache, -2, slots, x, ignore_index=-5)
    }"""
    kernel = ptoc.compile(source, target=target)["k"]
    x, slots = whole_numbers(4, 16), np.array([2999, 0, -5, 1234], np.int32)
    for view in (np.s_[:, 1, :, :16], np.s_[:, 0, :, 3:19]):
        whole = whole_numbers(1000, 2, 3, 16 + view[3].stop % 16 * 2)
        want, y = whole.copy(), np.ones_like(x)
        at = slots[[0, 1, 3]] // 3, slots[[0, 1, 3]] % 3
        old, want[view][at] = want[view][at], x[[0, 1, 3]]
        assert kernel(x, slots, whole[view], y).workspace_bytes < 16_000
        assert (whole == want).all()
        assert (y == np.insert(old, 2, 0, 0)).all()


EVERY_ACCESS = """kernel k(a: f32[A, B, C], b: f32[A, C, B], picks: i32[A, B, C],
    inout c: f32[A, B, C], out d: f32[A, B, B]) {
  d[:] = a @ b + sum(a, -1, keepdim=true)
  c[:] = c + gather(a, 2, picks) + transpose(b, 1, 2) + a[0, 0, 0:1]
  index_add_(c, 1, picks[0, :, 0] * 0, a)
}"""


@each_target
def test_random_slices_give_the_dense_results_and_touch_nothing_else(work, target):
    kernel = stored(work, EVERY_ACCESS, target, "--layout=a,b,picks,c,d")
    for seed in range(12):
        random = np.random.default_rng(seed)
        a, b, c = map(int, random.choice([1, 2, 5, 17, 40], 3))
        wholes, views = [], []
        for shape in [(a, b, c), (a, c, b), (a, b, c), (a, b, c), (a, b, b)]:
            gaps = random.choice([0, 0, 1, 9], 3)
            views.append(
                tuple(
                    slice(start := random.integers(gap + 1), start + size)
                    for size, gap in zip(shape, gaps, strict=True)
                )
            )
            wholes.append(whole_numbers(*(shape + gaps)))
        wholes[2] = random.integers(c, size=wholes[2].shape, dtype=np.int32)
        wanted = [whole.copy() for whole in wholes]
        dense = [whole[view].copy() for whole, view in zip(wholes, views, strict=True)]
        kernel(*dense)
        kernel(*(whole[view] for whole, view in zip(wholes, views, strict=True)))
        for whole, want, view, result in zip(wholes, wanted, views, dense, strict=True):
            want[view] = result
            assert (whole == want).all(), seed


def test_layouts_change_nothing_in_the_dense_kernel(work):
    def cycles(*options):
        return (
            stored(work, EVERY_ACCESS, "a2a3", *options)
            .estimate(picks=np.zeros((3, 40, 70), np.int32))
            .cycles
        )

    assert cycles() == cycles("--layout=dense") > 0


def test_what_no_layout_takes(work):
    source = "kernel k(x: f32[A, B], inout y: f32[A, B], inout z: f32[A, B]) { y[:] = y + x; z[:] = z + x }"
    kernel, whole = stored(work, source, "a2a3"), whole_numbers(6, 12)
    x, z = whole_numbers(6, 4), whole_numbers(6, 4)
    for wrong in (x.T.copy().T, x[::-1], whole[:, :8:2], np.broadcast_to(x[0], x.shape)):
        with pytest.raises(ptoc.Error, match="'x' is not contiguous, nor a slice with contiguous rows"):
            kernel(wrong, whole[:, :4].copy(), z)
    kernel(whole[:, :4], whole[:, 4:8], whole[:, 8:])
    for arguments in [(x, whole[:, :4], whole[:, 3:7]), (whole[:, 1:5], whole[:, :4], z), (x, z, z)]:
        with pytest.raises(ptoc.Error, match="the output 'y' shares memory with"):
            kernel(*arguments)


@each_target
def test_a_stored_module_works_in_place(work, target):
    source = """kernel k(x: f32[T, N], residual: f32[T, N], out y: f32[T, N], out total: f32[T, N]) {
      for t in loop(0, T, 16) {
        both = x[t:t + 16] + residual[t:t + 16]
        total[t:t + 16] = both
        y[t:t + 16] = both - amax(both, -1, keepdim=true)
      }
    }"""
    kernel = stored(work, source, target)
    for shape in [(37, 70), (2, 50_000), (0, 3)]:
        x, residual = whole_numbers(*shape), whole_numbers(*shape)
        both = x + residual
        kernel(x, residual, x, residual)
        assert (residual == both).all()
        assert (x == both - both.max(-1, keepdims=True, initial=-9)).all()
    x, residual = whole_numbers(2, 2), whole_numbers(2, 2)
    with pytest.raises(ptoc.Error, match=r"fix: compile it with --layout=k:total=x,y=residual$"):
        kernel(x, residual, residual, x)


@pytest.mark.parametrize(
    ("body", "want"),
    [
        ("y[:] = transpose(x, 0, 1)", lambda x: x.T),
        ("y[:] = x @ x", lambda x: x @ x),
        ("for i in loop(N - 1) { y[i] = x[i + 1] }", lambda x: np.vstack([x[1:], x[-1:]])),
        (
            "for i in loop(0, N, 8) { for j in loop(0, N, 16) {"
            "y[i:i + 8, j:j + 16] = -x[i:i + 8, j:j + 16] } }",
            np.negative,
        ),
        ("y[:4] = x[:4] * 2; y[4:] = x[4:] * 2; print(x[5, :1])", None),
        ("for i in loop(1, N) { y[i] = x[i - 1] }", None),
        ("for i in loop(N) { y[i] = x[i] + x[0] }", None),
        ("for i in loop(2) { y[:] = x + 1 }", None),
        ("for i in loop(N) { for j in loop(N) { y[i, j:j + 1] = x[j, i:i + 1] } }", None),
        ("y[:4] = x[:4] * 2; y[4:] = x[4:] * 2", lambda x: 2 * x),
    ],
)
@pytest.mark.filterwarnings("ignore:.*this snapshot is copied")
def test_in_place_only_where_it_is_proved(body, want):
    kernel = ptoc.compile(f"kernel k(x: f32[N, N], out y: f32[N, N]) {{ {body} }}")["k"]
    whole = whole_numbers(40, 43)
    x, before = whole[:, 3:], whole.copy()
    if want:
        kernel(x, x)
        before[:, 3:] = want(before[:, 3:].copy())
    else:
        with pytest.raises(
            ptoc.Error, match=r"1:\d+: error: .*'y' cannot share memory with 'x'(?s:.*)by this write"
        ):
            kernel(x, x)
    assert (whole == before).all()


def test_a_layout_is_compiled_once_and_from_the_program_as_it_was(tmp_path):
    path, printed = tmp_path / "k.pto", []
    path.write_text("const K = 1\nkernel k(x: f32[2, 2], out y: f32[2, 2]) { y[:] = x * K; print(y[1]) }")
    kernel = ptoc.compile(path, defines={"K": 3})["k"].with_options(print=printed.append)
    path.unlink()
    for _ in range(2):
        x = np.ones((2, 3), np.float32)
        kernel(x[:, :2], x[:, :2])
        assert x.tolist() == [[3, 3, 1]] * 2
    assert printed == ["f32[2] [3.0, 3.0]\n"] * 2
    assert len(list((tmp_path / "cache").glob("*.lock"))) == 2


@each_target
def test_a_module_of_format_version_4_keeps_its_layouts(target):
    if target == "host" and platform.machine() != "x86_64":
        pytest.skip("the stored code is for x86-64")
    kernel = ptoc.load(ROOT / f"test/lit/Runtime/Inputs/version-4/{target}.ptom")["shift"]
    x, bias = whole_numbers(3, 20), whole_numbers(8)
    y = kernel.run(x[:, 4:12], bias)
    kernel(y, None, y)
    assert (y == 4 * x[:, 4:12] + 2 * bias).all()


@pytest.mark.filterwarnings("ignore:.*this tensor is copied")
@pytest.mark.parametrize(
    "body",
    [
        "scatter_update(c, -2, ids, full([3, 4], 9.0, f32))",
        "index_put_(c, [ids % 3, ids % 1], 9.0)",
        "index_put_(c, [ids % 3, ids % 1, ids % 5], 9.0, accumulate=true)",
        "index_add_(c, 2, ids % 5, c[:, :, :3])",
        "index_add_(alias(c, [3, 20]), 0, ids % 3, full([3, 20], 9.0, f32))",
        "index_add_(alias(c, [3, 20]), 1, ids, full([3, 3], 9.0, f32))",
        "index_add_(alias(c, [6, 10]), 0, ids % 6, full([3, 10], 9.0, f32))",
        "index_add_(alias(c, [15, 2, 2]), 2, ids % 2, full([15, 2, 3], 9.0, f32))",
        "c[0, 0, :3] = index_select(reshape(c, [15, 4]), 0, ids)",
        "c[0, 0, 0, :3] = index_select(reshape(c, [60]), 0, ids * 4 + 1)",
        "c[1, 0, :3] = reshape(index_select(reshape(c, [1, 15, 2, 2]), 1, ids), [3, 4])",
        "c[:, 0, 0, :3] = index_select(reshape(c, [3, 20]), 1, ids)",
        "flat = alias(c, [60]); flat[7:50:3] = 9.0",
    ],
)
def test_a_strided_tensor_seen_in_another_shape(body):
    kernel = ptoc.compile(f"kernel k(ids: i32[3], inout c: f32[3, 1, 5, 4]) {{ {body} }}")["k"]
    ids = np.array([14, 0, 7], np.int32)
    for shape in [(3, 2, 5, 4), (3, 1, 7, 4), (3, 2, 6, 9)]:
        whole = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
        want, dense = whole.copy(), whole[:, :1, :5, :4].copy()
        kernel(ids, dense)
        assert (dense != want[:, :1, :5, :4]).any()
        want[:, :1, :5, :4] = dense
        kernel(ids, whole[:, :1, :5, :4])
        assert (whole == want).all(), shape
