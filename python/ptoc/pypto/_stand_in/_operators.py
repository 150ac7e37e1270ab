"""The operators of torch_npu that PyPTO's scripts compute their expected results with."""

from enum import IntEnum
from typing import Any

import torch

_FORMAT = "_stand_in_format"


class Format(IntEnum):
    NCHW = 0
    ND = 2
    FRACTAL_NZ = 29


def npu_format_cast(input: Any, acl_format: int, **options: Any) -> Any:
    """The elements stay in their order; only the claim changes."""
    result = input.contiguous().view_as(input)
    setattr(result, _FORMAT, acl_format)
    return result


def get_npu_format(input: Any) -> int:
    return int(getattr(input, _FORMAT, Format.ND))


def npu_dtype_cast(input: Any, dtype: Any, **options: Any) -> Any:
    return input.to(dtype)


def _to_int8(x: Any) -> Any:
    return x.round().clamp(-128, 127).to(torch.int8)


def npu_quantize(
    input: Any, scales: Any, zero_points: Any, dtype: Any, axis: int = 1, div_mode: bool = True
) -> Any:
    if dtype not in (torch.qint8, torch.int8):
        raise NotImplementedError(f"the NPU stand-in cannot quantize to {dtype}")
    along = [-1 if each == axis % input.dim() else 1 for each in range(input.dim())]
    factor = scales.float().reshape(along)
    scaled = input.float() / factor if div_mode else input.float() * factor
    return _to_int8(scaled if zero_points is None else scaled + zero_points.float().reshape(along))


def npu_dynamic_quant(
    input: Any, *, smooth_scales: Any = None, dst_type: Any = torch.int8
) -> tuple[Any, Any]:
    if dst_type is not torch.int8:
        raise NotImplementedError(f"the NPU stand-in cannot quantize to {dst_type}")
    x = input.float() if smooth_scales is None else input.float() * smooth_scales.float()
    largest = x.abs().amax(-1, keepdim=True)
    return _to_int8(x * (127 / largest)), largest.squeeze(-1) / 127


def npu_quant_matmul(
    x1: Any,
    x2: Any,
    scale: Any,
    *,
    pertoken_scale: Any = None,
    bias: Any = None,
    output_dtype: Any = torch.int8,
) -> Any:
    product = x1.double() @ x2.double()  # Exact, and far quicker than PyTorch's integer product.
    adds_first = bias is not None and not bias.is_floating_point()
    result = (product + bias if adds_first else product).float() * scale.float()
    if pertoken_scale is not None:
        result = result * pertoken_scale.unsqueeze(-1)
    if bias is not None and not adds_first:
        result = result + bias.float()
    return _to_int8(result) if output_dtype is torch.int8 else result.to(output_dtype)


def npu_trans_quant_param(scale: Any) -> Any:
    """Each float's bits, in a 64-bit word."""
    return scale.float().contiguous().view(torch.int32).to(torch.int64) & 0xFFFFFFFF


def npu_swiglu(input: Any, dim: int = -1) -> Any:
    gate, value = input.float().chunk(2, dim)
    return (torch.nn.functional.silu(gate) * value).to(input.dtype)


def npu_rms_norm(input: Any, gamma: Any, epsilon: float = 1e-6) -> tuple[Any, Any]:
    x = input.float()
    factor = torch.rsqrt((x * x).mean(tuple(range(-gamma.dim(), 0)), keepdim=True) + epsilon)
    return (x * factor * gamma.float()).to(input.dtype), factor


def npu_rotary_mul(input: Any, r1: Any, r2: Any) -> Any:
    low, high = input.float().chunk(2, -1)
    return (input.float() * r1.float() + torch.cat([-high, low], -1) * r2.float()).to(input.dtype)
