#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ptoc {

enum class TargetKind : uint8_t { A2A3, Host, A5 };
enum class CoreKind : uint8_t { Vector, Cube, Host };
/// Where Ascend code runs: ptoc's simulator, PTO-ISA's CPU simulator, PTO-ISA's device headers over emulated
/// intrinsics, or hardware.
enum class DeviceKind : uint8_t { Sim, VendorSim, VendorEmu, Npu };

std::string_view nameOf(DeviceKind device);
std::optional<DeviceKind> parseDeviceKind(std::string_view name);
std::string_view nameOf(TargetKind target);
std::optional<TargetKind> parseTargetKind(std::string_view name);
std::string_view nameOf(CoreKind core);

/// What the runtime knows of one block. A block runs the trips [begin, end) of a grid.
struct BlockInfo {
  std::string name;
  CoreKind core = CoreKind::Vector;
  uint32_t bufferCount = 0;
  uint32_t scalarCount = 0; ///< Without `begin` and `end`.
};

/// Whether the two blocks can be the sides of a mixed task.
inline bool areSides(const BlockInfo &cube, const BlockInfo &vector) {
  return cube.core == CoreKind::Cube && vector.core == CoreKind::Vector &&
         vector.bufferCount == cube.bufferCount && vector.scalarCount == cube.scalarCount + 1;
}

/// What a call runs: one block, or the two sides of a mixed task. Those run on a group, which is a cube core
/// and its two vector cores. Both sides get the call's arguments and trips, and the vector side also its
/// half.
struct TaskInfo {
  std::string name;
  std::vector<uint32_t> blocks;

  bool isMixed() const { return blocks.size() > 1; }
  uint32_t cubeSide() const { return blocks.front(); }
  uint32_t vectorSide() const { return blocks.back(); }
  /// Member 0 is the only core, or the cube core of a group. The halves follow it.
  uint32_t blockOf(int member) const { return member == 0 ? cubeSide() : vectorSide(); }
};

/// The emitted kernels and their launcher, built as a shared library for one of the vendor's devices.
struct DeviceLibrary {
  DeviceKind device = DeviceKind::VendorSim;
  std::vector<uint8_t> bytes;
};

/// A back end's whole product.
struct DeviceCode {
  TargetKind target = TargetKind::A2A3;
  std::vector<BlockInfo> blocks;
  std::vector<TaskInfo> tasks;
  std::vector<uint8_t> image;                ///< Read only by the target's devices.
  std::optional<DeviceLibrary> library = {}; ///< Without one, Ascend code runs on the simulator.

  bool isForNpu() const { return library && library->device == DeviceKind::Npu; }
};

} // namespace ptoc
