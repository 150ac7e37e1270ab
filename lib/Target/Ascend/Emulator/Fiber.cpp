#include "Target/Ascend/Emulator/Fiber.h"

#include <cstdint>
#include <new>
#include <sys/mman.h>

namespace ptoc::emu {
namespace {

/// Kernels are built without optimisation, so each of a block's variables has its own room.
constexpr size_t StackBytes = size_t{4} << 20, GuardBytes = size_t{64} << 10;

} // namespace

Fiber::Fiber(std::function<void()> body)
    : body(std::move(body)), stack(mmap(nullptr, StackBytes, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0)) {
  if (stack == MAP_FAILED)
    throw std::bad_alloc();
  mprotect(stack, GuardBytes, PROT_NONE);
}

Fiber::~Fiber() { munmap(stack, StackBytes); }

void Fiber::rewind() {
  finished = false;
  getcontext(&own);
  own.uc_stack = {.ss_sp = stack, .ss_flags = 0, .ss_size = StackBytes};
  own.uc_link = &resumer;
  // makecontext passes on only arguments of the size of an int.
  const auto self = reinterpret_cast<uint64_t>(this);
  makecontext(&own, reinterpret_cast<void (*)()>(start), 2, static_cast<unsigned>(self >> 32),
              static_cast<unsigned>(self));
}

void Fiber::start(unsigned high, unsigned low) {
  auto *self = reinterpret_cast<Fiber *>(uint64_t{high} << 32 | low);
  self->body();
  self->finished = true;
}

void Fiber::resume() { swapcontext(&resumer, &own); }
void Fiber::suspend() { swapcontext(&own, &resumer); }

} // namespace ptoc::emu
