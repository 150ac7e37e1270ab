#include "Driver/Input.h"

#include "IR/Text.h"
#include "Runtime/Module/Module.h"

#include "llvm/ADT/ScopeExit.h"

#include <cstdio>
#include <filesystem>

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

} // namespace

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
  if (looksLikeModule(input.bytes))
    input.kind = Input::Kind::Module;
  else if (isGraphText(input.bytes))
    input.kind = Input::Kind::Graph;
  else
    return input;
  readUpTo(file, LargestCompiledInput, input);
  if (input.bytes.size() > LargestCompiledInput)
    throw Error(ErrorCode::LimitExceeded, "'" + input.name + "' is larger than 1 GiB");
  return input;
}

void requireNotAnInput(const std::string &output, const std::vector<std::string> &inputs) {
  std::error_code ignored;
  for (const std::string &input : inputs)
    if (std::filesystem::equivalent(output, input, ignored))
      throw Error({.code = ErrorCode::BadUsage,
                   .message = "the output '" + output + "' would overwrite the input '" + input + "'",
                   .fix = "give the output another name"});
}

} // namespace ptoc
