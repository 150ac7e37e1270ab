"""Checks the arrays of a call against the kernel's annotations, and makes its parameters from them."""

import sys
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._current import refuse, unsupported
from ptoc.pypto._enums import DataType, StatusType
from ptoc.pypto._ir import Role, Value
from ptoc.pypto._scalar import Size, SymbolicScalar, unknown
from ptoc.pypto._tensor import Tensor, is_dynamic
from ptoc.pypto._trace import Trace
from ptoc.pypto._writes import alias_in_shape

_DTYPES = {each.torch_name: each for each in DataType}
_LARGEST_SIZE = 2**40


def is_array(thing: object) -> bool:
    """A tensor of PyTorch or an array of NumPy."""
    return hasattr(thing, "__dlpack__") and hasattr(thing, "shape")


def dtype_of(array: Any) -> DataType:
    name = str(array.dtype).removeprefix("torch.")
    if name not in _DTYPES:
        raise unsupported(f"the element type {name}")
    return _DTYPES[name]


def elements_of(array: Any, dtype: DataType) -> list[int]:
    """Its shape. Two elements of four bits share an entry of the array."""
    *outer, last = list(array.shape) or [1]
    return [*outer, last * 2 if dtype.bits == 4 else last]


def as_passed(array: Any) -> Any:
    """The same memory, in a type that the runtime takes and NumPy can save."""
    array = array.detach() if getattr(array, "requires_grad", False) else array
    dtype = dtype_of(array)
    name = "int64" if dtype is DataType.DT_UINT64 else "uint8" if dtype.is_narrow else None
    if name is None:
        return array
    return array.view(getattr(sys.modules["torch"], name) if hasattr(array, "data_ptr") else name)


def address_of(array: Any) -> int:
    return int(array.data_ptr() if hasattr(array, "data_ptr") else array.ctypes.data)


@dataclass(frozen=True)
class Argument:
    """All that a trace depends on. A dynamic size is None."""

    dtype: DataType
    shape: tuple[int | None, ...]
    # The place of an earlier argument that is the same memory.
    twin_of: int | None = None


def _spread(annotation: Tensor, rank: int) -> list[Any]:
    """One entry for each axis. A list with no fixed sizes of its own may be shorter than the tensor's."""
    entries = [each for each in annotation.declared_shape if each is not ...]
    is_open = (
        not entries or ... in annotation.declared_shape or any(isinstance(e, StatusType) for e in entries)
    )
    return entries + [StatusType.STATIC] * (rank - len(entries)) * is_open


def argument_for(name: str, annotation: Tensor, array: Any) -> Argument:
    if not is_array(array):
        raise refuse(_kinds.BAD_ARGUMENT, f"'{name}' must be a tensor, but got {type(array).__name__}")
    if annotation.explicit_dtype and not annotation.explicit_dtype.spelling:
        raise unsupported(f"the element type {annotation.explicit_dtype.name} of '{name}'")
    dtype = dtype_of(array)
    if dtype is DataType.DT_UINT8 and annotation.dtype.is_narrow:
        dtype = annotation.dtype
    if not dtype.spelling:
        raise unsupported(f"the element type {dtype.name} of '{name}'")
    if annotation.explicit_dtype not in (None, dtype):
        problem = f"is {dtype.name}, which does not match the dtype {annotation.dtype.name} of its annotation"
        raise refuse(_kinds.BAD_ARGUMENT, f"'{name}' {problem}")
    shape = elements_of(array, dtype)
    entries = _spread(annotation, len(shape))
    if len(entries) != len(shape) or any(
        not isinstance(entry, StatusType) and not is_dynamic(entry) and int(entry) != size
        for entry, size in zip(entries, shape, strict=True)
    ):
        problem = f"is {shape}, which does not match the shape {annotation.declared_shape} of its annotation"
        raise refuse(_kinds.BAD_ARGUMENT, f"'{name}' {problem}")
    return Argument(
        dtype, tuple(None if is_dynamic(e) else size for e, size in zip(entries, shape, strict=True))
    )


def with_twins(
    checked: Sequence[Argument], arrays: Sequence[Any], apart: Container[int] = ()
) -> tuple[Argument, ...]:
    """PyPTO's kernels often take one tensor both as an input and as an output. It is one parameter here.

    The arguments at the places in `apart` get no twins.
    """
    arguments = list(checked)
    firsts: dict[object, int] = {}
    for place, array in enumerate(arrays):
        memory = address_of(array), array.nbytes, arguments[place].dtype
        first = firsts.setdefault(memory, place) if array.nbytes else place
        if first == place or first in apart:
            continue
        if array.shape == arrays[first].shape:
            sizes = zip(arguments[first].shape, arguments[place].shape, strict=True)
            arguments[first] = replace(arguments[first], shape=tuple(a or b for a, b in sizes))
            arguments[place] = Argument(arguments[place].dtype, (), first)
        else:
            arguments[first] = replace(
                arguments[first], shape=tuple(elements_of(arrays[first], checked[first].dtype))
            )
            arguments[place] = Argument(
                arguments[place].dtype, tuple(elements_of(array, checked[place].dtype)), first
            )
    return tuple(arguments)


def add_parameter(trace: Trace, name: str, argument: Argument, tensor: Tensor) -> None:
    """Makes `tensor` denote the kernel's next parameter. Its declared shape may name dynamic sizes."""
    body, shape = trace.kernel.body, []
    for size, entry in zip(argument.shape, tensor.declared_shape, strict=True):
        if size is not None:
            shape.append(SymbolicScalar(size))
        elif isinstance(entry, SymbolicScalar):
            entry.node.block = body
            shape.append(entry)
        else:
            shape.append(unknown(Value("", [], role=Role.PARAMETER, block=body), (0, _LARGEST_SIZE)))
    sizes: list[Size] = [int(each) if each.is_concrete() else each for each in shape]
    parameter = Value(
        "", [each.node for each in shape], role=Role.PARAMETER, block=body, dtype=argument.dtype
    )
    parameter.shape, parameter.valid, parameter.names = sizes, sizes, {None: name}
    trace.kernel.parameters.append(parameter)
    tensor.denote(parameter)


def parameters_for(
    trace: Trace, annotations: dict[str, Tensor], arguments: Sequence[Argument]
) -> list[Tensor]:
    tensors: list[Tensor] = []
    for (name, annotation), argument in zip(annotations.items(), arguments, strict=True):
        tensor = Tensor([...], argument.dtype, name, annotation.explicit_format)
        if argument.twin_of is None:
            tensor.declared_shape = _spread(annotation, len(argument.shape))
            add_parameter(trace, name, argument, tensor)
        else:
            twin = tensors[argument.twin_of].value
            tensor.denote(alias_in_shape(twin, [size or 0 for size in argument.shape] or twin.shape))
            tensor.declared_shape = _spread(annotation, len(tensor.value.shape))
        tensors.append(tensor)
    return tensors
