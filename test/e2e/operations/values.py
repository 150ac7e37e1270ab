"""Makers of input values, for `Input.make`."""

import math

import numpy as np

from tensors import FLOATS, FORMATS, STORAGE, from_bytes, rounded, to_bytes, typed


def special_values(dtype):
    if dtype == "bool":
        return np.array([False, True])
    if dtype in FLOATS:
        bits, lowest, highest = FORMATS[dtype]
        edges = [2.0 ** (lowest - bits), 2.0 ** (lowest - 1), 2.0**lowest, (2 - 2.0**-bits) * 2.0**highest]
        sizes = [0, 1e-4, 0.5, 1, 1 + 2.0**-bits, 1.5, 2, 2.5, 3, 7, 88, 100, 2.0**bits + 1, math.inf, *edges]
        return rounded([*sizes, *(-float(size) for size in sizes), math.nan], dtype)
    limits = np.iinfo(STORAGE[dtype])
    sizes = [
        1,
        2,
        3,
        7,
        limits.bits - 1,
        limits.bits,
        limits.bits + 1,
        100,
        2**24 + 1,
        2**32,
        limits.max - 1,
        limits.max,
    ]
    return rounded([0, limits.min, *sizes, *(-size for size in sizes)], dtype)


def anything(rng, dtype, shape, _=None):
    """Half everyday magnitudes and half arbitrary bit patterns."""
    if dtype == "bool":
        return rng.random(shape) < 0.5
    everyday = typed(rng.standard_normal(shape) * (4 if dtype in FLOATS else 20), dtype)
    patterns = from_bytes(rng.bytes(len(to_bytes(everyday))), dtype, shape)
    return np.where(rng.random(shape) < 0.5, everyday.values, patterns.values)


def starting_with(first):
    """`first(dtype)`, as far as it fits, and then anything."""

    def make(rng, dtype, shape, _):
        values = anything(rng, dtype, shape)
        head = first(dtype)[: values.size]
        values.flat[: head.size] = head
        return values

    return make


special = starting_with(special_values)
# These two meet in every pair of special values.
special_left = starting_with(lambda dtype: np.repeat(special_values(dtype), special_values(dtype).size))
special_right = starting_with(lambda dtype: np.tile(special_values(dtype), special_values(dtype).size))


def normal(rng, dtype, shape, _):
    return rng.standard_normal(shape)


def summable(rng, dtype, shape, _):
    """Values whose sums and sums of products are exact in f32 in any order; integers wrap."""
    return rng.integers(-15, 16, shape) / 4 if dtype in FLOATS else anything(rng, dtype, shape)


def with_ties(rng, dtype, shape, _):
    """Few distinct values, the extremes among them, and no NaN."""
    choices = special_values(dtype)
    return rng.choice(choices[~np.isnan(choices)], shape)


def indices(size, low=0):
    return lambda rng, dtype, shape, sizes: rng.integers(low, max(sizes[size], 1), shape)
