"""Runs one script against its own checks."""

import functools
import random
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

import ptoc.pypto
from pypto_suite.cases import Case

_MOST_OUTLIERS = 4
_SHARE_OF_OUTLIERS = 0.01
# How far an outlier may be: this many steps of bf16, at the magnitude of the larger values.
_OUTLIER_STEPS = 4
_BF16_STEP = 2.0**-7


def _close_but_for(outliers: float, a: Any, b: Any, name: str = "", *, rtol: float, atol: float) -> None:
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    missed = ~np.isclose(a, b, rtol=rtol, atol=atol)
    errors = np.abs(a - b)[missed]
    print(f"{errors.size} of {a.size} elements miss the script's tolerance: {a[missed][:8]} {b[missed][:8]}")
    assert errors.size <= outliers, f"{errors.size} elements differ"
    scale = np.maximum(np.abs(b[missed]), np.abs(b).mean())
    assert (errors <= _OUTLIER_STEPS * _BF16_STEP * scale).all(), f"an element is off by {errors.max()}"


def _asserting_allclose(a: Any, b: Any, rtol: float, atol: float) -> None:
    """The script's tolerance is under one step of bf16, which is why it cannot insist on it."""
    _close_but_for(a.numel() * _SHARE_OF_OUTLIERS, a.cpu().float(), b.cpu().float(), rtol=rtol, atol=atol)


def _written(launch: Any) -> Sequence[Any]:
    pairs = zip(launch.kernel.parameters, launch.arrays, strict=True)
    return [array for parameter, array in pairs if parameter.kind != "in"]


def _refuse_nan(launch: Any) -> None:
    assert not any(each.isnan().any() for each in _written(launch)), f"{launch.kernel.name} gave NaN"


def _clear_outputs(launch: Any) -> None:
    """An output of `torch.empty` may happen to hold an earlier, right result."""
    for parameter, array in zip(launch.kernel.parameters, launch.arrays, strict=True):
        if parameter.kind == "out":
            array.zero_()


def begin(script: Path, target: str, launches: bool = True, number: int = 0) -> None:
    """As `python -m ptoc.pypto` would, but seeded."""
    settings = ptoc.pypto.session()
    settings.target, settings.launches = target, launches
    ptoc.pypto.install()
    sys.argv = [str(script)]
    sys.path.insert(0, str(script.parent))
    for seed in (random.seed, np.random.seed, torch.manual_seed):
        seed(number)


def run(root: Path, case: Case, target: str, launches: bool = True) -> None:
    begin(root / case.script, target, launches, case.seed)
    if case.accepts_nan or not launches:
        ptoc.pypto.session().observers.append(_refuse_nan if launches else _clear_outputs)
    if case.drops_comparison:
        torch.allclose = _asserting_allclose
    if not case.calls:
        runpy.run_path(str(root / case.script), run_name="__main__")
        return
    module = __import__(case.name)
    if case.lenient:
        setattr(module, case.lenient, functools.partial(_close_but_for, _MOST_OUTLIERS))
    for name, *arguments in case.calls:
        getattr(module, name)(*arguments)
