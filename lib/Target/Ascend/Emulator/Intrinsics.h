#pragma once

#include "Target/Ascend/Emulator/Memories.h"
#include "Target/Ascend/Emulator/ptoc_emu_link.hpp"

#include <functional>
#include <unordered_map>

namespace ptoc::emu {

class Core;

/// One call of an intrinsic. Arguments are numbered from 0, in the order of its fields.
struct Call {
  int64_t operator[](int argument) const { return static_cast<int64_t>(words[argument]); }
  /// Of a scalar, or of what a pointer points to. Unsigned words count as signed ones.
  DType typeOf(int argument) const;
  /// The same, but it throws `Fault` unless that is one of `accepted`, an `isa::setOf`.
  DType typeOf(int argument, uint32_t accepted) const;

  Pointer source(int argument, isa::Memory memory, int64_t alignment) const;
  Pointer destination(int argument, isa::Memory memory, int64_t alignment) const;
  Pointer ubSource(int argument) const { return source(argument, isa::Memory::UB, isa::BlockBytes); }
  Pointer ubDestination(int argument) const {
    return destination(argument, isa::Memory::UB, isa::BlockBytes);
  }

  Core &core;
  Memories &memories;
  const uint64_t *words;
  const ptoc_emu::Type *types;
  uint64_t result = 0;
};

struct Intrinsic {
  struct Field {
    std::string name;
    int bits; ///< 64 for a pointer or a value.
  };

  /// Throws `Fault` unless there is an argument for each field, and it fits.
  void checkArguments(std::span<const uint64_t> words) const;

  isa::Pipe pipe; ///< The one that makes its accesses.
  std::vector<Field> fields;
  std::function<void(Call &)> run;
};

/// All that are emulated. To add one, declare it in Build/ptoc_emu_a2a3.hpp and `add` it in one of the
/// functions below.
class Intrinsics {
public:
  Intrinsics();

  /// `fields` are names, each with its width after a colon if it has one: "dst src repeat:8".
  void add(const std::string &name, isa::Pipe pipe, const std::string &fields,
           std::function<void(Call &)> run);
  /// Null if it is not emulated. `name` is a literal, so its address stands for it after the first time.
  const Intrinsic *find(const char *name);

private:
  std::unordered_map<std::string, Intrinsic> byName;
  std::unordered_map<const char *, const Intrinsic *> byLiteral;
};

void addControlIntrinsics(Intrinsics &table);
void addTransferIntrinsics(Intrinsics &table);
void addCubeIntrinsics(Intrinsics &table);
void addElementwiseIntrinsics(Intrinsics &table);
void addCrossLaneIntrinsics(Intrinsics &table);
void addSortIntrinsics(Intrinsics &table);

} // namespace ptoc::emu
