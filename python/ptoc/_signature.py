"""What a kernel takes."""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64
from dataclasses import dataclass
from typing import Literal, get_args

from ptoc import _runtime
from ptoc._errors import Error, bad_argument
from ptoc._loaded import Loaded
from ptoc._tensors import DLDataType

# In the order of ptoc_parameter_kind.
Kind = Literal["in", "out", "inout", "int", "float"]
# What takes an argument: its name, its kind, and the address of the name as a C string.
Slot = tuple[str, Kind, int]


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    dtype: str
    """As the language spells it, such as "bf16"."""
    shape: tuple[int | str, ...]
    """A dynamic dimension is text, such as "2*N"."""
    is_optional: bool = False


class _CParameter(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_int),
        ("dtype", DLDataType),
        ("rank", c_int32),
        ("shape", POINTER(c_int64)),
        ("dimensions", POINTER(c_char_p)),
        ("is_optional", c_int32),
    )


def _read_parameter(address: int) -> Parameter:
    stored = _CParameter.from_address(address)
    dimensions = zip(stored.shape[: stored.rank], stored.dimensions[: stored.rank], strict=True)
    shape = tuple(size if size >= 0 else text.decode() for size, text in dimensions)
    return Parameter(
        stored.name.decode(), get_args(Kind)[stored.kind], str(stored.dtype), shape, bool(stored.is_optional)
    )


class Signature:
    """A ptoc_kernel, read once. `owner` keeps its module loaded."""

    def __init__(self, handle: int, owner: Loaded) -> None:
        self.handle, self.owner = handle, owner
        self.name: str = _runtime.kernel_name(handle).decode()
        self.text: str = _runtime.kernel_signature(handle).decode()
        self.parameters = tuple(
            _read_parameter(_runtime.kernel_parameter(handle, index))
            for index in range(_runtime.kernel_parameter_count(handle))
        )
        self.sizes: tuple[str, ...] = tuple(
            _runtime.kernel_size_name(handle, index).decode()
            for index in range(_runtime.kernel_size_count(handle))
        )
        kinds: dict[str, Kind] = dict.fromkeys(self.sizes, "int")
        kinds |= {parameter.name: parameter.kind for parameter in self.parameters}
        self._c_names = {name: ctypes.create_string_buffer(name.encode()) for name in kinds}
        self.slots = {
            name: (name, kind, ctypes.addressof(self._c_names[name])) for name, kind in kinds.items()
        }

    def slot(self, name: str) -> Slot:
        if name not in self.slots:
            raise self.error(f"there is no parameter or dynamic size named '{name}'")
        return self.slots[name]

    def error(self, problem: str) -> Error:
        return bad_argument(f"{problem}\nnote: the kernel is {self.text}")
