"""ptoc.compile, its diagnostics and its cache."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

import ptoc
from harness import TARGETS

SCALE = "const K = 2\nkernel scale(x: f32[N], out y: f32[N]) { y[:] = x * K }\n"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PTOC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache"


@pytest.fixture
def c_compiles(tmp_path, monkeypatch):
    """Counts the runs of the C compiler."""
    (tmp_path / "cc").write_text(f'#!/bin/sh\necho >> "{tmp_path}/runs"\nexec cc "$@"\n')
    (tmp_path / "cc").chmod(0o755)
    (tmp_path / "runs").touch()
    monkeypatch.setenv("CC", str(tmp_path / "cc"))
    return lambda: len((tmp_path / "runs").read_text())


def factor(module):
    y = np.zeros(1, np.float32)
    module["scale"](np.ones(1, np.float32), y)
    return y[0]


def entries(cache):
    return [path for path in cache.iterdir() if not path.suffix]


@pytest.mark.parametrize("target", TARGETS)
def test_text_and_paths(target):
    Path("-k {1}.pto").write_text(SCALE)
    assert ptoc.compile(SCALE, target=target).target == target
    assert factor(ptoc.compile(Path("-k {1}.pto"), target=target, defines={"K": 3})) == 3


def test_defines_and_options():
    source = "const ON = true\nconst AT = [0]\n" + SCALE.replace("x * K", "x * where(ON, K * AT[1], 0)")
    options = ["--disable-pass=fuse", "--no-gm-reuse", "--stitch-max=2"]
    module = ptoc.compile(source, defines={"ON": True, "AT": (1, 5), "K": "1 + 2"}, options=options)
    assert factor(module) == 15


def test_errors_are_located():
    source = """kernel k(x: f32[N], out y: f32[N]) {
  y[:] = z # error: F00000 NOT_ONE: quoted
  y[:] = sigmoud(x)
}"""
    Path("k.pto").write_text(source)
    with pytest.raises(ptoc.Error, match=r"k\.pto:2:10: error") as raised:
        ptoc.compile("k.pto")
    first, second = raised.value.diagnostics
    assert (raised.value.name, first.file, first.line, first.column) == ("UNKNOWN_NAME", "k.pto", 2, 10)
    assert second.line == 3
    assert "sigmoid" in second.fix


@pytest.mark.parametrize(
    ("source", "options", "name"),
    [
        ("absent.pto", {}, "FILE_ACCESS"),
        (SCALE, {"target": "gpu"}, "BAD_USAGE"),
        (SCALE, {"defines": {"K": "\0"}}, "BAD_ARGUMENT"),
    ],
)
def test_bad_requests(source, options, name):
    with pytest.raises(ptoc.Error) as raised:
        ptoc.compile(source, **options)
    assert raised.value.name == name


def test_a_warning_is_repeated_from_the_cache():
    for _ in range(2):
        with pytest.warns(ptoc.CompileWarning) as caught:
            ptoc.compile("kernel k(x: f32[4], out y: f32[4]) { set_vec_tile_shapes(8, 8); y[:] = x + x }")
        assert caught[0].message.diagnostics[0].line == 1


def test_the_cache_follows_includes_and_their_shadows(cache):
    Path("inc").mkdir()
    Path("k.pto").write_text(SCALE.replace("const K = 2", 'include "factor.pto"'))
    for file, value in [("inc/factor.pto", 3), ("inc/factor.pto", 4), ("factor.pto", 5), ("factor.pto", 5)]:
        Path(file).write_text(f"const K = {value}\n")
        assert factor(ptoc.compile("k.pto", include_dirs=["inc"])) == value
    assert len(entries(cache)) == 3


def test_the_cache_follows_the_c_compiler(c_compiles):
    ptoc.compile(SCALE, target="host")
    once = c_compiles()
    assert factor(ptoc.compile(SCALE, target="host")) == 2
    assert c_compiles() == once > 0
    os.utime("cc", (0, 0))
    ptoc.compile(SCALE, target="host")
    assert c_compiles() == 2 * once


def test_processes_that_share_the_cache_compile_once(work, c_compiles):
    ptoc.compile(SCALE, target="host", cache=False)
    once = c_compiles()
    script = f"import os, ptoc\nos.fork(), os.fork()\nptoc.compile({SCALE!r}, target='host')\nprint('done')"
    packages = f"PYTHONPATH={Path(ptoc.__file__).parent.parent}"
    assert work.call("env", packages, sys.executable, "-c", script).stdout.count("done") == 4
    assert c_compiles() == 2 * once


def test_a_damaged_entry_is_replaced(cache):
    ptoc.compile(SCALE)
    (entry,) = entries(cache)
    whole = entry.read_bytes()
    entry.write_bytes(whole[:100])
    assert factor(ptoc.compile(SCALE)) == 2
    assert entry.read_bytes() == whole


def test_a_cache_that_cannot_be_written_is_done_without(cache):
    cache.write_text("not a folder")
    assert factor(ptoc.compile(SCALE)) == 2
