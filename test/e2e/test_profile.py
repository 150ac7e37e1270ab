"""--profile and --trace. Only structure and modelled figures are checked, never wall time."""

import json
import platform
import re
from collections import Counter, defaultdict

import pytest

from harness import ROOT, TARGETS
from tensors import to_bytes
from test_mixed import ATTENTION, SIZES

LAYER = """def scaled(t) {
  return exp(t) * 0.5
}
kernel layer(x: f16[T, 64], w: f16[64, 64], out y: f32[T, 64]) {
  set_semantic_label("project")
  h = matmul(x, w, f32)
  set_semantic_label("normalise")
  e = scaled(h)
  y[:] = softmax(e, -1)
}
"""
TWINS = """kernel twins(a: f32[64, 64], b: f32[64, 64], out p: f32[64, 64], out q: f32[64, 64]) {
  set_semantic_label("first")
  p[:] = matmul(a, a, f32)
  set_semantic_label("second")
  q[:] = matmul(b, b, f32)
}
"""
IN_WAVES = "--disable-pass=form-mixed-tasks"
CHAIN = """kernel chain(n: int, inout y: f32[64]) {
  for i in loop(n) {
    y[:] = y * 0.5 + 1.0
  }
}
"""
ADD = "kernel k(x: f32[N], out y: f32[N]) { y[:] = x + 1.0 }"
SQUARE = "kernel k(x: f16[N, N], out y: f32[N, N]) { y[:] = matmul(x, x, f32) }"
VERSION_1 = ROOT / "test/lit/Runtime/Inputs/version-1"
OLD_INPUTS = ["--random-inputs", "--arg=T=400", "--arg=gain=0.5"]


def write(work, text):
    (work.folder / "k.pto").write_text(text)
    return ["k.pto", "--random-inputs"]


@pytest.fixture
def layer(work):
    return [*write(work, LAYER), "--arg=T=700"]


def nanoseconds(microseconds):
    return round(microseconds * 1000)


class Trace:
    """Reading one checks that each lane has a name and a place, and that its slices do not overlap."""

    def __init__(self, path):
        whole = json.loads(path.read_bytes().decode())
        self.summary, self.events = whole["otherData"], whole["traceEvents"]
        about = {(e["name"], e["pid"], e["tid"]): e["args"] for e in self.events if e["ph"] == "M"}
        self.processes = [args["name"] for (what, *_), args in about.items() if what == "process_name"]
        self.slices = [event for event in self.events if event["ph"] == "X"]
        self.lanes, ends = defaultdict(list), Counter()
        for each in self.slices:
            assert ("thread_sort_index", each["pid"], each["tid"]) in about
            lane = about["thread_name", each["pid"], each["tid"]]["name"]
            assert nanoseconds(each["ts"]) >= ends[lane], (lane, each)
            assert each["dur"] >= 0
            ends[lane] = nanoseconds(each["ts"]) + nanoseconds(each["dur"])
            self.lanes[lane].append(each)
        assert max(ends.values()) == nanoseconds(self.summary["microseconds"])
        self.lane_names = [args["name"] for (what, *_), args in about.items() if what == "thread_name"]

    def of(self, category):
        return [each for each in self.slices if each["cat"] == category]

    def count(self, category):
        return sum(each["args"].get("merged_slices", 1) for each in self.of(category))

    def cycles(self, lanes):
        chosen = [slices for name, slices in self.lanes.items() if re.fullmatch(lanes, name)]
        return sum(each["args"]["cycles"] for slices in chosen for each in slices)


