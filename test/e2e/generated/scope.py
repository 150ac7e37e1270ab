"""What a kernel under construction has to draw on: sizes, parameters, names and scalars."""

import math
import random
from dataclasses import dataclass

import numpy as np

from generated.tree import Expr, listed
from tensors import STORAGE, typed

MOST_ELEMENTS = 40_000
UNSIGNED = {"u8": 2**8 - 1, "u16": 2**16 - 1, "u32": 2**32 - 1}  # What a negative number may wrap to.
COMMON_TYPES = ["f32"] * 8 + ["f16", "bf16", "i32"] * 2 + list(STORAGE)


@dataclass(frozen=True)
class Window:
    """The slice `start:stop` of an axis of `size`. Its length is a size that only the run knows."""

    start: str
    stop: str
    size: int | str
    overhangs: bool = False


class Scope:
    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.lengths = {name: self.pick([0, 1, 2, 3, 9, 16, 21, 50, 64, 70, 130]) for name in "RC"}
        if self.chance(0.1):
            self.lengths["C"] = self.pick([1000, 5001, 20000])
        constants = [1, 2, 3, 4, 5, 8, 16, 17, 24, 32, 33, 64, 100, 128, 200, 300]
        self.sizes = self.random.sample(constants, 3) + self.random.sample(
            ["R", "C"], self.pick([0, 1, 1, 2])
        )
        self.parameters = ["r: i8[R]", "c: i8[C]", "n: int", "picks: i32[8]"]
        self.inputs = {name.lower(): typed(np.zeros(length), "i8") for name, length in self.lengths.items()}
        self.inputs |= {
            "n": self.pick([0, 1, 2, 3, 7]),
            "picks": typed(self.numbers.integers(0, 90, 8), "i32"),
        }
        self.values, self.buffers, self.indices = [], [], []
        self.windows = {}  # By the name of their length.
        self.names = 0

    def pick(self, choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def length(self, size):
        return self.lengths.get(size, size)

    def elements(self, shape):
        return math.prod(max(self.length(size), 1) for size in shape)

    def size_beside(self, *shapes):
        """A size that keeps each of the shapes small when added to it."""
        room = MOST_ELEMENTS // max(map(self.elements, shapes))
        return self.pick([size for size in self.sizes if self.length(size) <= room] or [1])

    def shape(self, rank=None):
        shape = ()
        for _ in range(rank or self.pick([1, 2, 2, 2, 2, 3, 3, 4])):
            shape = (self.size_beside(shape), *shape)
        return shape

    def dtype(self):
        return self.pick(COMMON_TYPES)

    def enclosing(self, shape):
        """A shape that a parameter can have, with each window's whole axis."""
        return tuple(self.windows[size].size if size in self.windows else size for size in shape)

    def slices(self, shape):
        windows = [self.windows.get(size) for size in shape]
        return listed(f"{window.start}:{window.stop}" if window else ":" for window in windows)

    def parameter(self, shape, dtype, kind="", low=-9, high=10):
        if shape != self.enclosing(shape):
            x = self.parameter(self.enclosing(shape), dtype, kind, low, high)
            whole = not any(self.windows[size].overhangs for size in shape if size in self.windows)
            return Expr(x.text + self.slices(shape), shape, dtype, x.bound, whole=whole)
        name = self.name("y" if kind else "x")
        self.parameters.append(f"{kind}{name}: {dtype}{listed(shape)}")
        if dtype in (*UNSIGNED, "bool"):
            low, high = 0, 2 if dtype == "bool" else high
        self.inputs[name] = typed(
            self.numbers.integers(low, high, [self.length(size) for size in shape]), dtype
        )
        return Expr(name, shape, dtype, max(-low, high))

    def scalar(self):
        """A run-time integer that is not negative."""
        index = self.pick([*self.indices * 3, "n"])
        hashed = f"((({index} + 1) * 6364136223846793005 >> {self.pick([0, 33])}) % 11)"
        scaled = f"({index} * {self.pick([2, 16])} + 1)"
        return self.pick([index, index, index, f"picks[{index} % 8]", f"picks[{index} % 8]", scaled, hashed])

    def offset(self, size):
        """A legal offset into an axis."""
        if self.chance(0.5) or size == 1:
            return "0"
        if isinstance(size, int) and self.chance(0.5):
            return str(self.random.randrange(size))
        return f"{self.scalar()} % max({size}, 1)"

    def condition(self):
        choices = [f"{self.scalar()} % 2 == 0", f"{self.scalar()} > 1", "n < R and C > 3"]
        return self.pick(
            choices + [f"is_loop_{end}({index})" for index in self.indices for end in ("begin", "end")]
        )
