"""The programs of bench/operators at sizes that suit a CPU, and the same in PyTorch.

PyTorch multiplies in f32 here: its narrow products are far slower on processors that lack their instructions.
"""

from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.functional import scaled_dot_product_attention as attend

from suite.workload import Outputs, Workload, integers, normal, rms_norm, rotate, wide

HAS_BYTE_DOTS = torch.cpu._is_vnni_supported()


def codes(*shape: int) -> Tensor:
    return torch.randint(-127, 128, shape, dtype=torch.int8)


def steps(*shape: int) -> Tensor:
    return (torch.rand(shape) + 0.5) / 4096


def quantise(x: Tensor) -> tuple[Tensor, Tensor]:
    x = x.float()
    step = x.abs().amax(-1, keepdim=True).clamp(min=1e-12) / 127
    return (x / step).round().to(torch.int8), step


def scaled_product(x: tuple[Tensor, Tensor], w: Tensor, w_step: Tensor) -> Tensor:
    return (torch._int_mm(x[0], w) if HAS_BYTE_DOTS else x[0].float() @ w.float()) * x[1] * w_step


def cache_write() -> Workload:
    def write(x: Tensor, slots: Tensor, cache: Tensor) -> Outputs:
        cache.view(-1, 1024).index_copy_(0, slots.long(), x)
        return {"cache": cache}

    inputs = {
        "x": normal(2048, 1024, dtype="bf16"),
        "slots": torch.randperm(4096)[:2048].int(),
        "cache": normal(32, 128, 1024, dtype="bf16"),
    }
    return Workload("operators/cache_write", inputs, write, traffic=2048 * 1024 * 4)


def channel_means() -> Workload:
    return Workload("operators/channel_means", {"x": normal(2_000_000, 3) + 1}, lambda x: {"y": x.mean(0)})


def expert_offsets() -> Workload:
    def offsets(ids: Tensor) -> Outputs:
        return {"ends": torch.zeros(256, dtype=ids.dtype).index_add_(0, ids, torch.ones_like(ids)).cumsum(0)}

    return Workload("operators/expert_offsets", {"ids": integers(256, 2048).long()}, offsets)


def gated_delta_rule() -> Workload:
    def chunk(
        q: Tensor, k: Tensor, v: Tensor, g: Tensor, beta: Tensor, state: Tensor
    ) -> tuple[Tensor, Tensor]:
        down, beta = g.cumsum(-1)[..., None], beta[..., None]
        whole, decay = down[:, -1:], (down - down.mT).clamp(max=0).exp().tril()
        sides = torch.cat([v * beta, k * beta * down.exp()], -1)
        solved = torch.linalg.solve_triangular(
            (k * beta) @ k.mT * decay, sides, upper=False, unitriangular=True
        )
        fresh = solved[..., :128] - solved[..., 128:] @ state
        o = (q * down.exp()) @ state + (q @ k.mT * decay) @ fresh
        return o, state * whole.exp() + (k * (whole - down).exp()).mT @ fresh

    def rule(q: Tensor, k: Tensor, v: Tensor, g: Tensor, beta: Tensor, _: Tensor, state: Tensor) -> Outputs:
        queries, keys = (functional.normalize(wide(x), dim=-1).repeat_interleave(2, 1) for x in (q, k))
        by_head = [x.transpose(0, 1).split(64, 1) for x in (queries * 128**-0.5, keys, wide(v), g, beta)]
        results, carried = [], state[0]
        for parts in zip(*by_head, strict=True):
            result, carried = chunk(parts[0], parts[1], parts[2], parts[3], parts[4], carried)
            results.append(result)
        state[0] = carried
        return {"o": torch.cat(results, 1).transpose(0, 1).to(v.dtype)}

    tokens = 256
    inputs = {
        name: normal(tokens, heads, 128, dtype="bf16") for name, heads in (("q", 16), ("k", 16), ("v", 32))
    }
    inputs |= {"g": -torch.rand(tokens, 32), "beta": torch.rand(tokens, 32)}
    inputs |= {"starts": torch.tensor([0, tokens], dtype=torch.int32), "state": torch.zeros(1, 32, 128, 128)}
    return Workload("operators/gated_delta_rule", inputs, rule, restarts=("state",))


def linear_gelu() -> Workload:
    def layer(x: Tensor, w: Tensor, bias: Tensor) -> Outputs:
        return {"y": functional.gelu(functional.linear(wide(x), wide(w), bias)).to(x.dtype)}

    inputs = {"x": normal(256, 1024, dtype="f16"), "w": normal(4096, 1024, dtype="f16", scale=0.03)}
    inputs["bias"] = normal(4096)
    return Workload("operators/linear_gelu", inputs, layer, {"K": 1024, "N": 4096}, 2 * 256 * 1024 * 4096)