class Launch:
    def __init__(self, work, *arguments, command=None):
        options = ["--profile", "--trace=trace.json", "--stats=stats.json"]
        self.text = work.call(*(command or [work.binary, "run"]), *arguments, *options).stdout
        self.stats = json.loads((work.folder / "stats.json").read_text())
        self.trace = Trace(work.folder / "trace.json")

    def rows(self, title):
        """The time and the remaining text of each row of a table."""
        (table,) = [part for part in self.text.split("\n\n") if part.startswith(title)]
        return [(float(time), rest) for time, rest in re.findall(r"^ +[\d.]+% +([\d.]+) +(.*)", table, re.M)]

    def causes(self):
        return {cause: time for time, cause in self.rows("What bounds")}

    def check_counts(self):
        for category, key in {"task": "tasks", "wave": "waves", "batch": "batches"}.items():
            assert self.trace.count(category) == self.stats[key]
        calls = [int(rest.split()[0]) for _, rest in self.rows("By block")[:-1]]
        assert sum(calls) == self.stats["calls"]

    def check_modelled_totals(self):
        self.check_counts()
        stats, trace, causes = self.stats, self.trace, self.causes()
        assert f": {stats['cycles']} cycles" in self.text
        assert trace.summary["cycles"] == stats["cycles"]
        for title in ["What bounds", "By block", "By source line"]:
            assert sum(time for time, _ in self.rows(title)) == stats["cycles"], title
        keys = {
            "launches": "launch",
            "round trips": "round_trip",
            "placing calls": "call",
            "uploading tables": "table",
            "barriers": "barrier",
            "GM bandwidth": "gm_bound",
            "L2 bandwidth": "l2_bound",
        }
        for cause, key in keys.items():
            assert causes.get(cause, 0) == stats[f"{key}_cycles"]
        outside_waves = ["launch", "round_trip", "call", "table", "barrier"]
        assert trace.cycles("launches and barriers") == sum(stats[f"{key}_cycles"] for key in outside_waves)
        for key in stats:
            if match := re.fullmatch(r"(cube|vector)_(\w+)_busy_total", key):
                assert trace.cycles(rf"{match[1]} \d+ {match[2].upper()}") == stats[key], key


def test_modelled_totals_are_those_of_stats(work, layer):
    launch = Launch(work, *layer)
    launch.check_modelled_totals()
    assert all("modelled" in name for name in launch.trace.processes)
    assert {"cube 0 M", "cube 0 MTE2", "vector 0 V", "vector 0 S", "stitch batches"} <= set(
        launch.trace.lanes
    )
    assert re.search(rf"{launch.stats['vector_v_busy_max']} +vector V", launch.text)


def test_mixed_tasks_add_up_too(work):
    launch = Launch(work, *write(work, ATTENTION), *SIZES, "--estimate")
    launch.check_modelled_totals()
    assert re.search(r" mixed_\d+ ", launch.text)
    assert re.search(r"V \d+.*online_softmax.pto:4 +p = exp", launch.text)


def test_instructions_have_labels_and_the_users_lines(work, layer):
    launch = Launch(work, *layer)
    instructions = launch.trace.of("instruction")
    seen = {(each["name"], each["args"]["instruction"], each["args"]["line"]) for each in instructions}
    assert {
        ("project", "TMATMUL", "k.pto:6"),
        ("normalise", "TEXP", "k.pto:2"),
        ("normalise", "TEXP", "k.pto:9"),
    } <= seen
    assert re.search(r"k.pto:2 +return exp\(t\) \* 0.5", launch.text)
    assert "prelude" not in launch.text
    assert "k.pto:2 from :8" in launch.text


@pytest.mark.parametrize("threads", [1, 3])
def test_host(work, layer, threads):
    launch = Launch(work, *layer, "--target=host", f"--threads={threads}", "--repeat=3")
    launch.check_counts()
    assert launch.trace.lane_names == [
        "stitch batches",
        "waves",
        "control program",
        *(f"thread {i}" for i in range(threads)),
    ]
    assert len(launch.rows("How busy the threads")) == threads
    assert launch.trace.summary["microseconds"] == pytest.approx(launch.stats["seconds_min"] * 1e6)
    assert re.search(r"k.pto:6 +h = matmul\(x, w, f32\)", launch.text)
    assert any("project" in each["name"] for each in launch.trace.of("task"))


@pytest.mark.parametrize("target", TARGETS)
def test_calls_of_one_block_keep_their_own_lines_and_labels(work, target):
    launch = Launch(work, *write(work, TWINS), f"--target={target}")
    assert launch.stats["kernels"] == 1
    slices = launch.trace.of("task") + launch.trace.of("instruction")
    assert {(each["name"], each["args"]["line"]) for each in slices} == {
        ("first", "k.pto:3"),
        ("second", "k.pto:5"),
    }
    assert re.search(r"k.pto:5 +q\[:\] = matmul", launch.text)


@pytest.mark.parametrize("target", TARGETS)
def test_recording_changes_nothing(work, layer, target):
    def observe(*options):
        outputs = work.run(*layer, f"--target={target}", "--stats=stats.json", *options)
        stats = json.loads((work.folder / "stats.json").read_text())
        return to_bytes(outputs["y"]), {key: stats[key] for key in stats if not key.startswith("seconds")}

    assert observe() == observe("--profile", "--trace=trace.json")


