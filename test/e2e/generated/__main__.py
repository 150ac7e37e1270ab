"""A long run: `python3 -m generated FIRST STOP`, from the folder above this one."""

import argparse
import sys
import tempfile
from pathlib import Path

from generated.judge import Judge
from generated.statements import generate
from harness import ROOT, TARGETS

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("first", type=int)
parser.add_argument("stop", type=int)
parser.add_argument("--ptoc", type=Path, default=ROOT / "build/bin/ptoc")
parser.add_argument("--targets", nargs="*", default=TARGETS)
parser.add_argument("--no-shrink", action="store_true")
options = parser.parse_args()

failed = 0
with tempfile.TemporaryDirectory() as scratch:
    for seed in range(options.first, options.stop):
        kernel = generate(seed)
        fault = Judge(options.ptoc.resolve(), Path(scratch)).fault(kernel, options.targets)
        if fault and not options.no_shrink:
            kept = Path(tempfile.mkdtemp(prefix=f"ptoc-seed-{seed}-"))
            fault = Judge(options.ptoc.resolve(), kept).report(kernel, fault)
        if fault:
            failed += 1
            print(f"seed {seed}: {fault}", flush=True)
print(f"{options.stop - options.first - failed} passed, {failed} failed")
sys.exit(failed > 0)
