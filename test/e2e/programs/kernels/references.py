import math

import numpy as np

from programs.case import Case, as_dtype, cases, rms, rotate, row_softmax, sigmoid, wide
from tensors import typed


@cases(1, 7)
def arctic_lstm(r, batch):
    h = 4096
    inputs = {
        "states": r.normal(batch, 4 * h, dtype="f16"),
        "z": r.normal(batch, 4 * h, dtype="f16"),
        "prev": r.normal(batch, h, dtype="f16"),
    }
    inputs |= {name: r.normal(h, dtype="f16") for name in ("w_cell", "b_cell", "w_state", "b_state")}
    states, z, prev, w_cell, b_cell, w_state, b_state = wide(*inputs.values())
    f, i, o, c = np.split(states + 0.1 * z, 4, -1)

    def gelu(x):
        return x * sigmoid(1.702 * x)

    cell = prev * sigmoid(f) + gelu(rms(c) * w_cell + b_cell) * sigmoid(i)
    return Case(inputs, {"c_out": cell, "h_out": gelu(rms(cell) * w_state + b_state) * sigmoid(o)})


@cases(1, 21)
def mla_prolog(r, tokens):
    inputs = {
        "x": r.normal(tokens, 2048, dtype="f16"),
        "w_down": r.normal(2048, 576, dtype="f16", scale=0.02),
        "gamma": r.normal(512, dtype="f16"),
        "w_up": r.normal(512, 4096, dtype="f16", scale=0.04),
        "cos": r.normal(tokens, 64, dtype="f16"),
        "sin": r.normal(tokens, 64, dtype="f16"),
    }
    x, w_down, gamma, w_up, cos, sin = wide(*inputs.values())
    down = as_dtype(x @ w_down, "f16")
    kv = (as_dtype(rms(down[:, :512]) * gamma, "f16") @ w_up).reshape(tokens, 16, 256)
    return Case(
        inputs,
        {"k_nope": kv[..., :128], "value": kv[..., 128:], "k_rope": rotate(down[:, 512:], cos, sin)},
        6e-3,
    )


