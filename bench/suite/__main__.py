"""Measures ptoc's host kernels against their peers, then its compiler, runtime and simulator."""

import argparse
import os
import re
import sys

from suite.tools import WORK

TABLES = ["host", "narrow", "tools"]
# Holds the peers to the instructions that ptoc may use.
AVX2_ONLY = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--table", choices=TABLES, help="only this table")
    parser.add_argument(
        "--rows", type=re.compile, default="", metavar="REGEX", help="only the host rows whose names match"
    )
    parser.add_argument(
        "--peers",
        nargs="*",
        choices=["eager", "compile", "openblas", "onnxruntime", "openvino"],
        help="only these peers, or none",
    )
    parser.add_argument("--cpu", choices=["native", "x86-64-v3"], default="native", help="for all contenders")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seconds", type=float, default=0.3, help="for each contender of a row")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    os.environ["OMP_NUM_THREADS"] = str(options.threads)
    os.environ["KMP_BLOCKTIME"] = (
        "20"  # In ms. By default LLVM's OpenMP would spin well into an engine's turn.
    )
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(WORK / f"inductor-{options.cpu}")
    if options.cpu == "x86-64-v3":
        os.environ.update(AVX2_ONLY)

    # Both engines would report their use to their makers. OpenVINO does not if this import fails.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

    # The libraries read the environment as they load.
    from suite import host_table, narrow_table, tools_table

    tables = [options.table] if options.table else ["host"] if options.rows.pattern else TABLES
    if "host" in tables:
        host_table.report(options)
    if "narrow" in tables:
        narrow_table.report(options)
    if "tools" in tables:
        tools_table.report()


main()
