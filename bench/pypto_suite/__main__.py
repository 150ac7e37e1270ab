"""Runs the examples and models of the PyPTO checkout in PYPTO_ROOT, unmodified, against their own checks."""

import argparse
import functools
import importlib
import os
import re
import sys
import time
from pathlib import Path
from typing import Any

import ptoc.pypto
from pypto_suite import cases, floors, kernels, scripts, system_tests
from pypto_suite.children import Report, in_child
from pypto_suite.floors import Timing

_TARGETS = ["host", "a2a3", "a5"]


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/pypto", description=__doc__)
    add = parser.add_argument
    add("--target", action="append", choices=_TARGETS, help="may be repeated; by default all")
    add("-k", dest="wanted", default="", metavar="REGEX", help="keep only the scripts whose paths match")
    add("--no-launch", action="store_true", help="leave every output 0, which must make the suite fail")
    add("--st", action="store_true", help="run python/tests/st instead, and count the causes of failure")
    add("--out", type=Path, default=Path("build/pypto"), help="for logs, and the kernels as .pto")
    options = parser.parse_args()
    options.root, options.out = Path(os.environ.get("PYPTO_ROOT", "")).resolve(), options.out.resolve()
    if not (options.root / "models").is_dir():
        parser.error("PYPTO_ROOT must name a checkout of PyPTO")
    return options


def _run_case(options: argparse.Namespace, case: cases.Case, target: str, report: Report) -> None:
    timed: set[kernels.Place] = set()

    def observe(launch: Any) -> None:
        place = tuple(launch.program.traced.location)
        report(place)
        if place not in timed and launch.stats and target == "a2a3" and case in cases.MODELS:
            timed.add(place)
            floor = floors.floor_of(launch.program.traced, launch.arrays)
            report(Timing(case.name, launch.program.name, launch.stats.microseconds, floor))

    settings = ptoc.pypto.session()
    settings.observers.append(observe)
    settings.emit = options.out / target / case.name
    variants = kernels.Variants()
    scripts.run(options.root, case, target, launches=not options.no_launch)
    if case in cases.MODELS:
        variants.compile_the_uncalled()


def _print_timings(timings: list[Timing]) -> None:
    print("\n| Script | Kernel | Modelled, µs | Floor, µs | Floors |\n|---|---|---|---|---|")
    for script, kernel, modelled, floor in sorted(timings, key=lambda each: each.floor / each.microseconds):
        print(f"| `{script}` | `{kernel}` | {modelled:.0f} | {floor:.0f} | {modelled / floor:.1f} |")


def _run_target(options: argparse.Namespace, target: str) -> bool:
    checked = [*cases.EXAMPLES, *cases.MODELS]
    failures, reports = [], []
    for case in checked if options.no_launch else [*checked, *cases.FOR_OTHER_KERNELS]:
        if re.search(options.wanted, case.script):
            folder, start = options.out / target / case.name, time.monotonic()
            log = folder / ("script.log" if case in checked else "other-kernels.log")
            outcome = in_child(functools.partial(_run_case, options, case, target), log)
            verdict = f"FAILED, see {log}: {outcome.failure:.200}" if outcome.failure else "passed"
            print(f"{target} {case.name} ({time.monotonic() - start:.0f} s): {verdict}", flush=True)
            failures.append(bool(outcome.failure))
            reports += outcome.reports
    print(f"\n{target}: {failures.count(False)} of {len(failures)} cases pass")
    if timings := [each for each in reports if isinstance(each, Timing)]:
        _print_timings(timings)
    if not options.wanted and not options.no_launch:
        everyone = kernels.all_in(options.root)
        missing = [place for place in everyone if place not in reports]
        print(f"\n{target}: {len(everyone) - len(missing)} of {len(everyone)} kernels compile")
        for file, line in missing:
            reason = cases.BROKEN.get(everyone[file, line])
            print(f"{everyone[file, line]} at {file}:{line} does not: {reason or 'FAILED'}")
            failures.append(not reason)
    print(flush=True)
    return bool(failures) and not any(failures)


def main() -> int:
    options = _options()
    sys.dont_write_bytecode = True  # Nothing is written into the checkout.
    importlib.import_module("torch._dynamo")  # It takes seconds, and most scripts want it.
    if options.st:
        for target in options.target or ["a2a3", "a5"]:  # Each test is marked for one chip or both.
            system_tests.run(options.root, target, options.wanted, options.out)
        return 0
    passed = [_run_target(options, target) for target in options.target or _TARGETS]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
