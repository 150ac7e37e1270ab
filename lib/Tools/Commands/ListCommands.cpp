#include "Compiler/PassList.h"
#include "Compiler/Targets.h"
#include "Frontend/Explain.h"
#include "Passes/Pipeline.h"
#include "Support/OutputFile.h"
#include "Tools/Commands/Commands.h"

namespace ptoc {

void listPassesCommand(const BuildOptions &options) {
  const std::unique_ptr<Backend> backend = createBackend(options.target);
  writeWholeFile("-", describePasses(standardPipeline(*backend)));
}

void explainCommand(const std::string &code) {
  if (code.empty()) {
    std::string list;
    for (ErrorCode known : AllErrorCodes)
      list += std::string(codeOf(known)) + " " + std::string(nameOf(known)) + "\n";
    return writeWholeFile("-", list);
  }
  const std::optional<ErrorCode> known = parseErrorCode(llvm::StringRef(code).upper());
  if (!known)
    throw Error({.code = ErrorCode::BadUsage,
                 .message = "no diagnostic has the code or name '" + code + "'",
                 .fix = "'ptoc explain' lists them"});
  writeWholeFile("-", explain(*known));
}

} // namespace ptoc
