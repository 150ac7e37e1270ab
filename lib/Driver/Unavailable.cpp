#include "Frontend/Explain.h"
#include "Frontend/Frontend.h"
#include "Passes/Pipeline.h"
#include "Target/Ascend/AscendBackend.h"

namespace ptoc {

[[noreturn]] void unavailable(const std::string &part) {
  throw Error(ErrorCode::BadUsage, "this build has no " + part);
}

#ifndef HAS_compileText
std::unique_ptr<Program> compileText(const std::string &, std::string_view, const FrontendOptions &,
                                     Diagnostics &, std::vector<std::string> *) {
  unavailable("frontend");
}
#endif
#ifndef HAS_explain
std::string explain(ErrorCode) { unavailable("explanations"); }
#endif
#ifndef HAS_standardPipeline
Pipeline standardPipeline(const TargetModel &) { return {}; }
#endif
#ifndef HAS_createAscendBackend
struct NoBackend : Backend {
  llvm::StringRef name() const override { return "a2a3"; }
  llvm::StringRef coreFor(bool isMatmul) const override { return isMatmul ? "cube" : "vector"; }
  bool runsLoopsInTasks() const override { return false; }
  bool fusesIntoMatmul(const Op &) const override { return false; }
  size_t largestNest() const override { return 64; }
  std::vector<VectorTile> vectorTiles(const VectorWork &, std::optional<VectorTile>) const override {
    refuse();
  }
  MatmulTile matmulTile(const MatmulWork &, Diagnostics &) const override { refuse(); }
  bool honoursHints() const override { return true; }
  Pipeline tilePasses() const override { return {}; }
  Pipeline blockPasses() const override { return {}; }
  std::vector<SourceFile> emitSources(const Program &) const override { refuse(); }
  DeviceCode compile(const Program &) const override { refuse(); }
  [[noreturn]] static void refuse() { unavailable("Ascend back end"); }
};
std::unique_ptr<Backend> createAscendBackend(const AscendOptions &) { return std::make_unique<NoBackend>(); }
#endif

} // namespace ptoc