def test_every_way_to_launch_gives_one_modelled_trace(work, layer):
    work.ptoc("k.pto", "-g", "-o", "binary")
    wanted = Launch(work, *layer).trace.events
    for options in ["--estimate", "--repeat=2", "--seed=5 --threads=1", "--no-check", "--verify --rtol=1e-2"]:
        assert Launch(work, *layer, *options.split()).trace.events == wanted, options
    assert Launch(work, work.module("k.pto", "a2a3"), *layer[1:]).trace.events == wanted
    assert Launch(work, *layer[1:], command=["./binary"]).trace.events == wanted


@pytest.mark.parametrize(
    ("program", "options", "verdict"),
    [
        (CHAIN, f"--arg=n=100 {IN_WAVES}", "Bound by barriers"),
        (
            CHAIN,
            f"--arg=n=100 {IN_WAVES} --stitch-max=1",
            "Bound by launches. .* ended at the limit of --stitch-max",
        ),
        (ADD, "--arg=N=8000000", "Bound by GM bandwidth"),
        (SQUARE, "--arg=N=1536", "Bound by pipe M"),
        (ADD, "--arg=N=64", "Then by too few tasks"),
    ],
    ids=["barriers", "launches", "gm", "pipe", "tasks"],
)
def test_verdicts(work, program, options, verdict):
    launch = Launch(work, *write(work, program), "--estimate", *options.split())
    launch.check_modelled_totals()
    assert re.search(verdict, " ".join(launch.text.split()))


def test_a_long_run_is_coarsened_and_still_adds_up(work):
    launch = Launch(work, *write(work, SQUARE), "--estimate", "--arg=N=6144")
    launch.check_modelled_totals()
    assert len(launch.trace.slices) <= 200_000 < launch.trace.count("instruction")
    assert launch.trace.summary["coarsened"] in launch.text


@pytest.mark.parametrize("target", TARGETS)
def test_a_launch_without_calls(work, target):
    done = work.ptoc("run", *write(work, ADD), f"--target={target}", "--arg=N=0", "--profile", "--trace=-")
    assert "called no block" in done.stderr
    assert json.loads(done.stdout)["traceEvents"]


@pytest.mark.parametrize("target", TARGETS)
def test_labels_stay_text(work, target):
    label = 'a "b" \\ </script> {} %s é\x1b[2J'
    quoted = label.replace("\\", "\\\\").replace('"', '\\"')
    launch = Launch(work, *write(work, TWINS.replace("first", quoted)), f"--target={target}")
    assert label in {each["name"] for each in launch.trace.of("task")}
    assert label.replace("\x1b", " ") in launch.text
    assert "\x1b" not in launch.text


def test_an_old_ascend_module_has_the_lines_of_its_instructions(work):
    launch = Launch(work, VERSION_1 / "a2a3.ptom", *OLD_INPUTS)
    launch.check_modelled_totals()
    assert re.search(r"layer.pto:4 +y\[t:t \+ 16\] = softmax", launch.text)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the module holds x86-64 code")
def test_an_old_host_module_has_its_blocks(work):
    launch = Launch(work, VERSION_1 / "host.ptom", *OLD_INPUTS)
    launch.check_counts()
    assert "no source map" in launch.text


@pytest.mark.parametrize("option", ["--profile", "--trace=trace.json"])
def test_the_reference_is_refused(work, layer, option):
    assert "reference" in work.ptoc("run", *layer, option, "--reference", status=2).stderr
    assert list(work.files()) == ["k.pto"]


def test_a_failure_leaves_no_trace(work, layer):
    work.ptoc("run", *layer, "--trace=missing/trace.json", "--stats=stats.json", status=1)
    work.ptoc("run", *layer, "--trace=same.json", "--stats=same.json", status=2)
    work.ptoc("run", *layer, "--trace=k.pto", status=2)
    work.ptoc("run", *layer, "--trace=trace.json", "--max-workspace-kb=1", status=1)
    assert work.files() == {"k.pto": LAYER.encode()}


def test_a_hazard_ends_the_trace(work):
    # With no write in their footprints, the trips share a wave and race.
    source, *inputs = write(work, CHAIN)
    graph = work.ptoc(source, IN_WAVES, "--emit=execute", "-o", "-").stdout
    (work.folder / "k.ptog").write_text(graph.replace("write=1", "write=0"))
    done = work.ptoc(
        "run", "k.ptog", *inputs, "--arg=n=2", "--trace=trace.json", "--stats=stats.json", status=3
    )
    assert "'trace.json' has the trace" in done.stderr
    assert "stats.json" not in work.files()
    trace = Trace(work.folder / "trace.json")
    assert trace.of("instruction")
    assert "F70005" in trace.events[-1]["args"]["error"]
