// An image is the CBOR array [version, strings, words]. The words are the program's fields in the order of
// `transfer`; a string or an enumerator is an index into the strings, so enumerations may be reordered
// freely. Released images must stay readable: a new field needs a new version, and is transferred only from
// then on.
#include "Runtime/Module/Cbor.h"
#include "Runtime/Module/ModuleSchema.h"
#include "Target/Ascend/Isa/Migration.h"

#include <nlohmann/json.hpp>
#include <unordered_map>
#include <utility>

namespace ptoc::isa {
namespace {

using Json = nlohmann::json;
using schema::Is;

/// Version 2 has the fields of version 1, and flags that also order the scalar unit's write in TSELS.
constexpr int64_t FirstVersion = 1, ImageVersion = 2;

/// The stored names of an enumeration, in order.
template <class Enum>
std::vector<std::string_view> namesOf(size_t count) {
  std::vector<std::string_view> names;
  names.reserve(count);
  for (size_t i = 0; i < count; ++i)
    names.push_back(nameOf(static_cast<Enum>(i)));
  return names;
}

struct Vocabulary {
  using Names = std::span<const std::string_view>;

  Vocabulary() {
    for (Opcode op : AllOpcodes)
      opcodes.push_back(infoOf(op).name);
  }

  Names of(Opcode) const { return opcodes; }
  Names of(DType) const { return types; }
  Names of(CoreKind) const { return cores; }
  static Names of(Pipe) { return PipeNames; }
  static Names of(Memory) { return MemoryNames; }
  static Names of(Layout) { return LayoutNames; }
  static Names of(RoundMode) { return RoundModeNames; }
  static Names of(CompareMode) { return CompareModeNames; }

  std::vector<std::string_view> opcodes, types = namesOf<DType>(std::size(AllDTypes)),
                                         cores = namesOf<CoreKind>(2);
};

void transfer(auto &io, Is<Tile> auto &tile) {
  io(tile.memory, tile.type, tile.layout, tile.rows, tile.cols, tile.validRows, tile.validCols, tile.address,
     tile.name);
}
void transfer(auto &io, Is<GmAxis> auto &axis) { io(axis.extent, axis.stride); }
void transfer(auto &io, Is<Loop> auto &loop) { io(loop.index, loop.begin, loop.end, loop.step, loop.body); }
void transfer(auto &io, Is<Branch> auto &branch) { io(branch.condition, branch.then, branch.otherwise); }
void transfer(auto &io, Is<Block> auto &block) {
  io(block.name, block.core, block.buffers, block.scalars, block.begin, block.end, block.registers,
     block.tiles, block.body);
}
void transfer(auto &io, Is<Program> auto &program) { io(program.points, program.labels, program.blocks); }
void transfer(auto &io, Is<SourcePoint> auto &point) {
  io(point.file, point.line, point.column, point.lineText);
}
void transfer(auto &io, Is<Note> auto &note) { io(note.where, note.message); }
void transfer(auto &io, Is<RegisterInfo> auto &reg) {
  io(reg.initial, reg.isConstant, reg.isFloat, reg.name);
}
void transfer(auto &io, Is<ScalarInstr> auto &instr) { io(instr.op, instr.result, instr.a, instr.b); }
void transfer(auto &io, Is<Check> auto &check) {
  io(check.condition, check.code, check.message, check.arguments, check.where, check.notes);
}

void transfer(auto &io, Is<Instr> auto &instr) {
  io(instr.op, instr.tiles, instr.scalars, instr.origin.point, instr.origin.label);
  if (formOf(instr.op).readsGm || formOf(instr.op).writesGm)
    return io(instr.gm.buffer, instr.gm.type, instr.gm.offset, instr.gm.axes);
  switch (infoOf(instr.op).form) {
  case Form::Convert: return io(instr.round, instr.saturate);
  case Form::Compare:
  case Form::CompareS: return io(instr.compare);
  case Form::GetValue: return io(instr.result);
  case Form::LoadScalar: return io(instr.gm.buffer, instr.gm.type, instr.gm.offset, instr.result);
  case Form::Flag: return io(instr.from, instr.to);
  case Form::CrossCoreFlag:
  case Form::Barrier: return io(instr.from);
  default: return;
  }
}

/// In the order of the alternatives of `Statement`.
constexpr std::string_view StatementNames[] = {"instr", "scalar", "loop", "branch", "check"};

class Writer {
public:
  void operator()(const auto &...fields) { (write(fields), ...); }

  std::vector<uint8_t> finish() {
    return Json::to_cbor(Json::array({ImageVersion, std::move(strings), std::move(words)}));
  }

private:
  void writeText(std::string_view text) {
    const auto [entry, isNew] = indices.try_emplace(text, strings.size());
    if (isNew)
      strings.emplace_back(text);
    words.emplace_back(entry->second);
  }

