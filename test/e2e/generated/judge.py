"""Runs generated kernels on several executors, and cuts a failing one down."""

import re
import subprocess

import numpy as np

from generated.expressions import PRELUDE
from generated.tree import shrunk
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
                *(prebuilt or {}).get(target, ["case.pto", f"--target={target}", "--verify-each"])
            )
            if isinstance(got, str):
                return target, got
            for name, tensor in wanted.items():
                if not np.array_equal(got[name].values, tensor.values):
                    return target, f"differs from the reference in {name}"
        return None

    def faults(self, kernels, targets):
        """The fault of each kernel. For the host they share a module, which spares the C compiler."""
        definitions = (kernel.definition(f"k{i}") for i, kernel in enumerate(kernels))
        (self.folder / "all.pto").write_text(PRELUDE + "".join(definitions))
        flags = ["--target=host", "--verify-each", "--emit=module", "-o", "all.ptom"]
        complaint = self.complaint("all.pto", *flags) if "host" in targets else None
        if complaint is None:
            return [
                self.fault(kernel, targets, {"host": ["all.ptom", f"--kernel=k{i}"]})
                for i, kernel in enumerate(kernels)
            ]
        faults = [self.fault(kernel, targets) for kernel in kernels]
        return faults if any(faults) else [("host", f"beside the next kernels: {complaint}"), *faults[1:]]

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
