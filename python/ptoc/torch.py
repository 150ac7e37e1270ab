"""Kernels as custom operators of PyTorch.

rms_norm = ptoc.torch.op(ptoc.compile("rms_norm.pto", target="host")["rms_norm"])
y = rms_norm(x, weight)
"""

import hashlib
import itertools
import keyword
from typing import Any

import torch

from ptoc import _dimensions
from ptoc._errors import Error, bad_argument
from ptoc._kernel import Kernel
from ptoc._outputs import declared_shape, library_name, stored_shape
from ptoc._signature import Parameter

__all__ = ["op"]

_FUNCTIONS = {**_dimensions.ARITHMETIC, "min": torch.sym_min, "max": torch.sym_max}
_CPU = torch.device("cpu")


def _spelling(parameter: Parameter) -> str:
    """PyTorch writes the names into Python code."""
    return parameter.name + "_" * keyword.iskeyword(parameter.name)


def _declaration(parameter: Parameter, position: int) -> str:
    if parameter.kind in ("int", "float"):
        return f"{'SymInt' if parameter.kind == 'int' else 'float'} {_spelling(parameter)}"
    written = f"(a{position}!)" if parameter.kind == "inout" else ""
    return f"Tensor{written}{'?' if parameter.is_optional else ''} {_spelling(parameter)}"


class _Operator:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        outputs = [each for each in kernel.parameters if each.kind == "out"]
        self._outputs = [(each, getattr(torch, library_name(each.dtype))) for each in outputs]
        self.inputs = [each for each in kernel.parameters if each.kind != "out"]
        # A size that only optional inputs have goes with them.
        required = [each for each in self.inputs if not each.is_optional]
        needed = {name for each in outputs + required for name in _names_in(each)}
        given = {size for each in required for size in each.shape}
        self.inputs += [
            Parameter(name, "int", "i64", ()) for name in kernel.sizes if name in needed and name not in given
        ]
        self._names = [each.name for each in self.inputs]
        self._given_names = [each.name for each in outputs] + self._names
        self._tensors = [position for position, each in enumerate(self.inputs) if each.shape]
        # For each size and each integer: its argument, and of a tensor the axis and a factor.
        self._sources: dict[str, tuple[int, int | None, int]] = {}
        for position, each in enumerate(self.inputs):
            if each.kind == "int":
                self._sources[each.name] = position, None, 1
            factors = declared_shape((1,) * len(each.shape), each.dtype)
            for axis, size in enumerate(() if each.is_optional else each.shape):
                if size in kernel.sizes:
                    self._sources.setdefault(str(size), (position, axis, factors[axis]))

    def schema(self) -> str:
        declarations = [_declaration(each, position) for position, each in enumerate(self.inputs)]
        for position in reversed(range(len(self.inputs))):
            if not self.inputs[position].is_optional:
                break
            declarations[position] += "=None"
        results = ", ".join(["Tensor"] * len(self._outputs))
        return f"({', '.join(declarations)}) -> {results if len(self._outputs) == 1 else f'({results})'}"

    def _allocate(self, args: tuple[Any, ...]) -> list[Any]:
        values = {}
        for name, (position, axis, factor) in self._sources.items():
            try:
                values[name] = (
                    args[position] if axis is None else (args[position].shape or (1,))[axis] * factor
                )
            except IndexError:
                raise bad_argument(
                    f"'{self._names[position]}' has too few axes for {self._kernel.signature}"
                ) from None
        device = _CPU
        for position in self._tensors:
            if position < len(args) and args[position] is not None and not args[position].is_cpu:
                device = args[position].device
                break
        return [
            torch.zeros(stored_shape(self._shape(each, values), each.dtype), dtype=dtype, device=device)
            for each, dtype in self._outputs
        ]

    def _shape(self, output: Parameter, values: dict[Any, Any]) -> tuple[Any, ...]:
        shape = []
        for text in output.shape:
            try:
                size = values[text] if text in values else _dimensions.evaluate(text, values, _FUNCTIONS)
            except (KeyError, ZeroDivisionError):
                size = -1
            if isinstance(size, int) and size < 0:
                # The runtime knows every function and says what is wrong, but takes only plain numbers.
                return self._kernel.shape_of(
                    output.name, **{name: int(each) for name, each in values.items()}
                )
            shape.append(size)
        return tuple(shape)

    def infer(self, *args: Any) -> Any:
        return _as_result(self._allocate(args))

    def launch(self, *args: Any) -> Any:
        """PyTorch leaves out the last arguments if they have their defaults."""
        outputs = self._allocate(args)
        named = dict(zip(self._given_names, (*outputs, *args), strict=False))
        try:
            self._kernel(**named)
        except Error as error:
            if error.name != "BAD_ARGUMENT" or "is not contiguous" not in error.message:
                raise
            self._launch_on_copies(named)
        return _as_result(outputs)

    def _launch_on_copies(self, named: dict[str, Any]) -> None:
        """An operator has to take any strides, also those of a transposed or expanded tensor."""
        copies = {
            name: value.contiguous() for name, value in named.items() if isinstance(value, torch.Tensor)
        }
        self._kernel(**named | copies)
        for each in self.inputs:
            if each.kind == "inout" and copies.get(each.name) is not named.get(each.name):
                named[each.name].copy_(copies[each.name])


def _names_in(parameter: Parameter) -> set[str]:
    return {name for size in parameter.shape for name in _dimensions.names_in(size)}


def _as_result(outputs: list[Any]) -> Any:
    return outputs[0] if len(outputs) == 1 else tuple(outputs) or None


def _free_name(kernel: Kernel) -> str:
    """PyTorch's caches on disk know an operator by its name, so that changes with the signature."""
    stem = f"{kernel.name}_{hashlib.sha256(kernel.signature.encode()).hexdigest()[:8]}"
    names = (f"{stem}_{number}" for number in itertools.count())
    return "ptoc::" + next(name for name in names if not hasattr(torch.ops.ptoc, name))


def op(kernel: Kernel, name: str | None = None) -> Any:
    """Registers `kernel` as the operator `name`, such as "mine::norm", and returns that.

    It takes the parameters but the `out` ones, and then any size that those do not give. It changes the
    `inout` tensors in place, and returns the `out` ones.
    """
    if kernel.bound:
        raise bad_argument("an operator cannot have bound arguments, as PyTorch would not know of them")
    operator = _Operator(kernel)
    written = [_spelling(each) for each in operator.inputs if each.kind == "inout"]
    made = torch.library.custom_op(
        name or _free_name(kernel), operator.launch, mutates_args=written, schema=operator.schema()
    )
    made.register_fake(operator.infer)
    return made
