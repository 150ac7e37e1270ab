"""Compiles a traced kernel, and launches it."""

import functools
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ptoc
from ptoc.pypto import _distributed, _inspection
from ptoc.pypto._diagnostics import Error
from ptoc.pypto._enums import CompStage
from ptoc.pypto._ir import Kernel
from ptoc.pypto._options import section
from ptoc.pypto._session import session
from ptoc.pypto._spelling import page
from ptoc.pypto._writer import kernel_name, lines_of

_LARGEST_STITCH = 1024
_FRACTAL_NZ, _ND = 29, 2
_FIRST_A5_SOC = 260


@dataclass(frozen=True)
class Launch:
    """`stats` is None if the kernel was only compiled."""

    program: "Program"
    kernel: ptoc.Kernel
    arrays: Sequence[Any]
    stats: ptoc.Stats | None


def _real_npu(arrays: Sequence[Any]) -> Any:
    """The module torch_npu, if the arrays are on a device of its own."""
    module = sys.modules.get("torch_npu")
    is_real = module and not hasattr(module, "stands_in")
    return module if is_real and any(getattr(each, "is_npu", False) for each in arrays) else None


class Program:
    """One kernel as text, with the options that were in force when it was traced."""

    def __init__(self, kernel: Kernel) -> None:
        lines = lines_of(kernel)
        self.traced, self.name = kernel, kernel_name(kernel)
        self.text, self.located_text = page(lines, with_locations=False), page(lines, with_locations=True)
        self.options = {name: section(name) for name in ("debug", "host", "runtime", "verify")}
        self._uses_ranks = kernel.uses_ranks
        self.file_name = self._choose_file_name()
        shapes = (parameter.operands for parameter in kernel.parameters)
        self.fixed_shapes = [
            shape if all(isinstance(size, int) for size in shape) else None for shape in shapes
        ]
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
            if self._uses_ranks and session().launches:
                kernel = _distributed.on_ranks(kernel)
            self._kernels[target, device] = kernel
        return self._kernels[target, device]

    def launch(self, arrays: Sequence[Any]) -> None:
        settings = session()
        if capture := settings.capture:
            capture(functools.partial(self.launch, arrays))
            return
        arrays = [each.detach() if getattr(each, "requires_grad", False) else each for each in arrays]
        target, device = settings.target or "host", None
        if npu := _real_npu(arrays):
            target = settings.target or ("a5" if npu.npu.get_soc_version() >= _FIRST_A5_SOC else "a2a3")
            device = "npu"
            arrays = [
                npu.npu_format_cast(x, _ND) if npu.get_npu_format(x) == _FRACTAL_NZ else x for x in arrays
            ]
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
