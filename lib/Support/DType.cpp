#include "Support/DType.h"

#include <cmath>

namespace ptoc {

double largestFinite(DType type) {
  // These two spend the code after it on NaN or infinity.
  const int lastPlaces = type == DType::F8E4M3 || type == DType::HiF8 ? 2 : 1;
  return std::ldexp(2 - std::ldexp(lastPlaces, -fractionBitsAt(type, highestExponent(type))),
                    highestExponent(type));
}

std::optional<DType> parseDType(std::string_view spelling, std::string_view DTypeInfo::*column) {
  for (DType type : AllDTypes)
    if (dtypeInfo(type).*column == spelling)
      return type;
  return std::nullopt;
}

} // namespace ptoc
