import pytest

from generated.judge import Judge
from generated.statements import generate
from generated.tree import shrunk
from harness import TARGETS

SEEDS_PER_TEST = 30


@pytest.mark.parametrize("first", range(0, 300, SEEDS_PER_TEST))
def test_executors_agree(work, first):
    judge = Judge(work.binary, work.folder)
    kernels = [generate(first + i) for i in range(SEEDS_PER_TEST)]
    for i, fault in enumerate(judge.faults(kernels, TARGETS)):
        assert not fault, f"seed {first + i}: {judge.report(kernels[i], fault)}"


def test_shrinking_keeps_only_what_fails():
    kernels = (generate(seed) for seed in range(300))
    large = max(
        (kernel for kernel in kernels if "matmul" in str(kernel.body)),
        key=lambda kernel: len(str(kernel.body)),
    )
    small = str(shrunk(large, lambda kernel: "matmul" in str(kernel.body)).body)
    assert small.count("matmul") == 1
    assert len(small) < len(str(large.body)) / 4
