#include "Support/SharedObject.h"

#include "Support/Error.h"

#include <cerrno>
#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

namespace ptoc {

SharedObject::SharedObject(std::span<const uint8_t> bytes) : descriptor(memfd_create("ptoc", MFD_CLOEXEC)) {
  const auto failure = [&](const std::string &reason) {
    if (descriptor >= 0)
      close(descriptor);
    return Error(ErrorCode::DeviceUnavailable, "cannot load the module's native code: " + reason);
  };
  if (descriptor < 0)
    throw failure(std::strerror(errno));
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0)
      throw failure(std::strerror(errno));
    bytes = bytes.subspan(written);
  }
  handle = dlopen(path().c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    throw failure(dlerror());
}

SharedObject::~SharedObject() {
  dlclose(handle);
  // The loader never unloads some C++ libraries, and would give this one to the next user of its path.
  if (void *resident = dlopen(path().c_str(), RTLD_NOW | RTLD_NOLOAD))
    dlclose(resident);
  else
    close(descriptor);
}

std::string SharedObject::path() const { return "/proc/self/fd/" + std::to_string(descriptor); }

void *SharedObject::address(const std::string &name) const {
  if (void *found = dlsym(handle, name.c_str()))
    return found;
  throw Error(ErrorCode::BadModule, "the module's native code lacks " + name);
}

} // namespace ptoc
