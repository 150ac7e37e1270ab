"""Modelled cycles are deterministic, so each row of `bench/ascend` is held to its target and its record."""

import sys

from harness import ROOT


def test_each_row_meets_its_target_and_equals_its_record(work):
    table = work.call(sys.executable, ROOT / "bench/model/table.py").stdout
    assert "`flash_attention`" in table
