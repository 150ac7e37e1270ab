"""Dependences between folders run one way."""

import re

import pytest

from harness import ROOT

# What each folder may include besides itself: only folders listed before it.
# A subfolder that is not listed counts as its parent.
MODULE = {"Support", "Runtime/Module"}
DEVICE = MODULE | {"Runtime/Device"}
GRAPHS = {"Support", "IR", "llvm"}
BACK_END = GRAPHS | MODULE | {"Passes", "Target"}
ALLOWED = {
    # What a compiled binary holds. None of it includes LLVM or the compiler.
    "Support": set(),
    "Runtime/Module": {"Support"},
    "Runtime/Device": MODULE,
    "Runtime/Ranks": DEVICE,
    "Runtime/Schedule": DEVICE | {"Runtime/Ranks"},
    "Target/Ascend/Isa": MODULE,
    "Target/Ascend/Device": DEVICE | {"Target/Ascend/Isa"},
    "Target/Ascend/Simulator": DEVICE | {"Target/Ascend/Isa", "Target/Ascend/Device"},
    "Target/Ascend/Emulator": DEVICE
    | {"Target/Ascend/Isa", "Target/Ascend/Simulator", "Target/Ascend/Device"},
    "Target/Ascend/Emit": MODULE | {"Target/Ascend/Isa"},
    "Target/Ascend/Build": MODULE | {"Target/Ascend/Isa", "Target/Ascend/Emit"},
    "Target/Host/Image": {"Support"},
    "Target/Host/Device": DEVICE | {"Target/Host/Image"},
    "Runtime": DEVICE
    | {
        "Runtime/Ranks",
        "Runtime/Schedule",
        "Target/Ascend/Simulator",
        "Target/Ascend/Device",
        "Target/Host/Device",
    }
    | {"Target/Ascend/Emulator", "Target/Ascend/Build"},
    "Tools/Profile": DEVICE | {"Target/Ascend/Isa"},
    "Runtime/CApi": DEVICE | {"Runtime", "Runtime/Ranks", "Runtime/Schedule", "Tools/Profile"},
    "Tools/Faults": DEVICE | {"Runtime/Schedule"},
    "Tools/Launch": DEVICE
    | {"Tools/Profile", "Tools/Faults", "Runtime", "Runtime/Ranks", "Target/Ascend/Build"},
    "tools/launcher": MODULE | {"Tools/Launch", "Runtime"},
    # The compiler.
    "IR": GRAPHS,
    "Frontend": GRAPHS,
    "Passes": GRAPHS,
    "Interpreter": GRAPHS | MODULE,
    "Target": BACK_END,
    "Target/Ascend": BACK_END | {"Target/Ascend/Isa", "Target/Ascend/Emit"},
    "Target/Host": BACK_END | {"Target/Host/Image"},
    "Compiler": BACK_END | {"Frontend", "Target/Ascend", "Target/Host"},
    # The commands.
    "Tools/Graphs/Dump": BACK_END | {"Target/Ascend", "Target/Ascend/Isa"},
    "Tools/Graphs/Draw": {"Support", "llvm", "Tools/Graphs/Dump"},
    "Tools/Verify": BACK_END | DEVICE | {"Runtime/Ranks", "Compiler", "Interpreter", "Tools/Launch"},
    "Tools/Bisect": {"Support", "llvm", "Compiler", "Tools/Launch", "Tools/Verify"},
    "Tools/Commands": GRAPHS
    | {"Frontend", "Passes", "Compiler", "Tools/Launch", "Tools/Verify", "Tools/Bisect"}
    | {"Tools/Graphs/Dump", "Tools/Graphs/Draw"},
    "tools/ptoc": {"Support", "Tools/Commands"},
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


def test_the_rules_have_no_cycle():
    below = {"llvm"}
    for layer, allowed in ALLOWED.items():
        below.add(layer)
        assert allowed <= below, layer


def test_only_the_tools_print():
    printing = re.compile(r"std::c(out|err|log)\b|llvm::(errs|outs)\(|\bf?(printf|puts)\(")
    libraries = [
        source for source in SOURCES if not name_of(source).lower().startswith(("tools/", "support/console"))
    ]
    assert [name_of(source) for source in libraries if printing.search(source.read_text())] == []
