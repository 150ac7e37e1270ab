"""The functions of ptocrt.h."""

import ctypes
from ctypes import c_char_p, c_double, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

from ptoc._errors import Error

try:
    _library = ctypes.CDLL(str(Path(__file__).with_name("libptocrt.so")))
except OSError as error:
    raise ImportError(
        f"{error}\nInstall this package with pip, or build ptoc and put build/python on PYTHONPATH."
    ) from None


def _declare(name: str, result: Any, *parameters: Any) -> Any:
    """A call through CFUNCTYPE releases the GIL."""
    return ctypes.CFUNCTYPE(result, *parameters)((f"ptoc_{name}", _library))


_Status = _Handle = c_void_p

version = _declare("version", c_char_p)
status_code = _declare("status_code", c_char_p, _Status)
status_name = _declare("status_name", c_char_p, _Status)
status_message = _declare("status_message", c_char_p, _Status)
status_release = _declare("status_release", None, _Status)
module_load_file = _declare("module_load_file", _Status, c_char_p, c_void_p)
module_load_memory = _declare("module_load_memory", _Status, c_char_p, c_size_t, c_void_p)
module_release = _declare("module_release", None, _Handle)
module_add_layouts = _declare("module_add_layouts", _Status, _Handle, c_char_p, c_size_t)
module_wait = _declare("module_wait", _Status, _Handle)
module_target = _declare("module_target", c_char_p, _Handle)
module_kernel_count = _declare("module_kernel_count", c_size_t, _Handle)
module_kernel = _declare("module_kernel", _Handle, _Handle, c_size_t)
communicator_create = _declare("communicator_create", _Status, c_void_p, c_double, c_void_p)
communicator_open_mpi = _declare("communicator_open_mpi", _Status, c_void_p, c_double, c_void_p)
communicator_use_hccl = _declare("communicator_use_hccl", _Status, _Handle, c_void_p)
communicator_rank = _declare("communicator_rank", c_int32, _Handle)
communicator_world_size = _declare("communicator_world_size", c_int32, _Handle)
communicator_release = _declare("communicator_release", None, _Handle)
constant_create = _declare("constant_create", _Status, c_void_p, c_void_p)
constant_packed_bytes = _declare("constant_packed_bytes", c_int64, _Handle)
constant_release = _declare("constant_release", None, _Handle)
kernel_name = _declare("kernel_name", c_char_p, _Handle)
kernel_signature = _declare("kernel_signature", c_char_p, _Handle)
kernel_parameter_count = _declare("kernel_parameter_count", c_size_t, _Handle)
kernel_parameter = _declare("kernel_parameter", c_void_p, _Handle, c_size_t)
kernel_size_count = _declare("kernel_size_count", c_size_t, _Handle)
kernel_size_name = _declare("kernel_size_name", c_char_p, _Handle, c_size_t)
kernel_infer_shape = _declare("kernel_infer_shape", _Status, _Handle, c_char_p, c_size_t, c_char_p, c_void_p)
kernel_workspace_bytes = _declare(
    "kernel_workspace_bytes", _Status, _Handle, c_char_p, c_size_t, c_char_p, c_void_p
)
kernel_launch = _declare("kernel_launch", _Status, _Handle, c_char_p, c_size_t, c_char_p, c_void_p)


# This one keeps the GIL until it has read the arguments.
python_launch = ctypes.PYFUNCTYPE(c_void_p, c_void_p, ctypes.py_object, c_char_p, c_void_p)(
    ("ptoc_python_launch", _library)
)


def error_from(status: int) -> Error:
    """Releases the status."""
    texts = [read(status) for read in (status_code, status_name, status_message)]
    status_release(status)
    return Error(*(text.decode(errors="backslashreplace").rstrip("\n") for text in texts))


def check(status: int | None) -> None:
    if status:
        raise error_from(status)