def mla_prolog_quant() -> Workload:
    tokens, heads = 32, 32
    inputs = {"x": normal(tokens, 7168, dtype="bf16")}
    for name, shape in ("dq", (7168, 1536)), ("uq", (1536, heads * 192)), ("dkv", (7168, 576)):
        inputs |= {f"w_{name}": codes(*shape), f"s_{name}": steps(shape[1])}
    inputs |= {"w_uk": normal(heads, 128, 512, dtype="bf16"), "slots": torch.randperm(256)[:tokens]}
    inputs |= {name: normal(size, dtype="bf16") for name, size in (("g_q", 1536), ("g_kv", 512))}
    inputs |= {name: normal(tokens, 64, dtype="bf16") for name in ("cos", "sin")}
    inputs |= {"kv_cache": codes(2, 128, 512), "scale_cache": normal(2, 128, 4)}
    inputs["kr_cache"] = normal(2, 128, 64, dtype="bf16")

    def prolog(*tensors: Tensor) -> Outputs:
        t = dict(zip(inputs, tensors, strict=True))

        def turned(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
            return rotate(torch.cat([x[..., ::2], x[..., 1::2]], -1), cos, sin).to(t["x"].dtype)

        x = quantise(t["x"])
        latent = quantise(rms_norm(scaled_product(x, t["w_dq"], t["s_dq"]), wide(t["g_q"])))
        kv = scaled_product(x, t["w_dkv"], t["s_dkv"])
        q = scaled_product(latent, t["w_uq"], t["s_uq"]).view(tokens, heads, 192)
        kv_codes, kv_steps = quantise(rms_norm(kv[:, :512], wide(t["g_kv"])).view(tokens, 4, 128))
        rows = kv_codes.flatten(1), kv_steps.flatten(1), turned(kv[:, 512:], t["cos"], t["sin"])
        for name, new in zip(("kv_cache", "scale_cache", "kr_cache"), rows, strict=True):
            t[name].flatten(0, 1).index_copy_(0, t["slots"], new.to(t[name].dtype))
        absorbed = (q[..., :128].transpose(0, 1) @ wide(t["w_uk"])).transpose(0, 1).to(t["x"].dtype)
        return {"q_nope": absorbed, "q_rope": turned(q[..., 128:], t["cos"][:, None], t["sin"][:, None])}

    return Workload("operators/mla_prolog_quant", inputs, prolog, {"HEADS": heads})


def moe_ffn() -> Workload:
    def layer(
        x: Tensor, ids: Tensor, shares: Tensor, w13: Tensor, s13: Tensor, w2: Tensor, s2: Tensor
    ) -> Outputs:
        (all_codes, all_steps), y = quantise(x), torch.zeros(x.shape, dtype=shares.dtype)
        for e in range(len(w13)):
            rows, place = (ids == e).nonzero(as_tuple=True)
            gate, up = scaled_product((all_codes[rows], all_steps[rows]), w13[e], s13[e]).chunk(2, -1)
            result = scaled_product(quantise(functional.silu(gate) * up), w2[e], s2[e])
            y.index_add_(0, rows, result * shares[rows, place, None])
        return {"y": y.to(x.dtype)}

    tokens, hidden, inner, experts = 64, 2048, 512, 20
    inputs = {
        "x": normal(tokens, hidden, dtype="bf16"),
        "ids": torch.rand(tokens, experts).topk(8).indices.int(),
    }
    inputs |= {"shares": torch.rand(tokens, 8), "w13": codes(experts, hidden, 2 * inner)}
    inputs |= {
        "s13": steps(experts, 2 * inner),
        "w2": codes(experts, inner, hidden),
        "s2": steps(experts, hidden),
    }
    constants: dict[str, int | str] = {"HIDDEN": hidden, "INNER": inner}
    return Workload(
        "operators/moe_ffn", inputs, layer, constants, 6 * 8 * tokens * hidden * inner, compiles=False
    )


def moe_gate() -> Workload:
    def route(x: Tensor, w: Tensor, bias: Tensor) -> Outputs:
        odds = (wide(x) @ wide(w).T).sigmoid()
        ranked = (odds + bias).view(-1, 8, 32)
        worth = ranked.topk(2).values.sum(-1)
        barred = torch.full_like(worth, -torch.inf).scatter(1, worth.topk(4).indices, 0)
        ids = (ranked + barred[..., None]).flatten(1).topk(8).indices
        chosen = odds.gather(1, ids)
        return {"ids": ids.int(), "shares": chosen / chosen.sum(-1, keepdim=True) * 2.5}

    inputs = {"x": normal(64, 7168, dtype="bf16"), "w": normal(256, 7168, dtype="bf16", scale=0.01)}
    inputs["bias"] = normal(256, scale=0.1)
    return Workload("operators/moe_gate", inputs, route, flops=2 * 64 * 7168 * 256)


def paged_decode() -> Workload:
    def decode(q: Tensor, k: Tensor, v: Tensor, table: Tensor, _: Tensor) -> Outputs:
        keys, values = (wide(x[table]).flatten(1, 2).transpose(1, 2) for x in (k, v))
        return {"o": attend(wide(q), keys, values).to(q.dtype)}

    inputs = {"q": normal(8, 8, 4, 128, dtype="bf16")} | {
        x: normal(64, 128, 8, 128, dtype="bf16") for x in "kv"
    }
    inputs |= {"table": torch.randperm(64).view(8, 8).int(), "lens": torch.full([8], 1024, dtype=torch.int32)}
    return Workload("operators/paged_decode", inputs, decode)


def short_convolution() -> Workload:
    def convolve(x: Tensor, w: Tensor) -> Outputs:
        total = wide(x[:, :-2]) * w[:, 0] + wide(x[:, 1:-1]) * w[:, 1] + wide(x[:, 2:]) * w[:, 2]
        return {"y": functional.silu(total).to(x.dtype)}

    inputs = {"x": normal(2, 514, 3072, dtype="bf16"), "w": normal(3072, 3, dtype="bf16")}
    return Workload("operators/short_convolution", inputs, convolve)


def swiglu_mlp() -> Workload:
    def block(x: Tensor, gate: Tensor, up: Tensor, down: Tensor) -> Outputs:
        h = functional.silu(wide(x) @ wide(gate).T) * (wide(x) @ wide(up).T)
        return {"y": (h @ wide(down).T).to(x.dtype)}

    inputs = {"x": normal(32, 1024, dtype="bf16")}
    inputs |= {name: normal(3584, 1024, dtype="bf16", scale=0.03) for name in ("gate", "up")}
    inputs["down"] = normal(1024, 3584, dtype="bf16", scale=0.02)
    return Workload(
        "operators/swiglu_mlp", inputs, block, {"HIDDEN": 1024, "INNER": 3584}, 6 * 32 * 1024 * 3584
    )


def top_p() -> Workload:
    def keep(x: Tensor, p: float) -> Outputs:
        ranked, order = x.sort(descending=True)
        odds = ranked.softmax(-1)
        return {"y": x.scatter(1, order, ranked.where(odds.cumsum(-1) - odds < p, -torch.inf))}

    # A few tokens have most of the odds, so the last one that is kept does not depend on rounding.
    return Workload("operators/top_p", {"x": normal(1, 151936, scale=6), "p": 0.9}, keep)


def topk_rows() -> Workload:
    def best(x: Tensor) -> Outputs:
        values, indices = x.topk(1000)
        return {"values": values, "indices": indices.int()}

    # Without ties, which PyTorch breaks in no fixed way.
    return Workload("operators/topk_rows", {"x": torch.rand(512, 1024).argsort().float()}, best)


def unpack_nibbles() -> Workload:
    def unpack(q: Tensor, scale: Tensor) -> Outputs:
        nibbles = q[..., None] >> torch.arange(0, 32, 4, dtype=torch.int32) & 15
        return {"w": (nibbles.flatten(1) - 8).to(scale.dtype) * scale}

    inputs = {"q": integers(2**31, 1024, 512), "scale": normal(1024, 1, dtype="f16")}
    return Workload("operators/unpack_nibbles", inputs, unpack)


def varlen_prefill() -> Workload:
    starts = [0, 375, 440, 696, 846, 1024]

    def prefill(q: Tensor, k: Tensor, v: Tensor, _: Tensor) -> Outputs:
        pieces = []
        for first, end in pairwise(starts):
            own = (wide(x[None, first:end]).transpose(1, 2) for x in (q, k, v))
            pieces.append(attend(*own, is_causal=True, enable_gqa=True)[0].transpose(0, 1))
        return {"o": torch.cat(pieces).to(q.dtype)}

    inputs = {name: normal(1024, heads, 128, dtype="bf16") for name, heads in (("q", 32), ("k", 8), ("v", 8))}
    inputs["starts"] = torch.tensor(starts, dtype=torch.int32)
    flops = sum(2 * 32 * 128 * (end - first) ** 2 for first, end in pairwise(starts))
    return Workload("operators/varlen_prefill", inputs, prefill, flops=flops)
