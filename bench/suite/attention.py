"""The attention programs, and the same in PyTorch."""

import torch
from torch import Tensor
from torch.nn.attention.flex_attention import BlockMask, flex_attention
from torch.nn.functional import scaled_dot_product_attention as attend

from suite.workload import Graph, Workload, normal

PAGE = 128


def flash(heads: int, length: int, width: int, dtype: str = "f32") -> Workload:
    return Workload(
        "flash_attention",
        {name: normal(heads, length, width, dtype=dtype) for name in "qkv"},
        lambda q, k, v: {"o": attend(q[None], k[None], v[None], is_causal=True)[0]},
        {"D": width, "DT": dtype},
        2 * heads * length * length * width,
    )


def formula(heads: int, length: int) -> Workload:
    return Workload(
        "attention_formula",
        {name: normal(heads, length, 64, scale=0.5) for name in "qkv"},
        lambda q, k, v: {"o": attend(q[None], k[None], v[None], scale=1.0)[0]},
        flops=4 * heads * length * length * 64,
        graph=Graph("t = Transpose<perm = [0, 2, 1]>(k) s = MatMul(q, t) p = Softmax(s) o = MatMul(p, v)"),
    )


def page_mask(table: Tensor, lens: Tensor, queries: int) -> BlockMask:
    """Flex attention's form of a page table: each sequence has whole pages and at most one partial one."""
    pages = table.numel()
    whole, rest = lens // PAGE, lens % PAGE
    padded = torch.nn.functional.pad(table, (0, pages - table.shape[1]))
    partial = padded.gather(1, whole[:, None].long()).repeat(1, pages)
    return BlockMask.from_kv_blocks(
        (rest > 0).int()[:, None, None],
        partial[:, None, None],
        whole[:, None, None],
        padded[:, None, None],
        BLOCK_SIZE=PAGE,
        mask_mod=lambda b, head, query, key: (key // PAGE != partial[b, 0]) | (key % PAGE < rest[b]),
        seq_lengths=(queries, pages * PAGE),
    )


def paged(heads: int, group: int, dtype: str) -> Workload:
    lengths = [2048, 1791, 1500, 1153, 1024, 700, 333, 129]
    inputs = {
        "q": normal(8, heads * group, 128, dtype=dtype),
        "k": normal(128, PAGE, heads, 128, dtype=dtype),
        "v": normal(128, PAGE, heads, 128, dtype=dtype),
        "table": torch.randperm(128).reshape(8, 16).int(),
        "lens": torch.tensor(lengths).int(),
    }
    mask = page_mask(inputs["table"], inputs["lens"], group)

    def gathered(q: Tensor, k: Tensor, v: Tensor, table: Tensor, _: Tensor) -> dict[str, Tensor]:
        results = []
        for queries, pages, n in zip(q, table, lengths, strict=True):
            used = pages[: -(-n // PAGE)]
            keys, values = (x.index_select(0, used).flatten(0, 1)[None, :n].transpose(1, 2) for x in (k, v))
            results.append(attend(queries.view(1, heads, group, -1), keys, values))
        return {"o": torch.cat(results).flatten(1, 2)}

    # Flex attention does not compile on views that it makes itself.
    queries = inputs["q"].view(8, heads, group, -1)
    keys, values = (inputs[name].flatten(0, 1)[None].transpose(1, 2) for name in "kv")

    def flex(*_: Tensor) -> dict[str, Tensor]:
        return {"o": flex_attention(queries, keys, values, block_mask=mask).flatten(1, 2)}

    elements = 2 * sum(lengths) * heads * 128
    return Workload(
        "paged_attention",
        inputs,
        gathered,
        {"DT": dtype, "KV_HEADS": heads, "GROUP": group},
        flops=2 * group * elements,
        traffic=elements * inputs["k"].itemsize,
        for_compile=flex,
    )


def block_sparse() -> Workload:
    heads, blocks, picked = 8, 32, 6

    def gathered(
        q: Tensor, k: Tensor, v: Tensor, picks: Tensor, _: Tensor, scale: float
    ) -> dict[str, Tensor]:
        rows = (picks + blocks * torch.arange(heads)[:, None, None]).flatten()
        keys, values = (
            x.view(-1, 64 * 128).index_select(0, rows).view(heads, blocks, -1, 128) for x in (k, v)
        )
        # The kernel behind `attend`, which also gives the logarithm of the sum.
        o, lse = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(
            q.view(heads, blocks, 64, 128), keys, values, scale=scale
        )
        return {"o": o.flatten(1, 2), "lse": lse.flatten(1, 2)}

    inputs = {name: normal(heads, blocks * 64, 128, dtype="f16") for name in "qkv"} | {
        "picks": torch.rand(heads, blocks, blocks).argsort()[..., :picked].int(),
        "counts": torch.full((heads, blocks), picked).int(),
        "scale": 128**-0.5,
    }
    return Workload(
        "block_sparse_attention", inputs, gathered, flops=4 * heads * blocks * picked * 64 * 64 * 128
    )
