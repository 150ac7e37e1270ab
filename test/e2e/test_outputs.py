"""No output destroys an input, another output or a tensor, and none gets lost in silence."""

import json
import os
import shutil
import stat

import numpy as np
import pytest

from tensors import load, save, typed

RUN = ["run", "k.pto", "--in=m.safetensors"]


@pytest.fixture(autouse=True)
def files(work):
    (work.folder / "lib.pto").write_text("def twice(t) { return t * 2.0 }")
    (work.folder / "k.pto").write_text(
        'include "lib.pto"\n'
        "kernel k(w: f32[4], inout s: f32[4], out y: f32[4]) {\n s[:] = s + w\n y[:] = twice(s)\n}"
    )
    ones = np.ones(4, np.float32)
    save(work.folder / "m.safetensors", {"odd": typed([1, 2, 3], "i8"), "w": typed(ones), "s": typed(ones)})
    np.save(work.folder / "ones.npy", ones)
    np.savez(work.folder / "arrays.npz", w=ones)
    (work.folder / "index.json").write_text('{"weight_map": {"w": "m.safetensors"}}')
    (work.folder / "link").symlink_to("m.safetensors")
    (work.folder / "dangling").symlink_to("new")
    os.link(work.folder / "k.pto", work.folder / "hard")


def header_of(path):
    raw = path.read_bytes()
    length = int.from_bytes(raw[:8], "little")
    return json.loads(raw[8 : 8 + length]), raw[8 + length :]


@pytest.mark.parametrize("name", ["m.safetensors", "./m.safetensors", "link"])
def test_a_checkpoint_keeps_its_other_tensors_its_metadata_and_its_mode(work, name):
    path = work.folder / "m.safetensors"
    header, data = header_of(path)
    fp8 = {"dtype": "F8_E4M3", "shape": [2], "data_offsets": [len(data), len(data) + 2]}
    text = json.dumps(header | {"__metadata__": {"format": "pt"}, "fp8": fp8}).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + data + b"ab")
    path.chmod(0o640)

    work.ptoc(*RUN, "--out", name)
    header, data = header_of(path)
    assert (header.pop("__metadata__"), header["fp8"]["dtype"]) == ({"format": "pt"}, "F8_E4M3")
    stored = {key: data[slice(*entry["data_offsets"])] for key, entry in header.items()}
    floats = {key: np.full(4, value, np.float32).tobytes() for key, value in [("w", 1), ("s", 2), ("y", 4)]}
    assert stored == floats | {"odd": bytes([1, 2, 3]), "fp8": b"ab"}
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_an_inout_tensor_may_replace_its_own_value(work):
    work.ptoc(
        *RUN, "--in=s=ones.npy", "--out=s=ones.npy", "--out=y=a.safetensors:x.y", "--out=s=./a.safetensors"
    )
    assert np.load(work.folder / "ones.npy").tolist() == [2] * 4
    assert sorted(load(work.folder / "a.safetensors")) == ["s", "x.y"]


@pytest.mark.parametrize(
    "command",
    [
        [*RUN, "--stats=link"],
        [*RUN, "--trace=./m.safetensors"],
        [*RUN, "--out=y=link"],
        [*RUN, "--out=y=m.safetensors:w"],
        [*RUN, "--in=w=ones.npy", "--out=y=./ones.npy"],
        [*RUN, "--expect=y=ones.npy", "--out=y=ones.npy"],
        [*RUN, "--in=index.json", "--out=index.json"],
        [*RUN, "--stats=arrays.npz"],
        [*RUN, "--out=hard"],
        [*RUN, "--reference", "--stats=lib.pto"],
        [*RUN, "--stats=new", "--trace=dangling"],
        [*RUN, "--stats=-", "--out=/dev/fd/1"],
        ["k.pto", "-o", "hard"],
        ["k.pto", "--emit=module", "-o", "m.safetensors"],
        ["k.pto", "-MD", "-MF", "./lib.pto"],
        ["k.pto", "-MD", "-MF", "dangling", "-o", "new"],
        ["k.pto", "-MD", "-MF", "k.kernels"],
        ["k.pto", "--dump-graphs=k.kernels/"],
        ["graph", "k.pto", "--format=dot", "-o", "lib.pto"],
        ["bisect", *RUN[1:], "--report=link"],
        ["bisect", *RUN[1:], "--report=lib.pto"],
    ],
    ids=" ".join,
)
def test_an_output_that_would_destroy_something_is_refused(work, command):
    before = work.files()
    assert "BAD_USAGE" in work.ptoc(*command, status=2).stderr
    assert work.files() == before


def test_the_files_of_folders_are_guarded_too(work):
    work.ptoc("k.pto", "--dump-graphs=dump")
    before = work.files()
    kernel = next(work.folder.glob("k.kernels/*.cpp"))
    work.ptoc("k.pto", "-MD", "-MF", kernel, status=2)
    work.ptoc("k.pto", "--dump-graphs=dump", "--emit=tile", "-o", "dump/program.json", status=2)
    work.ptoc("graph", "dump", "--format=dot", "-o", "dump/program.json", status=2)
    assert work.files() == before


def test_a_program_never_overwrites_itself_or_its_standard_input(work):
    shutil.copy(work.binary, work.folder / "ptoc")
    work.ptoc("k.pto", "-o", "k")
    before = work.files()
    work.call("./ptoc", "k.pto", "-o", "ptoc", status=2)
    work.call("./k", "--random-inputs", "--stats=k", status=2)
    work.call("sh", "-c", "./ptoc - -o hard < k.pto", status=2)
    assert work.files() == before


def test_new_files_follow_the_umask_and_old_ones_keep_their_mode(work):
    def modes(umask):
        work.call(work.binary, "k.pto", "-MD", umask=umask)
        return [stat.S_IMODE((work.folder / name).stat().st_mode) for name in ("k", "k.d")]

    assert modes(0o027) == modes(0) == [0o750, 0o640]
    (work.folder / "k").chmod(0o600)
    assert modes(0) == [0o700, 0o640]


@pytest.mark.parametrize("redirection", ["> /dev/full", ">&-"])
def test_a_failed_write_to_standard_output_is_an_error(work, redirection):
    work.ptoc("k.pto", "-o", "k")
    for command in [
        ["./k", "--random-inputs", "--stats=new"],
        ["./k", "--help"],
        [work.binary, "--version"],
        [work.binary, "explain"],
        [work.binary, *RUN],
        [work.binary, "bisect", *RUN[1:], "--runs=1", "--report=new"],
    ]:
        failure = work.call("sh", "-c", f'"$@" {redirection}', "sh", *command, status=1)
        assert "cannot write" in failure.stderr
    assert not (work.folder / "new").exists()
