"""Times one layer whose weights are quantised, beside the same layer in bf16."""

import sys
from argparse import Namespace

import torch

import ptoc
from suite.host_table import time_in_turns
from suite.tools import ROOT, WORK, print_header, print_row, run_ptoc
from suite.workload import normal

FORMS = ("bf16", "i8", "u4", "i8 x i8", "u4 x i8")
ROWS = (1, 16, 128)
K, N, GROUP = 4096, 14336, 32
CHECKED_COLUMNS = 64
# Of the largest magnitude in the result. It covers the quantising of activations.
TOLERANCE = 1e-2


def weights(form: str, scales: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """As the program takes them, and their first rows as floats."""
    if form == "bf16":
        w = normal(N, K, dtype="bf16")
        return w, w[:CHECKED_COLUMNS].float()
    if form.startswith("i8"):
        w = torch.randint(-128, 128, (N, K), dtype=torch.int8)
        integers = w[:CHECKED_COLUMNS].view(CHECKED_COLUMNS, -1, GROUP).float()
    else:
        w = torch.randint(256, (N, K // 2), dtype=torch.uint8)
        codes = w[:CHECKED_COLUMNS].view(CHECKED_COLUMNS, -1, GROUP // 2)
        integers = torch.cat([codes & 15, codes >> 4], -1).float() - 8
    return w, (integers * scales[:CHECKED_COLUMNS, :, None]).flatten(1)


def report(options: Namespace) -> None:
    print_header(f"Weights, {K} x {N}", *(f"T = {rows}, ms" for rows in ROWS), "Most workspace, MiB")
    scales, module = normal(N, K // GROUP, dtype="f16"), WORK / "row.ptom"
    for form in FORMS:
        source = ROOT / "bench/programs/narrow_linear.pto", f'-DFORM="{form}"'
        run_ptoc(
            *source, "--target=host", f"--cpu={options.cpu}", "--emit=module", "--layout=dense", "-o", module
        )
        kernel, (w, first_rows) = ptoc.load(module)["narrow_linear"], weights(form, scales)
        cells, workspace = [], 0
        for rows in ROWS:
            x, y = normal(rows, K), torch.zeros(rows, N)
            launch = kernel.bind(x, w, scales, y)
            workspace = max(workspace, launch().workspace_bytes)
            want = x @ first_rows.T
            if not (y[:, :CHECKED_COLUMNS] - want).abs().max() <= TOLERANCE * want.abs().max():
                sys.exit(f"narrow_linear is wrong for {form} and {rows} rows")
            cells.append(f"{time_in_turns({form: launch}, options.seconds)[form] * 1e3:.3g}")
        print_row(f"`{form}`", *cells, f"{workspace / 2**20:.1f}")
