"""The older style: `with pypto.function(...)` traces by running, and a host launcher runs the result."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._arguments import Argument, add_parameter, address_of, dtype_of, elements_of, is_array
from ptoc.pypto._control import each_path
from ptoc.pypto._current import refuse, unsupported
from ptoc.pypto._diagnostics import Error, user_location
from ptoc.pypto._enums import DataType, TileOpFormat
from ptoc.pypto._ir import Value
from ptoc.pypto._launch import Program
from ptoc.pypto._pruning import finish
from ptoc.pypto._session import session
from ptoc.pypto._tensor import Tensor, is_dynamic
from ptoc.pypto._trace import Trace


def from_torch(
    tensor: Any,
    name: str = "",
    *,
    dynamic_axis: Sequence[int] | None = None,
    tensor_format: TileOpFormat | None = None,
    dtype: DataType | None = None,
) -> Tensor:
    if not is_array(tensor):
        raise refuse(_kinds.BAD_ARGUMENT, f"`from_torch` takes a tensor, but got {type(tensor).__name__}")
    dtype = dtype or dtype_of(tensor)
    actual = elements_of(tensor, dtype)
    dynamic = {axis % len(actual) for axis in dynamic_axis or ()}
    shape = [-1 if axis in dynamic else size for axis, size in enumerate(actual)]
    device = getattr(tensor, "device", None)
    wrapped = Tensor([...], dtype, name, tensor_format, address_of(tensor), device, actual)
    wrapped.declared_shape, wrapped.data = shape, tensor
    return wrapped


class _Recording:
    """Iterating over it repeats the function's body for each outcome of its branches."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace

    def __iter__(self) -> Iterator[None]:
        return each_path(self._trace)


@contextlib.contextmanager
def function(name: str, *tensors: Any) -> Iterator[_Recording]:
    trace = Trace(name, user_location())
    with trace.active():
        for place, tensor in enumerate(each for each in tensors if isinstance(each, Tensor)):
            if not tensor.dtype.spelling:
                raise unsupported(f"the element type {tensor.dtype.name}")
            shape = tuple(None if is_dynamic(size) else int(size) for size in tensor.declared_shape)
            add_parameter(trace, tensor.name or f"tensor{place}", Argument(tensor.dtype, shape), tensor)
        yield _Recording(trace)
        try:
            session().last_function = Program(finish(trace))
        except Error as error:
            # A function that only asks for shapes is fine, as long as it is never run.
            session().last_function = error
            if any(parameter.writes for parameter in trace.kernel.parameters):
                raise


def run_last_function(*tensors: Tensor) -> None:
    if (program := session().last_function) is None:
        raise refuse(_kinds.BAD_CALL, "there is no `pypto.function` to run")
    if isinstance(program, Exception):
        raise program
    if not all(isinstance(each, Tensor) and each.data is not None for each in tensors):
        raise refuse(_kinds.BAD_ARGUMENT, "every argument must be a result of `pypto.from_torch`")
    if len(tensors) != len(parameters := program.traced.parameters):
        raise refuse(
            _kinds.BAD_CALL, f"'{program.name}' takes {len(parameters)} tensors, but got {len(tensors)}"
        )
    pairs = zip(tensors, parameters, strict=True)
    program.launch([_as_plain_memory(each.data, parameter) for each, parameter in pairs], wants_npu=True)


def _as_plain_memory(array: Any, parameter: Value) -> Any:
    """The host launcher asks only that a tensor has enough elements."""
    shape = [size for size in parameter.shape if isinstance(size, int)]
    if len(shape) < len(parameter.shape):
        return array
    if parameter.dtype and parameter.dtype.bits == 4:
        shape[-1] //= 2
    is_dense = array.is_contiguous() if hasattr(array, "is_contiguous") else array.flags.c_contiguous
    if not is_dense or math.prod(shape) > math.prod(array.shape):
        return array
    return array.reshape(-1)[: math.prod(shape)].reshape(shape)
