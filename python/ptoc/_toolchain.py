"""What a compile depends on, beside its source and its options."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ptoc._command import COMMAND

_VARIABLES = (
    *("CC", "CXX", "CXXFLAGS", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "COMPILER_PATH"),
    *("PTO_ISA_ROOT", "ASCEND_HOME_PATH"),
)
_DEVICE_COMPILERS = ("clang++*", "g++*", "c++", "bisheng")


def _stamps(files: Iterable[str | Path]) -> Iterator[object]:
    for file in files:
        if os.path.exists(file):
            status = os.stat(file)
            yield os.path.realpath(file), status.st_size, status.st_mtime_ns


def _programs_in(variable: str, default: str) -> list[str]:
    """The variable may hold several words, such as "ccache gcc"."""
    return [found for word in (os.environ.get(variable) or default).split() if (found := shutil.which(word))]


def _cpu_features() -> str:
    with open("/proc/cpuinfo") as lines:
        return next((line for line in lines if line.startswith(("flags", "Features"))), "")


def _device_files(options: Sequence[str]) -> Iterator[str | Path]:
    """Every compiler and header that a build for a device might choose."""
    home = os.environ.get("ASCEND_HOME_PATH", "")
    yield from _programs_in("CXX", "")
    for folder in [*os.get_exec_path(), os.path.join(home, "bin")]:
        for pattern in _DEVICE_COMPILERS:
            yield from sorted(Path(folder).glob(pattern))
    named = [option.removeprefix("--pto-isa=") for option in options]
    for root in filter(None, [*named, os.environ.get("PTO_ISA_ROOT"), home]):
        for headers in (Path(root, "include/pto"), Path(root, "pto")):
            yield from sorted(headers.rglob("*.h*"))


def toolchain_of(target: str, options: Sequence[str]) -> list[object]:
    """Changes whenever the compiler, the tools that it runs, or the CPU that it compiles for does."""
    facts: list[object] = [*_stamps([COMMAND])]
    builds_for_device = any(option.startswith("--device") for option in options)
    if target == "host":
        facts += [_cpu_features(), *_stamps(_programs_in("CC", "cc"))]
    elif builds_for_device:
        facts += _stamps(_device_files(options))
    if target == "host" or builds_for_device:
        facts += map(os.environ.get, _VARIABLES)
    return facts
