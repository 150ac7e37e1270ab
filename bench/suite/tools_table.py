"""Times the compiler, the runtime and the simulator."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import torch
from torch._inductor import metrics
from torch._inductor.utils import fresh_cache

from suite.host_table import compiled
from suite.rows import HEADLINE, KERNELS
from suite.tools import WORK, Usage, median_run, print_header, print_row, run_ptoc
from suite.workload import find_program

OUTPUT = ("-o", WORK / "output")
# The constants that set the size of a kernel's tensors. Other sizes are dynamic, and unknown to the compiler.
TEN_TIMES = {
    "arctic_lstm": "H=40960",
    "mla_prolog": "HIDDEN=20480",
    "paged_attention": "KV_HEADS=20",
    "select_experts": "EXPERTS=1600",
    "w8a8_linear": "N=20480",
}


def describe(usage: Usage) -> str:
    return f"{usage.seconds * 1e3:.0f} ms, {usage.mebibytes:.0f} MiB"


def ascend_compiles() -> None:
    print_header("`--emit=module` for `a2a3`", "Usual size", "Ten times the size")
    for row in KERNELS:
        work = row.make()
        command = (*work.source(), "--emit=module", "--layout=dense", *OUTPUT)
        larger = TEN_TIMES.get(work.program)
        print_row(
            work.program,
            describe(median_run(*command)),
            describe(median_run(*command, f"-D{larger}")) if larger else "",
        )


def pypto_compiles() -> None:
    print_header("Compiling for `a2a3`", "ptoc", "PyPTO, s", "Ratio")
    constants = ["-DDT=f16", "-DD=128", "-DBLOCK=128", "-DCAUSAL=false"]
    for name, program, flags in (("softmax", "softmax", []), ("attention", "flash_attention", constants)):
        usage = median_run(find_program(program), *flags, *OUTPUT)
        with TemporaryDirectory() as folder:
            command = (sys.executable, Path(__file__).with_name("pypto_compile.py"), name)
            seconds = float(subprocess.check_output(command, cwd=folder).split()[-1])
        print_row(name, describe(usage), f"{seconds:.2f}", f"{seconds / usage.seconds:.0f}")


def host_compiles() -> None:
    print_header("Source to host binary", "ptoc", "`torch.compile`, s", "Ratio")
    ratios = []
    with fresh_cache():
        torch.compile(torch.sin)(torch.ones(64))  # Its first use prepares headers and probes the compiler.
        for row in HEADLINE:
            work = row.make()
            usage = median_run(*work.source(), "--target=host", *OUTPUT)
            metrics.reset()
            start = time.perf_counter()
            compiled(work)()
            seconds = time.perf_counter() - start
            if metrics.generated_kernel_count:
                ratios.append(seconds / usage.seconds)
                print_row(row.name, describe(usage), f"{seconds:.1f}", f"{ratios[-1]:.1f}")
            else:
                print_row(row.name, describe(usage), "Only calls a library", "")
    print(f"\nGeometric mean {geometric_mean(ratios):.1f}.")


def unrolling() -> None:
    print_header("`long_unroll`", "256 steps", "2560 steps", "Growth")
    for target in ("a2a3", "host"):
        command = (
            find_program("long_unroll"),
            f"--target={target}",
            "--emit=module",
            "--layout=dense",
            *OUTPUT,
        )
        short, long = (median_run(*command, f"-DSTEPS={steps}") for steps in (256, 2560))
        print_row(target, describe(short), describe(long), f"{long.seconds / short.seconds:.1f}")


def launch_seconds(*arguments: str | Path) -> float:
    stats = WORK / "stats.json"
    run_ptoc("run", *arguments, "--random-inputs", "--repeat=5", f"--stats={stats}")
    return float(json.loads(stats.read_text())["seconds_median"])


def task_costs() -> None:
    counts = (10**4, 10**5, 10**6)
    print_header("`many_tasks` on the host, ns for each trip", *(f"{count:,} trips" for count in counts))
    for title, flags in (("As compiled", []), ("Each trip a call of its own", ["--disable-pass=form-tasks"])):
        command: list[str | Path] = [find_program("many_tasks"), "--target=host", *flags]
        print_row(title, *(f"{launch_seconds(*command, f'--arg=N={n}') / n * 1e9:.1f}" for n in counts))


def simulator() -> None:
    print_header("The simulator, with hazard checks", "Usual size", "Ten times the size")
    cube = (find_program("gemm"), "-DDT=f16", "-DK=512", "-DN=512")
    rates = (2 * m * 512 * 512 / launch_seconds(*cube, f"-DM={m}") for m in (512, 5120))
    print_row("f16 matmul, 512³", *(f"{rate / 1e9:.1f} GFLOP/s" for rate in rates))
    rates = (
        2 * t * 1024 * 4 / launch_seconds(find_program("softmax"), f"--arg=T={t}") for t in (4096, 40960)
    )
    print_row("softmax 4096x1024, read and written", *(f"{rate / 1e9:.1f} GB/s" for rate in rates))


def report() -> None:
    for table in (ascend_compiles, pypto_compiles, host_compiles, unrolling, task_costs, simulator):
        table()
