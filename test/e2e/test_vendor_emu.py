"""--device=vendor-emu: the emitted C++ on PTO-ISA's device headers, if PTO_ISA_ROOT names them."""

import os
import shlex

import pytest

from generated.judge import Judge
from generated.statements import generate
from harness import ROOT, needs_pto_isa
from matching import close, difference
from programs import CASES

PROGRAMS = {program.stem: program for program, _ in CASES.values()}
STORED = ROOT / "test/lit/Runtime/Inputs/version-1"
EMULATE = ["--device=vendor-emu", "--random-inputs"]
SELECT = """\
kernel k(x: f32[512, 2048], b: f32[2048], out y: f32[512, 2048]) {
  set_vec_tile_shapes(2, 2048)
  sums = exp(x) + b
  y[:] = where(sums < 100, sums, 1.0)
}
"""


def run_edited(work, script, *flags, status):
    """Runs SELECT with its C++ edited by sed on the way to Clang, and gives what ptoc says."""
    (work.folder / "k.pto").write_text(SELECT)
    compiler = work.folder / "editing-clang"
    compiler.write_text(f"""#!/bin/bash
for word; do
  if [[ $word == */cube-side.cpp ]]; then
    (cd "${{word%/*}}" && sed -i -E {shlex.quote(script)} vector_0.cpp ptoc_dispatch.hpp)
  fi
done
exec clang++-19 "$@"
""")
    compiler.chmod(0o755)
    command = [work.binary, "run", "k.pto", *EMULATE, "--verify", *flags]
    return work.call(*command, status=status, env=os.environ | {"CXX": str(compiler)}).stderr


@needs_pto_isa
@pytest.mark.parametrize("name", PROGRAMS)
def test_program(work, name):
    module = work.module(PROGRAMS[name], "vendor-emu")
    for case in (build() for program, build in CASES.values() if program == PROGRAMS[name]):
        inputs = work.input_flags(case.inputs)
        if isinstance(case.want, str):
            assert case.want in work.ptoc("run", module, *inputs, status=1).stderr
            continue
        outputs = work.run(module, *inputs)
        for output, want in case.want.items():
            assert difference(outputs[output], want, close(case.tolerance)) is None, output


@needs_pto_isa
@pytest.mark.parametrize("name", PROGRAMS)
def test_program_instantiates_for_a5(work, name):
    said = work.ptoc(
        PROGRAMS[name],
        "--target=a5",
        "--device=vendor-emu",
        "--emit=module",
        "--layout=dense",
        "-o",
        "k.ptom",
    ).stderr
    assert "its intrinsics are not emulated" in said


@needs_pto_isa
def test_random_programs(work):
    faults = Judge(work.binary, work.folder).faults([generate(seed) for seed in range(40)], ["vendor-emu"])
    assert {seed: fault for seed, fault in enumerate(faults) if fault} == {}


@needs_pto_isa
def test_the_kernel_that_is_edited_below_is_right_as_it_stands(work):
    assert run_edited(work, "", status=0) == ""


@needs_pto_isa
@pytest.mark.parametrize(
    ("script", "wanted"),
    [
        pytest.param(
            r"s/, 2, DYNAMIC> (view[0-9]+)\(2048\)/> \1/",
            ["k.pto:3:", "TCOLEXPANDADD, vadd on V: its dstRepeatStride is 0"],
            id="static columns in TCOLEXPANDADD",
        ),
        pytest.param(
            "/PIPE_V, PIPE_S/d",
            [
                "k.pto:4:",
                "TSELS, scalar_ub on S: it writes",
                "which set_cmpmask on V reads, and nothing orders",
            ],
            id="no flag before TSELS",
        ),
        pytest.param("/set_mask_norm/d", ["has not called set_mask_norm"], id="no opening mode"),
        pytest.param("/set_vector_mask/d", ["has not called set_vector_mask"], id="no opening mask"),
        pytest.param("/set_atomic_none/d", ["TSTORE", "has not called set_atomic_none"], id="no atomic mode"),
        pytest.param(
            "/PIPE_MTE2, PIPE_V/d", ["which copy_gm_to_ubuf_align_b32 on MTE2 writes"], id="no flag"
        ),
        pytest.param("/pipe_barrier.PIPE_V/d", ["on V: it reads", "on V writes"], id="no barrier"),
        pytest.param("/set_flag.PIPE_MTE2/d", ["deadlock: event", "has not been set"], id="no set"),
        pytest.param(r"s/(TASSIGN.view[0-9]+, [0-9]+)/\1 + 4/", ["is no multiple of 32"], id="misaligned"),
        pytest.param(r"s/(TASSIGN.view[0-9]+, [0-9]+)/\1 + 32/", ["but its tile has"], id="outside its tile"),
        pytest.param(
            r"s/gmRows.buffer2_gm/& + 8/", ["of its GM buffer, which has [0, 4194304)"], id="outside GM"
        ),
        pytest.param(r"s/(gmRows.buffer2_gm)[^,]*/\1/", ["nothing orders the two"], id="one place in GM"),
        pytest.param(
            r"s/(gmRows.buffer2_gm[^,]*), 2048/\1, 8/", ["asserts that validCol =="], id="assertion"
        ),
        pytest.param(
            "0,/dcci.static/{/dcci.static/d}", ["in the dispatcher", "no dcci has emptied"], id="no dcci"
        ),
        pytest.param(
            "s/TSELS/vabs(0, 0, 256, 1, 1, 8, 8); &/", ["repeat is 256", "8 bits"], id="a wide field"
        ),
    ],
)
def test_a_fault_is_reported(work, script, wanted):
    said = run_edited(work, script, status=3)
    assert "F70005 HAZARD" in said
    assert [part for part in wanted if part not in said] == [], said


