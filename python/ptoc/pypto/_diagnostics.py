"""Errors and warnings that name a line of the user's Python."""

import linecache
import os
import sys
import warnings
from types import FrameType, TracebackType
from typing import NamedTuple

import ptoc

_PACKAGE_FOLDER = os.path.dirname(__file__) + os.sep


class Location(NamedTuple):
    file: str
    line: int


class Kind(NamedTuple):
    """A code and a name of docs/errors.md."""

    code: str
    name: str


class Error(ptoc.Error):
    """What is wrong with a kernel or its arguments. It stands for all of PyPTO's exception classes."""


class MissingName(Error, AttributeError):  # type: ignore[misc]
    """A name that the package lacks, which `hasattr` must be able to ask for."""


def is_ours(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(_PACKAGE_FOLDER)


def user_frame() -> FrameType:
    frame = sys._getframe()
    while frame.f_back and (is_ours(frame) or frame.f_globals.get("__name__") == "contextlib"):
        frame = frame.f_back
    return frame


def user_location() -> Location:
    frame = user_frame()
    return Location(frame.f_code.co_filename, frame.f_lineno)


def error_at(location: Location, kind: Kind, message: str) -> Error:
    quoted = linecache.getline(*location).strip()
    text = f"{location.file}:{location.line}: error: {kind.code} {kind.name}: {message}"
    return Error(*kind, f"{text}\n  {quoted}" if quoted else text)


def warn_at(location: Location, kind: Kind, message: str) -> None:
    warnings.warn_explicit(f"{kind.code} {kind.name}: {message}", ptoc.CompileWarning, *location)


def without_our_frames(traceback: TracebackType | None) -> TracebackType | None:
    if traceback is None:
        return None
    rest = without_our_frames(traceback.tb_next)
    if is_ours(traceback.tb_frame):
        return rest
    return TracebackType(rest, traceback.tb_frame, traceback.tb_lasti, traceback.tb_lineno)
