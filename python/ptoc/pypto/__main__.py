"""Runs a Python script or module whose `import pypto` gets ptoc."""

import argparse
import os
import runpy
import sys
import traceback
from pathlib import Path
from types import TracebackType

import ptoc.pypto
from ptoc.pypto._diagnostics import without_our_frames
from ptoc.pypto._names import markdown_table
from ptoc.pypto._session import TARGETS, session


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m ptoc.pypto",
        usage="%(prog)s [OPTIONS] (SCRIPT | -m MODULE) [ARGS]",
        description=__doc__,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--target", choices=TARGETS, help="by default the NPU's own, and without an NPU host")
    add("--emit", metavar="DIR", type=_folder, help="write each kernel there as .pto")
    add("--profile", metavar="DIR", type=_folder, help="write a profile of each kernel's first launch there")
    add("--tile-hints", action="store_true", help="use the script's tile shapes instead of choosing them")
    add("--no-launch", action="store_true", help="compile the kernels, but leave their outputs untouched")
    add("--names", action="store_true", help="list PyPTO's names, each with its status, and stop")
    add("-m", dest="module", nargs=argparse.REMAINDER, help="run a module, such as pytest")
    add("script", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def _folder(path: str) -> Path:
    """Absolute, since the script may change the working folder."""
    return Path(path).absolute()


def _report(kind: type[BaseException], error: BaseException, frames: TracebackType | None) -> None:
    frames = without_our_frames(frames)
    while frames and frames.tb_frame.f_globals.get("__name__") == "runpy":
        frames = frames.tb_next
    traceback.print_exception(kind, error, frames)


def main() -> None:
    parser = _parser()
    given = parser.parse_args()
    if given.names:
        print(*markdown_table(), sep="\n")
        return
    words = [*(given.module or []), *given.script]
    if not words:
        parser.error("name a script, or a module with -m")
    if not given.module and not os.path.exists(words[0]):
        parser.error(f"there is no file '{words[0]}'")
    settings = session()
    settings.target, settings.emit, settings.profile = given.target, given.emit, given.profile
    settings.tile_hints, settings.launches = given.tile_hints, not given.no_launch
    ptoc.pypto.install()
    sys.argv, sys.excepthook = words, _report
    if given.module:
        runpy.run_module(words[0], run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = os.path.dirname(os.path.abspath(words[0]))
        runpy.run_path(os.path.abspath(words[0]), run_name="__main__")


if __name__ == "__main__":
    main()