  template <class T>
  void write(const T &value) {
    if constexpr (std::is_integral_v<T>) {
      words.emplace_back(static_cast<int64_t>(value));
    } else if constexpr (std::same_as<T, std::string>) {
      writeText(value);
    } else if constexpr (std::same_as<T, ScalarOp> || std::same_as<T, ErrorCode>) {
      writeText(nameOf(value));
    } else if constexpr (std::is_enum_v<T>) {
      writeText(vocabulary.of(value)[static_cast<size_t>(value)]);
    } else if constexpr (std::same_as<T, Statement>) {
      writeText(StatementNames[value.index()]);
      std::visit([this](auto &action) { transfer(*this, action); }, value);
    } else if constexpr (std::ranges::range<T>) {
      write(value.size());
      for (const auto &item : value)
        write(item);
    } else {
      transfer(*this, value);
    }
  }

  Vocabulary vocabulary;
  Json::array_t strings, words;
  std::unordered_map<std::string_view, size_t> indices;
};

class Reader {
public:
  explicit Reader(const std::vector<uint8_t> &image) {
    require(isBoundedCbor({reinterpret_cast<const char *>(image.data()), image.size()}));
    Json root = Json::from_cbor(image, /*strict=*/true, /*allow_exceptions=*/false);
    require(root.is_array() && !root.empty() && root[0].is_number_integer());
    version = root[0].get<int64_t>();
    if (version < FirstVersion || version > ImageVersion)
      throw Error(ErrorCode::BadModule,
                  "the device code has version " + root[0].dump() + ", which needs a newer ptoc");
    require(root.size() == 3 && root[1].is_array() && root[2].is_array());
    strings = std::move(root[1].get_ref<Json::array_t &>());
    words = std::move(root[2].get_ref<Json::array_t &>());
  }

  void operator()(auto &...fields) { (read(fields), ...); }
  void finish() const { require(next == words.size()); }
  bool isOutdated() const { return version < ImageVersion; }

private:
  static void require(bool isWellFormed) {
    if (!isWellFormed)
      throw Error(ErrorCode::BadModule, "the device code is malformed");
  }

  int64_t readWord() {
    require(next < words.size() && words[next].is_number_integer());
    return words[next++].get<int64_t>();
  }

  const std::string &readText() {
    const auto index = static_cast<size_t>(readWord());
    require(index < strings.size() && strings[index].is_string());
    return strings[index].get_ref<const std::string &>();
  }

  template <class Parser>
  auto readName(Parser parse) {
    const std::string &name = readText();
    if (const auto parsed = parse(name))
      return *parsed;
    throw Error(ErrorCode::BadModule, "the device code uses '" + name + "', which needs a newer ptoc");
  }

  size_t readChoice(Vocabulary::Names names) {
    return readName([&](std::string_view name) {
      const auto found = std::ranges::find(names, name);
      return found == names.end() ? std::nullopt : std::optional<size_t>(found - names.begin());
    });
  }

  template <class T>
  void read(T &value) {
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(readWord());
    } else if constexpr (std::same_as<T, std::string>) {
      value = readText();
    } else if constexpr (std::same_as<T, ScalarOp>) {
      value = readName(parseScalarOp);
    } else if constexpr (std::same_as<T, ErrorCode>) {
      value = readName(parseErrorCode);
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(readChoice(vocabulary.of(value)));
    } else if constexpr (std::same_as<T, Statement>) {
      value = std::array<Statement, std::size(StatementNames)>{Instr{}, ScalarInstr{}, Loop{}, Branch{},
                                                               Check{}}[readChoice(StatementNames)];
      require(++depth <= MaxNesting);
      std::visit([this](auto &action) { transfer(*this, action); }, value);
      --depth;
    } else if constexpr (std::ranges::range<T>) {
      for (int64_t count = readWord(); count > 0; --count)
        read(value.emplace_back());
    } else {
      transfer(*this, value);
    }
  }

  Vocabulary vocabulary;
  Json::array_t strings, words;
  int64_t version = 0;
  size_t next = 0;
  int depth = 0;
};

BlockInfo summaryOf(const Block &block) {
  return {block.name, block.core, static_cast<uint32_t>(block.buffers.size()),
          static_cast<uint32_t>(block.scalars.size())};
}

bool agrees(const Block &block, const BlockInfo &info) {
  return block.core == info.core && block.buffers.size() == info.bufferCount &&
         block.scalars.size() == info.scalarCount;
}

} // namespace

DeviceCode encode(const Program &program) {
  Writer writer;
  writer(program);
  DeviceCode code{.target = program.target, .tasks = program.tasks, .image = writer.finish()};
  std::ranges::transform(program.blocks, std::back_inserter(code.blocks), summaryOf);
  return code;
}

Program decode(const DeviceCode &code) {
  Program program{.target = code.target, .tasks = code.tasks};
  Reader reader(code.image);
  reader(program);
  reader.finish();
  if (!std::ranges::equal(program.blocks, code.blocks, agrees))
    throw Error(ErrorCode::BadModule, "the device code does not match the module's list of blocks");
  try {
    verify(program);
  } catch (const Error &error) {
    throw Error({ErrorCode::BadModule, "the device code is illegal: " + error.diagnostic().message,
                 error.diagnostic().where});
  }
  if (reader.isOutdated())
    for (Block &block : program.blocks)
      orderWritesAtIssue(block, machineFor(program.target));
  return program;
}

bool isOutdated(const DeviceCode &code) { return Reader(code.image).isOutdated(); }

} // namespace ptoc::isa
