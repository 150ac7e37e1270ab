"""Runs Python's signal handlers during a launch, so that Ctrl-C stops it."""

import ctypes
import struct
import threading
from collections.abc import Iterator

from ptoc import _runtime

# A handler's exception may be raised anywhere in Python code, even before a function's first `try`, and
# ctypes would drop it. So the runtime calls `next`, which is no Python code, on a generator that is already
# inside its `try`.
_resume = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.py_object)(next)
_RESUME_ADDRESS = ctypes.cast(_resume, ctypes.c_void_p).value
_run_handlers = ctypes.PYFUNCTYPE(ctypes.c_int)(("PyErr_CheckSignals", ctypes.pythonapi))

# The last fields of ptoc_launch_options: should_stop and stop_context.
STOP_FIELDS = struct.Struct("PP")
_NEVER_STOP = STOP_FIELDS.pack(0, 0)


def _answers(raised: list[BaseException]) -> Iterator[int]:
    """Whether the launch should stop, each time that it asks."""
    try:
        yield 0
        while True:
            _run_handlers()
            yield 0
    except GeneratorExit:
        return
    except BaseException as error:
        raised.append(error)
    yield 1


def launch(handle: int, arguments: bytes, count: int, first_options: bytes, stats: object) -> None:
    """As ptoc_kernel_launch, but raises its error, or what a signal handler raises meanwhile."""
    if threading.current_thread() is not threading.main_thread():  # Only that one runs handlers.
        _runtime.check(_runtime.kernel_launch(handle, arguments, count, first_options + _NEVER_STOP, stats))
        return
    raised: list[BaseException] = []
    answers = _answers(raised)
    next(answers)
    options = first_options + STOP_FIELDS.pack(_RESUME_ADDRESS, id(answers))
    status = _runtime.kernel_launch(handle, arguments, count, options, stats)
    if raised:
        _runtime.status_release(status)
        raise raised.pop()
    _runtime.check(status)
