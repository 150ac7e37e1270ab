"""What goes wrong on one rank ends them all, with an error that names it, and leaves no file."""

import json
import os
import re
import signal
import subprocess
import time

import numpy as np
import pytest

from harness import TARGETS, Workspace
from ranks import FILES, environment, on_ranks, save_inputs
from tensors import load, typed

SOURCE = """kernel k(x: f32[N], plan: i64[4], counts: i32[world_size()], out y: f32[4], out busy: i64[1]) {
  y[:] = all_reduce(x[:4])
  assert(plan[0] == 0, "too early")
  if plan[1] == 1 {
    y[:] = broadcast(y, plan[2])
  } else if plan[1] == 0 {
    y[:] = all_reduce(y, "max")
  }
  for i in loop(plan[3]) { busy[:] = busy + 1 }
  if plan[1] != 2 {
    assemble(all_reduce(x), [0], y)
    rows, _ = all_to_all(x, counts=counts)
    assemble(rows, [0], y)
    assert(plan[2] != 9, "too late")
  }
}
"""
ENGINES = ["--ranks", "mpirun"]
FOR_EVER = 2**40


@pytest.fixture(scope="module")
def built(request, tmp_path_factory):
    work = Workspace(request.config.getoption("--ptoc").resolve(), tmp_path_factory.mktemp("ranks"))
    (work.folder / "k.pto").write_text(SOURCE)
    for target in TARGETS:
        work.ptoc("k.pto", f"--target={target}", "-g", "-o", target)
    return work.folder


@pytest.fixture(params=["--ranks host", "--ranks a2a3", "--ranks reference", "mpirun host", "mpirun a2a3"])
def command(request, work, built):
    engine, target = request.param.split()
    words = (
        [work.binary, "run", built / "k.pto", "--reference"] if target == "reference" else [built / target]
    )
    return on_ranks(engine, 3, *words, *FILES)


def prepare(work, everywhere=None, **on_rank_1):
    usual = {"x": [1] * 4, "plan": [0] * 4, "counts": [1] * 3} | (everywhere or {})
    types = {"x": "f32", "plan": "i64", "counts": "i32"}
    given = [usual, usual | on_rank_1, usual]
    save_inputs(work, [{name: typed(own[name], types[name]) for name in types} for own in given])


def failure(work, *command, status=1):
    before = work.files()
    errors = work.call(*command, env=environment(), status=status).stderr
    assert work.files() == before
    return errors


FAILURES = {
    "check": ({"plan": [1, 0, 0, 0]}, r"3:\d+: error: F21007 .*: on rank 1: too early"),
    "last check": ({"plan": [0, 0, 9, 0]}, r"14:\d+: error: F21007 .*: on rank 1: too late"),
    "collective": (
        {"plan": [0, 1, 0, 0]},
        r"5:\d+: error: F70020 .*: rank 1 came to broadcast of f32\[4\] from rank 0, "
        r"but ranks 0 and 2 came to all_reduce of f32\[4\] by max\n(.*\n)*.*k.pto:7:",
    ),
    "size": ({"x": [1] * 5}, r"11:\d+: error: F70020 .*: rank 1 came to all_reduce of f32\[5\] .* f32\[4\]"),
    "valid extent": ({"x": [1] * 3}, r"2:\d+: error: F70020 .*: rank 1 came to all_reduce of f32\[3\]"),
    "early end": ({"plan": [0, 2, 0, 0]}, r"7:\d+: error: F70020 .*: rank 1 came to the end of 'k', but"),
    "negative count": ({"counts": [2, -1, 0]}, r"12:\d+: error: F21004 .*: on rank 1: .* negative count -1"),
    "large counts": (
        {"counts": [2, 2, 1]},
        r"12:\d+: error: FC9001 .*: on rank 1: .* 5 rows, but has only 4",
    ),
}


def test_an_error_on_one_rank(work, command):
    for on_rank_1, message in FAILURES.values():
        prepare(work, **on_rank_1)
        assert re.search(r"k\.pto:" + message, failure(work, *command))


def test_roots(work, command):
    prepare(work, {"plan": [0, 1, 0, 0]}, plan=[0, 1, 2, 0])
    assert re.search(r"k.pto:5:.*F70020 .*rank 1 came to .* from rank 2, but", failure(work, *command))
    prepare(work, {"plan": [0, 1, 3, 0]})
    assert re.search(r"k.pto:5:.*on every rank: 'broadcast' needs a root .* got 3", failure(work, *command))


