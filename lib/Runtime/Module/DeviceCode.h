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

/// The emitted kernels and their launcher, built as a shared library for one of the vendor's devices.
struct DeviceLibrary {
  DeviceKind device = DeviceKind::VendorSim;
  std::vector<uint8_t> bytes;
};

/// A back end's whole product.
struct DeviceCode {
  TargetKind target = TargetKind::A2A3;
  std::vector<BlockInfo> blocks;
  std::vector<uint8_t> image;                ///< Read only by the target's devices.
  std::optional<DeviceLibrary> library = {}; ///< Without one, Ascend code runs on the simulator.
};

} // namespace ptoc
