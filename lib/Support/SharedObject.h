#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace ptoc {

/// A shared object that is loaded from memory.
class SharedObject {
public:
  explicit SharedObject(std::span<const uint8_t> bytes);
  SharedObject(const SharedObject &) = delete;
  SharedObject &operator=(const SharedObject &) = delete;
  ~SharedObject();

  /// Throws `BadModule` if there is no such function.
  template <typename Signature>
  Signature *function(const std::string &name) const {
    return reinterpret_cast<Signature *>(address(name));
  }

private:
  std::string path() const;
  void *address(const std::string &name) const;

  // The loader knows an object by its path, so the descriptor stays open to keep that path unique.
  int descriptor = -1;
  void *handle = nullptr;
};

} // namespace ptoc
