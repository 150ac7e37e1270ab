#include "Support/DType.h"

#include <cmath>

namespace ptoc {

double largestFinite(DType type) {
  return std::ldexp(2 - std::ldexp(1.0, 1 - precisionOf(type)), highestExponent(type));
}

std::optional<DType> parseDType(std::string_view spelling, std::string_view DTypeInfo::*column) {
  for (DType type : AllDTypes)
    if (dtypeInfo(type).*column == spelling)
      return type;
  return std::nullopt;
}

} // namespace ptoc
