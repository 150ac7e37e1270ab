"""The launchable binary, the module and the folder of kernels, as a user handles them."""

import re
import shutil

import pytest

from harness import LLVM, TARGETS
from matching import close, difference
from programs import CASES
from tensors import typed

MLP, make_mlp_case = CASES["core-mlp_chain-600"]


@pytest.fixture
def mlp(work):
    """The case, and the options that give its inputs."""
    case = make_mlp_case()
    return case, work.input_flags(case.inputs)


@pytest.mark.parametrize("target", TARGETS)
def test_moved_binary_needs_nothing_else(work, mlp, target):
    case, inputs = mlp
    moved_ptoc = shutil.copy(work.binary, work.folder / "copy of ptoc")
    work.call(moved_ptoc, MLP, f"--target={target}", "-o", "mlp")
    assert list(work.folder.glob("mlp.kernels/*.c*"))

    shutil.rmtree(work.folder / "mlp.kernels")
    moved_ptoc.unlink()
    (work.folder / "elsewhere").mkdir()
    moved = (work.folder / "mlp").rename(work.folder / "elsewhere/启动 me")
    outputs = work.outputs(moved, *inputs, env={})
    assert difference(outputs["y"], case.want["y"], close(case.tolerance)) is None
    assert "mlp_chain(x: f32[T, 256]" in work.call(moved, "--help").stdout


def test_each_switch_shows_in_the_statistics(work):
    def stats(*compile_flags, launch_flags=()):
        work.ptoc(MLP, "-o", "mlp", *compile_flags)
        return work.stats("./mlp", "--random-inputs", "--arg=T=200", *launch_flags)

    usual = stats()
    assert stats("--insert-sync-debug")["cycles"] > usual["cycles"]
    assert stats("--no-gm-reuse")["workspace_bytes"] > usual["workspace_bytes"]
    assert (
        stats("--stitch-max=1")["batches"]
        == stats(launch_flags=["--stitch-max=1"])["batches"]
        > usual["batches"]
    )
    assert stats("--stitch-max=1", launch_flags=["--stitch-max=128"])["batches"] == usual["batches"]


def test_each_switch_takes_its_part_out_of_a_task(work):
    def stats(*flags):
        return work.stats(work.binary, "run", MLP, "--estimate", "--arg=T=4000", *flags)

    usual = stats()
    assert (usual["waves"], usual["batches"]) == (1, 1)
    assert stats("--insert-sync-debug")["cycles"] > usual["cycles"]
    # The 63 trips take three turns of the 24 groups.
    assert stats("--no-gm-reuse")["waves"] == stats("--stitch-max=1")["batches"] == 3


@pytest.mark.parametrize("target", TARGETS)
def test_compiling_twice_gives_the_same_bytes(work, target):
    work.ptoc(MLP, f"--target={target}", "-o", "mlp", "-MD")
    first = work.files()
    shutil.rmtree(work.folder / "mlp.kernels")
    work.ptoc(MLP, f"--target={target}", "-o", "mlp", "-MD")
    assert work.files() == first


def test_the_host_has_no_pipes_to_synchronise(work):
    work.ptoc(MLP, "--target=host", "--emit=kernels")
    usual = work.files()
    work.ptoc(MLP, "--target=host", "--emit=kernels", "--insert-sync-debug")
    assert work.files() == usual


@pytest.mark.parametrize("emit", ["exe", "module", "kernels", "tile"])
def test_failed_compile_changes_no_file(work, emit):
    source = work.folder / "k.pto"
    source.write_text("const T = f32\nkernel k(x: f32[8], out y: T[8]) { y[:] = x + 1.0 }\n")
    work.ptoc("k.pto", f"--emit={emit}", "-MD", "-D", "T=i32", status=1)
    assert list(work.files()) == ["k.pto"]

    work.ptoc("k.pto", f"--emit={emit}", "-MD")
    before = work.files()
    work.ptoc("k.pto", f"--emit={emit}", "-MD", "-D", "T=i32", status=1)
    assert work.files() == before


def test_exit_statuses_of_a_launch(work, mlp):
    case, inputs = mlp
    work.ptoc(MLP, "-o", "mlp")
    for launcher in (["./mlp"], [work.binary, "run", MLP], [work.binary, "run", MLP, "--reference"]):
        launch = [*launcher, "--out=y.safetensors"]
        assert "'x'" in work.call(*launch, status=1).stderr
        assert "--stitch-max" in work.call(*launch, *inputs, "--stitch-max=1025", status=2).stderr

        work.input_flags(case.inputs | {"x": typed([[1, 2, 3]])})
        assert "256" in work.call(*launch, *inputs, status=1).stderr
        assert not (work.folder / "y.safetensors").exists()

        work.input_flags(case.inputs | {"y": typed(case.want["y"] + 1)})
        assert "RESULT_MISMATCH" in work.call(*launcher, *inputs, "--expect=in.safetensors", status=3).stderr
        work.input_flags(case.inputs)


@pytest.mark.parametrize(
    "command",
    [["strip", "k"], ["install", "-s", "k", "stripped"], [LLVM / "bin/llvm-strip", "--strip-sections", "k"]],
    ids=["strip", "install", "llvm-strip"],
)
def test_a_stripped_binary_still_runs(work, command):
    (work.folder / "k.pto").write_text("kernel k(out y: i32[2]) { y[:] = 7 }")
    work.ptoc("k.pto", "-o", "k")
    assert work.call(*command).stderr == ""
    assert work.call(f"./{command[-1]}").stdout == "y: i32[2] = [7, 7]\n"


@pytest.mark.parametrize("target", TARGETS)
def test_only_g_keeps_the_text_and_the_folder_of_the_source(work, target):
    (folder := work.folder / "private").mkdir()
    (folder / "lib.pto").write_text("def pick(x, i) { return exp(x[i]) } # secret\n")
    (source := folder / "k.pto").write_text(
        'include "lib.pto"\n'
        "kernel k(x: f32[4, 8], i: int, out y: f32[8]) { # secret\n y[:] = pick(x, i) * 2.0 # secret\n}"
    )
    launch = ["--random-inputs", "--arg=i=4"]
    for emit in ("module", "exe"):
        work.ptoc(source, f"--target={target}", f"--emit={emit}", "-o", "k")
        assert not re.search(rb"secret|pick\(x|/private/", (work.folder / "k").read_bytes())
    assert re.match(r"lib.pto:1:\d+: error: .*\nk.pto:3:", work.call("./k", *launch, status=1).stderr)
    assert "lib.pto:1" in work.call("./k", "--random-inputs", "--arg=i=0", "--profile").stdout

    work.ptoc(source, f"--target={target}", "-g", "-o", "k")
    shown = work.call("./k", *launch, status=1).stderr
    assert "# secret" in shown
    assert shown == work.ptoc("run", source, f"--target={target}", *launch, status=1).stderr
