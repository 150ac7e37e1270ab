#include "Runtime/Module/ModulePayload.h"

#include "Runtime/Module/Cbor.h"
#include "Runtime/Module/ModuleSchema.h"

#include <nlohmann/json.hpp>
#include <utility>

namespace ptoc {
namespace {

using Json = nlohmann::json;
using Action = decltype(control::Statement::action);
static_assert(std::size(schema::StatementNames) == std::variant_size_v<Action>);

template <typename T, template <typename...> typename Template>
constexpr bool IsInstance = false;
template <template <typename...> typename Template, typename... Arguments>
constexpr bool IsInstance<Template<Arguments...>, Template> = true;

template <typename T>
Json encode(const T &value) {
  if constexpr (std::is_enum_v<T>) {
    return nameOf(value);
  } else if constexpr (std::is_integral_v<T> || std::same_as<T, std::string>) {
    return value;
  } else if constexpr (std::same_as<T, std::vector<uint8_t>>) {
    return Json::binary(value);
  } else if constexpr (IsInstance<T, std::optional>) {
    return value ? encode(*value) : Json();
  } else if constexpr (IsInstance<T, std::vector>) {
    Json list = Json::array();
    for (const auto &item : value)
      list.push_back(encode(item));
    return list;
  } else if constexpr (std::same_as<T, control::Statement>) {
    Json record = std::visit([](const auto &action) { return encode(action); }, value.action);
    record["do"] = schema::StatementNames[value.action.index()];
    return record;
  } else {
    Json record = Json::object();
    schema::describe(value, [&](const char *key, const auto &field) { record[key] = encode(field); });
    return record;
  }
}

void require(bool isWellFormed, const char *key) {
  if (!isWellFormed)
    throw Error(ErrorCode::BadModule, std::string("its field '") + key + "' is missing or malformed");
}

const Json &member(const Json &record, const char *key) {
  static const Json Absent;
  const auto found = record.find(key);
  return found == record.end() ? Absent : *found;
}

template <typename Enum>
std::optional<Enum> among(std::initializer_list<Enum> choices, std::string_view name) {
  const auto found = std::ranges::find(choices, name, [](Enum choice) { return nameOf(choice); });
  return found == choices.end() ? std::nullopt : std::optional(*found);
}

auto parse(DType, std::string_view name) { return parseDType(name); }
auto parse(ScalarOp, std::string_view name) { return parseScalarOp(name); }
auto parse(DeviceKind, std::string_view name) { return parseDeviceKind(name); }
auto parse(ErrorCode, std::string_view name) { return parseErrorCode(name); }
auto parse(TargetKind, std::string_view name) { return parseTargetKind(name); }
auto parse(CoreKind, std::string_view name) {
  return among({CoreKind::Vector, CoreKind::Cube, CoreKind::Host}, name);
}
auto parse(InjectedFault, std::string_view name) {
  return among({InjectedFault::GmReuse, InjectedFault::Stitch}, name);
}
auto parse(ParameterKind, std::string_view name) {
  using enum ParameterKind;
  return among({In, Out, InOut, Int, Float}, name);
}

const std::string &textOf(const Json &json, const char *key) {
  require(json.is_string(), key);
  return json.get_ref<const std::string &>();
}

[[noreturn]] void refuseName(const char *key, const std::string &name) {
  throw Error(ErrorCode::BadModule,
              std::string("its field '") + key + "' is '" + name + "', which needs a newer ptoc");
}

template <size_t Index = 0>
Action actionNamed(const std::string &name) {
  if constexpr (Index < std::variant_size_v<Action>)
    return name == schema::StatementNames[Index] ? Action(std::in_place_index<Index>)
                                                 : actionNamed<Index + 1>(name);
  else
    refuseName("do", name);
}

template <typename T>
void decode(const Json &json, const char *key, T &value) {
  if constexpr (std::is_enum_v<T>) {
    const std::optional<T> parsed = parse(T{}, textOf(json, key));
    if (!parsed)
      refuseName(key, textOf(json, key));
    value = *parsed;
  } else if constexpr (std::same_as<T, bool>) {
    require(json.is_boolean(), key);
    value = json.get<bool>();
  } else if constexpr (std::is_integral_v<T>) {
    require(json.is_number_integer() && std::in_range<T>(json.get<int64_t>()), key);
    value = json.get<T>();
  } else if constexpr (std::same_as<T, std::string>) {
    value = textOf(json, key);
  } else if constexpr (std::same_as<T, std::vector<uint8_t>>) {
    require(json.is_binary(), key);
    value = json.get_binary();
  } else if constexpr (IsInstance<T, std::optional>) {
    if (!json.is_null())
      decode(json, key, value.emplace());
  } else if constexpr (IsInstance<T, std::vector>) {
    require(json.is_array(), key);
    for (const Json &item : json)
      decode(item, key, value.emplace_back());
  } else if constexpr (std::same_as<T, control::Statement>) {
    value.action = actionNamed(textOf(member(json, "do"), "do"));
    std::visit([&](auto &action) { decode(json, key, action); }, value.action);
  } else {
    require(json.is_object(), key);
    schema::describe(value, [&](const char *name, auto &field) { decode(member(json, name), name, field); });
  }
}

void collectCalls(Json &json, std::vector<Json *> &calls) {
  if (!json.is_structured())
    return;
  if (member(json, "do") == "call")
    calls.push_back(&json);
  for (Json &item : json)
    collectCalls(item, calls);
}

/// Before version 3 a call named a block. The vector side of a mixed task was the block after its cube side,
/// and no call named it.
void migrateToTasks(Json &module) {
  require(module.is_object(), "module");
  std::vector<BlockInfo> blocks;
  decode(member(module, "blocks"), "blocks", blocks);
  std::vector<Json *> calls;
  collectCalls(module["kernels"], calls);
  const auto blockOf = [&](const Json *call) {
    uint32_t block = 0;
    decode(member(*call, "block"), "block", block);
    require(block < blocks.size(), "block");
    return block;
  };
  std::vector<bool> isCalled(blocks.size());
  for (const Json *call : calls)
    isCalled[blockOf(call)] = true;

  std::vector<TaskInfo> tasks;
  std::vector<size_t> taskOfBlock;
  for (uint32_t block = 0; block < blocks.size(); ++block) {
    const bool isVectorSide = block > 0 && !isCalled[block] && areSides(blocks[block - 1], blocks[block]);
    TaskInfo &task = isVectorSide ? tasks.back() : tasks.emplace_back();
    task.name += (isVectorSide ? "+" : "") + blocks[block].name;
    task.blocks.push_back(block);
    taskOfBlock.push_back(tasks.size() - 1);
  }
  for (Json *call : calls)
    call->update(Json{{"task", taskOfBlock[blockOf(call)]}, {"can_fail", false}});
  module["tasks"] = encode(tasks);
}

} // namespace

std::string encodePayload(const Module &module) {
  std::string bytes;
  Json::to_cbor(encode(module), bytes);
  return bytes;
}

Module decodePayload(std::string_view bytes, uint64_t version) {
  if (!isBoundedCbor(bytes))
    throw Error(ErrorCode::BadModule, "its content is malformed");
  Json stored = Json::from_cbor(bytes, /*strict=*/true, /*allow_exceptions=*/false);
  if (version < 3)
    migrateToTasks(stored);
  Module module;
  decode(stored, "module", module);
  return module;
}

} // namespace ptoc
