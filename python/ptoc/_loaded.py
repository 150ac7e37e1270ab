"""A ptoc_module, and the layouts that it gains."""

import weakref
from collections.abc import Callable
from ctypes import c_void_p

from ptoc import _runtime

_LAYOUT_FIX = "compile it with --layout="


class Loaded:
    """Releases the module once neither its Module nor any of its kernels is left."""

    def __init__(self, handle: c_void_p) -> None:
        self.handle = handle
        self.compile_layout: Callable[[str], bytes] | None = None
        # At exit, another thread may still be in a launch.
        weakref.finalize(self, _runtime.module_release, handle).atexit = False

    def mend(self, status: int) -> None:
        """Compiles the layout that a call lacked, if that is possible. Otherwise it raises the error."""
        error = _runtime.error_from(status)
        fix = error.diagnostics[0].fix if error.name == "BAD_ARGUMENT" else ""
        if not self.compile_layout or not fix.startswith(_LAYOUT_FIX):
            raise error
        contents = self.compile_layout(fix.removeprefix(_LAYOUT_FIX))
        _runtime.check(_runtime.module_add_layouts(self.handle, contents, len(contents)))
