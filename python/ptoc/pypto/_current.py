"""The trace that PyPTO's functions add to, since its API passes none around."""

from contextvars import ContextVar
from typing import TYPE_CHECKING

from ptoc.pypto import _kinds
from ptoc.pypto._diagnostics import Error, Kind, MissingName, error_at, user_location

if TYPE_CHECKING:
    from ptoc.pypto._trace import Trace

TRACE: "ContextVar[Trace | None]" = ContextVar("trace", default=None)


def refuse(kind: Kind, message: str) -> Error:
    """An error at the line that is being traced."""
    trace = TRACE.get()
    return error_at(trace.location if trace else user_location(), kind, message)


def unsupported(what: str) -> Error:
    return refuse(_kinds.UNSUPPORTED, f"ptoc does not support {what}")


def missing(name: str) -> MissingName:
    error = unsupported(f"`pypto.{name}`")
    return MissingName(error.code, error.name, error.message)


def active_trace() -> "Trace":
    if trace := TRACE.get():
        return trace
    raise refuse(_kinds.BAD_CALL, "this works only inside a `pypto.jit` kernel or `with pypto.function(...)`")
