"""PyPTO's enumerations."""

from enum import Enum, IntEnum


class DataType(Enum):
    """An element type: its spelling in .pto, which is empty if ptoc lacks it; its bits; PyTorch's name."""

    DT_INT4 = "i4", 4, "int4"
    DT_INT8 = "i8", 8, "int8"
    DT_INT16 = "i16", 16, "int16"
    DT_INT32 = "i32", 32, "int32"
    DT_INT64 = "i64", 64, "int64"
    DT_UINT8 = "u8", 8, "uint8"
    DT_UINT16 = "u16", 16, "uint16"
    DT_UINT32 = "u32", 32, "uint32"
    DT_UINT64 = "i64", 64, "uint64"  # Only its bits can be moved.
    DT_BOOL = "bool", 8, "bool"
    DT_FP16 = "f16", 16, "float16"
    DT_BF16 = "bf16", 16, "bfloat16"
    DT_FP32 = "f32", 32, "float32"
    DT_DOUBLE = "", 64, "float64"
    DT_FP8 = "", 8, "float8"
    DT_FP8E4M3 = "f8e4m3", 8, "float8_e4m3fn"
    DT_FP8E5M2 = "f8e5m2", 8, "float8_e5m2"
    DT_FP8E8M0 = "f8e8m0", 8, "float8_e8m0fnu"
    DT_HF8 = "hif8", 8, "hifloat8"
    DT_HF4 = "", 4, "hifloat4"
    DT_FP4_E2M1 = "f4e2m1", 4, "float4_e2m1fn_x2"
    DT_FP4_E1M2 = "", 4, "float4_e1m2"
    DT_FP4_E2M1X2 = DT_FP4_E2M1
    DT_FP4_E1M2X2 = "", 8, "float4_e1m2fn_x2"
    DT_BOTTOM = "", 0, ""

    def __init__(self, spelling: str, bits: int, torch_name: str) -> None:
        self.spelling, self.bits, self.torch_name = spelling, bits, torch_name

    @property
    def is_float(self) -> bool:
        return "float" in self.torch_name

    @property
    def is_narrow(self) -> bool:
        """Arrays of these types may be given as their bytes."""
        return self.bits < 8 or (self.is_float and self.bits == 8)

    def __repr__(self) -> str:
        return f"DataType.{self.name}"


class StatusType(Enum):
    DYN = "DYN"
    DYNAMIC = "DYNAMIC"
    STATIC = "STATIC"


class CastMode(Enum):
    """Each value is the mode's name in .pto."""

    CAST_NONE = ""
    CAST_RINT = "rint"
    CAST_ROUND = "round"
    CAST_FLOOR = "floor"
    CAST_CEIL = "ceil"
    CAST_TRUNC = "trunc"
    CAST_ODD = "odd"


AtomicRMWMode = Enum("AtomicRMWMode", "ADD MIN MAX")
AtomicType = Enum("AtomicType", "SET ADD")
CachePolicy = Enum("CachePolicy", "NONE_CACHEABLE")
CompStage = Enum(
    "CompStage",
    "ALL_COMPLETE TENSOR_GRAPH TILE_GRAPH EXECUTE_GRAPH CODEGEN_INSTRUCTION CODEGEN_BINARY",
    start=0,
)
DequantScaleRoundingMode = Enum("DequantScaleRoundingMode", "ROUND_UP ROUND_DOWN")
OpType = Enum("OpType", "EQ NE LT LE GT GE")
OutType = Enum("OutType", "BOOL BIT")
PrecisionType = Enum("PrecisionType", "INTRINSIC HIGH_PRECISION")
ReduceMode = Enum("ReduceMode", "ATOMIC_ADD")
ReLuType = Enum("ReLuType", "NO_RELU RELU")
RunMode = IntEnum("RunMode", "NPU SIM", start=0)
SaturationMode = Enum("SaturationMode", "OFF ON")
ScatterMode = Enum("ScatterMode", "NONE ADD MULTIPLY")
TileOpFormat = Enum("TileOpFormat", "TILEOP_ND TILEOP_NZ")
TopKAlgo = Enum("TopKAlgo", "MERGE_SORT RADIX_SELECT")
TransMode = Enum("TransMode", "CAST_NONE CAST_RINT CAST_ROUND")


def bytes_of(dtype: DataType) -> int:
    return (dtype.bits + 7) // 8
