"""`python -m ptoc.pypto`, what it emits, and the page that lists its names."""

import os
import re
import sys

import pytest

import ptoc
import ptoc.pypto
from harness import ROOT
from ptoc.pypto import _names
from pypto_fixtures import defined, fresh_session, numbers  # noqa: F401

SCRIPT = """\
import sys
import numpy as np
import pypto

def centred(tile):
    mean = pypto.sum(tile, -1, keepdim=True) / tile.shape[1]
    unused = pypto.exp(mean)
    return tile - mean

@pypto.jit(OPTIONS)
def centre(x: pypto.Tensor([pypto.DYNAMIC, 64]), y: pypto.Tensor([pypto.DYNAMIC, 64])):
    pypto.set_vec_tile_shapes(8, 64)
    rows = x.shape[0]
    for row, count in pypto.loop_unroll(rows, unroll_list=[16, 4]):
        tile = x[row : row + count]
        for half in range(3):
            tile = centred(tile) * 2.0
        y[row : row + count] = tile

def test_centre():
    x = np.arange(21 * 64, dtype=np.float32).reshape(21, 64)
    y = np.zeros_like(x)
    centre(x, y)
    assert (y == 8 * (x - x.mean(1, keepdims=True))).all()

if __name__ == "__main__":
    test_centre()
    print("passed", *sys.argv[1:])
"""
EMITTED = """\
def centred(tile) {
  mean = sum(tile, -1, keepdim=true) / 64.0
  return tile - mean
}

kernel centre(x: f32[rows, 64], out y: f32[y_dim0, 64]) {
  for row, count in loop_unroll(rows, unroll_list=[16, 4, 1]) {
    tile = x[row:row + count]
    for half in range(3) {
      t = centred(tile)
      tile = t * 2.0
    }
    y[row:row + count] = tile
  }
}
"""


@pytest.fixture
def python(work):
    def run(*words, options="", status=0):
        (work.folder / "script.py").write_text(SCRIPT.replace("OPTIONS", options))
        environment = os.environ | {"PYTHONPATH": os.path.dirname(ptoc.__path__[0])}
        return work.call(sys.executable, "-m", "ptoc.pypto", *words, env=environment, status=status)

    return run


def test_a_script_gets_the_package_and_its_own_arguments(python):
    assert python("script.py", "--target=mine", "-m").stdout == "passed --target=mine -m\n"


def test_pytest_in_place_of_a_script(python):
    assert "1 passed" in python("--target=a5", "-m", "pytest", "-q", "script.py").stdout


def test_without_launches_a_check_fails_and_shows_only_the_users_frames(python):
    said = python("--target=a2a3", "--no-launch", "script.py", status=1).stderr
    assert said.endswith("AssertionError\n")
    assert {os.path.basename(file) for file in re.findall(r'File "(.*?)"', said)} == {"script.py"}


@pytest.mark.parametrize("words", [[], ["absent.py"], ["--target=gpu", "script.py"]])
def test_bad_usage(python, words):
    assert "usage: python -m ptoc.pypto" in python(*words, status=2).stderr


def test_the_emitted_kernel_keeps_the_sources_form_and_compiles_alone(python, work):
    python("--target=a2a3", "--emit", "kept", "script.py")
    assert (work.folder / "kept/centre.pto").read_text() == EMITTED
    work.ptoc("run", "kept/centre.pto", "--random-inputs", "--arg=rows=21", "--arg=y_dim0=21", "--verify")


def test_tile_hints_are_passed_on_only_when_asked(python, work):
    python("--target=a2a3", "--emit=kept", "--tile-hints", "script.py")
    assert "  set_vec_tile_shapes(8, 64)\n" in (work.folder / "kept/centre.pto").read_text()


@pytest.mark.parametrize("target", ["a2a3", "host"])
def test_a_profile_has_the_python_lines(python, work, target):
    python(f"--target={target}", "--profile=times", "script.py")
    assert re.search(r"script.py:6\b", (work.folder / "times/centre/profile.txt").read_text())
    assert (work.folder / "times/centre/trace.json").exists()


def test_the_debug_and_verify_options(python, work):
    options = "debug_options={'compile_debug_mode': 1}, verify_options={'enable_pass_verify': True}"
    said = python("--target=a2a3", "script.py", options=options).stderr
    assert "every pass keeps the results of centre" in said
    assert "script.py" in (work.folder / "output/centre/graph.html").read_text()


def test_an_emit_folder_that_cannot_be_made(python):
    assert "F00006 FILE_ACCESS" in python("--target=a2a3", "--emit=script.py/x", "script.py", status=1).stderr


def test_pythons_names_and_text_stay_harmless(tmp_path):
    source = r"""
        def exp(f32, 行):
            return pypto.exp(f32 * 0.0) + 行

        @pypto.jit
        def kernel(out: pypto.Tensor(), inout: pypto.Tensor()):
            pypto.set_semantic_label('"} \\ {0}\n#line 1 "x"')
            none = exp(out, out)
            loop = none + none
            for const in pypto.loop(2):
                inout[:] = loop
    """
    (folder := tmp_path / 'a "b" {0} é').mkdir()
    x, y = numbers(8), numbers(8)
    defined(folder, source)["kernel"](x, y)
    assert (y == 2 * (x + 1)).all()


def test_each_text_of_a_kernel_has_its_own_file(tmp_path):
    source = "@pypto.jit\ndef k(x: pypto.Tensor(), y: pypto.Tensor()):\n    y[:] = x\n"
    for size in (4, 8, 4):
        defined(tmp_path, source)["k"](numbers(size), numbers(size))
    assert sorted(path.name for path in (tmp_path / "emitted").iterdir()) == ["k-2.pto", "k.pto"]


def test_the_porting_page_holds_the_table_of_names():
    """After a change, paste in what `python -m ptoc.pypto --names` prints."""
    assert "\n".join(_names.markdown_table()) + "\n" in (ROOT / "docs/porting.md").read_text()


def test_the_page_shows_what_its_example_emits(python, work):
    blocks = dict(re.findall(r"```(python|pto)\n(.*?)```", (ROOT / "docs/pypto.md").read_text(), re.DOTALL))
    (work.folder / "centre.py").write_text(blocks["python"])
    python("--target=a2a3", "--emit=.", "centre.py")
    assert (work.folder / "centre.pto").read_text() == blocks["pto"]


def test_what_the_table_refuses_is_refused_by_name():
    rows = [row for row in _names.ROWS if row.status is _names.Status.REFUSED]
    for name, member in ((name, member) for row in rows for name, member in row.names.items()):
        if callable(member):
            with pytest.raises(ptoc.Error, match=f"does not support `pypto.{name.removeprefix('Tensor.')}`"):
                member()
