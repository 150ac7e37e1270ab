"""What a row of the host table is made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from suite.tools import ROOT

DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
Outputs = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Graph:
    """The same computation for ONNX Runtime and OpenVINO, in f32."""

    nodes: str  # In ONNX's text form.
    weights: tuple[str, ...] = ()  # The inputs that are constants.


@dataclass
class Workload:
    program: str  # The stem of a .pto file.
    inputs: dict[str, Any]
    # Takes the inputs in order, and gives the outputs by name. On f64 inputs it is the reference.
    function: Callable[..., dict[str, torch.Tensor]]
    constants: dict[str, int | str] = field(default_factory=dict)
    flops: float = 0
    traffic: float = 0  # In bytes, unless that is all of the inputs and outputs.
    for_compile: Callable[..., dict[str, torch.Tensor]] | None = None  # If `function` does not suit it.
    openblas: Callable[[], dict[str, torch.Tensor]] | None = None
    graph: Graph | None = None
    compiles: bool = True  # Not if its shapes depend on its data.
    restarts: tuple[str, ...] = ()  # The inputs that each call changes, and that a check starts at 0.

    def source(self) -> list[str | Path]:
        """The program as arguments of ptoc."""
        return [find_program(self.program), *(f"-D{name}={value}" for name, value in self.constants.items())]


@dataclass(frozen=True)
class Row:
    name: str
    make: Callable[[], Workload]
    target: float | None = None  # The best peer's time over ptoc's.


def find_program(stem: str) -> Path:
    folders = ["bench/programs", "examples", "test/e2e/programs/kernels", "test/e2e/programs/field", "bench"]
    return next(path for folder in folders if (path := ROOT / folder / f"{stem}.pto").exists())


def normal(*shape: int, dtype: str = "f32", scale: float = 1) -> torch.Tensor:
    return (torch.randn(shape) * scale).to(DTYPES[dtype])


def integers(bound: int, *shape: int) -> torch.Tensor:
    return torch.randint(bound, shape, dtype=torch.int32)


def wide(x: torch.Tensor) -> torch.Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def rms_norm(x: torch.Tensor, gamma: torch.Tensor | None = None) -> torch.Tensor:
    return torch.nn.functional.rms_norm(x, x.shape[-1:], gamma, 1e-6)


def rotate(x: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> torch.Tensor:
    low, high = x.chunk(2, -1)
    return x * cos + torch.cat([-high, low], -1) * sin
