"""Stands in for torch_npu and its NPU, on CPU tensors."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

import torch

from ptoc.pypto._session import session
from ptoc.pypto._stand_in import _operators
from ptoc.pypto._stand_in._devices import Devices, device_of
from ptoc.pypto._stand_in._graphs import NPUGraph, capturing

_SOC_VERSIONS = {"a5": 260, "a2a3": 220}


def _module(name: str, **contents: Any) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(contents, __spec__=ModuleSpec(name, None), __path__=[])
    return module


def _nothing(*args: Any, **kwargs: Any) -> None:
    pass


class _Stream:
    """Everything has finished when its call returns, so there is nothing to wait for."""

    npu_stream = 0
    __init__ = synchronize = wait_stream = _nothing


def _runtime(devices: Devices) -> ModuleType:
    def set_device(device: Any) -> None:
        if (parsed := devices.parse(device)) is None:
            raise ValueError(f"{device!r} is no NPU")
        devices.current = parsed.index

    idle = "synchronize empty_cache manual_seed manual_seed_all set_compile_mode"
    return _module(
        "torch_npu.npu",
        **dict.fromkeys([*idle.split(), "set_device_limit", "set_stream_limit"], _nothing),
        set_device=set_device,
        current_device=lambda: devices.current,
        device_count=lambda: 1,
        is_available=lambda: True,
        is_initialized=lambda: True,
        memory_reserved=lambda: 0,
        get_device_name=lambda device=None: "ptoc's stand-in for an NPU",
        get_soc_version=lambda: _SOC_VERSIONS.get(session().target or "", _SOC_VERSIONS["a2a3"]),
        config=SimpleNamespace(allow_internal_format=False),
        Stream=_Stream,
        current_stream=_Stream,
        stream=contextlib.nullcontext,
        NPUGraph=functools.partial(NPUGraph, devices),
        graph=capturing,
        is_current_stream_capturing=lambda: devices.recorder is not None,
    )


class _Settings:
    """Takes any setting of torchair's, at any depth."""

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, _Settings())


def _stand_in_for_compilers() -> None:
    """A compiled model gives what the model gives, so it just runs."""
    config = _module("torchair.configs.compiler_config", CompilerConfig=_Settings)
    configs = _module("torchair.configs", compiler_config=config)
    _module("torchair", configs=configs, CompilerConfig=_Settings, get_npu_backend=lambda **options: "eager")
    torch.compile = lambda model=None, **options: model if model is not None else lambda function: function


def _register_npu_kernels_for_cpu(devices: Devices) -> None:
    original = torch.library.impl

    def impl(library: Any, name: Any, *args: Any, **kwargs: Any) -> Any:
        if not {"NPU", "PrivateUse1"} & {*args[:1], kwargs.get("dispatch_key")}:
            return original(library, name, *args, **kwargs)

        def register(function: Callable[..., Any]) -> Callable[..., Any]:
            def on_npu(*args: Any, **kwargs: Any) -> Any:
                with torch._C._EnableTorchFunction(), devices:  # The dispatcher has switched both off.
                    return function(*args, **kwargs)

            original(library, name, "CPU")(on_npu)
            return function

        return register

    torch.library.impl = impl


def stand_in() -> None:
    target = session().target or "host"
    where = "this CPU" if target == "host" else f"the {target} simulator"
    print(
        f"ptoc: there is no torch_npu, so CPU tensors stand in for the NPU's, and kernels run on {where}",
        file=sys.stderr,
    )
    os.environ.setdefault("TILE_FWK_DEVICE_ID", "0")
    devices = Devices()
    torch.npu = runtime = _runtime(devices)
    operators = {
        name: each for name, each in vars(_operators).items() if name.startswith(("npu_", "get_", "Format"))
    }
    _module("torch_npu", npu=runtime, stands_in=True, **operators)
    torch.Tensor.npu = lambda self, device=None, **options: self.to(device or device_of(self) or "npu")
    torch.Tensor.is_npu = property(lambda self: device_of(self) is not None)
    torch.nn.Module.npu = lambda self, device=None: self.to(device or "npu")
    _stand_in_for_compilers()
    _register_npu_kernels_for_cpu(devices)
    devices.__enter__()
