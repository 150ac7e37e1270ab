"""--device=npu, against stand-ins for CANN's compiler and libraries. Nothing here runs on an NPU."""

import os

import numpy as np
import pytest

from harness import PTO_ISA_ROOT, ROOT, needs_pto_isa
from matching import close, difference
from programs import CASES
from tensors import Typed

SOURCE = """
kernel scale(x: f32[N], inout y: f32[N]) {
    y[:] = y + x * 2
}
"""
X, Y = (Typed(np.arange(start, start + 100, dtype=np.float32), "f32") for start in (0, 7))
REPORT_BYTES = 64 + 60 * 64
CALLS = [
    "aclInit",
    "aclrtSetDevice 0",
    "rtGetAiCoreCount",
    "rtGetC2cCtrlAddr",
    *["aclrtMalloc 400", "aclrtMemcpy in 400"] * 2,
    "aclrtMalloc",
    "aclrtMallocHost",
    "aclrtCreateEventExWithFlag",
    "aclrtMemcpyAsync in",
    "launch 20 on 0",
    f"aclrtMemcpyAsync out {REPORT_BYTES}",
    "aclrtRecordEvent",
    "aclrtSynchronizeStream",
    "aclrtQueryEventStatus",
    "aclrtMemcpy out 400",
]
CLEANUP = [*["aclrtFree"] * 3, "aclrtDestroyEvent", "aclrtFreeHost", "aclrtResetDevice 0"]


@pytest.fixture
def log(work, cann, monkeypatch):
    """Installs the stand-ins. Gives a function that takes the calls made so far."""
    path = work.folder / "calls"
    monkeypatch.delenv("PTO_ISA_ROOT", raising=False)
    monkeypatch.setenv("ASCEND_HOME_PATH", str(cann))
    monkeypatch.setenv("STAND_IN_LOG", str(path))
    (work.folder / "scale.pto").write_text(SOURCE)

    def take():
        calls = path.read_text().splitlines()
        path.unlink()
        return calls

    return take


@pytest.fixture
def launch(work, log):
    work.ptoc("scale.pto", "--device=npu", "-o", "scale")
    return ["./scale", *work.input_flags({"x": X, "y": Y})]


def names(calls):
    return [call.split()[0] for call in calls]


def test_calls_in_order(work, log, launch):
    outputs = work.outputs(*launch)
    calls = log()
    assert len(calls) == len(CALLS + CLEANUP)
    assert [call[: len(want)] for call, want in zip(calls, CALLS + CLEANUP, strict=True)] == CALLS + CLEANUP
    assert (outputs["y"].values == Y.values).all(), "what the cores leave alone comes back as it was"


def test_a_repeated_launch_allocates_nothing(work, log, launch):
    stats = work.stats(*launch, "--repeat=3")
    calls = names(log())
    assert (calls.count("aclrtMalloc"), calls.count("launch")) == (3, 4)
    assert "cycles" not in stats


def test_each_failure_is_named_and_cleaned_up(work, log, launch, monkeypatch):
    for index, function in enumerate(names(CALLS)):
        monkeypatch.setenv("STAND_IN_FAIL_AT", str(index))
        message = work.call(*launch, "--out=y.npy", status=1).stderr
        assert "DEVICE_UNAVAILABLE" in message
        if function == "launch":
            assert "the kernel did not run" in message
        else:
            assert function in message
            assert "507899" in message
            assert "told to fail" in message
        calls = names(log())
        assert calls.count("aclrtFree") == names(CALLS[:index]).count("aclrtMalloc")
        assert calls.count("aclrtResetDevice") == (index > 1)
        assert "aclFinalize" not in calls
        assert not (work.folder / "y.npy").exists()


def test_a_full_device(work, launch):
    fault = {"STAND_IN_FAIL_AT": str(CALLS.index("aclrtMalloc 400")), "STAND_IN_STATUS": "207001"}
    message = work.call(*launch, status=1, env=os.environ | fault).stderr
    assert "OUT_OF_MEMORY" in message
    assert "400 bytes" in message


def test_acl_that_the_application_started_is_left_running(work, log, launch):
    work.call(*launch, env=os.environ | {"STAND_IN_FAIL_AT": "0", "STAND_IN_STATUS": "100002"})
    assert log()[-1] == "aclrtResetDevice 0"


