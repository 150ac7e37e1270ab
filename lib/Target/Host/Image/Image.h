#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace ptoc::host {

/// The argument of a block's native code; `struct task` in C. New fields go at the end.
struct Task {
  std::byte *const *buffers;
  const int64_t *bufferBytes;
  const int64_t *scalars;
  int64_t begin, end;
  std::byte *scratch;  ///< Private to the thread, and aligned to a page.
  int64_t streamBytes; ///< Stores to a buffer at least this large may bypass the cache.
  int64_t resumed;     ///< Whether `scratch` is as an earlier task of the same dispatch left it.
  /// Loops call this now and then, with `stopCheck`, and the task returns unfinished if it gives 1.
  int (*isStopRequested)(void *);
  void *stopCheck;
  const void *constants; ///< Null if the launch has none.
  /// Gives `PackedCopies::find` of the constant that holds the whole part, or else null.
  const void *(*findPacked)(const void *constants, const int64_t *key, int64_t bytes,
                            void (*pack)(void *to, const void *product), const void *product);
};

using RunFunction = void(const Task *);
/// Roughly the cycles of one trip.
using CostFunction = int64_t(const int64_t *scalars);

std::string runSymbol(size_t block);
std::string costSymbol(size_t block);

/// The host's `DeviceCode::image`.
struct Image {
  std::string cpu; ///< The name of a `CpuLevel`.
  uint64_t scratchBytes = 0;
  std::span<const uint8_t> sharedObject; ///< Empty if there are no blocks.
};

std::vector<uint8_t> encodeImage(const Image &image);
/// The result points into `bytes`. Throws `BadModule`.
Image decodeImage(std::span<const uint8_t> bytes);

} // namespace ptoc::host
