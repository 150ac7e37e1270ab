"""The model kernels of examples/ and test/e2e/programs/kernels, and the same in PyTorch."""

import torch
from torch import Tensor
from torch.nn import functional

from suite.workload import Workload, integers, normal, rms_norm, rotate, wide

Outputs = dict[str, Tensor]


def arctic_lstm() -> Workload:
    def activate(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        z = rms_norm(x) * weight + bias
        return z * (1.702 * z).sigmoid()

    def step(states: Tensor, z: Tensor, prev: Tensor, *weights: Tensor) -> Outputs:
        forget, admit, reveal, candidate = (wide(states) + 0.1 * wide(z)).chunk(4, -1)
        cell = prev * forget.sigmoid() + activate(candidate, weights[0], weights[1]) * admit.sigmoid()
        state = activate(cell, weights[2], weights[3]) * reveal.sigmoid()
        return {"h_out": state.to(prev.dtype), "c_out": cell.to(prev.dtype)}

    inputs = {name: normal(64, 4 * 4096, dtype="f16") for name in ("states", "z")}
    inputs["prev"] = normal(64, 4096, dtype="f16")
    inputs |= {name: normal(4096, dtype="f16") for name in ("w_cell", "b_cell", "w_state", "b_state")}
    return Workload("arctic_lstm", inputs, step)


def mla_prolog() -> Workload:
    def project(x: Tensor, w_down: Tensor, gamma: Tensor, w_up: Tensor, cos: Tensor, sin: Tensor) -> Outputs:
        latent, position = (x @ w_down).split([512, 64], -1)
        keys, values = (rms_norm(latent, gamma) @ w_up).view(-1, 16, 256).chunk(2, -1)
        return {"k_nope": keys, "value": values, "k_rope": rotate(wide(position), cos, sin).to(x.dtype)}

    tokens = 128
    inputs = {
        "x": normal(tokens, 2048, dtype="f16"),
        "w_down": normal(2048, 576, dtype="f16", scale=0.02),
        "gamma": normal(512, dtype="f16"),
        "w_up": normal(512, 4096, dtype="f16", scale=0.04),
        "cos": normal(tokens, 64, dtype="f16"),
        "sin": normal(tokens, 64, dtype="f16"),
    }
    return Workload("mla_prolog", inputs, project, flops=2 * tokens * (2048 * 576 + 512 * 4096))


def w8a8_linear() -> Workload:
    def layer(x: Tensor, w: Tensor, w_scale: Tensor) -> Outputs:
        scale = x.float().abs().amax(-1, keepdim=True) / 127
        products = torch._int_mm((x.float() / scale).round().to(torch.int8), w.T)
        return {"y": (products * scale * w_scale).to(x.dtype)}

    tokens, k, n = 512, 2048, 2048
    inputs = {
        "x": normal(tokens, k, dtype="bf16"),
        "w": integers(256, n, k).to(torch.int8),
        "w_scale": normal(n),
    }
    return Workload("w8a8_linear", inputs, layer, {"K": k, "N": n}, 2 * tokens * k * n)


def select_experts() -> Workload:
    def route(logits: Tensor, bias: Tensor) -> Outputs:
        weights = logits.sigmoid()
        scores = (weights + bias).view(-1, 8, 20)
        peaks = scores.amax(-1)
        allowed = torch.zeros_like(peaks).scatter(1, peaks.topk(3).indices, 1)
        ids = (scores * allowed[..., None]).flatten(1).topk(8).indices
        picked = weights.gather(1, ids)
        return {"weights": picked / picked.sum(-1, keepdim=True), "ids": ids.int()}

    # With many more tokens, some scores would be too close for f32 to order.
    inputs = {"logits": normal(1024, 160), "bias": normal(160, dtype="bf16", scale=0.1)}
    return Workload("select_experts", inputs, route)


def routed_ffn() -> Workload:
    def layer(x: Tensor, router: Tensor, experts: Tensor) -> Outputs:
        # With so few experts, running them all is quicker than sorting the tokens.
        choice = (x @ router).argmax(-1)
        results = (x @ experts.transpose(0, 1).flatten(1)).view(-1, 96)
        return {"y": functional.gelu(results.index_select(0, 4 * torch.arange(len(x)) + choice))}

    inputs = {"x": normal(4096, 64), "router": normal(64, 4), "experts": normal(4, 64, 96, scale=0.125)}
    return Workload("routed_ffn", inputs, layer, flops=2 * 4096 * 64 * 100)


def triangular_inverse() -> Workload:
    def invert(a: Tensor) -> Outputs:
        eye = torch.eye(16, dtype=a.dtype)
        return {"inverse": torch.linalg.solve_triangular(a, eye, upper=False, unitriangular=True)}

    return Workload("triangular_inverse", {"a": normal(2048, 16, 16, scale=0.3)}, invert)


def cache_update() -> Workload:
    def update(ids: Tensor, slots: Tensor, table: Tensor, cache: Tensor) -> Outputs:
        cache.view(-1, 128).index_copy_(0, slots, table.index_select(0, ids))
        return {"cache": cache}

    tokens = 4096
    inputs = {
        "ids": integers(1000, tokens),
        "slots": torch.randperm(2048 * 16)[:tokens],
        "table": normal(1000, 128, dtype="bf16"),
        "cache": normal(2048, 16, 128, dtype="bf16"),
    }
    return Workload("cache_update", inputs, update, traffic=2 * tokens * 128 * 2)


def embedding_grad() -> Workload:
    def update(ids: Tensor, grad: Tensor, _: int, table: Tensor, bias: Tensor) -> Outputs:
        real, places = (ids >= 0)[:, None], ids.clamp(min=0).long()
        rows = table.index_select(0, places) * real
        return {
            "rows": rows,
            "table": table.index_add_(0, places, grad * real),
            "bias": bias.add_(grad.sum(0)),
        }

    tokens = 8192
    inputs = {"ids": integers(51, tokens) - 1, "grad": normal(tokens, 96), "limit": tokens}
    return Workload("embedding_grad", inputs | {"table": normal(50, 96), "bias": normal(96)}, update)


def divisible() -> Workload:
    def add(x: Tensor, lens: Tensor) -> Outputs:
        return {"y": (x + 1) * (torch.arange(128) < lens[:, None])[..., None]}

    lens = 32 * integers(5, 256)
    inputs = {"x": normal(256, 128, 64), "lens": lens}
    return Workload("divisible", inputs, add, traffic=2 * int(lens.sum()) * 64 * 4)


def reinterpret() -> Workload:
    def split(x: Tensor) -> Outputs:
        packed = x.float().view(torch.uint8)
        return {"bytes": packed.view(torch.int8).clone(), "low": packed & 15, "high": packed >> 4}

    return Workload("reinterpret", {"x": normal(2, 24)}, split)
