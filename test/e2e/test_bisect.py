"""Injected faults, and what `ptoc bisect` makes of them."""

import json
import math
import os
import sys

import numpy as np
import pytest

from harness import ROOT

CORE = ROOT / "test/e2e/programs/core"
MLP_CHAIN = [CORE / "mlp_chain.pto", "--random-inputs", "--arg=T=70"]
TWO_STAGES = [CORE / "two_stages.pto", "--random-inputs"]
PAGED_ATTENTION = [
    ROOT / "examples/paged_attention.pto",
    *["--in", ROOT / "examples/inputs/paged_attention.safetensors", "--random-inputs", "--arg=PAGES=6"],
]
SWITCHES = ["none", "--insert-sync-debug", "--no-gm-reuse", "--stitch-max=1"]
VERDICTS = ["not-reproduced", "sync", "gm-reuse", "stitch"]
FAULTS = [("sync", MLP_CHAIN), ("gm-reuse", MLP_CHAIN), ("stitch", TWO_STAGES)]
FAULT_NAMES = [fault for fault, _ in FAULTS]


def bisect(work, *arguments, status=0):
    """The report, and the finished process."""
    done = work.ptoc("bisect", "--report=report.json", *arguments, status=status)
    return json.loads((work.folder / "report.json").read_text()), done


def rows(report):
    return [(trial["switch"], trial["runs"], trial["passed"], trial["failed"]) for trial in report["trials"]]


@pytest.fixture
def scale(work):
    (work.folder / "scale.pto").write_text("kernel scale(x: f32[8], out y: f32[8]) { y[:] = 2 * x }")
    np.save(work.folder / "x.npy", np.arange(8, dtype=np.float32))
    return "scale.pto"


@pytest.mark.parametrize("program", [MLP_CHAIN, TWO_STAGES, PAGED_ATTENTION], ids=lambda words: words[0].stem)
def test_a_clean_build_is_not_reproduced(work, program):
    report, done = bisect(work, *program, "--runs=3", "--rtol=0.02")
    assert (report["verdict"], rows(report)) == ("not-reproduced", [("none", 3, 3, 0)])
    assert report["highest_unseen_failure_rate"] == pytest.approx(1 - 0.05 ** (1 / 3))
    assert "Verdict: not-reproduced" in done.stdout


@pytest.mark.parametrize(
    ("fault", "program"), [*FAULTS, ("sync", PAGED_ATTENTION)], ids=[*FAULT_NAMES, "sync-paged"]
)
def test_the_verdict_names_the_fault(work, fault, program):
    report, done = bisect(work, *program, f"--inject-fault={fault}", "--runs=3", "--rtol=0.02")
    *failing, passing = SWITCHES[: VERDICTS.index(fault) + 1]
    assert report["verdict"] == fault
    assert rows(report) == [*((switch, 3, 0, 3) for switch in failing), (passing, 3, 3, 0)]
    assert "F70005 HAZARD" in done.stdout
    assert f"Next: Compile with {passing}" in done.stdout


@pytest.mark.parametrize(
    ("fault", "source"),
    [
        ("sync", "kernel k(x: f32[8], out y: f32[8]) { y[:] = 2 * x }"),
        ("stitch", "kernel k(x: f32[16, 16], out y: f32[16, 16]) { y[:] = exp(x @ x) }"),
    ],
    ids=["sync", "stitch"],
)
def test_without_the_detector_a_small_race_is_intermittent(work, fault, source):
    (work.folder / "k.pto").write_text(source)
    options = [f"--inject-fault={fault}", "--no-check", "--threads=1", "--runs=12"]
    report, done = bisect(work, "k.pto", "--random-inputs", *options)
    baseline = report["trials"][0]
    assert report["verdict"] == fault
    assert 0 < baseline["failed"] < 12
    assert report["chance_of_all_pass"] == pytest.approx((baseline["passed"] / 12) ** 12)
    assert "RESULT_MISMATCH: compared with the reference" in done.stdout


def test_no_seed_hides_an_overlap(work):
    report, _ = bisect(work, *MLP_CHAIN, "--inject-fault=gm-reuse", "--no-check", "--runs=4", "--rtol=0.02")
    assert (report["verdict"], rows(report)[0]) == ("gm-reuse", ("none", 4, 0, 4))


@pytest.mark.parametrize("fault", ["gm-reuse", "stitch"])
def test_faults_of_the_runtime_break_the_host_too(work, fault):
    (work.folder / "k.pto").write_text(
        "kernel k(x: f32[64, 64], out y: f32[64, 64]) { a = x @ x; b = a @ x; y[:] = b @ a }".replace(
            ";", "\n"
        )
    )
    options = ["--target=host", f"--inject-fault={fault}", "--threads=1", "--seed=1", "--runs=8"]
    assert bisect(work, "k.pto", "--random-inputs", *options)[0]["verdict"] == fault


@pytest.mark.parametrize(("fault", "program"), FAULTS, ids=FAULT_NAMES)
def test_a_module_keeps_its_fault(work, fault, program):
    source, *inputs = program
    work.ptoc(source, f"--inject-fault={fault}", "--emit=module", "-o", "k.ptom")
    assert "F70005" in work.ptoc("run", "k.ptom", *inputs, status=3).stderr
    work.ptoc("run", "k.ptom", *inputs, "--stitch-max=1", status=0 if fault == "stitch" else 3)


def test_the_checker_finds_the_sync_fault_in_graph_text(work, scale):
    work.ptoc(scale, "--inject-fault=sync", "--emit=block", "-o", "k.ptog")
    assert "no flag or barrier" in work.ptoc("k.ptog", "--emit=module", status=1).stderr


