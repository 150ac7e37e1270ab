"""Dependences between folders run one way."""

import re

import pytest

from harness import ROOT

# What each folder may include besides itself. A subfolder that is not listed counts as its parent.
RUNTIME_BASE = {"Support", "Module"}
COMPILER_BASE = {"Support", "IR", "llvm"}
BACK_END_BASE = COMPILER_BASE | {"Module", "Passes", "Target"}
ALLOWED = {
    "Support": set(),
    "Module": {"Support"},
    "Simulator": RUNTIME_BASE,
    "Runtime": RUNTIME_BASE | {"Simulator"},
    "Profile": RUNTIME_BASE,
    "Launch": RUNTIME_BASE | {"Profile", "Runtime", "Target/Ascend/Build"},
    "IR": COMPILER_BASE,
    "Frontend": COMPILER_BASE,
    "Passes": COMPILER_BASE,
    "Interpreter": COMPILER_BASE | {"Module"},
    "Target": BACK_END_BASE,
    "Target/Ascend": BACK_END_BASE | {"Target/Ascend/Emit"},
    # A compiled binary holds these two, to build its kernels for another device.
    "Target/Ascend/Emit": RUNTIME_BASE,
    "Target/Ascend/Build": RUNTIME_BASE | {"Target/Ascend/Emit"},
    "Target/Host": BACK_END_BASE,
    "Report/Dump": BACK_END_BASE | {"Target/Ascend"},
    # It draws from the JSON alone.
    "Report/Draw": {"Support", "llvm", "Report/Dump"},
    "Report/Bisect": {"Support", "llvm"},
    "Driver": BACK_END_BASE
    | {"Report/Bisect", "Report/Dump", "Report/Draw"}
    | {"Frontend", "Interpreter", "Launch", "Target/Ascend", "Target/Host"},
    "tools/ptoc": {"Driver"},
    "tools/launcher": RUNTIME_BASE | {"Launch", "Runtime"},
}


def layer_of(path):
    """None for a header that is neither ours nor LLVM's."""
    return max((name for name in [*ALLOWED, "llvm"] if path.startswith(name + "/")), key=len, default=None)


SOURCES = sorted(
    path for top in ("lib", "tools") for path in (ROOT / top).rglob("*") if path.suffix in (".h", ".cpp")
)


def name_of(source):
    return str(source.relative_to(ROOT)).removeprefix("lib/")


def test_every_folder_has_a_rule():
    assert [name_of(source) for source in SOURCES if layer_of(name_of(source)) is None] == []


@pytest.mark.parametrize("layer", ALLOWED)
def test_includes(layer):
    forbidden = [
        f"{name_of(source)} includes {header}"
        for source in SOURCES
        if layer_of(name_of(source)) == layer
        for header in re.findall(r'^#include ["<](.*)[">]', source.read_text(), re.MULTILINE)
        if layer_of(header) not in {*ALLOWED[layer], layer, None}
    ]
    assert forbidden == []
