#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ptoc {

enum class TargetKind : uint8_t { A2A3, Host };
enum class CoreKind : uint8_t { Vector, Cube, Host };

std::string_view nameOf(TargetKind target);
std::string_view nameOf(CoreKind core);

/// What the runtime knows of one block. A block runs the trips [begin, end) of a grid.
struct BlockInfo {
  std::string name;
  CoreKind core = CoreKind::Vector;
  uint32_t bufferCount = 0;
  uint32_t scalarCount = 0; ///< Without `begin` and `end`.
};

/// A back end's whole product.
struct DeviceCode {
  TargetKind target = TargetKind::A2A3;
  std::vector<BlockInfo> blocks;
  std::vector<uint8_t> image; ///< Read only by the target's devices.
};

} // namespace ptoc
