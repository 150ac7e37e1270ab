#include "Compiler/Input.h"

#include "IR/Text.h"
#include "Runtime/Module/Module.h"

#include "llvm/ADT/ScopeExit.h"

#include <cstdio>
#include <system_error>

namespace ptoc {
namespace {

constexpr size_t MiB = 1 << 20;
// The frontend refuses more than 16 MiB of source; reading just beyond that lets it say so.
constexpr size_t SourceBytesToRead = 17 * MiB, LargestCompiledInput = 1024 * MiB;

[[noreturn]] void cannotRead(const std::string &name) {
  throw Error(ErrorCode::FileAccess, "cannot read '" + name + "': " + std::generic_category().message(errno));
}

/// Stops at the end of the file, or soon after `limit` bytes, since a device may never end.
void readUpTo(std::FILE *file, size_t limit, Input &input) {
  std::array<char, size_t{1} << 16> piece;
  while (input.bytes.size() <= limit && !std::feof(file)) {
    input.bytes.append(piece.data(), std::fread(piece.data(), 1, piece.size(), file));
    if (std::ferror(file))
      cannotRead(input.name);
  }
}

Input::Kind kindOf(const std::string &bytes) {
  return looksLikeModule(bytes) ? Input::Kind::Module
         : isGraphText(bytes)   ? Input::Kind::Graph
                                : Input::Kind::Source;
}

} // namespace

Input inputOf(std::string name, std::string bytes) {
  const Input::Kind kind = kindOf(bytes);
  return {std::move(name), std::move(bytes), kind};
}

Input readInput(const std::string &path) {
  Input input{path == "-" ? "<stdin>" : path, {}, Input::Kind::Source};
  std::FILE *file = path == "-" ? stdin : std::fopen(path.c_str(), "rbe");
  if (!file)
    cannotRead(path);
  const auto close = llvm::make_scope_exit([&] {
    if (file != stdin)
      std::fclose(file);
  });

  readUpTo(file, SourceBytesToRead, input);
  input.kind = kindOf(input.bytes);
  if (input.kind == Input::Kind::Source)
    return input;
  readUpTo(file, LargestCompiledInput, input);
  if (input.bytes.size() > LargestCompiledInput)
    throw Error(ErrorCode::LimitExceeded, "'" + input.name + "' is larger than 1 GiB");
  return input;
}

} // namespace ptoc
