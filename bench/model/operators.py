"""Operators of real models at their real sizes, with the least that each can cost on a2a3 and its budget."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

LAUNCH_MICROSECONDS = 10
F16_PEAK = 24 * 2 * 16**3 * 1850  # Operations in a microsecond.
GM_BYTES_PER_MICROSECOND = 768 * 1850


@dataclass(frozen=True)
class Operator:
    program: str
    size: str
    budgets: Mapping[str, int]  # In microseconds, for each FORM of the program; "" if it has none.
    traffic: float = 0  # The bytes that must pass through GM.
    arithmetic: float = 0  # In operations on f16. One on i8 counts half, and one on f32 four times.
    constants: Mapping[str, int] = field(default_factory=dict)
    arguments: Mapping[str, float] = field(default_factory=dict)
    tables: Mapping[str, Any] = field(default_factory=dict)  # The integer tensors that steer it.

    @property
    def floor(self) -> float:
        return LAUNCH_MICROSECONDS + max(self.arithmetic / F16_PEAK, self.traffic / GM_BYTES_PER_MICROSECOND)


def i32(values: Any) -> Any:
    return np.asarray(values, np.int32)


def shuffled(total: int, count: int | None = None, seed: int = 0) -> Any:
    return np.random.RandomState(seed).permutation(total)[:count].astype(np.int64)


def pages(batch: int, most: int) -> Any:
    return i32(shuffled(batch * most).reshape(batch, most))


def attention() -> Iterator[Operator]:
    int8, absorbed = 7168 * (1536 + 576) + 1536 * 128 * 192, 128 * 128 * 512
    prologs = {8: {"whole": 80}, 128: {"whole": 125, "tiled": 125}, 4096: {"whole": 1800, "tiled": 1800}}
    for t, budgets in prologs.items():
        yield Operator(
            "mla_prolog_quant",
            f"t{t}",
            budgets,
            int8 + 2 * absorbed + t * (2 * 7168 + 2 * 128 * 576 + 912),
            t * int8 + 2 * t * absorbed,
            arguments={"T": t, "PAGES": 1024},
            tables={"slots": shuffled(1 << 17, t)},
        )
    yield Operator(
        "lightning_indexer",
        "4x64k",
        {"whole": 450, "tiled": 450},
        4 * 65536 * 130,
        8 * 65536 * 64 * 128,
        arguments={"PAGES": 2048},
        tables={"table": pages(4, 512), "lens": i32([65536] * 4)},
    )
    yield Operator(
        "paged_decode",
        "32x4k",
        {"paged": 450, "tiled": 480, "whole": 600},
        4 * 128 * 32 * 4096 * 8,
        arguments={"PAGES": 1024},
        tables={"table": pages(32, 32), "lens": i32([4096] * 32)},
    )
    ragged = 1 + shuffled(8192, 64)
    yield Operator(
        "paged_decode",
        "ragged",
        {"paged": 160},
        4 * 128 * int(ragged.sum()),
        constants={"HEADS": 12, "KV": 1},
        arguments={"PAGES": 4096},
        tables={"table": pages(64, 64), "lens": i32(ragged)},
    )
    yield Operator(
        "cache_write",
        "t8192",
        {"": 45},
        8192 * 1024 * 4,
        arguments={"PAGES": 128},
        tables={"slots": i32(shuffled(16384, 8192))},
    )
    lengths = [3000, 517, 2048, 1203, 1424]
    yield Operator(
        "varlen_prefill",
        "ragged",
        {"tiled": 1500, "whole": 3000},
        8192 * 80 * 256,
        sum(2 * 32 * 128 * n * (n + 1) for n in lengths),
        arguments={"T": 8192},
        tables={"starts": i32(np.cumsum([0, *lengths]))},
    )
    picks = [[shuffled(64, 16, 64 * head + block) for block in range(64)] for head in range(8)]
    yield Operator(
        "block_sparse",
        "8x8192",
        {"tiled": 700, "gathered": 750},
        8 * 8 * 8192 * 128,
        4 * 8 * 8192 * 2048 * 128,
        tables={"picks": i32(picks)},
    )
    yield Operator(
        "gated_delta_rule",
        "2x4096",
        {"tiled": 3500, "heads": 3500},
        8192 * 96 * 256,
        4 * 4096 * 2 * (15 * 64**3 + 3 * 64 * 128 * 128),
        arguments={"T": 8192, "B": 2},
        tables={"starts": i32([0, 4096, 8192])},
    )


def layers() -> Iterator[Operator]:
    for t, budget in (64, 45), (4096, 170):
        yield Operator(
            "moe_gate",
            f"t{t}",
            {"whole": budget, "tiled": budget * 3 // 2},
            2 * 7168 * (t + 256),
            2 * t * 7168 * 256,
            arguments={"T": t},
        )
    for size, t, experts, inner, budget in ("decode", 64, 160, 192, 430), ("prefill", 1024, 20, 1536, 1000):
        ids = i32([shuffled(experts, 8, token) for token in range(t)])
        yield Operator(
            "moe_ffn",
            size,
            {"whole": budget},
            len(np.unique(ids)) * 3 * 5120 * inner + 4 * t * 5120,
            t * 8 * 3 * 5120 * inner,
            {"EXPERTS": experts, "INNER": inner},
            tables={"ids": ids},
        )
    yield Operator(
        "linear_gelu",
        "t4096",
        {"whole": 1900, "tiled": 1950},
        0,
        2 * 4096 * 4096 * 16384,
        arguments={"T": 4096},
    )
    yield Operator("swiglu_mlp", "t32", {"whole": 270}, 6 * 4096 * 14336, arguments={"T": 32})
    yield Operator("swiglu_mlp", "t4096", {"whole": 4900}, 0, 6 * 4096 * 4096 * 14336, arguments={"T": 4096})
    yield Operator("arctic_lstm", "b1024", {"whole": 125}, 2 * 4096 * 11 * 1024, arguments={"B": 1024})


def decoding_steps() -> Iterator[Operator]:
    small = {"LAYERS": 30, "HIDDEN": 576, "INNER": 1536, "HEADS": 9, "KV": 3, "D": 64, "PAGE": 128}
    large = {"LAYERS": 4, "HIDDEN": 4096, "INNER": 14336, "HEADS": 32, "KV": 8, "D": 128, "PAGE": 128}
    steps = [
        ("135m_b1", small, 1, 800),
        ("8b_4_layers_b1", large, 1, 1400),
        ("8b_4_layers_b32", large, 32, 1950),
    ]
    for size, model, batch, budget in steps:
        weights = model["HIDDEN"] * (3 * model["INNER"] + 2 * (model["HEADS"] + model["KV"]) * model["D"])
        cache = batch * 1024 * 2 * model["KV"] * model["D"]
        yield Operator(
            "decoder_step",
            size,
            {"": budget},
            2 * model["LAYERS"] * (weights + cache),
            constants=model,
            arguments={"PAGES": 8 * batch},
            tables={"table": pages(batch, 8), "past": i32([1023] * batch)},
        )


def vector_work() -> Iterator[Operator]:
    yield Operator("topk_rows", "1000_of_1024", {"": 400}, 4800 * 4 * 3024, arguments={"R": 4800})
    yield Operator(
        "topk_rows",
        "50_of_151936",
        {"": 250},
        64 * 151936 * 4,
        constants={"N": 151936, "K": 50},
        arguments={"R": 64},
    )
    yield Operator("top_p", "b1", {"": 1000}, 8 * 151936, arguments={"B": 1, "p": 0.9})
    yield Operator("channel_means", "2m", {"": 60}, 24e6, arguments={"N": 2000000})
    yield Operator(
        "short_convolution", "2x8192", {"": 350}, 4 * 2 * 8192 * 3072, arguments={"B": 2, "T": 8192}
    )
    yield Operator("unpack_nibbles", "4096", {"": 90}, 4096 * 10240, arguments={"R": 4096})
    yield Operator("expert_offsets", "2048", {"": 30}, tables={"ids": shuffled(2048) % 256})


OPERATORS = [*attention(), *layers(), *decoding_steps(), *vector_work()]
