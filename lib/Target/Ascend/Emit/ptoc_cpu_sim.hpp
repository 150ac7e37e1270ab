// Where PTO-ISA's CPU simulator departs from the device, these hide its instructions from the kernels. Each
// is made of the simulator's own instructions. They are objects, so that lookup does not find the originals
// too.
#pragma once

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <span>
#include <vector>

namespace ptoc_kernel {
namespace cpu_sim {

template <class Tile>
using ElementOf = typename std::remove_reference_t<Tile>::DType;
template <class Tile>
constexpr bool HoldsFloats = !std::is_integral_v<ElementOf<Tile>>;

/// A tile of the shape of another, outside the core's memories.
template <class Tile>
struct Spare {
  explicit Spare(const Tile &like) : tile(like), elements(Tile::Numel) { tile.data() = elements.data(); }
  Spare(const Spare &) = delete;

  Tile tile;
  std::vector<ElementOf<Tile>> elements;
};

/// The rows of all tiles of one element type have one type.
template <class Tile>
auto rowOf(Tile &tile, int row) {
  constexpr int Longest = 256 << 10;
  pto::Tile<pto::TileType::Vec, ElementOf<Tile>, 1, Longest, pto::BLayout::RowMajor, 1, pto::DYNAMIC> line(
      tile.GetValidCol());
  line.data() = tile.data() + row * Tile::Cols;
  return line;
}

void byRows(auto instruction, auto &first, auto &...others) {
  for (int row = 0; row < first.GetValidRow(); ++row)
    [&](auto... rows) { instruction(rows...); }(rowOf(first, row), rowOf(others, row)...);
}

void forEachValid(auto &tile, auto visit) {
  for (int row = 0; row < tile.GetValidRow(); ++row)
    for (int col = 0; col < tile.GetValidCol(); ++col)
      visit(row, col);
}

/// For an instruction that compiles only if all its tiles have one type.
constexpr auto withAnyTypes(auto instruction) {
  return [=]<class First, class... Others>(First &first, Others &...others) {
    if constexpr ((std::is_same_v<First, Others> && ...))
      instruction(first, others...);
    else
      byRows(instruction, first, others...);
  };
}

/// For a reduction along columns that compiles only for floats of one pitch.
constexpr auto withAnyColumns(auto reduce, auto combine) {
  return [=]<class Result, class Source>(Result &result, Source &source) {
    if constexpr (HoldsFloats<Result> && Result::Cols == Source::Cols) {
      reduce(result, source);
    } else {
      auto total = rowOf(result, 0), next = rowOf(source, 0);
      pto::TMOV(total, next);
      for (int row = 1; row < source.GetValidRow(); ++row)
        combine(total, total, next = rowOf(source, row));
    }
  };
}

/// An operand with `mark` where it has NaN, and 0 elsewhere.
template <class Operand>
struct NanMarks {
  NanMarks(Operand value, int mark) : tile(value != value ? mark : 0) {}
  Operand tile;
};
template <class Tile>
  requires pto::is_tile_data_v<Tile>
struct NanMarks<Tile> : Spare<Tile> {
  NanMarks(Tile &source, int mark) : Spare<Tile>(source) {
    for (int i = 0; i < Tile::Numel; ++i)
      this->elements[i] = source.data()[i] != source.data()[i] ? mark : 0;
  }
};

/// For a maximum (`mark` is 1) or a minimum (-1), which drops some NaNs. Run on marks, it shows where they
/// go.
constexpr auto passingNan(int mark, auto instruction) {
  return [=]<class Result, class... Operands>(Result &result, Operands &&...operands) {
    if constexpr (HoldsFloats<Result>) {
      Spare nans(result);
      [&](auto &&...marks) {
        instruction(nans.tile, marks.tile...);
      }(NanMarks<std::remove_cvref_t<Operands>>(operands, mark)...);
      instruction(result, operands...);
      forEachValid(result, [&](int row, int col) {
        if (nans.tile.GetElement(row, col) != 0)
          result.SetElement(row, col, ElementOf<Result>(NAN));
      });
    } else {
      instruction(result, operands...);
    }
  };
}

/// For a division that asserts when a divisor is 0, which TDIV does not.
constexpr auto dividingByAny(auto expand) {
  return [=](auto &result, auto &dividend, auto &divisors, auto &...) {
    Spare expanded(result);
    expand(expanded.tile, divisors);
    pto::TDIV(result, dividend, expanded.tile);
  };
}

inline double rounded(double value, pto::RoundMode mode) {
  switch (mode) {
  case pto::RoundMode::CAST_ROUND: return std::round(value);
  case pto::RoundMode::CAST_FLOOR: return std::floor(value);
  case pto::RoundMode::CAST_CEIL: return std::ceil(value);
  case pto::RoundMode::CAST_TRUNC: return std::trunc(value);
  default: return std::rint(value);
  }
}

/// `value` rounded to a float that f16, or bf16, holds exactly or takes to infinity.
inline float narrowed(float value, bool isF16, pto::RoundMode mode) {
  if (!std::isfinite(value))
    return value;
  const int fractionBits = isF16 ? 10 : 7, topExponent = isF16 ? 15 : 127;
  const double step = std::ldexp(1.0, std::max(std::ilogb(value), 1 - topExponent) - fractionBits);
  const double largest = std::ldexp(2 - std::ldexp(1.0, -fractionBits), topExponent);
  const double result = rounded(value / step, mode) * step;
  const bool isTowardsZero = rounded(std::copysign(0.75, value), mode) == 0;
  return static_cast<float>(isTowardsZero ? std::clamp(result, -largest, largest) : result);
}

class Semaphore {
public:
  void release() {
    const std::lock_guard lock(mutex);
    ++count;
    raised.notify_one();
  }
  void acquire() {
    std::unique_lock lock(mutex);
    raised.wait(lock, [this] { return count > 0; });
    --count;
  }

private:
  std::mutex mutex;
  std::condition_variable raised;
  int count = 0;
};

/// The cross-core flags between one vector core and its cube core.
struct Link {
  struct Flag {
    Semaphore toCube, toVector;
  };
  Flag flags[16];
};

/// Of the core that this thread plays: a cube core has a link to each of its vector cores.
inline thread_local std::span<Link> links;
inline thread_local bool isCube;

} // namespace cpu_sim

// The CPU simulator has no cross-core flags. It completes each instruction before the next.

inline void ffts_cross_core_sync(pipe_t, uint16_t message) {
  for (cpu_sim::Link &link : cpu_sim::links)
    (cpu_sim::isCube ? link.flags[message >> 8].toVector : link.flags[message >> 8].toCube).release();
}

inline void wait_flag_dev(int id) {
  for (cpu_sim::Link &link : cpu_sim::links)
    (cpu_sim::isCube ? link.flags[id].toCube : link.flags[id].toVector).acquire();
}

#define PTOC_ORIGINAL(NAME) [](auto &&...operands) { pto::NAME(operands...); }

constexpr auto TADD = cpu_sim::withAnyTypes(PTOC_ORIGINAL(TADD));
constexpr auto TSQRT = cpu_sim::withAnyTypes(PTOC_ORIGINAL(TSQRT));
constexpr auto TCOLSUM = cpu_sim::withAnyColumns(PTOC_ORIGINAL(TCOLSUM), PTOC_ORIGINAL(TADD));
constexpr auto TROWEXPANDDIV = cpu_sim::dividingByAny(PTOC_ORIGINAL(TROWEXPAND));
constexpr auto TCOLEXPANDDIV = cpu_sim::dividingByAny(PTOC_ORIGINAL(TCOLEXPAND));

constexpr auto TMAX = cpu_sim::passingNan(1, PTOC_ORIGINAL(TMAX));
constexpr auto TMAXS = cpu_sim::passingNan(1, PTOC_ORIGINAL(TMAXS));
constexpr auto TROWMAX = cpu_sim::passingNan(1, PTOC_ORIGINAL(TROWMAX));
constexpr auto TROWEXPANDMAX = cpu_sim::passingNan(1, PTOC_ORIGINAL(TROWEXPANDMAX));
constexpr auto TCOLEXPANDMAX = cpu_sim::passingNan(1, PTOC_ORIGINAL(TCOLEXPANDMAX));
constexpr auto TCOLMAX =
    cpu_sim::passingNan(1, cpu_sim::withAnyColumns(PTOC_ORIGINAL(TCOLMAX), PTOC_ORIGINAL(TMAX)));
constexpr auto TMIN = cpu_sim::passingNan(-1, PTOC_ORIGINAL(TMIN));
constexpr auto TMINS = cpu_sim::passingNan(-1, PTOC_ORIGINAL(TMINS));
constexpr auto TROWMIN = cpu_sim::passingNan(-1, PTOC_ORIGINAL(TROWMIN));
constexpr auto TROWEXPANDMIN = cpu_sim::passingNan(-1, PTOC_ORIGINAL(TROWEXPANDMIN));
constexpr auto TCOLEXPANDMIN = cpu_sim::passingNan(-1, PTOC_ORIGINAL(TCOLEXPANDMIN));
constexpr auto TCOLMIN = cpu_sim::passingNan(-1, PTOC_ORIGINAL(TCOLMIN));

/// The original clears the tile outside its valid region, and with it any tile that shares those bytes.
constexpr auto TLOAD = []<class Tile>(Tile &tile, auto &window) {
  if (tile.GetValidRow() == Tile::Rows && tile.GetValidCol() == Tile::Cols) {
    pto::TLOAD(tile, window);
    return;
  }
  cpu_sim::Spare loaded(tile);
  pto::TLOAD(loaded.tile, window);
  pto::TMOV(tile, loaded.tile);
};

/// The original leaves -0 negative.
constexpr auto TABS = cpu_sim::withAnyTypes([](auto &result, auto &source) {
  pto::TABS(result, source);
  pto::TADDS(result, result, 0);
});

/// The original asserts when it divides a scalar by 0.
constexpr auto TDIVS = []<class Result, class Dividend>(Result &result, Dividend &&dividend, auto &&divisor) {
  if constexpr (pto::is_tile_data_v<std::remove_cvref_t<Dividend>>) {
    pto::TDIVS(result, dividend, divisor);
  } else {
    cpu_sim::Spare filled(result);
    pto::TEXPANDS(filled.tile, dividend);
    pto::TDIV(result, filled.tile, divisor);
  }
};

/// The original takes numbers within 1e-9 for equal, and infinities not, and misplaces the rows of a ragged
/// mask.
constexpr auto TCMPS = []<class Source>(auto &mask, Source &source, cpu_sim::ElementOf<Source> value,
                                        pto::CmpMode mode) {
  cpu_sim::Spare filled(source);
  pto::TEXPANDS(filled.tile, value);
  pto::TCMP(mask, source, filled.tile, mode);
};

/// The original runs the bits of one row of the mask on into the next.
constexpr auto TSEL = [](auto &result, auto &mask, auto &whenSet, auto &whenClear, auto &scratch) {
  cpu_sim::byRows([&](auto &...rows) { pto::TSEL(rows..., scratch); }, result, mask, whenSet, whenClear);
};

/// The original ignores the mode between floats, and takes NaN and 2^31 to the wrong integers.
constexpr auto TCVT = []<class Result, class Source>(Result &result, Source &source, pto::RoundMode mode,
                                                     pto::SaturationMode saturation) {
  using To = cpu_sim::ElementOf<Result>;
  if constexpr (std::is_same_v<To, float> && std::is_same_v<cpu_sim::ElementOf<Source>, float>) {
    cpu_sim::forEachValid(source, [&](int row, int col) {
      result.SetElement(row, col, cpu_sim::rounded(source.GetElement(row, col), mode));
    });
  } else if constexpr (std::is_integral_v<To> && cpu_sim::HoldsFloats<Source>) {
    cpu_sim::Spare before(source);
    pto::TMOV(before.tile, source);
    pto::TCVT(result, before.tile, mode, saturation);
    cpu_sim::forEachValid(source, [&](int row, int col) {
      using Limits = std::numeric_limits<To>;
      const auto value = static_cast<double>(before.tile.GetElement(row, col));
      if (!(value > static_cast<double>(Limits::min()) && value < static_cast<double>(Limits::max())))
        result.SetElement(row, col, value > 0 ? Limits::max() : value <= 0 ? Limits::min() : 0);
    });
  } else if constexpr (cpu_sim::HoldsFloats<Result> && std::is_same_v<cpu_sim::ElementOf<Source>, float>) {
    cpu_sim::Spare exact(source);
    cpu_sim::forEachValid(source, [&](int row, int col) {
      const float value = source.GetElement(row, col);
      exact.tile.SetElement(row, col, cpu_sim::narrowed(value, std::is_same_v<To, half>, mode));
    });
    pto::TCVT(result, exact.tile, mode, saturation);
  } else {
    pto::TCVT(result, source, mode, saturation);
  }
};

#undef PTOC_ORIGINAL

} // namespace ptoc_kernel
