"""A long run: `python3 -m generated FIRST STOP`, from the folder above this one."""

import argparse
import sys
import tempfile
from pathlib import Path

from generated.judge import Judge
from generated.statements import generate
from harness import ROOT, TARGETS

SEEDS_PER_MODULE = 40

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("first", type=int)
parser.add_argument("stop", type=int)
parser.add_argument("--ptoc", type=Path, default=ROOT / "build/bin/ptoc")
parser.add_argument("--targets", nargs="*", default=TARGETS)
parser.add_argument("--no-shrink", action="store_true")
options = parser.parse_args()

ptoc, failed = options.ptoc.resolve(), 0
with tempfile.TemporaryDirectory() as scratch:
    for first in range(options.first, options.stop, SEEDS_PER_MODULE):
        seeds = range(first, min(first + SEEDS_PER_MODULE, options.stop))
        kernels = [generate(seed) for seed in seeds]
        faults = Judge(ptoc, Path(scratch)).faults(kernels, options.targets)
        for seed, kernel, fault in zip(seeds, kernels, faults, strict=True):
            if fault and not options.no_shrink:
                fault = Judge(ptoc, Path(tempfile.mkdtemp(prefix=f"ptoc-seed-{seed}-"))).report(kernel, fault)
            if fault:
                failed += 1
                print(f"seed {seed}: {fault}", flush=True)
        print(f"up to seed {seeds[-1]}", file=sys.stderr)
print(f"{options.stop - options.first - failed} passed, {failed} failed")
sys.exit(failed > 0)
