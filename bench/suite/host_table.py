"""Times each row on ptoc and its peers, in turns, after checking all their results."""

import sys
import time
from argparse import Namespace
from collections.abc import Callable, Mapping
from functools import partial
from statistics import geometric_mean, median
from typing import Any

import torch
from torch._inductor.cpu_vec_isa import pick_vec_isa

import ptoc
from suite import engines
from suite.limits import Limits, measure_limits
from suite.openblas import openblas_version
from suite.rows import ENGINES, HEADLINE, KERNELS, OPERATORS, VARIATIONS
from suite.tools import WORK, print_header, print_row, processor, run_ptoc
from suite.workload import Outputs, Row, Workload

PEERS = {
    "eager": "Eager",
    "compile": "`torch.compile`",
    "openblas": "OpenBLAS",
    "onnxruntime": "ONNX Runtime",
    "openvino": "OpenVINO",
}
# The contenders' threads spin for a while after their work, and would take cores from the next one's.
PAUSE_SECONDS = 0.05
TURNS = 5
# Of the largest magnitude in the result, by the narrowest type of the inputs.
TOLERANCES = {torch.float32: 2e-5, torch.float16: 2e-3, torch.bfloat16: 1.5e-2}


def is_float(x: Any) -> bool:
    return isinstance(x, torch.Tensor) and x.is_floating_point()


def compiled(work: Workload) -> Callable[[], Outputs]:
    torch.compiler.reset()
    function = torch.compile(work.for_compile or work.function, dynamic=False, fullgraph=True)
    return partial(function, *work.inputs.values())


def peers_of(work: Workload, wanted: list[str] | None) -> dict[str, Callable[[], Outputs]]:
    makers: dict[str, Callable[[], Any]] = {
        "eager": lambda: partial(work.function, *work.inputs.values()),
        "compile": lambda: compiled(work) if work.compiles else None,
        "openblas": lambda: work.openblas,
        "onnxruntime": lambda: work.graph and engines.on_onnx_runtime(work, work.graph),
        "openvino": lambda: work.graph and engines.on_openvino(work, work.graph),
    }
    return {
        name: peer for name, make in makers.items() if (wanted is None or name in wanted) and (peer := make())
    }


def check(name: str, contender: Callable[[], Outputs], work: Workload) -> None:
    inputs = work.inputs.values()
    for state in work.restarts:
        work.inputs[state].zero_()
    expected = work.function(*(x.double() if is_float(x) else x for x in inputs))
    tolerance = max(TOLERANCES[x.dtype] for x in inputs if is_float(x)) if any(map(is_float, inputs)) else 0
    results = contender()
    for key, want in expected.items():
        error = (results[key].double() - want).where(results[key] != want, 0).abs().max()
        if not error <= (tolerance * want[want.isfinite()].abs().max() if is_float(want) else 0):
            sys.exit(f"{work.program}: '{key}' from {name} is off by {error:.3g}")


def time_in_turns(contenders: Mapping[str, Callable[[], object]], seconds: float) -> dict[str, float]:
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(TURNS):
        for name, contender in contenders.items():
            if sum(samples[name]) > seconds:
                continue
            time.sleep(PAUSE_SECONDS)
            contender()  # The caches hold what the previous contender left.
            now = time.perf_counter()
            deadline = now + seconds / TURNS
            while now < deadline:
                start = time.perf_counter()
                contender()
                now = time.perf_counter()
                samples[name].append(now - start)
    return {name: median(times) for name, times in samples.items()}


def allocate_outputs(work: Workload) -> Outputs:
    outputs = {
        name: work.inputs.get(name, torch.zeros(like.shape, dtype=like.dtype))
        for name, like in work.function(*work.inputs.values()).items()
    }
    # ptoc's product is f32 whatever its operands are.
    return {"c": outputs["c"].float()} if work.program == "gemm" else outputs


def measure(row: Row, limits: Limits, options: Namespace) -> float | None:
    """Prints the row, and gives the best peer's time over ptoc's."""
    torch.manual_seed(0)
    work, module = row.make(), WORK / "row.ptom"
    usage = run_ptoc(
        *work.source(),
        "--target=host",
        f"--cpu={options.cpu}",
        "--emit=module",
        "--layout=dense",
        "-o",
        module,
    )
    outputs = allocate_outputs(work)
    arguments = work.inputs | outputs
    (kernel,) = ptoc.load(module).kernels.values()
    # The same tensors that the engines hold as constants.
    weights = {name: ptoc.Constant(arguments[name]) for name in (work.graph.weights if work.graph else ())}
    launch = kernel.bind(**arguments | weights)

    def ours() -> Outputs:
        launch()
        return outputs

    contenders = {"ptoc": ours, **peers_of(work, options.peers)}
    for name, contender in contenders.items():
        check(name, contender, work)
    times = time_in_turns(contenders, options.seconds)

    own = times.pop("ptoc")
    ratio = min(times.values()) / own if times else None
    traffic = work.traffic or sum(getattr(x, "nbytes", 0) for x in arguments.values())
    floor, limit = max((work.flops / limits.flops, "FMA"), (traffic / limits.bandwidth, "memory"))
    print_row(
        row.name,
        f"{own * 1e3:.3g}",
        *(f"{times[peer] * 1e3:.3g}" if peer in times else "" for peer in PEERS),
        (f"**{ratio:.2f}**" if ratio else "") + (f" ({row.target})" if row.target else ""),
        f"{floor / own:.0%} {limit}",
        f"{launch().workspace_bytes / 2**20:.1f}",
        f"{usage.seconds:.2f} s, {usage.mebibytes:.0f} MiB",
    )
    return ratio


def require_fair_peers(options: Namespace) -> None:
    if (options.peers is None or "compile" in options.peers) and not pick_vec_isa():
        sys.exit("torch.compile cannot vectorise with this C++ compiler")
    if "USE_OPENMP" not in openblas_version():
        sys.exit("OpenBLAS has threads of its own, which would take cores from the other contenders")


def report(options: Namespace) -> None:
    require_fair_peers(options)
    limits = measure_limits(options.cpu)
    print(f"PyTorch {torch.__version__} ({torch.backends.cpu.get_cpu_capability()}); {openblas_version()}")
    print(f"{engines.versions()}; {processor()}")
    print(f"{options.threads} threads: {limits.flops / 1e9:.0f} GFLOP/s, {limits.bandwidth / 1e9:.0f} GB/s")
    titles = ("Ratio (target)", "Share of the limit", "Workspace, MiB", "Compiling")
    for group in (HEADLINE, ENGINES, VARIATIONS, KERNELS, OPERATORS):
        if rows := [row for row in group if options.rows.search(row.name)]:
            print_header("Workload", "ptoc, ms", *PEERS.values(), *titles)
            if ratios := [ratio for row in rows if (ratio := measure(row, limits, options))]:
                print(f"\nGeometric mean {geometric_mean(ratios):.2f}, lowest {min(ratios):.2f}.")
