#include "Runtime/Device/Constant.h"

#include "Support/ScalarOp.h"

namespace ptoc {
namespace {

/// Enough for two kernels that cut the tensor differently, with padding. Windows that move from launch to
/// launch would otherwise fill any amount.
constexpr int64_t RoomPerByte = 3;
constexpr int64_t CacheLine = 64;

} // namespace

PackedCopies::Copy *PackedCopies::reserve(const Key &key, int64_t bytes, int64_t room) {
  const std::lock_guard lock(mutex);
  if (const auto known = copies.find(key); known != copies.end())
    return &known->second;
  if (bytes > room - used)
    return nullptr;
  if (!pages.data())
    pages = runtime::Pages(room);
  Copy &copy = copies[key];
  copy.data = pages.data() + used;
  used += roundUp(bytes, CacheLine);
  return &copy;
}

const std::byte *PackedCopies::find(const Key &key, int64_t bytes, int64_t tensorBytes,
                                    const std::function<void(std::byte *)> &pack) {
  Copy *copy = nullptr;
  try {
    copy = reserve(key, bytes, RoomPerByte * tensorBytes);
  } catch (const std::exception &) {
    return nullptr; // Without memory for a copy, the tensor itself serves.
  }
  if (!copy)
    return nullptr;
  std::call_once(copy->isPacked, pack, copy->data);
  return copy->data;
}

int64_t PackedCopies::bytes() const {
  const std::lock_guard lock(mutex);
  return used;
}

} // namespace ptoc
