"""Runs modules for AArch64 under QEMU, with the runtime that `scripts/test aarch64` builds."""

import numpy as np

from harness import BUILD
from tensors import Typed, from_bytes, to_bytes

LAUNCHER = BUILD / "aarch64/launch"
GCC = "aarch64-linux-gnu-gcc"
CLANG = "clang-19 --target=aarch64-linux-gnu -fuse-ld=lld"
# The first has no dot products.
PROCESSORS = {"aarch64": "cortex-a72", "aarch64-dot": "neoverse-n1"}


def launch(work, cpu, inputs, outputs, threads=2, status=0):
    """Launches k.ptom. `outputs` only tells the shapes and the types of those that are no inputs."""
    arguments = {name: Typed(np.ones_like(x.values), x.dtype) for name, x in outputs.items()} | inputs
    words = []
    for name, x in arguments.items():
        if not isinstance(x, Typed):
            words += [name, f"={x}"]
            continue
        (work.folder / f"{name}.raw").write_bytes(to_bytes(x))
        words += [name, ",".join(map(str, x.values.shape))]
    qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", PROCESSORS[cpu]]
    done = work.call(*qemu, LAUNCHER, "k.ptom", threads, *words, status=status)
    if status:
        return done.stderr
    return {
        name: from_bytes((work.folder / f"{name}.raw").read_bytes(), x.dtype, x.values.shape)
        for name, x in outputs.items()
    }
