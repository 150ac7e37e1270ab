"""A real NPU, as torch_npu shows it."""

import sys
from typing import Any

_FRACTAL_NZ, _ND = 29, 2
_FIRST_A5_SOC = 260


def _torch_npu() -> Any:
    module = sys.modules.get("torch_npu")
    return None if hasattr(module, "stands_in") else module


def exists() -> bool:
    return _torch_npu() is not None


def holds(array: Any) -> bool:
    return exists() and getattr(array, "is_npu", False)


def target() -> str:
    return "a5" if _torch_npu().npu.get_soc_version() >= _FIRST_A5_SOC else "a2a3"


def in_plain_format(array: Any) -> Any:
    """A copy, if it is in the format NZ."""
    is_fractal = holds(array) and _torch_npu().get_npu_format(array) == _FRACTAL_NZ
    return _torch_npu().npu_format_cast(array, _ND) if is_fractal else array


def synchronize() -> None:
    if exists():
        _torch_npu().npu.synchronize()
