"""What the tests of ptoc.pypto share."""

import dataclasses
import runpy
import textwrap

import numpy as np
import pytest

import ptoc.pypto


@pytest.fixture(autouse=True, name="session")
def fresh_session(tmp_path, monkeypatch):
    """Fresh settings, for the target that compiles soonest. Kernels are emitted to the test's folder."""
    monkeypatch.setenv("PTOC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    settings = ptoc.pypto.session()
    fresh = dataclasses.replace(type(settings)(), target="a2a3", emit=tmp_path / "emitted")
    for name, value in vars(fresh).items():
        monkeypatch.setattr(settings, name, value)
    return settings


def numbers(*shape, dtype=np.float32, seed=0):
    """Small and whole, so that sums are exact."""
    return np.random.RandomState(seed).randint(-4, 5, shape).astype(dtype)


def defined(folder, source, **names):
    """Runs source as the file model.py, and gives its variables."""
    (path := folder / "model.py").write_text(textwrap.dedent(source).lstrip("\n"))
    return runpy.run_path(str(path), {"pypto": ptoc.pypto, **names})
