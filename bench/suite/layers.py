"""The programs of bench/programs, and the same in PyTorch."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from suite.openblas import openblas_product
from suite.workload import Graph, Workload, normal, rms_norm, rotate


def gemm(m: int, k: int, n: int, dtype: str = "f32") -> Workload:
    a, b = normal(m, k, dtype=dtype), normal(k, n, dtype=dtype)
    constants: dict[str, int | str] = {"M": m, "K": k, "N": n, "DT": dtype}
    work = Workload("gemm", {"a": a, "b": b}, lambda a, b: {"c": a @ b}, constants, 2 * m * k * n)
    if dtype == "f32":
        multiply = openblas_product(a, b)
        work.openblas = lambda: {"c": multiply()}
        work.graph = Graph("c = MatMul(a, b)", ("b",))
    return work


def linear(tokens: int) -> Workload:
    inputs = {"x": normal(tokens, 4096), "w": normal(4096, 4096, scale=0.02), "bias": normal(4096)}
    return Workload(
        "linear",
        inputs,
        lambda x, w, bias: {"y": functional.gelu(functional.linear(x, w, bias))},
        flops=2 * tokens * 4096 * 4096,
        graph=Graph("z = Gemm<transB = 1>(x, w, bias) y = Gelu(z)", ("w", "bias")),
    )


def dense_gelu() -> Workload:
    return Workload(
        "dense_gelu",
        {"x": normal(512, 768), "w": normal(768, 3072, scale=0.04), "bias": normal(3072)},
        lambda x, w, bias: {"y": functional.gelu(torch.addmm(bias, x, w))},
        flops=2 * 512 * 768 * 3072,
        graph=Graph("z = Gemm(x, w, bias) y = Gelu(z)", ("w", "bias")),
    )


def swiglu(dtype: str = "f32") -> Workload:
    inputs = {
        "x": normal(256, 1024, dtype=dtype),
        "gate": normal(1024, 2816, dtype=dtype, scale=0.03),
        "up": normal(1024, 2816, dtype=dtype, scale=0.03),
        "down": normal(2816, 1024, dtype=dtype, scale=0.02),
    }
    return Workload(
        "swiglu",
        inputs,
        lambda x, gate, up, down: {"y": (functional.silu(x @ gate) * (x @ up)) @ down},
        {"DT": dtype},
        6 * 256 * 1024 * 2816,
    )


def softmax(rows: int, cols: int, dtype: str = "f32") -> Workload:
    inputs = {"x": normal(rows, cols, dtype=dtype)}
    graph = Graph("y = Softmax(x)") if dtype == "f32" else None
    return Workload("softmax", inputs, lambda x: {"y": x.softmax(-1)}, {"N": cols, "DT": dtype}, graph=graph)


def add_rms_norm(rows: int, cols: int, dtype: str = "f32") -> Workload:
    inputs = {name: normal(rows, cols, dtype=dtype) for name in ("x", "residual")}
    return Workload(
        "add_rms_norm",
        inputs | {"gamma": normal(cols, dtype=dtype)},
        lambda x, residual, gamma: {"y": rms_norm(x + residual, gamma)},
        {"N": cols, "DT": dtype},
    )


def layer_norm(rows: int, cols: int) -> Workload:
    inputs = {"x": normal(rows, cols), "gamma": normal(cols), "beta": normal(cols)}
    return Workload(
        "layer_norm",
        inputs,
        lambda x, gamma, beta: {"y": functional.layer_norm(x, [cols], gamma, beta)},
        graph=Graph("y = LayerNormalization(x, gamma, beta)", ("gamma", "beta")),
    )


def rope() -> Workload:
    inputs = {"x": normal(2048, 16, 128), "cos": normal(2048, 1, 128), "sin": normal(2048, 1, 128)}
    return Workload("rope", inputs, lambda x, cos, sin: {"y": rotate(x, cos, sin)})


def lstm_gates() -> Workload:
    def step(gates: Tensor, prev: Tensor, gamma: Tensor) -> dict[str, Tensor]:
        forget, admit, candidate, reveal = gates.chunk(4, -1)
        cell = forget.sigmoid() * prev + admit.sigmoid() * candidate.tanh()
        return {"cell": cell, "h": reveal.sigmoid() * rms_norm(cell, gamma).tanh()}

    inputs = {"gates": normal(1024, 4096), "prev": normal(1024, 1024), "gamma": normal(1024)}
    return Workload("lstm_gates", inputs, step)


def unary(program: str, function: Callable[[Tensor], Tensor], *shape: int) -> Workload:
    return Workload(program, {"x": normal(*shape)}, lambda x: {"y": function(x)})


def argsort(rows: int, cols: int) -> Workload:
    return unary("argsort", lambda x: torch.argsort(x, stable=True).int(), rows, cols)
