"""Loading a module."""

import os
from collections.abc import Iterator, Mapping
from ctypes import byref, c_void_p

from ptoc import _runtime
from ptoc._errors import bad_argument
from ptoc._kernel import Kernel
from ptoc._loaded import Loaded
from ptoc._signature import Signature


class Module:
    """The kernels of one compiled program, by name."""

    def __init__(self, handle: c_void_p) -> None:
        self._loaded = owner = Loaded(handle)
        count = _runtime.module_kernel_count(handle)
        signatures = [Signature(_runtime.module_kernel(handle, index), owner) for index in range(count)]
        self.target: str = _runtime.module_target(handle).decode()
        self.kernels: Mapping[str, Kernel] = {signature.name: Kernel(signature) for signature in signatures}

    def wait(self) -> None:
        """Waits for the launches on streams, and raises the first failure that is not yet reported."""
        _runtime.check(_runtime.module_wait(self._loaded.handle))

    def __getitem__(self, name: str) -> Kernel:
        if name not in self.kernels:
            raise KeyError(f"there is no kernel named {name!r}; the module has {', '.join(self)}")
        return self.kernels[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.kernels)

    def __repr__(self) -> str:
        return f"<ptoc.Module for {self.target}: {', '.join(self)}>"


def load(source: str | os.PathLike[str] | bytes | bytearray | memoryview) -> Module:
    """Loads a module from a path, or from its bytes. A module is a program: load only what you would run."""
    handle = c_void_p()
    if isinstance(source, bytes | bytearray | memoryview):
        contents = bytes(source)
        _runtime.check(_runtime.module_load_memory(contents, len(contents), byref(handle)))
    elif b"\0" in (path := os.fsencode(source)):
        raise bad_argument(f"the path {source!r} holds a NUL")
    else:
        _runtime.check(_runtime.module_load_file(path, byref(handle)))
    return Module(handle)
