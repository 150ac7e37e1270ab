"""Counter-based random numbers."""

import numpy as np

from matching import close
from operations import values
from operations.suite import Input, Suite
from tensors import FLOATS, FORMATS

WORD = 2**32


def philox(count, key, counter):
    """The first `count` words of Philox4x32-10."""
    first = counter[0] % WORD**2 + counter[1] % WORD**2 * WORD**2
    numbers = [first + block for block in range(-(-count // 4))]
    a, b, c, d = (np.array([n // WORD**i % WORD for n in numbers], np.uint64) for i in range(4))
    for step in range(10):
        key0, key1 = (key + step * 0x9E3779B9) % WORD, (key // WORD + step * 0xBB67AE85) % WORD
        left, right = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = (right // WORD) ^ b ^ key0, right % WORD, (left // WORD) ^ d ^ key1, left % WORD
    return np.stack([a, b, c, d], 1).ravel()[:count]


def uniform(count, key, counter, dtype="f32"):
    steps = 2 ** FORMATS[dtype][0]
    return philox(count, key, counter) % steps / steps


def normal(count, key, counter):
    u, v = uniform(count + count % 2, key, counter).reshape(-1, 2).T
    radius, angle = np.sqrt(-2 * np.log(np.maximum(u, 1e-7))), 2 * np.pi * v
    return np.stack([radius * np.sin(angle), radius * np.cos(angle)], 1).ravel()[:count]


def random_numbers(dtype):
    if dtype not in FLOATS:
        return None
    suite = Suite({"x": Input(dtype, "R C", values.normal)})
    # The counter carries through all its words.
    suite.add(
        f"uniform([R, C], [n - 0x123456789ABCDEF], [-n, 0xFFFFFFFF], [1], {dtype})",
        dtype,
        lambda R, C, n: uniform(R * C, n - 0x123456789ABCDEF, [-n, WORD - 1], dtype).reshape(R, C),
    )
    suite.add(
        f"normal([C], [1234], [0, n], [3], {dtype})",
        dtype,
        lambda C, n: normal(C, 1234, [0, n]),
        close(1e-6 if dtype == "f32" else None),
        dims="C",
    )
    return suite
