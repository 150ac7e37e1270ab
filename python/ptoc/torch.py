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
        self._outputs = [each for each in kernel.parameters if each.kind == "out"]
        self._dtypes = [getattr(torch, library_name(each.dtype)) for each in self._outputs]
        self.inputs = [each for each in kernel.parameters if each.kind != "out"]
        # A size that only optional inputs have goes with them.
        in_outputs = {name for name in kernel.sizes if any(name in _names_in(each) for each in self._outputs)}
        in_inputs = {name for each in self.inputs if not each.is_optional for name in _names_in(each)}
        given = {size for each in self.inputs if not each.is_optional for size in each.shape}
        self.inputs += [
            Parameter(name, "int", "i64", ())
            for name in kernel.sizes
            if name in in_outputs | in_inputs and name not in given
        ]

    def schema(self) -> str:
        declarations = [_declaration(each, position) for position, each in enumerate(self.inputs)]
        for position in reversed(range(len(self.inputs))):
            if not self.inputs[position].is_optional:
                break
            declarations[position] += "=None"
        results = ", ".join(["Tensor"] * len(self._outputs))
        return f"({', '.join(declarations)}) -> {results if len(self._outputs) == 1 else f'({results})'}"

    def _allocate(self, named: dict[str, Any]) -> list[Any]:
        tensors = [each for each in self.inputs if each.shape and named[each.name] is not None]
        values = {each.name: named[each.name] for each in self.inputs if each.kind == "int"}
        for each in tensors:
            shape = declared_shape(named[each.name].shape or (1,), each.dtype)
            values = {str(size): given for size, given in zip(each.shape, shape, strict=False)} | values
        devices = [named[each.name].device for each in tensors]
        device = next((each for each in devices if each.type != "cpu"), "cpu")
        return [
            torch.zeros(
                stored_shape(self._shape(each, named, values), each.dtype), dtype=dtype, device=device
            )
            for each, dtype in zip(self._outputs, self._dtypes, strict=True)
        ]

    def _shape(self, output: Parameter, named: dict[str, Any], values: dict[str, Any]) -> tuple[Any, ...]:
        try:
            shape = tuple(
                values[size]
                if isinstance(size, str) and size in values
                else _dimensions.evaluate(size, values, _FUNCTIONS)
                for size in output.shape
            )
            if not any(isinstance(size, int) and size < 0 for size in shape):
                return shape
        except (KeyError, ZeroDivisionError):
            pass
        # The runtime knows every function and says what is wrong, but takes only plain numbers.
        known = [name for name in (*self._kernel.sizes, *named) if name in values]
        return self._kernel.shape_of(output.name, **{name: int(values[name]) for name in known})

    def _named(self, args: tuple[Any, ...]) -> dict[str, Any]:
        """PyTorch leaves out the last arguments if they have their defaults."""
        return {each.name: value for each, value in itertools.zip_longest(self.inputs, args)}

    def infer(self, *args: Any) -> Any:
        return _as_result(self._allocate(self._named(args)))

    def launch(self, *args: Any) -> Any:
        named = self._named(args)
        outputs = self._allocate(named)
        named.update(zip((each.name for each in self._outputs), outputs, strict=True))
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
            if each.kind == "inout" and copies.get(each.name) is not named[each.name]:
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
