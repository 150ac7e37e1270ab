"""Runs and times commands."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "build/bench"
PTOC = ROOT / "build/bin/ptoc"


@dataclass(frozen=True, order=True)
class Usage:
    seconds: float
    mebibytes: float  # Of the largest process.


def run_ptoc(*arguments: str | Path) -> Usage:
    # A direct child would be charged with this process's memory.
    report = WORK / "usage.txt"
    start = time.perf_counter()
    subprocess.run(
        ["time", "-f", "%M", "-o", report, PTOC, *arguments], check=True, stdout=subprocess.DEVNULL
    )
    return Usage(time.perf_counter() - start, int(report.read_text()) / 1024)


def median_run(*arguments: str | Path) -> Usage:
    return sorted(run_ptoc(*arguments) for _ in range(3))[1]


def processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    fields = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    return ", ".join(f"{key} {fields[key]}" for key in ("model name", "cpu family", "model") if key in fields)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles))
