"""Every name of PyPTO's Python API. The package's contents and the porting page are both made from this."""

import logging
import types
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from ptoc.pypto import (
    _arguments,
    _control,
    _creation,
    _distributed,
    _elementwise,
    _enums,
    _function,
    _gathers,
    _jit,
    _layout,
    _methods,
    _npu,
    _options,
    _products,
    _reductions,
    _reshape,
    _scalar,
    _writes,
)
from ptoc.pypto._current import unsupported
from ptoc.pypto._diagnostics import Error
from ptoc.pypto._enums import DataType
from ptoc.pypto._tensor import Element, Tensor


class Status(Enum):
    WORKS = "Works"
    IGNORED = "Ignored"
    REFUSED = "Refused"


@dataclass(frozen=True)
class Row:
    """Names under `pypto.`, with what each stands for."""

    status: Status
    names: Mapping[str, Any]
    note: str


def _of(source: Any, names: str, prefix: str = "") -> dict[str, Any]:
    table = source if isinstance(source, Mapping) else {name: getattr(source, name) for name in names.split()}
    return {prefix + name: table[name] for name in names.split()}


def _works(note: str, *groups: Mapping[str, Any]) -> Row:
    return Row(Status.WORKS, {name: each for group in groups for name, each in group.items()}, note)


def _ignored(note: str, names: str = "", **given: Mapping[str, Any]) -> Row:
    def nothing(*args: Any, **kwargs: Any) -> None:
        pass

    kept = {name: each for group in given.values() for name, each in group.items()}
    return Row(Status.IGNORED, kept | dict.fromkeys(names.split(), nothing), note)


def _refused(note: str, names: str) -> Row:
    def refusal(name: str) -> Callable[..., Any]:
        def refuse(*args: Any, **kwargs: Any) -> None:
            raise unsupported(f"`pypto.{name}`. {note}")

        return refuse

    return Row(Status.REFUSED, {name: refusal(name) for name in names.split()}, note)


