"""Runs PyPTO's own tests of python/tests/st, and counts why they fail."""

import functools
import re
import signal
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from pypto_suite import scripts
from pypto_suite.children import Report, in_child

_MOST_CPU_SECONDS = 30
# The first that the error of a test matches is its cause.
_CAUSES = {
    r"CPU seconds": f"Takes over {_MOST_CPU_SECONDS} CPU seconds",
    r"does not support|not supported by ptoc": "Uses what ptoc refuses",
    r"No module named|cannot import name": "Imports what the checkout or ptoc lacks",
    r"module 'torch(_npu)?[.\w]*' has no|stand-in|npu_\w+\(\) got": "Uses what the NPU stand-in lacks",
    r"\bF\w{5} [A-Z_]+:": "ptoc reports an error",
    r"AssertionError|Failed": "An assertion fails",
    r"": "Another exception",
}


def _give_up(*_: object) -> None:
    raise TimeoutError(f"over {_MOST_CPU_SECONDS} CPU seconds")


class _Plugin:
    """Reports each test's name, outcome and error. One that never ends keeps its first report."""

    def __init__(self, report: Report) -> None:
        self._report = report

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._report((report.nodeid, "failed", str(report.longrepr).strip().rpartition("\n")[2]))

    def pytest_collection_finish(self, session: Any) -> None:
        for item in session.items:
            self._report((item.nodeid, "failed", "the process ended"))

    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        signal.setitimer(signal.ITIMER_PROF, _MOST_CPU_SECONDS if call.when == "setup" else 0)
        if call.excinfo:
            outcome = "skipped" if call.excinfo.errisinstance(pytest.skip.Exception) else "failed"
            self._report((item.nodeid, outcome, " ".join(call.excinfo.exconly().split())))
        elif call.when == "call":
            self._report((item.nodeid, "passed", ""))


def _run_file(root: Path, file: Path, target: str, report: Report) -> None:
    scripts.begin(file, target)
    sys.path.append(str(root))
    signal.signal(signal.SIGPROF, _give_up)
    pytest.main(["-q", "--tb=short", "-p", "no:cacheprovider", str(file)], [_Plugin(report)])


def _files(root: Path) -> Iterator[Path]:
    """Those under `distributed` need several NPUs, and PyPTO runs them apart."""
    for file in sorted((root / "python/tests/st").rglob("test_*.py")):
        if not {"pypto_pro", "distributed"} & set(file.relative_to(root).parts):
            yield file


def run(root: Path, target: str, wanted: str, logs: Path) -> None:
    outcomes: Counter[str] = Counter()
    causes: dict[str, Counter[str]] = defaultdict(Counter)
    for file in (each for each in _files(root) if re.search(wanted, str(each))):
        log = logs / target / "st" / file.relative_to(root / "python/tests/st").with_suffix(".log")
        ended = in_child(functools.partial(_run_file, root, file, target), log)
        for name, (outcome, error) in {name: rest for name, *rest in ended.reports}.items():
            outcomes[outcome] += 1
            if outcome == "failed":
                print(f"FAILED {name}: {error:.400}", flush=True)
                causes[next(_CAUSES[each] for each in _CAUSES if re.search(each, error))][file.stem] += 1
    run_count = outcomes["passed"] + outcomes["failed"]
    print(f"\n{outcomes['passed']} of {run_count} tests pass on {target}.")
    print(f"{outcomes['skipped']} more skip themselves.\n")
    print("| Cause | Tests | Files |\n|---|---|---|")
    for cause, files in sorted(causes.items(), key=lambda pair: -pair[1].total()):
        print(f"| {cause} | {files.total()} | {', '.join(files)} |")
