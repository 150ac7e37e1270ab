"""What the runtime calls during a launch: Python's signal handlers, so that Ctrl-C stops it, and printers."""

import ctypes
import struct
import sys
from collections.abc import Callable, Iterator
from ctypes import c_char_p, c_size_t, c_void_p, py_object

Printer = Callable[[str], object]

# A handler's exception may be raised anywhere in Python code, even before a function's first `try`, and
# ctypes would drop it. So the runtime calls `next`, which is no Python code, on a generator that is already
# inside its `try`.
_resume = ctypes.CFUNCTYPE(ctypes.c_int, py_object)(next)
_run_handlers = ctypes.PYFUNCTYPE(ctypes.c_int)(("PyErr_CheckSignals", ctypes.pythonapi))


def to_standard_output(text: str) -> None:
    print(text, end="", file=sys.stdout, flush=True)


def _answers(raised: list[BaseException]) -> Iterator[int]:
    """Whether the launch should stop, each time that it asks."""
    try:
        yield 0
        while not raised:
            _run_handlers()
            yield 0
    except GeneratorExit:
        return
    except BaseException as error:
        raised.append(error)
    yield 1


def _deliver(listener: "Listener", text: bytes, _size: int) -> None:
    try:
        if not listener.raised:
            listener.printer(text.decode(errors="backslashreplace"))
    except BaseException as error:
        listener.raised.append(error)


_deliver_from_c = ctypes.CFUNCTYPE(None, py_object, c_char_p, c_size_t)(_deliver)
DELIVER = ctypes.cast(_deliver_from_c, c_void_p).value
_RESUME = ctypes.cast(_resume, c_void_p).value

# Of ptoc_launch_options: print, print_context, should_stop and stop_context.
FIELDS = struct.Struct("PPPP")


class Listener:
    """Serves one launch at a time, and keeps what Python code raises during it. After that it is spent."""

    def __init__(self, printer: Printer = to_standard_output, head: bytes = b"") -> None:
        self.printer = printer
        self.raised: list[BaseException] = []
        self._answers = _answers(self.raised)
        next(self._answers)
        # The options up to the end of these fields, by whether it is the main thread, which runs handlers.
        self.options = (
            head + FIELDS.pack(DELIVER, id(self), 0, 0),
            head + FIELDS.pack(DELIVER, id(self), _RESUME, id(self._answers)),
        )
