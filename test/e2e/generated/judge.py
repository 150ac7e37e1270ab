"""Runs a generated kernel on several executors, and cuts a failing one down."""

import re
import subprocess

import numpy as np

from generated.tree import shrunk
from tensors import Typed, load, save

TIMEOUT_SECONDS = 120


class Judge:
    def __init__(self, ptoc, folder):
        self.ptoc, self.folder = ptoc, folder

    def outcome(self, flag):
        """The outputs, or what was said instead."""
        command = [
            self.ptoc,
            "run",
            "case.pto",
            flag,
            "--verify-each",
            *self.arguments,
            "--out=out.safetensors",
        ]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
        )
        if done.returncode == 0:
            return load(self.folder / "out.safetensors")
        return (re.findall(r"error: .*", done.stderr) or [done.stderr])[0]

    def write(self, kernel):
        (self.folder / "case.pto").write_text(str(kernel))
        save(self.folder / "in.safetensors", {k: v for k, v in kernel.inputs.items() if isinstance(v, Typed)})
        self.arguments = ["--in=in.safetensors", f"--arg=n={kernel.inputs['n']}"]

    def fault(self, kernel, targets):
        """The first executor that goes wrong and how, or None."""
        self.write(kernel)
        wanted = self.outcome("--reference")
        if isinstance(wanted, str):
            return "reference", wanted
        for target in targets:
            got = self.outcome(f"--target={target}")
            if isinstance(got, str):
                return target, got
            for name, tensor in wanted.items():
                if not np.array_equal(got[name].values, tensor.values):
                    return target, f"differs from the reference in {name}"
        return None

    def report(self, kernel, fault):
        """Leaves the smallest kernel with a like fault in the folder, and describes it."""
        executor, message = fault

        def still_fails(candidate):
            other = self.fault(candidate, [] if executor == "reference" else [executor])
            return other is not None and other[0] == executor and other[1][:25] == message[:25]

        small = shrunk(kernel, still_fails)
        self.write(small)
        return f"{executor}: {message}\nin {self.folder}, with {' '.join(self.arguments)}:\n{small}"
