#include "Interpreter/Noise.h"

#include "IR/OpViews.h"
#include "Interpreter/Element.h"
#include "Interpreter/Operations.h"

#include "llvm/Support/xxhash.h"

#include <array>
#include <cmath>

namespace ptoc::reference {
namespace {

/// The largest error, relative to a function's value or to the magnitudes that a sum adds: 32 to 64 ulp of
/// f32.
constexpr double Amplitude = 0x1p-18;

bool isSum(const Op &op) {
  return op.kind == OpKind::Matmul || op.kind == OpKind::ScaledMatmul || op.kind == OpKind::Cumsum ||
         (op.kind == OpKind::Reduce && ReductionOp(op).reduction() == Reduction::Sum);
}

Layout inF32(Layout layout) {
  layout.dtype = DType::F32;
  return layout;
}

/// From -1 to 1.
double drawFor(uint64_t subject, uint64_t seed) {
  const std::array key{subject, seed / 2};
  const uint64_t hash = llvm::xxHash64({reinterpret_cast<const uint8_t *>(key.data()), sizeof key});
  const double draw = static_cast<double>(static_cast<int64_t>(hash)) * 0x1p-63;
  return seed % 2 ? -draw : draw;
}

} // namespace

bool isInexact(const Op &op) {
  const bool isFunction = op.has(trait::Costly) && op.kind != OpKind::Div && op.kind != OpKind::Sqrt;
  return isFloat(op.result->type.dtype) &&
         (isFunction || isSum(op) ||
          (op.kind == OpKind::Reduce && ReductionOp(op).reduction() == Reduction::Prod));
}

Tensor computeWithNoise(const Op &op, llvm::ArrayRef<const Tensor *> operands, const Layout &result,
                        Computation compute, uint64_t seed) {
  // In f32, as the error comes before the rounding to a narrower type.
  std::vector<Tensor> wide;
  std::vector<const Tensor *> pointers;
  wide.reserve(operands.size());
  pointers.reserve(operands.size());
  for (const Tensor *x : operands)
    pointers.push_back(&wide.emplace_back(cast(*x, Rounding::TiesToEven, false, inF32(*x))));
  const Tensor y = compute(pointers, inF32(result));
  Tensor scale = y;
  // Equal sums of other terms, or in another order, err differently. A function errs alike on equal values.
  const bool isFunction = op.has(trait::Elementwise);
  uint64_t ordinal = llvm::xxHash64(
      {reinterpret_cast<const uint8_t *>(wide[0].data), static_cast<size_t>(wide[0].denseBytes())});
  if (isSum(op)) {
    for (Tensor &x : wide)
      x = elementwise(OpKind::Abs, {&x}, x);
    scale = compute(pointers, inF32(result));
  }
  const auto shake = [&](std::byte *element, const std::byte *size) {
    const double value = loadAs<float>(element);
    const double draw = drawFor(isFunction ? std::bit_cast<uint64_t>(value) : ordinal++, seed);
    const double error = Amplitude * loadAs<float>(size) * draw;
    if (std::isfinite(error))
      store(DType::F32, element, value + error);
  };
  forEachElement(shake, y, scale);
  return cast(y, nearestIn(result.dtype), false, result);
}

} // namespace ptoc::reference
