"""Prints modelled Ascend times beside their targets. Fails if one is missed, or differs from its record."""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from operators import OPERATORS, Operator

ROOT = Path(__file__).resolve().parents[2]
RECORD = ROOT / "bench/model/cycles.json"
PAGE = ROOT / "docs/performance.md"
HEADER = (
    "| Workload | Modelled, µs | Reference, µs | Reference | Ratio | Target |\n|---|---|---|---|---|---|\n"
)
MOST_BUDGETS = 1.5
OPERATOR_HEADER = (
    "| Operator | Modelled, µs | Budget, µs | Floor, µs | Budgets | Floors |\n|---|---|---|---|---|---|\n"
)

# The rates of docs/cycle-model.md. Those of one core are for the longest runs.
CYCLES_PER_MICROSECOND = 1850
A5_CYCLES_PER_MICROSECOND = 1650
VECTOR_CORES = 48
GM_BYTES_PER_CYCLE = 768
LOAD_BYTES_PER_CYCLE = 58.6
STORE_BYTES_PER_CYCLE = 109
F32_PER_REPEAT = 64
# The cycles for each repeat, from Instructions.def. BINARY is a sum or product of two tiles.
WITH_SCALAR, REDUCE, BINARY, EXP, DIVIDE = 1, 1, 2, 2, 4

# Published with PTO-ISA for its hand-written kernel, by length.
ATTENTION_MICROSECONDS = {4096: 88.9, 8192: 292.6}
ATTENTION_BLOCKS = [128, 192, 256, 384, 512]


@dataclass(frozen=True)
class Row:
    workload: str
    microseconds: float
    reference: float
    source: str
    most: float  # Of the time, as a multiple of the reference.
    least: float = 0
    megahertz: int = CYCLES_PER_MICROSECOND

    @property
    def cycles(self) -> int:
        return round(self.microseconds * self.megahertz)

    def is_met(self) -> bool:
        return self.least <= self.microseconds / self.reference <= self.most

    def __str__(self) -> str:
        target = f"{self.least:.2f} to {self.most:.2f}" if self.least else f"At most {self.most:.2f}"
        return (
            f"| {self.workload} | {self.microseconds:.1f} | {self.reference:.1f} | {self.source} "
            f"| {self.microseconds / self.reference:.3f} | {target}{'' if self.is_met() else ': missed'} |"
        )


@dataclass(frozen=True)
class VectorWork:
    """What a workload cannot avoid, in f32 elements: each input and output once, and its bare arithmetic."""

    name: str
    size: str
    rows: int
    read: int  # For each row, as are the next two.
    written: int
    points: int
    cycles_per_repeat: int
    shared: int = 0  # Read by all rows.

    def bound(self) -> tuple[float, str]:
        read, written = 4 * (self.rows * self.read + self.shared), 4 * self.rows * self.written
        cycles, name = max(
            ((read + written) / GM_BYTES_PER_CYCLE, "GM"),
            (read / LOAD_BYTES_PER_CYCLE / VECTOR_CORES, "MTE2"),
            (written / STORE_BYTES_PER_CYCLE / VECTOR_CORES, "MTE3"),
            (self.rows * self.points / F32_PER_REPEAT * self.cycles_per_repeat / VECTOR_CORES, "V"),
        )
        return cycles / CYCLES_PER_MICROSECOND, name


RMS_NORM = 3 * BINARY + REDUCE
SIGMOID = 2 * WITH_SCALAR + EXP + DIVIDE
TANH = 3 * WITH_SCALAR + EXP + DIVIDE
VECTOR_WORK = [
    VectorWork("softmax", "T", 4096, 1024, 1024, 1024, 2 * REDUCE + 2 * BINARY + EXP),
    VectorWork("add_rms_norm", "T", 4096, 2 * 2048, 2048, 2048, BINARY + RMS_NORM, shared=2048),
    VectorWork("rope", "T", 2048, 2048 + 2 * 128, 2048, 2048, 3 * BINARY),
    VectorWork(
        "lstm_gates",
        "B",
        1024,
        5 * 1024,
        2 * 1024,
        1024,
        3 * SIGMOID + 2 * TANH + 4 * BINARY + RMS_NORM,
        1024,
    ),
]


