"""Random nests of loops, branches and helpers must give what Python itself gives on NumPy arrays."""

import os
import random
import types

import numpy as np
import pytest

from pypto_fixtures import defined, fresh_session, numbers  # noqa: F401

PRELUDE = """
def mixed(p, q, k):
    if k % 3 == 0:
        return p + q
    for _ in pypto.loop(k % 3):
        p = p - q
    return p + 1

def paired(p, k):
    return p * 2, p + k

@pypto.jit
def run(x: pypto.Tensor([pypto.DYNAMIC, 4]), steer: pypto.Tensor([8]), y: pypto.Tensor()):
    a, b, c, m, n = x[0] + 0, x[1] + 0, x[2] + 0, 1, steer[0]
"""
ENDING = ["y[4] = a", "y[5] = b", "y[6] = c", "y[7, 0] = m % 100", "y[7, 1] = n % 100"]
EAGER = types.SimpleNamespace(jit=lambda function: function, loop=range, Tensor=lambda *_: None, DYNAMIC=None)


class Writer:
    """A program either moves into its tensors, or gives one tensor several names."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.moves = seed % 2

    def pick(self, *options):
        return self.random.choice(options)

    def integer(self, indices):
        p, q = (self.pick("m", "n", "2", "x.shape[0]", *indices, *indices) for _ in range(2))
        return self.pick(p, f"({p} + {q})", f"steer[{p} % 8]", f"min({p}, {q})", f"({p} * {q} % 7)")

    def tensor(self, indices):
        p, q, k = self.pick(*"abc"), self.pick(*"abc"), self.integer(indices)
        return self.pick(
            f"{p} + {q}", f"{p} - x[{k} % 4]", f"{p} + {k} % 5", f"mixed({p}, {q}, {k})", f"y[{k} % 4] + 1"
        )

    def test(self, indices):
        p, q = self.integer(indices), self.integer(indices)
        return self.pick(
            f"{p} % 2 == 0", f"{p} < {q}", f"{p} > 1 and not {q} > 3", f"0 < {p} < 3 or {q} == 1"
        )

    def block(self, depth, indices):
        lines = [line for _ in range(self.random.randint(1, 3)) for line in self.statement(depth, indices)]
        return ["    " + line for line in lines]

    def statement(self, depth, indices):
        kind, index = self.random.randrange(9 if depth else 5), f"i{depth}"
        p, q = self.random.sample("abc", 2)
        if kind == 5:
            return [
                f"for {index} in pypto.loop({self.integer(indices)} % 4):",
                *self.block(depth - 1, [*indices, index]),
            ]
        if kind == 6:
            trips = self.pick("range(3)", "pypto.loop(3)", "range(8)" if depth == 1 else "range(2)")
            return [
                f"for {index} in {trips}:",
                *self.block(depth - 1, [*indices, index]),
            ]
        if kind >= 7:
            otherwise = ["else:", *self.block(depth - 1, indices)] if kind == 8 else []
            return [f"if {self.test(indices)}:", *self.block(depth - 1, indices), *otherwise]
        return [
            [f"{p} = {self.tensor(indices)}"],
            [
                f"{p}[:] = {self.tensor(indices)}"
                if self.moves
                else self.pick(f"{p} = {q}", f"{p}, {q} = {q}, {p}")
            ],
            [f"{self.pick(*'mn')} = {self.integer(indices)} % 11"],
            [f"y[{self.integer(indices)} % 4] = {self.tensor(indices)}"],
            [f"{p}, {q} = paired({self.pick(*'abc')}, {self.integer(indices)} % 5)"],
        ][kind]

    def program(self):
        lines = [*self.block(3, []), *self.block(3, []), *("    " + line for line in ENDING)]
        return PRELUDE + "\n".join(lines) + "\n"


@pytest.mark.parametrize("seed", range(int(os.environ.get("PTOC_PYPTO_SEEDS", 40))))
def test_program(tmp_path, seed):
    source = Writer(seed).program()
    eager, traced = defined(tmp_path, source, pypto=EAGER)["run"], defined(tmp_path, source)["run"]
    for data in range(3):
        x, steer = numbers(4 + data, 4, dtype=np.int32, seed=data), numbers(8, dtype=np.int32, seed=data) + 4
        want, got = np.zeros((2, 8, 4), np.int32)
        eager(x, steer, want)
        traced(x, steer, got)
        assert got.tolist() == want.tolist(), source
