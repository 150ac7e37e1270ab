"""Whole programs with NumPy references. Importing a folder's `references` adds its cases to `CASES`."""

from importlib import import_module
from pathlib import Path

from programs.case import CASES

for path in sorted(Path(__file__).parent.glob("*/references.py")):
    import_module(f"programs.{path.parent.name}.references")

__all__ = ["CASES"]
