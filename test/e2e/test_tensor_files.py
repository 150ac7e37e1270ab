"""Tensor files as people have them, and what a comparison with them is worth."""

import json
import zipfile

import numpy as np
import pytest

from tensors import load, save, typed

A, B = np.arange(4, dtype=np.float32), np.full(4, 10, np.float32)
ADD = "kernel k(a: f32[4], b: f32[4], out y: f32[4]) { y[:] = a + b }"


def write(work, source):
    (work.folder / "k.pto").write_text(source)
    return "k.pto"


def sum_from(work, *inputs):
    return work.run(write(work, ADD), *(f"--in={each}" for each in inputs))["y"].values.tolist()


def refusal(work, *arguments, status=1):
    return work.ptoc("run", write(work, ADD), *arguments, status=status).stderr


def test_a_key_picks_a_tensor(work):
    save(work.folder / "m:1.safetensors", {"model.norm.weight": typed(A), "dense/kernel:0": typed(B)})
    keys = ["a=m:1.safetensors:model.norm.weight", "b=m:1.safetensors:dense/kernel:0"]
    assert sum_from(work, *keys) == [10, 11, 12, 13]
    assert "no tensor named 'norm'" in refusal(work, "--in=a=m:1.safetensors:norm")


@pytest.mark.parametrize("option", ["--in", "--expect"])
def test_a_file_that_gives_nothing_is_refused(work, option):
    save(work.folder / "m.safetensors", {"model.a": typed(A)})
    assert "NAME=m.safetensors:KEY" in refusal(work, option, "m.safetensors", "--random-inputs")


def test_an_index_leads_to_the_shards_that_are_needed(work):
    (work.folder / "model").mkdir()
    save(work.folder / "model/1.safetensors", {"a": typed(A)})
    save(work.folder / "model/2.safetensors", {"x.b": typed(B)})
    shards = {"a": "1.safetensors", "x.b": "2.safetensors", "c": "absent", "d": "1.safetensors"}
    (work.folder / "model/index.json").write_text(json.dumps({"weight_map": shards}), encoding="utf-8-sig")
    assert sum_from(work, "model/index.json", "b=model/index.json:x.b") == [10, 11, 12, 13]
    assert "cannot read 'model/absent'" in refusal(work, "--in=a=model/index.json:c")
    assert "which has no such tensor" in refusal(work, "--in=a=model/index.json:d")


@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize("write_npz", [np.savez, np.savez_compressed])
def test_npz(work, monkeypatch, write_npz, zip64):
    if zip64:  # As if every size and offset were beyond 4 GiB.
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1)
        monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 1)
    others = {"权重": -A, "text": np.array(["hi"]), "config": {}, "records": np.zeros(2, "i4, f4")}
    write_npz(work.folder / "in.npz", b=B.astype(">f4"), a=A, y=A.astype(float) + B, **others)
    assert sum_from(work, "in.npz") == [10, 11, 12, 13]
    assert sum_from(work, "in.npz", "a=in.npz:权重") == [10, 9, 8, 7]
    work.ptoc("k.pto", "-o", "k")
    assert "matches" in work.call("./k", "--in=in.npz", "--expect=in.npz").stdout


def test_a_damaged_npz_is_refused(work):
    path = work.folder / "in.npz"
    np.savez(path, a=A, b=B)
    sound = path.read_bytes()
    for damaged in (sound[:-30], sound.replace(B.tobytes(), A.tobytes())):
        path.write_bytes(damaged)
        assert "truncated, damaged" in refusal(work, "--in=in.npz")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("archive/data.pkl", "")
    assert "PyTorch .pt file" in refusal(work, "--in=in.npz")


def test_rank_zero_serves_for_one_element(work):
    write(work, "kernel k(s: f32[1], inout total: f32[1]) { total[:] = total + s }")
    save(work.folder / "m.safetensors", {"s": typed(2), "total": typed(3)})
    np.save(work.folder / "want.npy", np.float32(5))
    work.ptoc("run", "k.pto", "--in=m.safetensors", "--expect=want.npy", "--out=m.safetensors")
    assert load(work.folder / "m.safetensors")["total"].values.tolist() == 5
    assert "needs 4" in refusal(work, "--in=a=want.npy", "--random-inputs")


@pytest.mark.parametrize(
    ("dtype", "value", "stored", "status"),
    [
        ("i32", "16777217", np.float64(16777217), 0),
        ("i32", "16777216", np.float64(16777217), 3),
        ("i64", "9007199254740993", np.uint64(9007199254740993), 0),
        ("i64", "-1", np.uint64(2**64 - 1), 3),
        ("f32", "inf", np.float64(1e300), 3),
    ],
)
def test_expected_values_keep_their_precision(work, dtype, value, stored, status):
    write(work, f"kernel k(out y: {dtype}[1]) {{ y[:] = {value} }}")
    np.save(work.folder / "y.npy", [stored])
    work.ptoc("run", "k.pto", "--expect=y.npy", status=status)


def test_random_integers_are_zero_only_where_they_steer(work):
    write(
        work,
        "kernel k(a: i8[64], ids: i32[64], out y: i8[64], out z: i8[64]) {\n"
        " y[:] = a\n z[:] = gather(a, 0, ids)\n}",
    )
    outputs = work.run("k.pto", "--random-inputs", "--reference")
    y, z = outputs["y"].values, outputs["z"].values
    assert y.min() < -100 < 100 < y.max()
    assert (z == y[0]).all()
    work.ptoc("k.pto", "-o", "k")
    assert work.call("./k", "--random-inputs", "--expect=out.safetensors").stderr == ""


@pytest.mark.parametrize("command", [["run", "--verify"], ["run", "--verify=passes"], ["bisect", "--runs=1"]])
def test_a_check_of_zeros_says_so(work, command):
    write(work, "kernel k(x: f32[8], n: i32[1], out y: f32[8]) { for i in loop(n[0]) { y[:] = y + x } }")
    warning = work.ptoc(*command, "k.pto", "--random-inputs").stderr
    assert "'y' holds only zeros" in warning
    assert "leaves 'n' as zeros" in warning
