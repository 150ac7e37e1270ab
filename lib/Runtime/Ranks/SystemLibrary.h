#pragma once

#include "Support/Error.h"

#include <dlfcn.h>

namespace ptoc::ranks {

/// An engine's library. It stays loaded, as it may keep threads and handlers for the process's exit.
class SystemLibrary {
public:
  /// Its symbols are global, since Open MPI's plug-ins look for them.
  SystemLibrary(const std::string &name, std::string fix)
      : name(name), handle(::dlopen(name.c_str(), RTLD_NOW | RTLD_GLOBAL)) {
    if (!handle)
      throw Error({.code = ErrorCode::DeviceUnavailable,
                   .message = std::string("cannot load ") + ::dlerror(),
                   .fix = std::move(fix)});
  }

  /// A program that links the library has its own copies of the library's variables, so those come first.
  void *address(const char *symbol) const {
    for (void *scope : {RTLD_DEFAULT, handle})
      if (void *found = ::dlsym(scope, symbol))
        return found;
    throw Error(ErrorCode::DeviceUnavailable, name + " has no '" + symbol + "'");
  }

  template <typename Signature>
  Signature *function(const char *symbol) const {
    return reinterpret_cast<Signature *>(address(symbol));
  }

private:
  std::string name;
  void *handle;
};

} // namespace ptoc::ranks
