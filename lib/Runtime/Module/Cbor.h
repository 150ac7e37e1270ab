#pragma once

#include <string_view>

namespace ptoc {

/// Whether `bytes` are one CBOR item, with definite lengths and shallow enough to be parsed recursively.
bool isBoundedCbor(std::string_view bytes);

} // namespace ptoc
