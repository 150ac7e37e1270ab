"""Launches on several ranks, through shared memory and loopback only."""

import os

from harness import ROOT
from tensors import load, save

LOOPBACK = dict(
    line.split("=", 1) for line in (ROOT / "scripts/loopback.env").read_text().splitlines() if line[0] != "#"
)
FILES = ["--in", "in{rank}.safetensors", "--out", "out{rank}.safetensors"]


def environment(**more):
    """Ranks that spin on one core would keep the tests beside them waiting."""
    return os.environ | LOOPBACK | {"OMPI_MCA_hwloc_base_binding_policy": "none"} | more


def on_ranks(engine, count, *command):
    """`command` is a compiled binary, or for `--ranks` also `ptoc run`."""
    return ["mpirun", "-n", str(count), *command] if engine == "mpirun" else [*command, f"--ranks={count}"]


def save_inputs(work, inputs):
    for rank, tensors in enumerate(inputs):
        save(work.folder / f"in{rank}.safetensors", tensors)


def outputs_of(work, engine, inputs, *command):
    """Runs one rank for each of `inputs`, and gives the outputs of each."""
    save_inputs(work, inputs)
    paths = [work.folder / f"out{rank}.safetensors" for rank in range(len(inputs))]
    for path in paths:
        path.unlink(missing_ok=True)
    work.call(*on_ranks(engine, len(inputs), *command, *FILES), env=environment())
    return [load(path) for path in paths]
