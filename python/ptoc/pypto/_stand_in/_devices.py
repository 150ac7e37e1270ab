"""Makes CPU tensors pass for an NPU's: a mark on each says where it claims to be."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_MARK = "_stand_in_device"
_Tensor: Any = torch.Tensor
# PyTorch asks a device's generator only for floats, but torch_npu takes any type.
_RANDOM = (torch.rand, torch.randn)


class Device(str):
    """PyTorch cannot make a device of an unknown type, but wherever it takes one it takes a string too."""

    type = "npu"

    @property
    def index(self) -> int:  # type: ignore[override]
        return int(self.partition(":")[2])

    def __repr__(self) -> str:
        return f"device(type='npu', index={self.index})"


def tensors_in(thing: Any) -> Iterator[Any]:
    if isinstance(thing, torch.Tensor):
        yield thing
    elif isinstance(thing, list | tuple):
        for each in thing:
            if not isinstance(each, int | float):
                yield from tensors_in(each)


def device_of(tensor: Any) -> Device | None:
    mark: Device | None = getattr(tensor, _MARK, None)
    return mark


class Devices(TorchFunctionMode):  # type: ignore[misc]
    """Sees every call of PyTorch. A result is on the NPU if it was asked to be, or an operand is."""

    def __init__(self) -> None:
        super().__init__()
        self.current = 0
        # While a graph is captured: runs or defers each call on the NPU.
        self.recorder: Callable[[Any, tuple[Any, ...], dict[str, Any]], Any] | None = None

    def parse(self, device: Any) -> Device | None:
        if isinstance(device, int) and not isinstance(device, bool):
            return Device(f"npu:{device}")
        if isinstance(device, str) and device.partition(":")[0] == "npu":
            return Device(device if ":" in device else f"npu:{self.current}")
        return device_of(device) if isinstance(device, torch.Tensor) else None

    def __torch_function__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        name = getattr(func, "__name__", "")
        if name == "__get__" and func.__self__ is _Tensor.device:
            return device_of(args[0]) or func(*args)
        if func is torch.device:
            parts = [*args, *kwargs.values()]
            return self.parse(":".join(map(str, parts)) if len(parts) > 1 else parts[0]) or func(
                *args, **kwargs
            )
        if func is torch._C._nn._parse_to:
            return self._parse_to(func, args, kwargs)
        if name in ("to", "cpu") and isinstance(args[0], torch.Tensor):
            return self._transfer(func, args, kwargs)
        if name == "__set__" and func.__self__ is _Tensor.data:
            setattr(args[0], _MARK, device_of(args[1]))
        if kwargs.get("device") is None:
            device = next(filter(None, map(device_of, tensors_in([*args, *kwargs.values()]))), None)
        elif device := self.parse(kwargs["device"]):
            kwargs["device"] = "cpu"
        if device is None:
            return func(*args, **kwargs)
        return self._marked(self._on_npu(func, args, kwargs), device, args)

    def _on_npu(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if func in _RANDOM and not (dtype := kwargs.get("dtype") or torch.float32).is_floating_point:
            return func(*args, **kwargs | {"dtype": torch.float32}).to(dtype)
        if func in (torch.topk, _Tensor.topk):
            func = _stable_topk
        return self.recorder(func, args, kwargs) if self.recorder else func(*args, **kwargs)

    @staticmethod
    def _marked(result: Any, device: Device, operands: tuple[Any, ...] = ()) -> Any:
        for tensor in tensors_in(result):
            if not any(tensor is each for each in operands):  # `cpu_tensor.copy_(x)` stays where it is.
                setattr(tensor, _MARK, device)
        return result

    def _destination(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, tuple[Any, ...]]:
        """The device that the arguments of `to` name, and those arguments with the CPU for an NPU."""
        if args and not isinstance(args[0], torch.dtype):
            is_npu = not isinstance(args[0], torch.Tensor) and self.parse(args[0])
            return args[0], ("cpu", *args[1:]) if is_npu else args
        if self.parse(named := kwargs.get("device")):
            kwargs["device"] = "cpu"
        return named, args

    def _parse_to(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        named, args = self._destination(args, kwargs)
        parsed = func(*args, **kwargs)
        return self.parse(named) or parsed[0], *parsed[1:]

    def _transfer(self, func: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        source = args[0]
        named, rest = ("cpu", ()) if func.__name__ == "cpu" else self._destination(args[1:], kwargs)
        device = device_of(source) if named is None else self.parse(named)
        result = self._on_npu(func, (source, *rest), kwargs) if device else func(source, *rest, **kwargs)
        if result is source and device != device_of(source):
            result = source.clone()
        return self._marked(result, device, (source,)) if device else result


def _stable_topk(input: Any, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    """The NPU's is always sorted, with the lower index first on ties."""
    ranked = torch.sort(input, dim=dim, descending=largest, stable=True)
    return torch.return_types.topk([each.narrow(dim, 0, k).contiguous() for each in ranked])