@cases()
def block_sparse_attention(r):
    heads, queries, keys = 3, 150, 300  # both end in a partial block
    q, k, v = (r.normal(heads, n, 128, dtype="f16") for n in (queries, keys, keys))
    picks = np.array([[r.rng.permutation(5)[:4] for _ in range(3)] for _ in range(heads)])
    counts = np.array([[4, 1, 2], [0, 3, 4], [2, 2, 1]])
    o, lse = np.zeros((heads, queries, 128)), np.zeros((heads, queries))
    for h, u in np.argwhere(counts):
        rows, seen = slice(u * 64, u * 64 + 64), np.isin(np.arange(keys) // 64, picks[h, u, : counts[h, u]])
        scores = wide(q)[h, rows] @ wide(k)[h, seen].T * 0.125
        o[h, rows], lse[h, rows] = row_softmax(scores) @ wide(v)[h, seen], np.log(np.exp(scores).sum(-1))
    return Case(
        {
            "q": q,
            "k": k,
            "v": v,
            "picks": typed(picks, "i32"),
            "counts": typed(counts, "i32"),
            "scale": 0.125,
        },
        {"o": o, "lse": lse},
        6e-3,
    )


@cases("ragged", "bad_page")
def paged_attention(r, kind):
    lens = [700, 1, 0, 128, 129]
    q = r.normal(5, 12, 128, dtype="bf16")
    k, v = (r.normal(16, 128, 2, 128, dtype="bf16") for _ in "kv")
    table, free, o = np.full((5, 6), -1), list(r.rng.permutation(16)), np.zeros((5, 12, 128))
    for b, n in enumerate(lens):
        pages = [free.pop() for _ in range(math.ceil(n / 128))]
        table[b, : len(pages)] = pages
        for h in range(2 if n else 0):
            keys, values = (wide(t)[pages, :, h].reshape(-1, 128)[:n] for t in (k, v))
            o[b, h * 6 : h * 6 + 6] = (
                row_softmax(wide(q)[b, h * 6 : h * 6 + 6] @ keys.T / math.sqrt(128)) @ values
            )
        if n % 128:
            k.values[pages[-1], n % 128 :] = v.values[pages[-1], n % 128 :] = np.nan
    if kind == "bad_page":
        table[0, 2] = 16
    return Case(
        {"q": q, "k": k, "v": v, "table": typed(table, "i32"), "lens": typed(lens, "i32")},
        {"o": o} if kind == "ragged" else "FC9001",
    )


@cases(33)
def select_experts(r, tokens):
    logits, bias = r.normal(tokens, 160), r.normal(160, dtype="bf16", scale=0.1)
    w = sigmoid(wide(logits))
    scores = (w + wide(bias)).reshape(tokens, 8, 20)
    rank = np.argsort(np.argsort(-scores.max(-1), -1), -1)
    ids = np.argsort(-(scores * (rank < 3)[..., None]).reshape(tokens, 160), -1, kind="stable")[:, :8]
    picked = np.take_along_axis(w, ids, 1)
    return Case(
        {"logits": logits, "bias": bias}, {"ids": ids, "weights": picked / picked.sum(-1, keepdims=True)}
    )


@cases(19)
def routed_ffn(r, tokens):
    x, router, experts = r.normal(tokens, 64), r.normal(64, 4), r.normal(4, 64, 96, scale=0.125)
    h = np.einsum("tk,tkn->tn", wide(x), wide(experts)[(wide(x) @ wide(router)).argmax(-1)])
    return Case(
        {"x": x, "router": router, "experts": experts},
        {"y": h * (1 + np.vectorize(math.erf)(h / 2**0.5)) / 2},
    )


@cases(37)
def w8a8_linear(r, tokens):
    x, w, w_scale = (
        r.normal(tokens, 768, dtype="bf16"),
        r.ints(-128, 128, 320, 768, dtype="i8"),
        r.normal(320),
    )
    scale = np.abs(x.values).max(-1, keepdims=True) / np.float32(127)
    return Case(
        {"x": x, "w": w, "w_scale": w_scale},
        {"y": np.rint(x.values / scale) @ wide(w).T * scale * wide(w_scale)},
    )


@cases("duplicates", "bad_slot")
def cache_update(r, kind):
    ids, table, cache = (
        r.ints(0, 1000, 6),
        r.normal(1000, 128, dtype="bf16"),
        r.normal(4, 16, 128, dtype="bf16"),
    )
    slots = [63, 0, 17, 5, 17, 16]
    want = wide(cache)
    for slot, token in zip(slots, ids.values, strict=True):
        want[slot // 16, slot % 16] = table.values[token]
    if kind == "bad_slot":
        slots[3], want = 64, None
    return Case(
        {"ids": ids, "slots": typed(slots, "i64"), "table": table, "cache": cache},
        "FC9001" if want is None else {"cache": want},
        0,
    )


@cases()
def reinterpret(r):
    x = r.normal(2, 24)
    packed = x.values.view(np.uint8)
    return Case({"x": x}, {"bytes": x.values.view(np.int8), "low": packed & 15, "high": packed >> 4})


@cases(96, 100)
def divisible(r, length):
    x, lens = r.normal(3, 128, 64), [128, 0, length]
    y = (wide(x) + 1) * (np.arange(128) < np.array(lens)[:, None])[..., None]
    return Case({"x": x, "lens": typed(lens, "i32")}, "assume_divisible" if length % 32 else {"y": y})


@cases(3)
def triangular_inverse(r, batch):
    a = r.normal(batch, 16, 16, scale=0.3)
    return Case({"a": a}, {"inverse": np.linalg.inv(np.eye(16) + np.tril(wide(a), -1))})


@cases(100, 64)
def embedding_grad(r, limit):
    ids, grad, table, bias = r.ints(0, 50, 70), r.normal(70, 96), r.normal(50, 96), r.normal(96)
    ids.values[[3, 69]] = -1
    real, updated = ids.values >= 0, wide(table)
    np.add.at(updated, ids.values[real], wide(grad)[real])
    want = {
        "rows": wide(table)[ids.values] * real[:, None],
        "table": updated,
        "bias": wide(bias) + wide(grad).sum(0),
    }
    return Case(
        {"ids": ids, "grad": grad, "limit": limit, "table": table, "bias": bias},
        want if limit >= 70 else "too many tokens",
    )
