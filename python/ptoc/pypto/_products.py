"""Matrix products and convolutions."""

from collections.abc import Mapping, Sequence
from typing import Any

from ptoc.pypto import _kinds
from ptoc.pypto._current import refuse, unsupported
from ptoc.pypto._elementwise import apply, broadcast, cast
from ptoc.pypto._enums import (
    CastMode,
    DataType,
    DequantScaleRoundingMode,
    ReLuType,
    SaturationMode,
    TransMode,
)
from ptoc.pypto._ir import Value, expression
from ptoc.pypto._layout import gathermask, items_of, view, with_traced_extents
from ptoc.pypto._scalar import Size, ceildiv, size_of
from ptoc.pypto._tensor import Tensor, axis_of, per_axis, read, replaced, result

_FP32, _INT32 = DataType.DT_FP32, DataType.DT_INT32
_PAIR_OF_GROUPS = 64
_UNSET = {"bias_tensor": None, "scale_tensor": None, "scale": 0, "relu_type": ReLuType.NO_RELU}


def _extras(extend_params: Mapping[str, Any] | None) -> dict[str, Any]:
    """The entries that ask for something."""
    extras = {}
    for key, given in (extend_params or {}).items():
        if key not in _UNSET:
            if key != "trans_mode" or not isinstance(given, TransMode):
                raise unsupported(f"extend_params[{key!r}]")
        elif not given.is_empty() if isinstance(given, Tensor) else given not in (_UNSET[key], None):
            extras[key] = given
    return extras


def _finished(wide: Tensor, extras: Mapping[str, Any], out_dtype: DataType) -> Tensor:
    if "bias_tensor" in extras:
        wide = apply("+", wide, cast(extras["bias_tensor"], wide.dtype))
    if "relu_type" in extras:
        wide = apply("relu", wide)
    if "scale_tensor" in extras:  # The low half of each 64-bit word is a float.
        wide = apply("*", cast(wide, _FP32), gathermask(view(extras["scale_tensor"], dtype=_FP32), 1))
    elif "scale" in extras:
        wide = apply("*", cast(wide, _FP32), extras["scale"])
    if out_dtype.is_float or out_dtype is wide.dtype:
        return cast(wide, out_dtype)
    return cast(wide, out_dtype, CastMode.CAST_RINT, SaturationMode.ON)


def matmul(
    input: Tensor,
    mat2: Tensor,
    out_dtype: DataType,
    *,
    a_trans: bool = False,
    b_trans: bool = False,
    c_matrix_nz: bool = False,
    extend_params: Mapping[str, Any] | None = None,
) -> Tensor:
    a, b, extras = read(input), read(mat2), _extras(extend_params)
    dtype = out_dtype if not extras else _FP32 if input.dtype.is_float else _INT32
    node = expression("matmul", a, b, dtype, a_trans=bool(a_trans), b_trans=bool(b_trans))
    return _finished(_product(node, dtype, a_trans, b_trans), extras, out_dtype)


def _product(node: Value, dtype: DataType, a_trans: bool, b_trans: bool) -> Tensor:
    a, b = node.operands[:2]
    if min(len(a.shape), len(b.shape)) < 2:
        raise refuse(_kinds.INVALID_VAL, f"a product needs rank 2 or more, but got {a.shape} and {b.shape}")
    shape, valid = broadcast([(x.shape[:-2], x.valid[:-2]) for x in (a, b)])
    m, n = -1 if a_trans else -2, -2 if b_trans else -1
    return result(node, dtype, [*shape, a.shape[m], b.shape[n]], [*valid, a.valid[m], b.valid[n]])


def scaled_mm(
    mat_a: Tensor,
    mat_b: Tensor,
    out_dtype: DataType,
    scale_a: Tensor,
    scale_b: Tensor,
    *,
    a_trans: bool = False,
    b_trans: bool = False,
    scale_a_trans: bool = False,
    scale_b_trans: bool = False,
    c_matrix_nz: bool = False,
    extend_params: Mapping[str, Any] | None = None,
) -> Tensor:
    operands, extras = [read(each) for each in (mat_a, mat_b, scale_a, scale_b)], _extras(extend_params)
    dtype = _FP32 if extras else out_dtype
    flags = {"a": a_trans, "b": b_trans, "scale_a": scale_a_trans, "scale_b": scale_b_trans}
    options = {f"{name}_trans": bool(flag) for name, flag in flags.items()}
    node = expression("scaled_mm", *operands[:2], dtype, *operands[2:], **options)
    wide = with_traced_extents(_product(node, dtype, a_trans, b_trans), operands, (-2, -1))
    return _finished(wide, extras, out_dtype)


def quant_mx(
    input: Tensor,
    quant_dtype: DataType = DataType.DT_FP8E4M3,
    mode: DequantScaleRoundingMode = DequantScaleRoundingMode.ROUND_DOWN,
    axis: int = -1,
    performance_mode: bool = True,
) -> list[Tensor]:
    x, rounding = read(input), "ceil" if mode is DequantScaleRoundingMode.ROUND_UP else "floor"
    along = axis_of(axis, len(x.shape))
    node = expression("quant_mx", x, quant_dtype, rounding, along - len(x.shape))
    elements, scales = items_of(node, [quant_dtype, DataType.DT_FP8E8M0], x.shape, x.valid)
    shape = [*replaced(x.shape, along, size_of(ceildiv(x.shape[along], _PAIR_OF_GROUPS))), 2]
    scales.value.shape, scales.value.valid = shape, list(shape)
    return [elements, with_traced_extents(Tensor.of(scales.value), [x], range(len(shape)))]


def transposed_batchmatmul(tensor_a: Tensor, tensor_b: Tensor, out_dtype: DataType) -> Tensor:
    a, b = read(tensor_a), read(tensor_b)
    node = expression("transposed_batchmatmul", a, b, out_dtype)
    return result(node, out_dtype, [*a.shape[:-1], b.shape[-1]], [*a.valid[:-1], b.valid[-1]])


def conv(
    input_conv: Tensor,
    weight: Tensor,
    out_dtype: DataType,
    strides: Sequence[int],
    paddings: Sequence[int],
    dilations: Sequence[int],
    *,
    groups: int = 1,
    transposed: bool = False,
    output_paddings: Sequence[int] | None = None,
    extend_params: Mapping[str, Any] | None = None,
) -> Tensor:
    x, w, extras = read(input_conv), read(weight), _extras(extend_params)
    bias, rank = extras.pop("bias_tensor", None), len(x.shape) - 2
    steps, gaps = per_axis("strides", strides, rank), per_axis("dilations", dilations, rank)
    margins, more = per_axis("paddings", paddings, 2 * rank), output_paddings or [0] * rank
    sizes: list[Size] = []
    for axis, taps in enumerate(per_axis("weight.shape", w.shape, rank + 2)[2:]):
        size, span = x.shape[2 + axis], gaps[axis] * (taps - 1) + 1
        margin = margins[2 * axis] + margins[2 * axis + 1]
        grown = (size - 1) * steps[axis] + span - margin + more[axis]
        sizes.append(size_of(grown if transposed else (size + margin - span) // steps[axis] + 1))
    dtype = _FP32 if extras else out_dtype
    options = {"transposed": transposed, "output_paddings": output_paddings or None, "bias": bias}
    node = expression("conv", x, w, dtype, steps, margins, gaps, groups=groups, **options)
    shape, valid = (
        [a[0], size_of(b[1] * groups) if transposed else b[0], *sizes]
        for a, b in ((x.shape, w.shape), (x.valid, w.valid))
    )
    return _finished(result(node, dtype, shape, valid), extras, out_dtype)
