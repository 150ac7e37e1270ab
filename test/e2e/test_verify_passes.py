"""`--verify=passes` blames no pass for a correct program. test/unit/Commands has wrong passes."""

import os

import numpy as np
import pytest

from programs import CASES
from tensors import typed

TARGETS = ["a2a3", "a5", "host"]
SAMPLE = ("mlp_chain", "paged_attention", "select_experts", "embedding_grad", "padding_in_reductions")
NAMES = [
    name for name in CASES if os.environ.get("PTOC_ALL_PROGRAMS") or any(word in name for word in SAMPLE)
]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("target", TARGETS)
def test_program(work, target, name):
    program, build = CASES[name]
    case = build()
    command = ["run", program, f"--target={target}", "--verify=passes", *work.input_flags(case.inputs)]
    if isinstance(case.want, str):
        assert "the pass" not in work.ptoc(*command, status=1).stderr
    else:
        assert "(the module)         agrees" in work.ptoc(*command).stdout


# All rows hold the same numbers in different orders, so only rounding tells their sums apart.
NEAR_TIES = {
    "index": "y[:] = cast(argsort(sums, 0), f32)",
    "branch": "for i in loop(64) { if (sums[i:i + 1] != sums[0:1])[0] { y[i] = 1.0 } }",
    "cancellation": "y[:] = sums - sums[0:1]",
    "check": "for i in loop(64) { assert((sums[i:i + 1] == sums[0:1])[0]) }\n y[:] = sums",
}


@pytest.mark.parametrize("name", NEAR_TIES)
@pytest.mark.parametrize("target", ["a2a3", "host"])
def test_what_rounding_decides_is_not_blamed(work, target, name):
    source = f"kernel k(x: f32[64, 999], out y: f32[64]) {{\n sums = sum(x, 1)\n {NEAR_TIES[name]}\n}}"
    (work.folder / "k.pto").write_text(source)
    random = np.random.default_rng(0)
    row = random.uniform(size=999)
    inputs = work.input_flags({"x": typed([random.permutation(row) for _ in range(64)])})
    command = ["run", "k.pto", f"--target={target}", *inputs]
    work.ptoc(*command, "--verify", status=1 if name == "check" else 3)
    report = work.ptoc(*command, "--verify=passes", status=1 if name == "check" else 0).stdout
    assert "(the module)         agrees, except where rounding decides" in report
