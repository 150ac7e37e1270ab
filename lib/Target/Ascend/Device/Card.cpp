#include "Target/Ascend/Device/Card.h"

#include "Support/Error.h"

namespace ptoc::vendor {

Card::Card(const Acl &acl, std::optional<int> wanted) : acl(acl), device(wanted.value_or(0)) {
  // ACL is initialised once in a process, perhaps by the application. It is never finalised: at exit its own
  // objects may be gone already, and before that the application may still need it.
  constexpr int AlreadyInitialised = 100002;
  if (const int status = acl.initialise.address(nullptr); status != AlreadyInitialised)
    acl.check(acl.initialise.name, status);

  void *const before = currentContext();
  if (before && !wanted)
    acl.getDevice(&device);
  acl.setDevice(device);
  if (!before && !wanted)
    claim = {nullptr, [this](void *) {
               void *const atRelease = currentContext();
               this->acl.resetDevice.address(device);
               returnTo(atRelease);
             }};
  const int status = acl.getContext.address(&context);
  returnTo(before);
  acl.check(acl.getContext.name, status);
}

void *Card::currentContext() const {
  void *current = nullptr;
  return acl.getContext.address(&current) == 0 ? current : nullptr;
}

void Card::returnTo(void *before) const {
  if (before && before != context)
    acl.setContext.address(before);
}

Card::Visit::Visit(const Card &card, const void *stream) : card(card), before(card.currentContext()) {
  if (before == card.context)
    return;
  // A stream works only in the context that made it. That is taken to be the thread's, if it is on this card.
  int32_t current = -1;
  if (stream && before)
    card.acl.getDevice(&current);
  if (current == card.device)
    before = nullptr;
  else
    card.acl.setContext(card.context);
}

Card::Visit::~Visit() { card.returnTo(before); }

int Card::cubeCores() const {
  const Visit visit(*this);
  constexpr uint32_t MostCores = 1024;
  uint32_t count = 0;
  acl.countCubeCores(&count);
  if (count == 0 || count > MostCores)
    throw Error(ErrorCode::DeviceUnavailable, "the NPU reports " + std::to_string(count) + " cube cores");
  return static_cast<int>(count);
}

uint64_t Card::syncAddress() const {
  if (!acl.getSyncAddress.address)
    throw Error(ErrorCode::DeviceUnavailable,
                std::string("this CANN has no function ") + acl.getSyncAddress.name);
  const Visit visit(*this);
  uint64_t address = 0;
  uint32_t length = 0;
  acl.getSyncAddress(&address, &length);
  return address;
}

/// Any thread may release a module, and nothing can be done about a failure then.
std::shared_ptr<void> Card::owning(void *resource, Acl::Function<void *> release) const {
  return {resource, [this, release](void *held) {
            void *const before = currentContext();
            if (before != context)
              acl.setContext.address(context);
            release.address(held);
            returnTo(before);
          }};
}

std::shared_ptr<std::byte> Card::allocate(int64_t bytes) const {
  constexpr int HugePagesFirst = 0;
  const Visit visit(*this);
  void *address = nullptr;
  const int status = acl.allocate.address(&address, bytes, HugePagesFirst);
  acl.check("aclrtMalloc of " + std::to_string(bytes) + " bytes", status);
  return std::static_pointer_cast<std::byte>(owning(address, acl.free));
}

std::shared_ptr<std::byte> Card::allocatePinned(int64_t bytes) const {
  const Visit visit(*this);
  void *address = nullptr;
  acl.allocatePinned(&address, bytes);
  return std::static_pointer_cast<std::byte>(owning(address, acl.freePinned));
}

std::shared_ptr<void> Card::createEvent() const {
  constexpr uint32_t OrdersStreams = 1, ShowsProgress = 2;
  const Visit visit(*this);
  void *event = nullptr;
  acl.createEvent(&event, OrdersStreams | ShowsProgress);
  return owning(event, acl.destroyEvent);
}

} // namespace ptoc::vendor
