"""What a case is, and the NumPy helpers that references are written with."""

import inspect
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness import ROOT
from tensors import Typed, rounded, typed

CASES = {}  # By name: the program, and a function that makes its `Case`.


@dataclass
class Case:
    """Inputs are tensors or scalars. `want` maps outputs to arrays, or is the text of a run-time error."""

    inputs: dict
    want: dict | str
    tolerance: float | None = None  # by default, from the output's element type


def cases(*variants):
    """Makes the function the reference of `<its name>.pto`, beside it or in examples/, for each variant."""

    def register(build):
        folder, file = Path(inspect.getfile(build)).parent, f"{build.__name__}.pto"
        program = folder / file if (folder / file).exists() else ROOT / "examples" / file
        for variant in variants or [()]:
            args = variant if isinstance(variant, tuple) else (variant,)
            name = "-".join(map(str, [folder.name, build.__name__, *args]))
            CASES[name] = (program, lambda args=args: build(Random(), *args))
        return build

    return register


class Random:
    def __init__(self):
        self.rng = np.random.RandomState(7)

    def normal(self, *shape, dtype="f32", scale=1.0):
        return typed(self.rng.standard_normal(shape) * scale, dtype)

    def ints(self, low, high, *shape, dtype="i32"):
        return typed(self.rng.randint(low, high, shape), dtype)


def wide(*tensors: Typed):
    values = [t.values.astype(np.float64) for t in tensors]
    return values[0] if len(values) == 1 else values


def as_dtype(values, dtype):
    return rounded(values, dtype).astype(np.float64)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def row_softmax(x):
    e = np.exp(x - x.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def rms(x, eps=1e-6):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + eps)


def rotate(x, cos, sin):
    low, high = np.split(x, 2, -1)
    return x * cos + np.concatenate([-high, low], -1) * sin
