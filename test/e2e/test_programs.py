"""Runs the programs in programs/ and examples/ on every executor."""

import re
import shlex

import pytest

from harness import EXECUTORS, ROOT, TARGETS, executor_flag
from matching import close, difference
from programs import CASES
from tensors import to_bytes

COMPILE_SWITCHES = ["--insert-sync-debug", "--no-gm-reuse"]
LAUNCH_SWITCHES = ["--stitch-max=1", "--threads=1", "--seed=5"]
STAGES = ["tensor", "tile", "block", "execute"]

PROGRAMS = {program.stem: program for program, _ in CASES.values()}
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
    for switch in COMPILE_SWITCHES:
        assert bits(work.run(program, executor_flag(executor), *inputs, switch)) == bits(outputs), switch


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("target", TARGETS)
def test_each_graph_compiles_to_the_same_module(work, target, name):
    flag = f"--target={target}"
    module = (work.folder / work.module(PROGRAMS[name], target)).read_bytes()
    for stage in STAGES:
        graph = work.ptoc(PROGRAMS[name], flag, f"--emit={stage}", "-o", "-").stdout
        (work.folder / "graph.ptog").write_text(graph)
        assert work.ptoc("graph.ptog", f"--emit={stage}", "--passes=", "-o", "-").stdout == graph, stage
        assert (work.folder / work.module("graph.ptog", target)).read_bytes() == module, stage


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.parametrize("target", TARGETS)
def test_example_command(work, target, name):
    (command,) = re.findall(r"^# +ptoc (.*)", (ROOT / "examples" / name).read_text(), re.MULTILINE)
    assert f"ptoc {command}\n" in (ROOT / "examples/README.md").read_text()
    (work.folder / "examples").symlink_to(ROOT / "examples")
    assert "matches the reference" in work.ptoc(*shlex.split(command), f"--target={target}").stdout
