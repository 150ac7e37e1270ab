"""This machine's peak arithmetic rate and memory bandwidth."""

import subprocess
import timeit
from ctypes import CDLL, byref, c_double, c_float, c_size_t, c_void_p
from dataclasses import dataclass
from pathlib import Path

import torch

from suite.openblas import declare
from suite.tools import WORK


@dataclass(frozen=True)
class Limits:
    flops: float  # In f32, each second.
    bandwidth: float  # Bytes read from main memory each second.


def measure_limits(cpu: str) -> Limits:
    path = WORK / "limits.so"
    flags = ["-O3", f"-march={cpu}", "-ffp-contract=fast", "-fopenmp", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, Path(__file__).with_suffix(".c"), "-o", path], check=True)
    library = CDLL(str(path))
    multiply_add = declare(library, "multiply_add", c_double, c_float, c_void_p)
    read_all = declare(library, "read_all", None, c_void_p, c_size_t, c_void_p)

    sink, data = byref(c_float()), torch.ones(1 << 27)
    arithmetic = min(timeit.repeat(lambda: multiply_add(0.5, sink), number=1, repeat=15))
    reading = min(timeit.repeat(lambda: read_all(data.data_ptr(), data.nbytes, sink), number=1, repeat=15))
    return Limits(multiply_add(0.5, sink) / arithmetic, data.nbytes / reading)