@pytest.mark.parametrize(
    "options", [["sync", "--target=host"], ["sync", "--emit=tile"], ["gm-reuse"], ["stitch"]], ids=" ".join
)
def test_a_fault_with_nothing_to_break_is_refused(work, scale, options):
    before = work.files()
    assert "nothing to break" in work.ptoc(scale, "--inject-fault", *options, status=2).stderr
    assert work.files() == before


def test_a_report_on_standard_output_is_all_that_goes_there(work):
    (work.folder / "k.pto").write_text("kernel k(x: f32[8], out y: f32[8]) {\n print(x)\n y[:] = x\n}")
    done = work.ptoc("bisect", "k.pto", "--random-inputs", "--runs=1", "--report=-")
    assert json.loads(done.stdout)["verdict"] == "not-reproduced"


def test_wrong_expectations_are_unresolved(work, scale):
    report, done = bisect(work, scale, "--in=x.npy", "--expect=y=x.npy", "--runs=2", status=3)
    assert (report["verdict"], report["judge"]) == ("unresolved", "expect")
    assert rows(report) == [(switch, 2, 0, 2) for switch in SWITCHES]
    assert "Every run failed" in done.stdout


def test_a_command_gets_the_binary_its_seeds_and_its_words_as_they_are(work):
    (work.folder / "check.py").write_text(
        "import os, subprocess, sys\n"
        "print(os.environ['PTOC_SEED'], *sys.argv[2:], file=open('calls', 'a'), sep='|')\n"
        "binary = sys.argv[1].removeprefix('binary=')\n"
        "options = '--random-inputs --no-check --threads=1 --expect=want.safetensors'\n"
        "sys.exit(subprocess.run([binary, *options.split()]).returncode)\n"
    )
    work.ptoc("run", *TWO_STAGES, "--out=want.safetensors")
    words = ["$(touch made) *", "--runs=", "-Werror", "--"]
    command = ["--", sys.executable, "check.py", "binary={}", *words]
    report, _ = bisect(work, TWO_STAGES[0], "--inject-fault=sync", "--runs=3", "--seed=2", *command)
    assert (report["verdict"], report["judge"]) == ("sync", "command")
    assert report["trials"][0]["failed_seeds"] == [2, 3, 4]
    assert (work.folder / "calls").read_text().splitlines() == ["|".join([seed, *words]) for seed in "234234"]


def test_a_pass_that_may_be_luck_is_called_that(work, scale):
    fails_once = "test -e seen && exit; touch seen; exit 1"
    report, done = bisect(work, scale, "--", "sh", "-c", fails_once, "{}")
    assert (report["verdict"], report["confidence"]) == ("sync", 0.5)
    assert math.isclose(report["chance_of_all_pass"], 0.9**10)
    assert "This may be luck: bisect again with --runs=44" in done.stdout


def test_a_switch_that_changes_nothing_earns_no_confidence(work, scale):
    fails_once = "test -e seen && exit; touch seen; kill -9 $$"
    report, done = bisect(work, scale, "--insert-sync-debug", "--runs=1", "--", "sh", "-c", fails_once, "{}")
    assert (report["confidence"], report["trials"][1]["same_binary"]) == (0, True)
    assert "does not change this binary" in done.stdout


def test_a_run_that_hangs_fails(work, scale):
    report = bisect(work, scale, "--runs=1", "--timeout=1", "--", "sleep", "1000", status=3)[0]
    assert all("timed out" in trial["first_failure"] for trial in report["trials"])


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 1, "the input 'x' is missing"),
        (["--expect=y=x.npy"], 1, "the input 'x' is missing"),
        (["--in=x.npy", "--expect=y=absent.npy"], 1, "absent.npy"),
        (["--in=x.npy", "--report=x.npy"], 2, "x.npy"),
        (["--in=x.npy", "--out=y.npy"], 2, "cannot take --out"),
        (["--runs=0"], 2, "--runs"),
        (["--"], 2, "no command follows"),
        (["--", "./absent", "{}"], 1, "cannot run './absent'"),
    ],
)
def test_an_error_is_no_failed_run(work, scale, arguments, status, message):
    before = work.files()
    done = work.ptoc("bisect", scale, "--report=report.json", *arguments, status=status)
    assert message in done.stderr
    assert (done.stdout, work.files()) == ("", before)


@pytest.mark.parametrize("judge", [[], ["--expect=y=x.npy"]], ids=["reference", "expect"])
def test_a_failed_check_of_the_program_is_no_failed_run(work, scale, judge):
    (work.folder / "k.pto").write_text("kernel k(x: f32[8], i: int, out y: f32[8]) { y[:] = x + x[i] }")
    done = work.ptoc("bisect", "k.pto", "--in=x.npy", "--arg=i=8", *judge, status=1)
    assert (done.stdout, done.stderr.split(":")[:2]) == ("", ["k.pto", "1"])


def test_a_seed_on_the_command_line_overrides_the_environment(work, scale):
    launch = ["--in=x.npy", "--no-check"]
    failed = bisect(work, scale, *launch, "--inject-fault=sync", "--runs=12")[0]["trials"][0]["failed_seeds"]
    bad, good = failed[0], min(set(range(12)) - set(failed))
    work.ptoc(scale, "--inject-fault=sync", "-o", "k")
    work.ptoc("run", scale, *launch, "--out=want.safetensors")
    command = ["./k", *launch, "--expect=want.safetensors"]
    work.call(*command, env={**os.environ, "PTOC_SEED": str(good)})
    work.call(*command, f"--seed={bad}", env={**os.environ, "PTOC_SEED": str(good)}, status=3)
