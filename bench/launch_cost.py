"""Times a warm launch of a tiny kernel from C and from Python."""

import ctypes
import functools
import importlib.util
import subprocess
import tempfile
import timeit
from collections.abc import Callable

import numpy as np

import ptoc
from ptoc import _runtime

KERNEL = "kernel k(x: f32[N], w: f32[N], s: float, out y: f32[N]) { y[:] = x * w * s }"
LAUNCHES = 50
LOOP = """
void repeat(void *launch(void *, void *, long, void *, void *), void *kernel, void *arguments, int times) {
  while (times--) launch(kernel, arguments, 4, 0, 0);
}
"""


def microseconds(call: Callable[[], object], number: int = LAUNCHES) -> float:
    return min(timeit.repeat(call, number=number, repeat=1000)) / LAUNCHES * 1e6


def from_c(bound: ptoc.Kernel) -> float:
    with tempfile.TemporaryDirectory() as folder:
        command = ["cc", "-shared", "-fPIC", "-O2", "-xc", "-", "-o", f"{folder}/loop.so"]
        subprocess.run(command, input=LOOP, text=True, check=True)
        repeat = ctypes.CDLL(f"{folder}/loop.so").repeat
    handle, arguments = ctypes.c_void_p(bound._signature.handle), b"".join(bound._bound[0].values())
    return microseconds(lambda: repeat(_runtime.kernel_launch, handle, arguments, LAUNCHES), number=1)


def main() -> None:
    kernel = ptoc.compile(KERNEL, target="host")["k"]
    x, w, y = np.ones((3, 64), np.float32)
    bound = kernel.bind(x, w, 2.0, y)
    times = {"C": from_c(bound), "Python, bound": microseconds(bound)}
    times["Python, NumPy arrays"] = microseconds(functools.partial(kernel, x, w, 2.0, y))
    if importlib.util.find_spec("torch"):
        import torch

        a, b, c = torch.ones(3, 64)
        times["Python, PyTorch tensors"] = microseconds(functools.partial(kernel, a, b, 2.0, c))
        times["ptoc.torch.op"] = microseconds(functools.partial(ptoc.torch.op(kernel), a, b, 2.0))
        schema = "(Tensor x, Tensor w, float s) -> Tensor"
        idle = torch.library.custom_op(
            "bench::idle", lambda x, w, s: torch.zeros(64), mutates_args=(), schema=schema
        )
        times["A custom operator that only allocates"] = microseconds(functools.partial(idle, a, b, 2.0))
    for name, time in times.items():
        print(f"{time:6.1f} us  {name}")


if __name__ == "__main__":
    main()
