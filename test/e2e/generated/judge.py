"""Runs generated kernels on several executors, and cuts a failing one down."""

import re
import subprocess

import numpy as np

from generated.expressions import PRELUDE
from generated.tree import shrunk
from harness import executor_flag
from tensors import Typed, load, save

TIMEOUT_SECONDS = 120


class Judge:
    def __init__(self, ptoc, folder):
        self.ptoc, self.folder = ptoc, folder

    def complaint(self, *arguments):
        """What ptoc says if it fails, or None."""
        done = subprocess.run(
            [self.ptoc, *arguments], cwd=self.folder, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
        )
        return (re.findall(r"error: .*", done.stderr) or [done.stderr])[0] if done.returncode else None

    def outcome(self, *program):
        """The outputs, or what was said instead."""
        complaint = self.complaint("run", *program, *self.arguments, "--out=out.safetensors")
        return load(self.folder / "out.safetensors") if complaint is None else complaint

    def write(self, kernel):
        (self.folder / "case.pto").write_text(PRELUDE + kernel.definition("k"))
        save(self.folder / "in.safetensors", {k: v for k, v in kernel.inputs.items() if isinstance(v, Typed)})
        self.arguments = ["--in=in.safetensors", f"--arg=n={kernel.inputs['n']}"]

    def fault(self, kernel, targets, prebuilt=None):
        """The first executor that goes wrong and how, or None. `prebuilt` replaces a target's source."""
        self.write(kernel)
        wanted = self.outcome("case.pto", "--reference", "--verify-each")
        if isinstance(wanted, str):
            return "reference", wanted
        for target in targets:
            got = self.outcome(
                *(prebuilt or {}).get(target, ["case.pto", executor_flag(target), "--verify-each"])
            )
            if isinstance(got, str):
                return target, got
            for name, tensor in wanted.items():
                if not np.array_equal(got[name].values, tensor.values):
                    return target, f"differs from the reference in {name}"
        return None

    def faults(self, kernels, targets):
        """The fault of each kernel. Where a C compiler is needed they share a module, which spares it."""
        definitions = (kernel.definition(f"k{i}") for i, kernel in enumerate(kernels))
        (self.folder / "all.pto").write_text(PRELUDE + "".join(definitions))
        shared = [target for target in targets if target in ("host", "vendor-emu")]
        for target in shared:
            flags = [
                executor_flag(target),
                "--verify-each",
                "--emit=module",
                "--layout=dense",
                "-o",
                f"{target}.ptom",
            ]
            if (complaint := self.complaint("all.pto", *flags)) is not None:
                faults = [self.fault(kernel, targets) for kernel in kernels]
                return (
                    faults
                    if any(faults)
                    else [(target, f"beside the next kernels: {complaint}"), *faults[1:]]
                )
        return [
            self.fault(kernel, targets, {target: [f"{target}.ptom", f"--kernel=k{i}"] for target in shared})
            for i, kernel in enumerate(kernels)
        ]

    def report(self, kernel, fault):
        """Leaves the smallest kernel with a like fault in the folder, and describes it."""
        executor, message = fault

        def still_fails(candidate):
            other = self.fault(candidate, [] if executor == "reference" else [executor])
            return other is not None and other[0] == executor and other[1][:25] == message[:25]

        small = shrunk(kernel, still_fails)
        self.write(small)
        place = f"in {self.folder}, with {' '.join(self.arguments)}"
        return f"{executor}: {message}\n{place}:\n{small.definition('k')}"
