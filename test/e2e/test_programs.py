"""Runs the programs in programs/ and examples/ on every executor."""

import re
import shlex

import pytest

from harness import EXECUTORS, ROOT, TARGETS, executor_flag
from matching import close, difference
from programs import CASES
from tensors import to_bytes

COMPILE_SWITCHES = {"a2a3": ["--insert-sync-debug", "--no-gm-reuse"], "host": ["--no-gm-reuse"]}
LAUNCH_SWITCHES = ["--stitch-max=1", "--threads=1", "--seed=5"]
STAGES = ["tensor", "tile", "block", "execute"]

EXAMPLES = [path.name for path in sorted(ROOT.glob("examples/*.pto")) if "\nkernel " in path.read_text()]


def bits(outputs):
    return {name: to_bytes(tensor) for name, tensor in outputs.items()}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("executor", EXECUTORS)
def test_program(work, executor, name):
    program, build = CASES[name]
    case = build()
    inputs = work.input_flags(case.inputs)
    if isinstance(case.want, str):
        failure = work.ptoc("run", program, executor_flag(executor), *inputs, "--out=y.safetensors", status=1)
        assert re.search(rf"\.pto:\d+:\d+: error: .*{case.want}", failure.stderr)
        assert failure.stderr == work.ptoc("run", program, "--reference", *inputs, status=1).stderr
        assert list(work.files()) == ["in.safetensors"]
        return

    launch = work.prepare(program, executor)
    outputs = work.run(*launch, *inputs)
    for output, want in case.want.items():
        assert difference(outputs[output], want, close(case.tolerance)) is None, output
    if executor == "reference":
        return
    for switch in LAUNCH_SWITCHES:
        assert bits(work.run(*launch, *inputs, switch)) == bits(outputs), switch
    for switch in COMPILE_SWITCHES[executor]:
        assert bits(work.run(program, executor_flag(executor), *inputs, switch)) == bits(outputs), switch

    # Each graph is made from the text of the one before, so all four are read back.
    graph = program
    for stage in STAGES:
        work.ptoc(graph, executor_flag(executor), f"--emit={stage}", "-o", f"{stage}.ptog")
        graph = f"{stage}.ptog"
    assert bits(work.run(graph, *inputs)) == bits(outputs), "by way of graph text"


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize("target", TARGETS)
def test_example_command(work, target, name):
    (command,) = re.findall(r"^# +ptoc (.*)", (ROOT / "examples" / name).read_text(), re.MULTILINE)
    assert f"ptoc {command}\n" in (ROOT / "examples/README.md").read_text()
    (work.folder / "examples").symlink_to(ROOT / "examples")
    assert "matches the reference" in work.ptoc(*shlex.split(command), f"--target={target}").stdout
