"""Compiles a traced kernel, and launches it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ptoc
from ptoc.pypto import _distributed, _inspection, _npu
from ptoc.pypto._arguments import as_passed
from ptoc.pypto._diagnostics import Error
from ptoc.pypto._enums import CompStage
from ptoc.pypto._ir import Kernel
from ptoc.pypto._options import section
from ptoc.pypto._session import session
from ptoc.pypto._spelling import page
from ptoc.pypto._writer import kernel_name, lines_of

_LARGEST_STITCH = 1024


@dataclass(frozen=True)
class Launch:
    """`stats` is None if the kernel was only compiled."""

    program: "Program"
    kernel: ptoc.Kernel
    arrays: Sequence[Any]
    stats: ptoc.Stats | None


class Program:
    """One kernel as text, with the options that were in force when it was traced."""

    def __init__(self, kernel: Kernel) -> None:
        lines = lines_of(kernel)
        self.traced, self.name = kernel, kernel_name(kernel)
        self.text, self.located_text = page(lines, with_locations=False), page(lines, with_locations=True)
        self.options = {name: section(name) for name in ("debug", "host", "runtime", "verify")}
        self.file_name = self._choose_file_name()
        self._is_written = [bool(parameter.writes) for parameter in kernel.parameters]
        self._kernels: dict[tuple[str, str | None], ptoc.Kernel] = {}
        if folder := session().emit:
            _inspection.save(folder / f"{self.file_name}.pto", self.text)

    def _choose_file_name(self) -> str:
        """Other shapes or constants give a kernel another text, and so another file."""
        names = session().file_names
        name, number = self.name, 1
        while names.setdefault(name, self.text) != self.text:
            name = f"{self.name}-{(number := number + 1)}"
        return name

    def _compiled(self, target: str, device: str | None) -> ptoc.Kernel:
        if (target, device) not in self._kernels:
            kernel = ptoc.compile(self.located_text, target=target, device=device)[self.name]
            if stitch_max := self.options["runtime"].get("stitch_function_max_num"):
                kernel = kernel.with_options(stitch_max=min(stitch_max, _LARGEST_STITCH))
            if self.traced.uses_ranks and session().launches:
                kernel = _distributed.on_ranks(kernel)
            self._kernels[target, device] = kernel
        return self._kernels[target, device]

    def launch(self, arrays: Sequence[Any], wants_npu: bool = False) -> None:
        """It runs on an NPU if a tensor is there, or if it `wants_npu` and torch_npu has one."""
        settings = session()
        if capture := settings.capture:
            capture(functools.partial(self.launch, arrays, wants_npu))
            return
        target, device = settings.target or "host", None
        if any(map(_npu.holds, arrays)) or (wants_npu and _npu.exists() and settings.target != "host"):
            target, device = settings.target or _npu.target(), "npu"
        pairs = zip(self._is_written, arrays, strict=True)
        arrays = [as_passed(x if is_written else _npu.in_plain_format(x)) for is_written, x in pairs]
        try:
            is_first = (target, device) not in self._kernels
            kernel = self._compiled(target, device)
            runs = settings.launches and self.options["host"].get("compile_stage") in (
                None,
                CompStage.ALL_COMPLETE,
            )
            if is_first:
                _inspection.inspect(self, kernel, target, arrays)
            stats = kernel(*arrays) if runs else None
        except ptoc.Error as error:
            raise Error(error.code, error.name, error.message) from None
        for observer in settings.observers:
            observer(Launch(self, kernel, arrays, stats))
