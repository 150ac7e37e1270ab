#include "Target/Ascend/Emulator/Intrinsics.h"

#include <sstream>

namespace ptoc::emu {

DType Call::typeOf(int argument) const {
  using enum ptoc_emu::Type;
  switch (types[argument]) {
  case I8: return DType::I8;
  case U8: return DType::U8;
  case I16:
  case U16: return DType::I16;
  case I32:
  case U32: return DType::I32;
  case I64:
  case U64: return DType::I64;
  case F16: return DType::F16;
  case BF16: return DType::BF16;
  case F32: return DType::F32;
  case Other: break;
  }
  notEmulated("the type of argument " + std::to_string(argument + 1));
}

DType Call::typeOf(int argument, uint32_t accepted) const {
  const DType type = typeOf(argument);
  if (!(accepted & isa::setOf(type)))
    throw Fault{"its argument " + std::to_string(argument + 1) + " cannot be " + std::string(nameOf(type))};
  return type;
}

Pointer Call::source(int argument, isa::Memory memory, int64_t alignment) const {
  return memories.inTile(memory, (*this)[argument] - memories.ubOnHost(), false, alignment);
}

Pointer Call::destination(int argument, isa::Memory memory, int64_t alignment) const {
  return memories.inTile(memory, (*this)[argument] - memories.ubOnHost(), true, alignment);
}

void Intrinsic::checkArguments(std::span<const uint64_t> words) const {
  if (words.size() != fields.size())
    notEmulated("its form with " + std::to_string(words.size()) + " arguments");
  for (size_t i = 0; i < words.size(); ++i)
    if (fields[i].bits < 64 && words[i] >> fields[i].bits != 0)
      throw Fault{"its " + fields[i].name + " is " + std::to_string(static_cast<int64_t>(words[i])) +
                  ", which does not fit in " + std::to_string(fields[i].bits) + " bits"};
}

Intrinsics::Intrinsics() {
  addControlIntrinsics(*this);
  addTransferIntrinsics(*this);
  addCubeIntrinsics(*this);
  addElementwiseIntrinsics(*this);
  addCrossLaneIntrinsics(*this);
  addSortIntrinsics(*this);
}

void Intrinsics::add(const std::string &name, isa::Pipe pipe, const std::string &fields,
                     std::function<void(Call &)> run) {
  Intrinsic &intrinsic = byName[name] = {pipe, {}, std::move(run)};
  std::istringstream words(fields);
  for (std::string field; words >> field;) {
    const size_t colon = field.find(':');
    intrinsic.fields.push_back(
        {field.substr(0, colon), colon == std::string::npos ? 64 : std::stoi(field.substr(colon + 1))});
  }
}

const Intrinsic *Intrinsics::find(const char *name) {
  const auto [entry, isNew] = byLiteral.try_emplace(name, nullptr);
  if (isNew && byName.contains(name))
    entry->second = &byName.at(name);
  return entry->second;
}

} // namespace ptoc::emu