@needs_pto_isa
@pytest.mark.parametrize("device", ["vendor-emu", "vendor-sim"])
def test_a_failed_check_stops_all_cores_with_the_references_error(work, device):
    (work.folder / "k.pto").write_text("""\
kernel k(x: f32[7, 8], a: int, b: int, out y: f32[1000, 8], out z: f32[1000, 8]) {
  y[:] = index_select(x, 0, where(arange(1000) >= a, 7, 1))
  z[:] = index_select(y, 0, where(arange(1000) >= b, -1, 2))
}
""")
    module = work.module("k.pto", device)
    for a, b, status in [(1000, 1000, 0), (700, 3, 1), (1000, 500, 1)]:
        flags = ["--random-inputs", f"--arg=a={a}", f"--arg=b={b}"]
        got = work.ptoc("run", module, *flags, status=status)
        want = work.ptoc("run", "k.pto", "--reference", *flags, status=status)
        assert (got.stdout, got.stderr) == (want.stdout, want.stderr)


@needs_pto_isa
def test_memory_starts_dirty(work):
    assert "RESULT_MISMATCH" in run_edited(work, "/TLOAD/d", status=3)


@needs_pto_isa
def test_an_intrinsic_that_is_not_emulated_is_named(work):
    said = run_edited(work, "s/TSELS/copy_cbuf_to_fbuf(); &/", status=1)
    assert "copy_cbuf_to_fbuf: this intrinsic is not emulated" in said


@needs_pto_isa
@pytest.mark.parametrize("target", ["a2a3", "a5"])
def test_static_assertions_fire(work, target):
    script = "s/<float, (2, 2048|1, 2048)/<int64_t, \\1/;s/float/int64_t/"
    assert "static assertion failed" in run_edited(work, script, f"--target={target}", status=1)


@needs_pto_isa
def test_a_stored_module_gets_the_corrected_cpp(work):
    """Its instruction list has the race in TSELS, and a pitch that TCOLEXPANDADD would cut."""
    work.ptoc("run", STORED / "select.pto", "--reference", "--random-inputs", "--out=y.npy")
    assert "matches" in work.ptoc("run", STORED / "select.ptom", *EMULATE, "--expect=y.npy").stdout


@needs_pto_isa
def test_a_binary_needs_no_compiler_and_is_reproducible(work):
    (work.folder / "k.pto").write_text("kernel k(x: bf16[100], out y: bf16[100]) { y[:] = x * 1e30 }")
    for name in ("first", "second"):
        work.ptoc("k.pto", "--device=vendor-emu", "-o", name)
    assert (work.folder / "first").read_bytes() == (work.folder / "second").read_bytes()
    work.ptoc("run", "k.pto", "--reference", "--random-inputs", "--out=y.safetensors")
    assert "cycles" not in work.stats("env", "-i", "./first", "--random-inputs", "--expect=y.safetensors")


def test_without_clang(work):
    (work.folder / "pto").mkdir()
    (work.folder / "pto/pto-inst.hpp").touch()
    (work.folder / "k.pto").write_text(SELECT)
    command = [work.binary, "k.pto", "--device=vendor-emu", "--pto-isa=."]
    assert "needs Clang 17 or later" in work.call(*command, status=1, env={"PATH": str(work.folder)}).stderr
