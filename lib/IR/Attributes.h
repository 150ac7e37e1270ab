#pragma once

// Every attribute of the operations in Ops.def. `attr::axis(1)` makes one; a view from OpViews.h reads it.

#include "IR/Attribute.h"
#include "Support/DType.h"

namespace ptoc {

/// What runs a grid or a block. `Mixed` is a cube core with its two vector cores.
enum class Core : uint8_t { Vector, Cube, Mixed, Host };
enum class Reduction : uint8_t { Sum, Prod, Max, Min };
enum class Rounding : uint8_t { TiesToEven, TiesAway, Down, Up, TowardZero };

inline constexpr std::string_view CoreNames[] = {"vector", "cube", "mixed", "host"};
inline constexpr std::string_view ReductionNames[] = {"sum", "prod", "max", "min"};
inline constexpr std::string_view RoundingNames[] = {"rint", "round", "floor", "ceil", "trunc"};

/// How a result is rounded to a float type unless the program says otherwise.
constexpr Rounding nearestIn(DType dtype) {
  return dtype == DType::HiF8 ? Rounding::TiesAway : Rounding::TiesToEven;
}

constexpr std::string_view nameOf(Core core) { return CoreNames[static_cast<int>(core)]; }
constexpr std::string_view nameOf(Rounding rounding) { return RoundingNames[static_cast<int>(rounding)]; }

namespace attr {

using Scalar = AttrKey<Sym>;
using List = AttrKey<llvm::ArrayRef<Sym>>;
using Constant = AttrKey<int64_t>;
using Flag = AttrKey<bool>;
using Text = AttrKey<llvm::StringRef>;

// Control.
inline constexpr Scalar start{"start"}, stop{"stop"}, step{"step"}, condition{"cond"}, count{"count"};
inline constexpr Scalar value{.name = "value", .takesFloats = true};
inline constexpr List args{.name = "args", .takesFloats = true};
inline constexpr Constant divisor{"divisor"};
inline constexpr Flag independent{"independent"};
inline constexpr Text name{"name"}, code{"code"}, message{"message"}, text{"text"}, callee{"block"};
inline constexpr auto core = enumerationKey<Core, CoreNames>("core");
inline constexpr AttrKey<ScalarOp> function{"fn", false, nameOf, parseScalarOp};

// Windows of tensors, with an entry for each axis.
inline constexpr List offsets{"offset"}, steps{"steps"}, extent{"extent"}, shape{"shape"}, index{"index"},
    order{"order"};

// Accesses to memory.
inline constexpr Scalar offset{"offset"}, size{"size"}, lines{"lines"}, length{"length"};
inline constexpr List strides{"strides"};
inline constexpr Scalar base{"base"}, spacing{"spacing"};
inline constexpr Constant skip{"skip"}, bytes{"bytes"}, pitch{"pitch"}, page{"page"};
inline constexpr Flag zero{"zero"}, add{"add"}, write{"write"}, gaps{"gaps"};
inline constexpr AttrKey<DType> dtype{"dtype", false, nameOf,
                                      [](std::string_view word) { return parseDType(word); }};

// Arithmetic.
inline constexpr AttrKey<int> axis{"axis"};
inline constexpr Scalar first{"first"};
inline constexpr Constant hardwareStep{"step"};
inline constexpr Flag descending{"descending"}, saturate{"saturate"};
inline constexpr auto reduction = enumerationKey<Reduction, ReductionNames>("kind");
inline constexpr auto rounding = enumerationKey<Rounding, RoundingNames>("mode");

} // namespace attr
} // namespace ptoc
