"""Kernels that combine features which the others use apart."""

import math

import numpy as np

from programs.case import Case, as_dtype, cases, row_softmax, sigmoid, wide
from tensors import typed


@cases(1, 150)
def expert_ffn(r, tokens):
    x, router = r.normal(tokens, 96, dtype="bf16"), r.normal(96, 5, scale=0.1)
    up = r.normal(5, 96, 72, dtype="bf16", scale=0.1)
    gates = row_softmax(wide(x) @ wide(router))
    h = np.einsum("tk,tkn->tn", wide(x), wide(up)[gates.argmax(-1)])
    y = h * (1 + np.vectorize(math.erf)(h / 2**0.5)) / 2 * gates.max(-1, keepdims=True)
    return Case(
        {"x": x, "router": router, "up": up}, {"y": y, "load": np.bincount(gates.argmax(-1), minlength=5)}
    )


@cases(7, 3000)
def nucleus(r, vocabulary):
    logits, seen = r.normal(3, vocabulary, dtype="f16", scale=3), r.ints(0, vocabulary, 3, 6, dtype="i64")
    coin = typed([[0.1], [0.6], [0.95]])
    scores = wide(logits)
    repeated = np.take_along_axis(scores, seen.values, 1)
    np.put_along_axis(scores, seen.values, np.where(repeated > 0, repeated / 2, repeated * 2), 1)
    order = np.argsort(-scores, -1, kind="stable")
    chances = row_softmax(np.take_along_axis(scores, order, 1))
    inside = chances.cumsum(-1) - chances < 0.8
    running = (chances * inside).cumsum(-1)
    rank = (running < wide(coin) * running[:, -1:]).sum(-1)
    return Case(
        {"logits": logits, "seen": seen, "coin": coin, "p": 0.8},
        {"token": order[range(3), rank], "kept": inside.sum(-1)},
    )


@cases(0, 43)
def int4_linear(r, tokens):
    x, scales, y = r.normal(tokens, 128, dtype="f16"), r.normal(40, 4, dtype="f16"), r.normal(tokens, 40)
    words = r.ints(-(2**31), 2**31, 40, 16)
    nibbles = (words.values[..., None] >> np.arange(0, 32, 4) & 15).reshape(40, 4, 32)
    w = as_dtype((nibbles - 8) * wide(scales)[..., None], "f16").reshape(40, 128)
    return Case({"x": x, "words": words, "scales": scales, "y": y}, {"y": wide(y) + wide(x) @ w.T})


@cases()
def causal_conv(r):
    lens = [37, 0, 1, 2, 20]
    x, taps, state = r.normal(5, 50, 37), r.normal(50, 4), r.normal(5, 50, 3)
    y, after = np.zeros((5, 37, 50)), wide(state)
    for b, n in enumerate(lens):
        padded = np.hstack([after[b], wide(x)[b, :, :n]])
        total = sum(padded[:, j : j + n] * wide(taps)[:, j : j + 1] for j in range(4))
        after[b], y[b, :n] = padded[:, n:], (total * sigmoid(total)).T
        for s in range(1, n):
            y[b, s] += 0.5 * y[b, s - 1]
    return Case({"x": x, "lens": typed(lens, "i32"), "taps": taps, "state": state}, {"y": y, "state": after})


@cases(1, 77)
def window_attention(r, length):
    qkv = r.normal(length, 5 * 2 * 24, dtype="f16")
    q, k, v = np.split(wide(qkv).reshape(length, 2, 5, 24).transpose(1, 2, 0, 3), [3, 4], 1)
    distance = np.arange(length)[:, None] - np.arange(length)
    scores = q @ k.swapaxes(2, 3) / 24**0.5 - 0.5 ** np.arange(1, 7).reshape(2, 3, 1, 1) * distance
    p = row_softmax(np.where((distance >= 0) & (distance < 20), scores, -np.inf))
    o = (as_dtype(p, "f16") @ v).transpose(2, 0, 1, 3).reshape(length, -1)
    entropy = -(p * np.log(np.where(p > 0, p, 1))).sum(-1).mean(-1)
    return Case({"qkv": qkv, "window": 20}, {"o": o, "entropy": entropy})
