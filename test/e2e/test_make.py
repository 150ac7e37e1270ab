"""What a Makefile relies on: its rules, parallel and reproducible compiles, and whole outputs."""

import contextlib
import os
import shutil
import signal
import subprocess
import time

import pytest

from harness import ROOT, TARGETS, TIMEOUT_SECONDS

KINDS = ["exe", "module", "kernels", "tensor", "tile", "block", "execute"]
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@pytest.fixture
def sources(work):
    for name in ("layer.pto", "activations.pto"):
        shutil.copy(ROOT / "examples/make" / name, work.folder)


def snapshot(folder):
    """All that make or a user can see: the time of every file and folder, and each file's bytes."""
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
        if path.name != "tmp"
    }


@pytest.mark.parametrize(
    "name", ["a b", "a#b", "a$b", "a:b", "a\\b", "a\\ b", "a\\#b", "a%b", "a*b", "a[1]", "a|b", "(a)", "'层'"]
)
def test_make_reads_the_names_back(work, sources, name):
    (work.folder / name).mkdir()
    included = (work.folder / "activations.pto").rename(work.folder / name / "activations.pto")
    output = f"{name}/out.ptom"
    work.ptoc("layer.pto", "-I", name, "--emit=module", "-o", output, "-MD", "-MP", "-MF", "rule.d")
    (work.folder / "Makefile").write_text("include rule.d\n%.ptom:\n\tfalse\n")
    work.call("make", "-q", output)
    os.utime(included, (2**32, 2**32))
    work.call("make", "-q", output, status=1)
    included.unlink()  # Without -MP, the status would be 2.
    work.call("make", "-q", output, status=1)


def test_name_that_make_cannot_read_is_refused(work, sources):
    failure = work.ptoc("layer.pto", "--emit=module", "-o", "a;b", "-MD", status=1)
    assert "a Makefile rule cannot name the file 'a;b'" in failure.stderr


def test_parallel_compiles_are_silent_and_reproducible(work, sources):
    """The same rules run in two folders, on sources of different ages, once in turn and once all at once."""
    outputs = [f"{target}-{kind}" for target in TARGETS for kind in KINDS]
    (work.folder / "Makefile").write_text(
        f"all: {' '.join(outputs)}\n{' '.join(outputs)}: layer.pto\n"
        "\t@'$(PTOC)' $< --target=$(subst -, --emit=,$@) -o $@ -MD -MP\n-include *.d\n"
    )
    results = []
    for age, (folder, jobs) in enumerate([("one", "-j1"), ("another folder", "-j")]):
        (work.folder / folder / "tmp").mkdir(parents=True)
        for name in ("Makefile", "layer.pto", "activations.pto"):
            os.utime(shutil.copy(work.folder / name, work.folder / folder), (age * 10**9, age * 10**9))
        make = ["make", "-s", "-C", folder, f"PTOC={work.binary}", f"TMPDIR={work.folder / folder / 'tmp'}"]
        done = work.call(*make, jobs)
        assert done.stdout + done.stderr == ""
        work.call(*make, "-q")
        files = work.files().items()
        results.append({name.removeprefix(folder): data for name, data in files if name.startswith(folder)})
    assert results[0] == results[1]
    assert len(results[0]) > 2 * len(outputs)


@pytest.mark.parametrize("kind", KINDS)
def test_failure_to_write_changes_nothing(work, sources, kind):
    command = [work.binary, "layer.pto", f"--emit={kind}", "-o", "out", "-MD"]
    work.call(*command)
    os.utime(work.folder / "out", (0, 0))
    before = snapshot(work.folder)
    work.call(*command, "-MF", "absent/out.d", status=1)
    assert "File too large" in work.call("prlimit", "--fsize=100", *command, status=1).stderr
    assert snapshot(work.folder) == before


def interrupt(work, arguments, number, is_ready, **environment):
    """Signals ptoc alone, as make does, and checks that it dies of the signal without a word."""
    process = subprocess.Popen(
        ["env", "--default-signal", work.binary, *arguments],
        cwd=work.folder,
        env=os.environ | environment,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    try:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not is_ready():
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.01)
        process.send_signal(number)
        assert process.communicate(timeout=TIMEOUT_SECONDS)[1] == b""
        assert process.returncode == -number
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("number", SIGNALS)
@pytest.mark.parametrize("kind", ["exe", "module"])
def test_interrupt_while_the_c_compiler_runs(work, sources, kind, number):
    arguments = ["layer.pto", f"--emit={kind}", "-o", "out", "-MD"]
    work.ptoc(*arguments)
    (temporary := work.folder / "tmp").mkdir()
    before = snapshot(work.folder)
    interrupt(
        work,
        [*arguments, "--target=host"],
        number,
        lambda: any(log.read_text() for log in temporary.glob("*/log0")),
        TMPDIR=str(temporary),
        CC="echo started; sleep 1000; cc",
    )
    assert snapshot(work.folder) == before


@pytest.mark.parametrize("number", SIGNALS)
@pytest.mark.parametrize("kind", ["exe", "module", "tile"])
def test_interrupt_while_the_output_is_written(work, sources, kind, number):
    """The rule goes to a pipe that nobody reads, which stops ptoc with the new output beside the old."""
    arguments = ["layer.pto", f"--emit={kind}", "-o", "out"]
    work.ptoc(*arguments)
    os.mkfifo(work.folder / "pipe")
    before = snapshot(work.folder)
    interrupt(work, [*arguments, "-MD", "-MF", "pipe"], number, lambda: any(work.folder.glob(".ptoc-*")))
    assert snapshot(work.folder) == before
