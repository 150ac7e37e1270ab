#pragma once

#include "Runtime/Module/Module.h"

namespace ptoc {

inline constexpr uint64_t NewestFormatVersion = 4;

/// The CBOR inside a module file.
std::string encodePayload(const Module &module);
/// Throws `BadModule` if `bytes` do not have a module's structure. The result is not yet validated.
Module decodePayload(std::string_view bytes, uint64_t version = NewestFormatVersion);

} // namespace ptoc