def test_the_device_and_the_context_of_the_application_are_kept(work, log, launch):
    """The stand-in aborts if work is done in the application's context, or the thread is left in another."""
    work.call(*launch, env=os.environ | {"STAND_IN_DEVICE": "3"})
    calls = log()
    assert [call for call in calls if "etDevice" in call] == ["aclrtGetDevice", "aclrtSetDevice 3"]
    assert "launch 20 on 3" in calls


def test_a_library_from_wrong_cpp_is_built_again(work, log, monkeypatch):
    """The stored library is no shared object, so it cannot be what runs."""
    launch = ["run", ROOT / "test/lit/Runtime/Inputs/version-1/select-npu.ptom", "--random-inputs"]
    work.ptoc(*launch)
    assert "launch 20 on 0" in log()
    monkeypatch.setenv("PTO_ISA_ROOT", "absent")
    assert "have to be built again" in work.ptoc(*launch, status=1).stderr
    work.ptoc(*launch, "--device=sim")


def test_empty_tensors_take_no_device_memory(work, log, launch):
    work.call("./scale", "--random-inputs", "--arg=N=0")
    assert "aclrtMalloc" not in names(log())


def test_the_makefile_builds_as_ptoc_does(work, cann, launch):
    def flags():
        words = (work.folder / "calls.bisheng").read_text().splitlines()
        return [word for word in words[:-3] if not word.startswith("-ffile-prefix-map")]

    by_ptoc = flags()
    assert {"-xcce", "-std=c++17", "-fwrapv", "--cce-aicore-arch=dav-c220", f"-I{cann}/include"} <= {*by_ptoc}
    (work.folder / "calls.bisheng").unlink()
    work.call("make", "-C", "scale.kernels", f'BISHENG="{cann}/bin/bisheng"')
    assert flags() == by_ptoc
    assert (work.folder / "scale.kernels/libkernels-npu.so").exists()


def test_the_device_can_be_changed_at_launch(work, log, launch):
    assert (work.outputs(*launch, "--device=sim")["y"].values == Y.values + 2 * X.values).all()
    work.ptoc("scale.pto", "-o", "scale")
    work.call(*launch, "--device=npu")
    assert "launch 20 on 0" in log()


def test_a_failing_compiler_leaves_no_output(work, log, monkeypatch):
    monkeypatch.setenv("STAND_IN_CXX", "c++ -include absent.h")
    message = work.ptoc("scale.pto", "--device=npu", "-o", "scale", status=1).stderr
    assert "TOOL_FAILED" in message
    assert "bisheng" in message
    assert "absent.h" in message
    assert not list(work.folder.glob("scale.kernels"))
    assert not (work.folder / "scale").exists()


def test_without_cann(work, launch, monkeypatch):
    monkeypatch.setenv("ASCEND_HOME_PATH", str(work.folder))
    monkeypatch.setenv("PATH", str(work.folder))
    assert "needs CANN's libascendcl.so" in work.call(*launch, status=1).stderr
    assert "has no bin/bisheng" in work.ptoc("scale.pto", "--device=npu", status=1).stderr
    monkeypatch.delenv("ASCEND_HOME_PATH")
    assert "ASCEND_HOME_PATH is not set" in work.ptoc("scale.pto", "--device=npu", status=1).stderr


@needs_pto_isa
@pytest.mark.parametrize("program", ["scalar_stores", "routed_ffn"])
def test_values_through_device_memory(work, log, monkeypatch, program):
    """These read scalars that they compute. The cores are PTO-ISA's, and fewer than the model's."""
    compiler = os.environ.get("CXX", "clang++-19")
    monkeypatch.setenv(
        "STAND_IN_CXX", f"{compiler} -std=c++23 -w -D__CPU_SIM -I{PTO_ISA_ROOT}/include -static-libstdc++"
    )
    source, build = next(case for case in CASES.values() if case[0].stem == program)
    case = build()
    outputs = work.run(source, "--device=npu", *work.input_flags(case.inputs))
    for name, want in case.want.items():
        assert difference(outputs[name], want, close(case.tolerance)) is None, name
