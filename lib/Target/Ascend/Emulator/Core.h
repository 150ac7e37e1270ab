#pragma once

#include "Target/Ascend/Emulator/Fiber.h"
#include "Target/Ascend/Emulator/Intrinsics.h"

#include <exception>

namespace ptoc::emu {

/// A module's library, and what the emulator needs to run it.
struct Kernels {
  Kernels(const isa::Program &program, ptoc_emu::Link &link);

  struct Step {
    const isa::Block *block;
    const isa::Instr *instr;
  };

  const isa::Program &program;
  const isa::Machine &machine;
  ptoc_emu::Link &link;
  std::vector<Step> steps; ///< Every instruction of the module, as the library numbers them.
  Intrinsics intrinsics;
};

/// What intrinsics leave for later ones. A kernel finds in them what the kernel before left, so each is
/// unknown until it is set.
struct Registers {
  std::optional<bool> isCounting; ///< The mode of the mask.
  std::optional<std::array<uint64_t, 2>> mask, compareMask;
  std::array<std::optional<std::array<int64_t, 8>>, 8> addressLists;
  std::array<std::optional<uint64_t>, 2> featureMaps; ///< For L0A and for L0B.
  std::optional<uint64_t> matrixCount, syncAddress;
  std::optional<bool> isAtomic;
  uint64_t control = ~uint64_t{0}; ///< The headers read it to change one bit, so it holds garbage instead.
};

/// The value of a register. Throws `Fault` if the kernel has not called `setter` yet.
template <class T>
const T &known(const std::optional<T> &value, const char *setter) {
  if (!value)
    throw Fault{std::string("it depends on what an earlier kernel left, as this one has not called ") +
                setter};
  return *value;
}

/// Runs the dispatcher for one core, and carries out its intrinsics as they are issued.
class Core {
public:
  Core(Kernels &kernels, int number, ptoc_emu::Dispatcher *dispatcher);

  void begin(Batch &next, int64_t *taskTable);
  /// Runs until the kernel ends or waits for another core. Says whether it got any further. Throws `Error`.
  bool advance();
  bool isFinished() const { return fiber.isFinished(); }
  bool isInBlock() const { return step != InDispatcher; }
  /// For when no core gets any further. Throws `Error` if this one still waits, or leaves something undone.
  void requireCleanEnd() const;

  // For the intrinsics.
  void beginInstruction(int64_t stepNumber, int64_t buffer, std::span<const uint64_t> addresses);
  void leaveBlock();
  void waitForSignal(int64_t id);
  int group() const;
  int half() const;

  Kernels &kernels;
  const int number;
  const CoreKind kind;
  Batch *batch = nullptr;
  Pipes pipes;
  Registers registers;
  std::array<std::vector<std::byte>, 4> spare; ///< For an intrinsic's operands; kept to save allocations.

private:
  static uint64_t enter(void *self, const char *name, const uint64_t *words, const ptoc_emu::Type *types,
                        int count);
  uint64_t run(const char *name, std::span<const uint64_t> words, const ptoc_emu::Type *types);
  Error errorFor(const Fault &fault, const std::string &subject) const;

  Memories memories;
  int64_t *table = nullptr;
  Fiber fiber;
  int step = InDispatcher;
  int64_t completedCalls = 0;
  std::exception_ptr failure;
};

} // namespace ptoc::emu
