"""Runs ptoc, and what it builds, in a test's own folder."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from tensors import Typed, load, save

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
LLVM = Path("/usr/lib/llvm-19")
TARGETS = ["a2a3", "host"]
EXECUTORS = ["reference", *TARGETS]
TIMEOUT_SECONDS = 300
DENSE_MODULE = ["--emit=module", "--layout=dense"]

PTO_ISA_ROOT = os.environ.get("PTO_ISA_ROOT")
needs_pto_isa = pytest.mark.skipif(not PTO_ISA_ROOT, reason="PTO_ISA_ROOT does not name PTO-ISA's headers")


def executor_flag(executor):
    others = {
        "reference": "--reference",
        "vendor-sim": "--device=vendor-sim",
        "vendor-emu": "--device=vendor-emu",
    }
    return others.get(executor, f"--target={executor}")


def environment_for(prefix):
    """That of a user who has ptoc at `prefix`, and Debian's Python, lit and FileCheck."""
    return os.environ | {
        "PATH": f"{prefix}/bin:/usr/bin:{os.environ['PATH']}:{LLVM}/bin",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "CMAKE_PREFIX_PATH": str(prefix),
        "PYTHONPATH": f"{prefix}/lib/python3/dist-packages",
    }


class Workspace:
    def __init__(self, ptoc, folder):
        self.binary, self.folder = ptoc, folder

    def call(self, *command, status=0, **options):
        """Fails the test, with the command to repeat, unless it exits with `status`."""
        words = [str(word) for word in command]
        done = subprocess.run(
            words, cwd=self.folder, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, **options
        )
        if done.returncode != status:
            if "takes for f16" in done.stderr:
                pytest.skip("bf16 on PTO-ISA's CPU simulator needs GCC 13 or later as CXX")
            again = f"(cd {shlex.quote(str(self.folder))} && {shlex.join(words)})"
            pytest.fail(f"{done.stderr[:3000]}exit status {done.returncode}, not {status}: {again}", False)
        return done

    def ptoc(self, *arguments, status=0):
        return self.call(self.binary, *arguments, status=status)

    def module(self, program, target):
        """Compiles a module whose errors are those of `ptoc run`, and gives its name."""
        self.ptoc(program, executor_flag(target), "--verify-each", "-g", *DENSE_MODULE, "-o", "module.ptom")
        return "module.ptom"

    def prepare(self, program, executor):
        """The arguments with which `run` launches the program without compiling it again."""
        return [program, "--reference"] if executor == "reference" else [self.module(program, executor)]

    def input_flags(self, inputs):
        """Saves the tensors among `inputs`; the rest are scalars."""
        tensors = {name: value for name, value in inputs.items() if isinstance(value, Typed)}
        save(self.folder / "in.safetensors", tensors)
        scalars = [f"--arg={name}={value}" for name, value in inputs.items() if name not in tensors]
        return ["--in", "in.safetensors", *scalars]

    def outputs(self, *command, **options):
        """The outputs of a command that launches a kernel."""
        path = self.folder / "out.safetensors"
        path.unlink(missing_ok=True)
        self.call(*command, "--out", path.name, **options)
        return load(path)

    def run(self, *arguments):
        return self.outputs(self.binary, "run", *arguments)

    def stats(self, *command):
        self.call(*command, "--stats=stats.json")
        return json.loads((self.folder / "stats.json").read_text())

    def files(self):
        """The contents of every file in the folder, by relative path."""
        paths = sorted(path for path in self.folder.rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.read_bytes() for path in paths}
