"""Writes random windows through aliases of random shapes, and compares with NumPy's views."""

import math
import random

import numpy as np
import pytest

from harness import EXECUTORS
from tensors import typed

ELEMENTS = 360
CASES = 8


def random_shape(rng):
    shape = [1] * rng.randint(1, 4)
    for factor in (2, 2, 2, 3, 3, 5):
        shape[rng.randrange(len(shape))] *= factor
    assert math.prod(shape) == ELEMENTS
    return shape


def random_slice(rng, size):
    if rng.random() < 0.4:
        return slice(0, size, 1)
    start = rng.randrange(size)
    return slice(start, rng.randint(start + 1, size), rng.choice([1, 1, 1, 2, 3]))


def random_case(rng, i):
    """The parameters, the statements, the scalars, and the shape and window of the alias."""
    own, seen = random_shape(rng), random_shape(rng)
    window = tuple(random_slice(rng, size) for size in seen)
    scalars = {}

    def spell(number, chance):
        if rng.random() >= chance:
            return str(number)
        name = f"n{i}_{len(scalars)}"
        scalars[name] = number
        return name

    dims = ", ".join(f"D{i}_{axis}" if rng.random() < 0.25 else str(size) for axis, size in enumerate(own))
    index = ", ".join(f"{spell(s.start, 0.3)}:{spell(s.stop, 0.2)}:{s.step}" for s in window)
    source = rng.choice(["-1", f"reshape(x, {seen})[{index}]", f"a{i}[{index}] + 1000"])
    statements = f"a{i} = alias(y{i}, {seen}); a{i}[{index}] = {source}"
    parameters = [f"inout y{i}: i32[{dims}]", *(f"{name}: int" for name in scalars)]

    before = np.arange(ELEMENTS, dtype=np.int32).reshape(own)
    after = before.copy()
    view = after.reshape(seen)
    sources = {"-": -1, "r": -before.reshape(seen)[window], "a": view[window] + 1000}
    view[window] = sources[source[0]]
    return parameters, statements, scalars | {f"y{i}": typed(before, "i32")}, after


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("executor", EXECUTORS)
def test_random_windows(work, executor, seed):
    rng = random.Random(seed)
    parameters, statements, inputs, wanted = zip(*(random_case(rng, i) for i in range(CASES)), strict=True)
    signature = ", ".join([f"x: i32[{ELEMENTS}]", *(text for some in parameters for text in some)])
    (work.folder / "k.pto").write_text("\n".join([f"kernel k({signature}) {{", *statements, "}"]))
    given = {name: value for some in inputs for name, value in some.items()}
    given["x"] = typed(-np.arange(ELEMENTS), "i32")
    outputs = work.run(*work.prepare("k.pto", executor), *work.input_flags(given))
    for i, want in enumerate(wanted):
        assert np.array_equal(outputs[f"y{i}"].values, want), f"{parameters[i]}: {statements[i]}"