def _check(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


_LOG = logging.getLogger("pypto")
_LEVELS = {
    "debug": "debug",
    "info": "info",
    "event": "info",
    "warn": "warning",
    "error": "error",
    "fatal": "critical",
}
_ACCESS = _options.SECTION_ACCESS
_ENUMERATIONS = """AtomicRMWMode AtomicType CachePolicy CastMode CompStage DataType DequantScaleRoundingMode
    OpType OutType PrecisionType ReduceMode ReLuType RunMode SaturationMode ScatterMode StatusType
    TileOpFormat TopKAlgo TransMode"""
_ERRORS = (
    "PyptoError PyptoGeneralError ParserError RenderedParserError FeError PyptoRtError PassError VerifyError"
)
_SHMEM = """create_shmem_signal create_shmem_tensor my_symbolic_pe shmem_barrier_all shmem_clear_data
    shmem_get shmem_put shmem_view"""

_FUNCTIONS = [
    _works(
        "A kernel is traced at its first call with each set of types, fixed sizes and constants.",
        {"jit": _jit.jit, "frontend.jit": _jit.jit, "frontend.function": _jit.helper},
        {"frontend.dynamic": _scalar.SymbolicScalar},
    ),
    _works(
        "The older style. A branch must be decided by loop indices and inputs.",
        _of(_function, "function from_torch"),
        {"runtime._device_run_once_data_from_host": _function.run_last_function},
    ),
    _works(
        "The options of `loop` change nothing, as ptoc works out dependences itself.",
        _of(_control, "loop loop_unroll is_loop_begin is_loop_end cond"),
    ),
    _works(
        "`TILEOP_NZ` is treated as `TILEOP_ND`, so it has no padding to read.",
        {"Tensor": Tensor, "tensor": Tensor, "Element": Element, "element": Element},
    ),
    _works(
        "Integers have 64 bits, and `/`, `//` and `%` round down.",
        dict.fromkeys(
            ["SymbolicScalar", "symbolic_scalar", "symbolic_scalar.SymbolicScalar"], _scalar.SymbolicScalar
        ),
        dict.fromkeys(["SymInt", "symbolic_scalar.SymInt"], _scalar.Size),
        {
            "min": _scalar.minimum,
            "max": _scalar.maximum,
            "ceildiv": _scalar.ceildiv,
            "bytes_of": _enums.bytes_of,
        },
    ),
    _works(
        "Shapes always count elements. [Narrow types](narrow-types.md) can be passed as `uint8`. "
        "`DT_UINT64` can only be moved, or be a `scale_tensor`.",
        {name: each for name, each in DataType.__members__.items() if each.spelling},
    ),
    _works(
        "",
        _of(_enums, _ENUMERATIONS),
        _enums.StatusType.__members__,
        _enums.DequantScaleRoundingMode.__members__,
    ),
    _works(
        "`precision_type` changes nothing. A float scalar is not rounded to the tensor's type first.",
        dict(sorted(_elementwise.PLAIN.items())),
        _of(_elementwise, "clip exp2 lrelu prelu round where"),
    ),
    _works("`CAST_ODD` is refused.", _of(_elementwise, "cast quantize dequantize")),
    _works("", _of(_creation, "arange full normal one_hot ones uniform zeros")),
    _works(
        "Only valid elements count. Sorts are stable.",
        _of(_reductions, "amax amin argmax argmin argsort cumprod cumsum prod rms_norm softmax sum topk var"),
        _of(_reductions, "online_softmax online_softmax_update", "experimental."),
    ),
    _works(
        "`c_matrix_nz` and `trans_mode` change nothing. A scale keeps all its bits.",
        _of(_products, "matmul conv scaled_mm quant_mx"),
        _of(_products, "transposed_batchmatmul", "experimental."),
    ),
    _works(
        "Padding is constant.",
        _of(_reshape, "reshape"),
        _of(_layout, "clone concat deinterleave expand_clone fillpad gathermask interleave pack pad permute"),
        _of(_layout, "transpose tril triu unpack unsqueeze view"),
    ),
    _works("Writes happen in program order.", _of(_writes, "assemble atomic_add axpy_")),
    _works(
        'An index out of range is an error. `reduce="multiply"` is refused.',
        _of(_gathers, "gather index_add index_add_ index_put_ index_select scatter scatter_ scatter_update"),
        {"index_add_ub": _gathers.index_add, "index_add__ub": _gathers.index_add_by_move},
        _of(_gathers, "gather_in_l1 gather_in_ub", "experimental."),
    ),
    _works(
        "[Some options](pypto.md#options) map to ptoc's. The others are kept, and can be read back.",
        _of(_options, "options set_options reset_options set_semantic_label"),
        _of(
            _ACCESS,
            " ".join(f"{verb}_{x}_options" for x in ("debug", "host", "verify") for verb in ("set", "get")),
        ),
    ),
    _works("It prints when the kernel runs.", _of(_control, "pass_verify_print")),
    _works("`npuarch` is `DAV_3510` for `a5`, and otherwise `DAV_2201`.", {"platform": _options.Platform()}),
    _works(
        "All are one class, a kind of `ptoc.Error`.",
        {f"error.{name}": Error for name in _ERRORS.split()},
        {"InternalError": Error},
    ),
    _works(
        "Messages go to Python's logger `pypto`.",
        {f"log_{name}": getattr(_LOG, level) for name, level in _LEVELS.items()},
        {"check": _check, "internal_check": _check},
    ),
    _works(
        "The internal names that PyPTO's models use",
        {
            "converter._dtype_from": lambda dtype: _arguments.dtype_of(types.SimpleNamespace(dtype=dtype)),
            "operation.op_wrapper": lambda function: function,
            "runtime._device_synchronize": _npu.synchronize,
            "pypto_impl.ConvReLuType": _enums.ReLuType,
            "pypto_impl.Element": Element,
            "pypto_impl.ScalarDivS": _elementwise.scalar_divide,
        },
    ),
    _ignored(
        "ptoc chooses the tiles. `--tile-hints` passes on those for vectors and the cube.",
        tiles=_of(
            _options,
            " ".join(f"{verb}_{x}_tile_shapes" for x in ("vec", "cube", "conv") for verb in ("set", "get")),
        ),
        records=dict.fromkeys(["pypto_impl.TileL0Info", "pypto_impl.TileL1Info"], types.SimpleNamespace),
    ),
    _ignored(
        "They steer PyPTO's own compiler.",
        "set_matrix_size set_pass_config set_pass_default_config set_log_level",
        sections=_of(
            _ACCESS,
            "set_pass_options get_pass_options set_codegen_options get_codegen_options set_print_options",
        ),
        operations=_of(_ACCESS, "set_operation_options get_operation_options", "experimental."),
        config=_of(_options, "set_global_config get_global_config"),
        monitor={"pypto_impl.GetCompilerMonitorTotalElapsed": lambda: 0.0},
    ),
    _ignored("Passes are verified against ptoc's reference interpreter.", "set_verify_golden_data"),
    _ignored("A launch needs no setting up.", "runtime._device_init runtime._device_fini"),
    Row(
        Status.REFUSED,
        {each.name: each for each in DataType if not each.spelling},
        "The names exist, but no tensor can have these types.",
    ),
    _works(
        "They become [collectives](ranks.md#pyptos-shared-memory), which every rank must come to.",
        _of(_distributed, _SHMEM, "distributed."),
        {
            "experimental.shmem_load": _distributed.shmem_get,
            "experimental.shmem_store": _distributed.shmem_put,
        },
    ),
    _ignored(
        "A put has arrived when it returns.",
        signals={
            f"distributed.shmem_{name}": _distributed.signalling
            for name in ("signal", "wait_until", "clear_signal")
        },
    ),
    _refused("Use `topk` or `argsort`.", "sort32 mrgsort"),
    _refused("Write the tensor to a parameter.", "pass_verify_save"),
    _refused("Use the option `enable_pass_verify`.", "verify"),
    _refused("Raise a Python exception.", "raise_error value_error internal_error"),
    _refused(
        "It shows the inside of PyPTO's compiler.",
        """Function get_current_function get_last_function get_current_scope get_options_tree get_log_level
        ConfigScope ConvTile CubeTile PassConfigs PassConfigKey get_pass_config get_pass_configs
        get_pass_default_config SatStatus LogLevel ConvParams ir experimental.nop pypto_impl.LogTopFolder""",
    ),
]

_REPEATED = """acosh add amax amin argmax argmin asinh axpy_ ceil clone cos cosh cumprod cumsum div erfc exp
    exp2 expand_clone expm1 fillpad floor fmod gather gathermask gcd greater hypot index_add index_add_ log
    log10 log1p log2 logical_not lrelu matmul maximum mul pad permute prelu quant_mx reciprocal relu remainder
    reshape round rsqrt scatter scatter_ scatter_update sigmoid sign signbit sin sinh softmax sqrt sub sum
    tanh topk transpose tril triu trunc unsqueeze var view where"""
_PROPERTIES = "shape valid_shape dtype dim id format copy is_empty get_cache_policy set_cache_policy"
_BY_NAME = {name: each for row in _FUNCTIONS for name, each in row.names.items()}

ROWS = [
    *_FUNCTIONS,
    _works(
        "As the functions of these names. Subscripts and PyPTO's operators work too.",
        _of(_BY_NAME, _REPEATED, "Tensor."),
        _of(_writes, "move fill_ tril_ triu_", "Tensor."),
        _of(_methods, "assemble", "Tensor."),
        _of(Tensor, _PROPERTIES, "Tensor."),
    ),
    Row(Status.REFUSED, _of(_BY_NAME, "mrgsort sort32", "Tensor."), "As the functions of these names"),
]


def members_of(owner: str) -> dict[str, Any]:
    """What the table puts directly under a dotted name; under "", in the package itself."""
    paths = ((name.rpartition("."), each) for row in ROWS for name, each in row.names.items())
    return {name: each for (prefix, _, name), each in paths if prefix == owner}


def submodule_names() -> list[str]:
    return sorted({name.rpartition(".")[0] for row in ROWS for name in row.names} - {"", "Tensor"})


def markdown_table() -> Iterator[str]:
    yield "| Names under `pypto.` | Status | Notes |"
    yield "|---|---|---|"
    for row in sorted(ROWS, key=lambda row: list(Status).index(row.status)):
        yield f"| {', '.join(f'`{name}`' for name in row.names)} | {row.status.value} | {row.note} |"
