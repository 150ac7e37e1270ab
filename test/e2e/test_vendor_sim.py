"""--device=vendor-sim: the emitted C++ on PTO-ISA's CPU simulator, if PTO_ISA_ROOT names its headers."""

import os

import pytest

from harness import PTO_ISA_ROOT, ROOT, needs_pto_isa
from matching import close, difference
from programs import CASES

SOFTMAX = ROOT / "examples/softmax.pto"
PROGRAMS = {program.stem: program for program, _ in CASES.values()}


@needs_pto_isa
@pytest.mark.parametrize("name", PROGRAMS)
def test_program(work, name):
    module = work.module(PROGRAMS[name], "vendor-sim")
    for case in (build() for program, build in CASES.values() if program == PROGRAMS[name]):
        inputs = work.input_flags(case.inputs)
        if isinstance(case.want, str):
            failure = work.ptoc("run", module, *inputs, status=1).stderr
            on_simulator = work.ptoc("run", module, "--device=sim", *inputs, status=1).stderr
            assert case.want in failure
            assert on_simulator.startswith(failure)
            continue
        outputs = work.run(module, *inputs)
        for output, want in case.want.items():
            assert difference(outputs[output], want, close(case.tolerance)) is None, output
        counts = [
            work.stats(work.binary, "run", module, *inputs, *device) for device in ([], ["--device=sim"])
        ]
        for key in ("tasks", "waves", "batches"):
            assert counts[0][key] == counts[1][key], key


@needs_pto_isa
def test_a_binary_needs_no_compiler_and_is_reproducible(work):
    (work.folder / "twice.pto").write_text("kernel twice(x: f32[100], out y: f32[100]) { y[:] = x * 2 }")
    for name in ("first", "second"):
        work.ptoc("twice.pto", "--device=vendor-sim", f"--pto-isa={PTO_ISA_ROOT}/include", "-o", name)
    assert (work.folder / "first").read_bytes() == (work.folder / "second").read_bytes()
    work.ptoc("run", "twice.pto", "--reference", "--random-inputs", "--out=y.npy")
    assert "cycles" not in work.stats("env", "-i", "./first", "--random-inputs", "--expect=y.npy")


def test_missing_headers(work, monkeypatch):
    def refusal(*flags):
        return work.ptoc(SOFTMAX, "--device=vendor-sim", *flags, status=1).stderr

    for variable in ("PTO_ISA_ROOT", "ASCEND_HOME_PATH"):
        monkeypatch.delenv(variable, raising=False)
    assert "none of --pto-isa, PTO_ISA_ROOT and ASCEND_HOME_PATH is set" in refusal()
    monkeypatch.setenv("ASCEND_HOME_PATH", "a")
    assert "ASCEND_HOME_PATH is 'a', which has no include/pto/pto-inst.hpp" in refusal()
    monkeypatch.setenv("PTO_ISA_ROOT", "b")
    assert "PTO_ISA_ROOT is 'b'" in refusal()
    assert "--pto-isa is 'c'" in refusal("--pto-isa=c")
    assert work.files() == {}


@pytest.mark.parametrize(
    ("dtype", "compiler", "message"),
    [("bf16", "clang++-19", "takes for f16"), ("f32", "false", "needs GCC 13 or Clang 17")],
)
def test_an_unfit_compiler(work, dtype, compiler, message):
    (work.folder / "pto").mkdir()
    (work.folder / "pto/pto-inst.hpp").touch()
    (work.folder / "k.pto").write_text(f"kernel k(x: {dtype}[100], out y: {dtype}[100]) {{ y[:] = x + x }}")
    command = [work.binary, "k.pto", "--device=vendor-sim", "--pto-isa=."]
    refusal = work.call(*command, status=1, env=os.environ | {"CXX": compiler}).stderr
    assert message in refusal
    assert f"CXX is '{compiler}'" in refusal


def test_the_host_has_no_devices(work):
    assert "is for Ascend" in work.ptoc(SOFTMAX, "--target=host", "--device=vendor-sim", status=2).stderr
