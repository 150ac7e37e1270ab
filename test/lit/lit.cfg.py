"""Run with `scripts/test lit`, or by pointing LLVM's lit at this folder; `-Dbuild=DIR` picks the build."""

# ruff: noqa: F821 (lit defines `config` and `lit_config`)
import os
import shlex
from pathlib import Path

import lit.formats

here = Path(__file__).resolve().parent
build = Path(lit_config.params.get("build", here.parents[1] / "build")).resolve()
llvm_tools = Path(lit_config.params.get("llvm", "/usr/lib/llvm-19")) / "bin"

config.name = "ptoc"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".pto", ".ptog", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(here)
config.test_exec_root = str(build / "lit")

# Inputs has a wrapper of FileCheck. LLVM's tools come last, so that `cc` finds the system's linker.
config.environment["PATH"] = os.pathsep.join(
    [str(here / "Inputs"), config.environment["PATH"], str(llvm_tools)]
)
config.environment.update(PTOC_SOURCE=str(here.parents[1]), PTOC_BUILD=str(build), LLVM_TOOLS=str(llvm_tools))

# In an instrumented build, C programs need the sanitizer's library and LLVM's OpenMP.
sanitizer = {"address": "address,undefined", "thread": "thread"}.get(os.environ.get("PTOC_SANITIZE"))
cc, openmp = (f"clang-19 -g -fsanitize={sanitizer}", "-l:libomp.so.5") if sanitizer else ("cc", "-lgomp")
if sanitizer:
    config.available_features.add("sanitizer")
if sanitizer == "thread":
    # That build has no compiler of its own. Kernels for the host are instrumented too.
    config.environment["CC"] = cc
    config.environment["OMP_TOOL_LIBRARIES"] = os.environ["OMP_TOOL_LIBRARIES"]

# `ptoc` and `%ptoc` verify the graph after every pass; `%plain-ptoc` adds no option.
ptoc = shlex.quote(lit_config.params.get("ptoc", str(build / "bin" / "ptoc")))
word = r"(?<![^\s|(;&])%?ptoc"
config.substitutions += [
    (word + r" explain\b", "%plain-ptoc explain"),
    (word + r" run\b", "%plain-ptoc run --verify-each"),
    (word + r"(?=\s)", "%plain-ptoc --verify-each"),
    ("%plain-ptoc", ptoc),
    ("%cc", cc),
    ("%openmp", openmp),
    ("%include", shlex.quote(str(here.parents[1] / "include"))),
    ("%lib", shlex.quote(str(build / "lib"))),
    ("%examples", shlex.quote(str(here.parents[1] / "examples"))),
]
