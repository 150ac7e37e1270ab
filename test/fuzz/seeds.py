"""usage: seeds.py FUZZER PTOC FOLDER

Fills FOLDER with a fuzzer's first inputs, made from the repository's programs and fixtures.
"""

import io
import itertools
import json
import re
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
MODULE_HEADER_BYTES = 32
# Larger inputs slow a fuzzer more than they teach it.
LARGEST_SEED = 24 << 10


def files(pattern, *folders):
    return sorted(path for folder in folders for path in (ROOT / folder).rglob(pattern))


def texts():
    """Every program and graph, with each part of a split-file test on its own, and without comments."""
    for path in files("*.pto*", "examples", "bench", "test") + files("*.test", "test/lit"):
        if path.suffix == ".ptom":
            continue
        parts = re.split(rb"(?m)^(?:#|//)--- .*\n", path.read_bytes())
        for part in parts[path.suffix == ".test" :]:
            yield re.sub(rb"(?m)^ *#.*\n", b"", part).lstrip()


def compiled(ptoc, programs, choices):
    """Each program once, with the next of `choices` as its options."""
    kernels = [path for path in programs if re.search(rb"(?m)^kernel ", path.read_bytes())]
    for program, options in zip(kernels, itertools.cycle(choices)):
        command = [ptoc, program, *options, "-o", "-"]
        yield subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def source(_):
    return (text for text in texts() if not text.startswith(b"graph"))


def graph(ptoc):
    yield from (text for text in texts() if text.startswith(b"graph"))
    choices = [["--emit=tensor"]] + [
        [f"--target={target}", f"--emit={stage}"]
        for stage in ("tile", "block", "execute")
        for target in ("a2a3", "host")
    ]
    programs = files("*.pto", "test/e2e/programs") + sorted(ROOT.glob("examples/*.pto"))
    for text in compiled(ptoc, programs, choices):
        # Locations would take most of the mutations.
        yield re.sub(rb"(?m)^loc @.*\n| @\d+\b", b"", text)


def module(ptoc):
    stored = [path.read_bytes() for path in files("*.ptom", "test/lit")]
    yield from stored
    programs = files("*.pto", "test/e2e/programs/core", "test/e2e/programs/kernels")
    choices = [["--emit=module", f"--target={target}"] for target in ("a2a3", "a5")]
    for whole in [*stored, *compiled(ptoc, programs, choices)]:
        yield whole[MODULE_HEADER_BYTES:]


def tensors(_):
    yield from (path.read_bytes() for path in files("*.safetensors", "examples"))
    layouts = itertools.cycle([((2, 3), "C"), ((3, 1, 2), "F"), ((), "C"), ((0, 4), "F"), ((5,), "C")])
    versions = itertools.cycle([(1, 0), (2, 0), (3, 0)])
    for dtype in ["<f4", ">f8", "<f2", "i1", "u1", ">i2", "<i4", "<i8", "?", "V2", "<c8", "<f8", "i4,f4"]:
        (shape, order), file = next(layouts), io.BytesIO()
        np.lib.format.write_array(file, np.zeros(shape, dtype, order), next(versions))
        yield file.getvalue()
    for dtype, size in {"F64": 8, "BF16": 2, "BOOL": 1, "F8_E4M3": 1}.items():
        entry = {"dtype": dtype, "shape": [2, 2], "data_offsets": [0, 4 * size]}
        header = json.dumps({"__metadata__": {"format": "pt"}, "x": entry}).encode()
        yield struct.pack("<Q", len(header)) + header + bytes(range(4 * size))


def main(fuzzer, ptoc, folder):
    make = {"source": source, "graph": graph, "module": module, "tensors": tensors}[fuzzer]
    for number, seed in enumerate(make(ptoc)):
        if len(seed) <= LARGEST_SEED:
            Path(folder, str(number)).write_bytes(seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