def output_of(program: str, *arguments: str) -> str:
    command = [str(ROOT / "build/bin" / program), *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout


def estimate(name: str, flags: str, *, with_launch: bool = True) -> float:
    program = str(ROOT / f"bench/programs/{name}.pto")
    stats = json.loads(output_of("ptoc", "run", program, "--estimate", "--stats=-", *flags.split()))
    launch = stats["launch_cycles"] + stats["call_cycles"] + stats["table_cycles"]
    cycles: int = stats["cycles"] - (0 if with_launch else launch)
    return cycles / float(stats["cycles"] / stats["microseconds"])


def calibration(kernel: str) -> list[list[str]]:
    """The size, the hardware's time and the model's, for each size of a hand-written kernel."""
    rows = [
        [cell.strip() for cell in line.split("|")] for line in output_of("bench-calibration").splitlines()
    ]
    return [row[2:5] for row in rows if row[1].startswith(kernel)]


def gemm_rows() -> Iterator[Row]:
    # The sizes that the model was fitted to.
    sizes = [(int(size), float(hardware), float(hand)) for size, hardware, hand in calibration("f16")[:3]]
    for size, hardware, hand in sizes:
        yield Row(f"Hand GEMM {size}³, as instructions", hand, hardware, "Hardware", 1.15, 0.85)
    for size, hardware, _ in sizes:
        hinted = estimate("hand_gemm", f"-D SIZE={size}")
        yield Row(f"Hand GEMM {size}³, as hints", hinted, hardware, "Hardware", 1.15, 0.85)
    for size, _, hand in sizes:
        unhinted = estimate("gemm", f"-D DT=f16 -D M={size} -D K={size} -D N={size}")
        yield Row(f"`gemm` f16 {size}³", unhinted, hand, "Hand GEMM, modelled", 1)


def narrow_rows() -> Iterator[Row]:
    rows = calibration("MXFP8")
    for size, hardware, hand in (row for row in rows if row[1]):
        title = f"Hand MXFP8 GEMM {size}³, as instructions, on 32 cores of `a5`"
        yield Row(title, float(hand), float(hardware), "Hardware", 1.15, 0.85, A5_CYCLES_PER_MICROSECOND)
    for size, _, hand in (row for row in rows if not row[1]):
        unhinted = estimate("mx_gemm", f"--target=a5 -D SIZE={size}")
        title, source = f"`mx_gemm` {size}³ on `a5`", "Hand MXFP8 GEMM on as many cores, modelled"
        yield Row(title, unhinted, float(hand), source, 1.1, megahertz=A5_CYCLES_PER_MICROSECOND)
    wide, narrow = (
        estimate("few_rows", f"-D WEIGHTS={dtype} --arg T=16 --random-inputs") for dtype in ("bf16", "i8")
    )
    yield Row("`few_rows`, 16 rows, `i8` weights", narrow, wide, "`bf16` weights, modelled", 0.65)


def vector_rows() -> Iterator[Row]:
    for work in VECTOR_WORK:
        microseconds = estimate(work.name, f"--arg {work.size}={work.rows}", with_launch=False)
        bound, name = work.bound()
        title = f"`{work.name}`, {work.rows} rows, without the launch"
        yield Row(title, microseconds, bound, f"Bound of {name}", 1 / 0.85)


def attention_rows() -> Iterator[Row]:
    for length, hardware in ATTENTION_MICROSECONDS.items():
        flags = f"-D DT=f16 -D D=128 -D CAUSAL=false --arg H=1 --arg S={length}"
        best, block = min((estimate("flash_attention", f"{flags} -D BLOCK={b}"), b) for b in ATTENTION_BLOCKS)
        title = f"`flash_attention` f16, length {length}, best `BLOCK` {block}"
        yield Row(title, best, hardware, "Hand-written, on hardware", 1.25)


def operator_cycles(operator: Operator, form: str) -> int:
    flags = [f"-D{name}={value}" for name, value in operator.constants.items()]
    flags += [f"--arg={name}={value}" for name, value in operator.arguments.items()]
    flags += [f'-DFORM="{form}"'] if form else []
    with tempfile.TemporaryDirectory() as scratch:
        for name, values in operator.tables.items():
            np.save(Path(scratch, name), values)
            flags.append(f"--in={name}={scratch}/{name}.npy")
        program = str(ROOT / f"bench/operators/{operator.program}.pto")
        stats = output_of("ptoc", "run", program, "--estimate", "--random-inputs", "--stats=-", *flags)
    return int(json.loads(stats)["cycles"])


def operator_table(cycles: dict[str, int], problems: list[str]) -> str:
    """Adds each row to `cycles`, and each missed target to `problems`."""
    table, ratios = OPERATOR_HEADER, []
    for operator in OPERATORS:
        for form, budget in operator.budgets.items():
            title = f"`{operator.program}` {operator.size} {form}".rstrip()
            cycles[title] = operator_cycles(operator, form)
            time = cycles[title] / CYCLES_PER_MICROSECOND
            ratios.append((time / budget, time / operator.floor))
            if time > MOST_BUDGETS * budget:
                problems.append(f"{title}: more than {MOST_BUDGETS} times its budget")
            table += f"| {title} | {time:.0f} | {budget} | {operator.floor:.0f} "
            table += f"| {time / budget:.2f} | {time / operator.floor:.1f} |\n"
    budgets, floors = map(statistics.geometric_mean, zip(*ratios, strict=True))
    if budgets > 1:
        problems.append("The operators are over their budgets in geometric mean")
    return f"{table}| Geometric mean | | | | **{budgets:.2f}** | **{floors:.1f}** |\n"


def page_with(tables: list[str]) -> str:
    page = PAGE.read_text(encoding="utf-8")
    for table in tables:
        old = re.search(re.escape(table.splitlines()[0]) + r"\n(\|.*\n)*", page)
        if not old:
            sys.exit(f"{PAGE} lacks a table of modelled times")
        page = page.replace(old[0], table)
    return page


def differences(cycles: dict[str, int], tables: list[str]) -> Iterator[str]:
    recorded = json.loads(RECORD.read_text(encoding="utf-8"))
    for workload in recorded | cycles:
        if recorded.get(workload) != cycles.get(workload):
            yield f"{workload}: {cycles.get(workload)} cycles, but the record has {recorded.get(workload)}"
    if page_with(tables) != PAGE.read_text(encoding="utf-8"):
        yield f"{PAGE.relative_to(ROOT)} has another table"


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/ascend", description=__doc__)
    parser.add_argument("--record", action="store_true", help="rewrite the record and the manual's table")
    is_recording = parser.parse_args().record

    rows = [*gemm_rows(), *narrow_rows(), *vector_rows(), *attention_rows()]
    cycles = {row.workload: row.cycles for row in rows}
    problems = [f"{row.workload}: the target is missed" for row in rows if not row.is_met()]
    tables = [HEADER + "".join(f"{row}\n" for row in rows), operator_table(cycles, problems)]
    print(*tables, sep="\n", end="")
    if is_recording:
        RECORD.write_text(json.dumps(cycles, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")
        PAGE.write_text(page_with(tables), encoding="utf-8")

    if changes := list(differences(cycles, tables)):
        problems += [*changes, "If the change is meant, run bench/ascend --record"]
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
