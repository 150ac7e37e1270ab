"""The launchable binary, the module and the folder of kernels, as a user handles them."""

import shutil

import pytest

from harness import TARGETS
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


def test_each_switch_shows_in_the_statistics(work, mlp):
    def stats(*compile_flags, launch_flags=()):
        work.ptoc(MLP, "-o", "mlp", *compile_flags)
        return work.stats("./mlp", *mlp[1], *launch_flags)

    usual = stats()
    assert stats("--insert-sync-debug")["cycles"] > usual["cycles"]
    assert stats("--no-gm-reuse")["workspace_bytes"] > usual["workspace_bytes"]
    assert (
        stats("--stitch-max=1")["batches"]
        == stats(launch_flags=["--stitch-max=1"])["batches"]
        > usual["batches"]
    )
    assert stats("--stitch-max=1", launch_flags=["--stitch-max=128"])["batches"] == usual["batches"]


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
