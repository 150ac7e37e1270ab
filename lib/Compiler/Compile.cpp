#include "Compiler/Compile.h"

#include "Compiler/Compilation.h"

namespace ptoc {

CompileResult compile(const Input &input, const CompileOptions &options) {
  CollectingContext context;
  std::optional<Module> module;
  context.run([&] {
    Compilation compilation(input, options, context);
    compilation.lower(std::nullopt);
    module = compilation.buildModule();
  });
  return {std::move(module), std::move(context.collected)};
}

} // namespace ptoc
