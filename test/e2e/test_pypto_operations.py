"""PyPTO's operations against NumPy: their values, and the shapes and types that the tracer infers."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ptoc.pypto as pypto
from ptoc.pypto import DT_FP32, Tensor
from pypto_fixtures import fresh_session, numbers  # noqa: F401

X, Y = numbers(4, 8) / 5, numbers(4, 8, seed=1) / 5 + 2
N, INDEX = numbers(4, 8, dtype=np.int32, seed=2), np.int32([2, 0, 3])
PICKS = np.argsort(numbers(4, 8, seed=3), kind="stable")[:, :3].astype(np.int32)
f32 = np.float32


def same_name(names, operand):
    spelt = {name: name if hasattr(np, name) else "arc" + name[1:] for name in names.split()}
    return {f"{name}({operand})": eval(f"np.{spelt[name]}({operand.upper()})") for name in spelt}


def scattered(source, add=False):
    result = X.copy()
    np.put_along_axis(result, PICKS, source + add * np.take_along_axis(X, PICKS, 1), 1)
    return result


def rows_added(alpha):
    result = X.copy()
    result[INDEX] += alpha * Y[:3]
    return result


GROUPS = {
    "functions": {
        **same_name("abs acos asin asinh atan atanh cbrt ceil cos cosh exp exp2 expm1 floor log1p", "x"),
        **same_name("isfinite isnan sign signbit sin sinh tan tanh trunc logical_not", "x"),
        **same_name("acosh log log2 log10 reciprocal sqrt", "y"),
        **same_name("atan2 copysign fmod hypot maximum minimum remainder greater logical_and", "x, y"),
        "erfc(x) + erf(x)": np.ones_like(X),
        "erf(x)": f32(np.vectorize(math.erf)(X)),
        "rsqrt(y)": Y**-0.5,
        "sigmoid(x) + relu(x) + lrelu(x, 0.5)": 1 / (1 + np.exp(-X))
        + np.maximum(X, 0)
        + np.maximum(X, X / 2),
        "round(y / 3.0, decimals=1)": np.round(Y / 3, 1),
        "expand_exp_dif(x, y[0:1])": np.exp(X - Y[:1]),
    },
    "arithmetic": {
        "add(x, y) - mul(x, other=y) * div(x, y, PrecisionType.INTRINSIC)": X + Y - X * Y * (X / Y),
        "2.0 - x / 4 + 1 / y + y**2": 2 - X / 4 + 1 / Y + Y**2,
        "x + Element(DT_FP32, 1.5)": X + f32(1.5),
        "minimum(x, 1.7976931348623157e308)": X,
        "clip(x, -0.3, 0.5)": X.clip(-0.3, 0.5),
        "clip(y, x, None)": np.maximum(X, Y),
        "where(x > 0, y, 7.0)": np.where(X > 0, Y, f32(7)),
        "where(le(x, 0), 1.0, 2.0)": f32(np.where(X <= 0, 1, 2)),
        "floor_div(n, 3) + n % 3 + ceil_div(n, 3)": N // 3 + N % 3 - (-N // 3),
        "gcd(n, 6)": np.gcd(N, np.int32(6)),
        "bitwise_xor(bitwise_and(n, 6), bitwise_left_shift(bitwise_not(n), 2))": (N & 6) ^ (~N << 2),
        "cast(cast(cast(n, DT_FP32), DT_FP8E5M2), DT_FP32)": f32(N),
        "cast(cast(cast(n, DT_FP32), DT_HF8), DT_FP32)": f32(N),
        "cast(cast(n * 3, DT_INT4), DT_INT32)": (N * 3 + 8) % 16 - 8,
        "cast(y, DT_INT32, CastMode.CAST_CEIL)": np.ceil(Y).astype(np.int32),
        "cast(x * 1000.0, DT_INT8, CastMode.CAST_RINT, SaturationMode.ON)": np.int8(
            np.rint(X * 1000).clip(-128, 127)
        ),
        "cast(cast(n, DT_FP32) / 2, DT_FP32, CastMode.CAST_ROUND)": f32(np.sign(N) * ((abs(N) + 1) // 2)),
        "quantize(x, y[:, 0] * 9.0, DT_INT8, -1)": np.int8(np.rint(X * (Y[:, :1] * f32(9)))),
        "dequantize(cast(n, DT_INT8), y[:, 0], DT_FP32, -1)": f32(N) * Y[:, :1],
    },
    "reductions": {
        "sum(x, 0) + amax(x, 0) - amin(x, dim=0) * prod(y, 0)": X.sum(0) + X.max(0) - X.min(0) * Y.prod(0),
        "x.sum(-1, keepdim=True)": X.sum(-1, keepdims=True),
        "argmax(x, 1) * 8 + argmin(x)": np.int32(X.argmax(1) * 8 + X.argmin(1)),
        "var(x, 1)": X.var(1, ddof=1),
        "var(x, correction=0, keepdim=True)": X.var(keepdims=True),
        "cumsum(n, 1)": N.cumsum(1, np.int64),
        "cumprod(y, 0)": Y.cumprod(0),
        "topk(x, 3, largest=False)[0]": np.sort(X)[:, :3],
        "topk(x, 2, 0)[1]": np.int32(np.argsort(-X, 0, kind="stable")[:2]),
        "argsort(x)": np.int32(np.argsort(X, kind="stable")),
        "softmax(x, 0)": np.exp(X) / np.exp(X).sum(0),
        "rms_norm(y, x[0])": Y / np.sqrt((Y * Y).mean(1, keepdims=True) + f32(1e-6)) * X[0],
    },
    "products": {
        "matmul(x, y, DT_FP32, b_trans=True)": X @ Y.T,
        "matmul(x, y, DT_FP32, a_trans=True, extend_params={'bias_tensor': x[0:1]})": X.T @ Y + X[0],
        "matmul(cast(n, DT_INT8), cast(n, DT_INT8), DT_FP16, b_trans=True, extend_params={'scale': 0.5, "
        "'relu_type': ReLuType.RELU})": np.float16(np.maximum(N @ N.T, 0) / 2),
        "experimental.transposed_batchmatmul(x.reshape([4, 2, 4]), y.reshape([2, 4, 4]), DT_FP32)": np.einsum(
            "mbk,bkn->mbn", X.reshape(4, 2, 4), Y.reshape(2, 4, 4)
        ),
        "conv(x.reshape([1, 4, 8]), y.reshape([4, 4, 2]), DT_FP32, [2], [0, 0], [1])": np.einsum(
            "cwk,ock->ow", X.reshape(4, 4, 2), Y.reshape(4, 4, 2)
        )[None],
    },
    "layout": {
        "view(x, [2, 3], [1, 4]) + x[-2:, :3]": X[1:3, 4:7] + X[-2:, :3],
        "x[..., 1]": X[:, 1],
        "view(n, dtype=DT_UINT8)": N.view(np.uint8),
        "unpack(pack(n), DT_INT32)": N.ravel(),
        "permute(unsqueeze(x, 1), [2, 0, 1])": X.T[:, :, None],
        "reshape(transpose(x, 0, 1), [-1, 2])": X.T.reshape(-1, 2),
        "expand_clone(x[1:2], [3, 8])": np.tile(X[1], (3, 1)),
        "concat([x, clone(y)], -1)": np.hstack([X, Y]),
        "pad(x, [0, 2, 0, 1], value=3.0)": np.pad(X, [(0, 1), (0, 2)], constant_values=3),
        "fillpad(view(x, [4, 8], [0, 0], valid_shape=[4, 5]), 'constant', 3.0)": np.where(
            np.arange(8) < 5, X, f32(3)
        ),
        "tril(x, 1) + triu(y)": np.tril(X, 1) + np.triu(Y),
        "interleave(x, y)[1]": np.stack([X, Y], -1).reshape(4, 16)[:, 8:],
        "deinterleave(x)[1] + gathermask(y, 1)": X[:, 1::2] + Y[:, ::2],
        "arange(1, 9, 3)": np.int32([1, 4, 7]),
        "arange(0.0, 1.0, 0.25) + zeros(2, 4) + ones([4])": np.tile(f32([1, 1.25, 1.5, 1.75]), (2, 1)),
        "full([2], 300, DT_UINT8)": np.uint8([44, 44]),
        "one_hot(index, 4)": np.eye(4, dtype=np.int64)[INDEX],
    },
    "indexing": {
        "gather(x, 1, picks)": np.take_along_axis(X, PICKS, 1),
        "index_select(x, 1, picks)": X[:, PICKS],
        "scatter(x, 1, picks, 9.0)": scattered(9),
        "scatter_(clone(x), 1, picks, y[:, :3], reduce='add')": scattered(Y[:, :3], add=True),
        "index_add(x, 0, index, y[:3], alpha=2)": rows_added(2),
        "index_add_(clone(x), 0, index, y[:3])": rows_added(1),
        "[t := clone(x), index_put_(t, (index,), y[:3], True)][0]": rows_added(1),
        "[t := clone(x), atomic_add(y, [0, 0], t)][0]": X + Y,
        "axpy_(clone(x), y, 2.0)": X + 2 * Y,
        "experimental.gather_in_ub(x, index.reshape([1, 3]), 1 - arange(2).reshape([1, 2]), 2, -2)": X[
            (INDEX + 2) % 4
        ],
    },
}


@pytest.mark.parametrize("group", GROUPS)
def test_group(group):
    """Each result has its own part of one output, so that one kernel serves the group."""
    wanted = GROUPS[group]
    starts = dict(
        zip(wanted, np.cumsum([0, *(each.size for each in wanted.values())]).tolist(), strict=False)
    )

    @pypto.jit
    def run(x: Tensor(), y: Tensor(), n: Tensor(), index: Tensor(), picks: Tensor(), out: Tensor()):
        for text, want in wanted.items():
            got = eval(text, vars(pypto) | {"x": x, "y": y, "n": n, "index": index, "picks": picks})
            assert (got.shape, got.dtype.torch_name) == (list(want.shape), want.dtype.name), text
            pypto.assemble(pypto.cast(got, DT_FP32).reshape([-1]), [starts[text]], out)

    out = np.full(sum(each.size for each in wanted.values()), np.nan, f32)
    run(X, Y, N, INDEX, PICKS, out)
    for text, want in wanted.items():
        assert_allclose(out[starts[text] :][: want.size], want.ravel(), 1e-5, 1e-6, err_msg=text)


def test_random_numbers_follow_their_key():
    @pypto.jit
    def draw(uniform: Tensor(), normal: Tensor(), key):
        uniform[:] = pypto.uniform([4096], [key], [0, 2**63], [1], DT_FP32)
        normal[:] = pypto.normal([4096], [key], [0, 2**63], [1], DT_FP32)

    first, second = np.zeros((2, 2, 4096), f32)
    draw(*first, 1)
    draw(*second, 2)
    assert_allclose([*first.mean(1), *first.std(1)], [0.5, 0, 12**-0.5, 1], atol=0.05)
    assert (first != second).mean() > 0.99


@pytest.mark.parametrize("dtype", [pypto.DT_FP8E4M3, pypto.DT_FP4_E2M1X2], ids=str)
def test_microscaling_through_bytes(dtype):
    rows, scales = Tensor([pypto.DYNAMIC, 128], dtype), Tensor([pypto.DYNAMIC, 2, 2], pypto.DT_FP8E8M0)

    @pypto.jit
    def quantise(x: Tensor([pypto.DYNAMIC, 128]), q: rows, scale: scales):
        for i in pypto.loop(0, x.shape[0], 4):
            q[i:], scale[i:] = pypto.quant_mx(x[i : i + 4], dtype, pypto.ROUND_UP)

    @pypto.jit
    def square(q: rows, scale: scales, bias: Tensor(), y: Tensor()):
        extras = {"bias_tensor": bias}
        a, b = (pypto.view(each, [8, *each.shape[1:]], [0] * each.dim) for each in (q, scale))
        y[:] = pypto.scaled_mm(a, a, DT_FP32, b, b, b_trans=True, scale_b_trans=True, extend_params=extras)

    x, bias = numbers(6, 128) * 16, numbers(1, 8)
    q, scale = np.zeros((6, 16 * dtype.bits), np.uint8), np.zeros((6, 2, 2), np.uint8)
    quantise(x, q, scale)
    square(q, scale, bias, y := np.zeros((6, 6), f32))
    assert (y == x @ x.T + bias[:, :6]).all()


def test_scales_in_words_of_64_bits():
    @pypto.jit
    def run(a: Tensor(), scale: Tensor(), y: Tensor(), adds):
        extras = {"scale_tensor": scale[:, 0:4] + 1 if adds else scale[:, 0:4]}
        y[:] = pypto.matmul(a, a, pypto.DT_FP16, b_trans=True, extend_params=extras)

    scale, y = f32([[0.5, 1, 2, 4, 8]]), np.zeros((4, 4), np.float16)
    arguments = np.int8(N), np.uint64(scale.view(np.uint32)), y
    run(*arguments, False)
    assert (y == N @ N.T * scale[:, :4]).all()
    with pytest.raises(pypto.Error, match="computing with DT_UINT64"):
        run(*arguments, True)