def test_a_time_out(work, command):
    prepare(work, plan=[0, 0, 0, FOR_EVER])
    errors = failure(work, *command, "--rank-timeout=2")
    assert re.search(r"k.pto:11:\d+: error: F70021 .*: rank [02] waited 2 s for rank 1 at all_reduce", errors)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSEGV])
def test_a_rank_that_dies(work, built, how):
    prepare(work, plan=[0, 0, 0, FOR_EVER])
    before = work.files()
    source = SOURCE.replace("  for i in", '  print("here")\n  for i in')
    work.call(work.binary, "-", "--target=host", "-o", built / f"announcing{how}", input=source)
    # The shell becomes the rank, and tells its process first.
    script = 'echo "$OMPI_COMM_WORLD_RANK is $$"; ulimit -c 0; exec "$@"'
    words = on_ranks("mpirun", 3, "sh", "-c", script, "sh", built / f"announcing{how}", *FILES)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, cwd=work.folder, env=environment(), **pipes) as job:
        lines = [job.stdout.readline() for _ in range(6)]
        time.sleep(1)  # The text comes from the twin, which runs before the kernel.
        os.kill(int(next(line for line in lines if line.startswith("1 is ")).split()[-1]), how)
        errors = job.communicate(timeout=60)[1]
    assert job.returncode != 0
    assert re.search(
        r":\d+:\d+: error: F70021 .*: rank [02] was stopped while it waited for rank 1 at", errors
    )
    assert work.files() == before


@pytest.mark.parametrize("engine", ENGINES)
def test_files_of_one_rank(work, built, engine):
    def run(*options, status=1):
        return failure(work, *on_ranks(engine, 3, built / "host", *FILES, *options), status=status)

    prepare(work)
    for rank in (0, 1):
        (work.folder / f"folder{rank}").mkdir()
    assert re.search(r"on rank 2: .*folder2/y\.npy", run("--out=y=folder{rank}/y.npy"))
    for rank in range(3):
        np.save(work.folder / f"busy{rank}.npy", np.array([rank == 1], np.int64))
    assert "on rank 1: compared with 'busy1.npy'" in run("--expect=busy=busy{rank}.npy", status=3)
    (work.folder / "in2.safetensors").unlink()
    assert re.search(r"on rank 2: .*in2\.safetensors", run())


@pytest.mark.parametrize("engine", ENGINES)
def test_rank_0_writes_a_file_that_all_name(work, built, engine):
    prepare(work, plan=[0, 0, 0, 5])
    options = [
        *FILES[:2],
        "--out=all.safetensors",
        "--stats=stats{rank}.json",
        "--trace=trace.json",
        "--profile",
    ]
    report = work.call(*on_ranks(engine, 3, built / "a2a3", *options), env=environment()).stdout
    assert load(work.folder / "all.safetensors")["busy"].values.tolist() == [0]
    stats = [json.loads((work.folder / f"stats{rank}.json").read_text()) for rank in range(3)]
    assert len({each["cycles"] for each in stats}) == 1
    assert stats[0]["link_wait_cycles"] > stats[1]["link_wait_cycles"] > 0
    assert "Rank 1:" in report
    assert "waiting for other ranks" in report
    events = json.loads((work.folder / "trace.json").read_text())["traceEvents"]
    names = {event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"}
    senders = {names[event["pid"]][:6] for event in events if event.get("cat") == "exchange"}
    assert senders == {"rank 0", "rank 1", "rank 2"}


def test_misuse(work, built):
    prepare(work)
    host = [built / "host", *FILES]
    assert "--ranks takes an integer from 1 to 64" in failure(work, *host, "--ranks=65", status=2)
    assert "--rank-timeout takes" in failure(work, *host, "--rank-timeout=0", status=2)
    assert "but mpirun" in failure(work, *on_ranks("mpirun", 2, *host, "--ranks=2"), status=2)
    assert "only Open MPI" in failure(work, "env", "PMI_SIZE=2", *host, status=2)
    assert "the communicator gives" in failure(work, *host, "--arg=world.size=3")
    source = [built / "k.pto", *FILES[:2], "--ranks=3"]
    assert "one rank" in failure(work, work.binary, "run", *source, "--verify=passes", status=2)
    assert "one rank" in failure(work, work.binary, "bisect", *source, status=2)
