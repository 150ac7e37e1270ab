#include "Compile.h"

#include "Compiler/Compilation.h"
#include "Fuzzer.h"
#include "IR/Text.h"

namespace ptoc::fuzz {
namespace {

/// The passes would spend the time of hundreds of small inputs on a larger graph.
constexpr size_t LargestLoweredText = 24 << 10;

void requireReadable(const std::string &printed) {
  try {
    parseGraph("printed.ptog", printed);
  } catch (const Error &error) {
    reportFinding(std::string("a printed graph cannot be read back: ") + error.what());
  }
}

void translate(const Input &input, Context &context) {
  CompileOptions options;
  // A graph that names its target keeps it. Other inputs get the host if their length is odd.
  if (input.bytes.size() % 2 && input.bytes.find("target=") == std::string::npos)
    options.target.name = "host";
  Compilation compilation(input, options, context);
  const std::string printed = print(compilation.program());
  requireReadable(printed);
  if (printed.size() > LargestLoweredText)
    return;
  compilation.lower(std::nullopt);
  if (compilation.program().target == "host")
    compilation.emitSources();
  else
    compilation.buildModule();
}

} // namespace

void compile(const Input &input) {
  CollectingContext context;
  if (context.run([&] { translate(input, context); }) == exitStatusOf(ErrorCode::CompilerBug))
    reportFinding(context.collected.back().render());
}

} // namespace ptoc::fuzz
