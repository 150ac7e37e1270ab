#include "Target/Host/HostBackend.h"

#include "Target/BuildModule.h"
#include "Target/Host/Image/Image.h"
#include "Target/Host/Lower/Blocking.h"
#include "Target/Host/Lower/CCompiler.h"
#include "Target/Host/Passes/HostPasses.h"

#include "llvm/ADT/StringExtras.h"

namespace ptoc {
namespace {

using namespace host;

const CpuLevel &cpuNamed(const std::string &name) {
  if (name == "native")
    return nativeCpuLevel();
  if (const CpuLevel *level = findCpuLevel(name))
    return *level;
  std::string choices = "native";
  for (const CpuLevel &level : CpuLevels)
    choices.append(", ").append(level.name);
  throw Error({.code = ErrorCode::BadUsage,
               .message = "unknown CPU '" + name + "'",
               .fix = "--cpu takes " + choices});
}

BlockInfo describe(const Function &block) {
  const auto buffers =
      static_cast<uint32_t>(llvm::count_if(block.parameters, [](const Parameter &p) { return p.buffer; }));
  return {block.name, CoreKind::Host, buffers,
          static_cast<uint32_t>(block.parametersBeforeTrips().size()) - buffers};
}

class HostBackend final : public Backend {
public:
  explicit HostBackend(const CpuLevel &cpu) : cpu(cpu), compiler(cpu) {}

  llvm::StringRef name() const override { return "host"; }
  Core coreFor(bool) const override { return Core::Host; }
  bool runsLoopsInTasks() const override { return true; }
  bool fusesIntoMatmul(const Op &) const override { return true; }
  bool widensMatmulOperands() const override { return true; }
  bool scansAndSorts() const override { return true; }
  size_t largestNest() const override { return 128; }
  bool honoursHints() const override { return false; }
  Pipeline tensorPasses() const override {
    return {{"count-matches", Stage::Tensor, Pass::Optional,
             "Count the classes of ids in one pass over the ids", onKernels(countMatches)}};
  }
  Pipeline nestPasses() const override {
    return {// First, as strips would part these products from their sums.
            {"form-grouped-products", Stage::Tile, Pass::Optional,
             "Make scaled sums of i8 products single products, which read packed codes",
             onKernels(formGroupedProducts)},
            {"form-strips", Stage::Tile, Pass::Optional,
             "Run a product in strips with its widened operand or its large result", onKernels(formStrips)}};
  }
  Pipeline tilePasses() const override { return {}; }
  Pipeline blockPasses() const override { return {}; }

  std::vector<VectorTile> vectorTiles(const VectorWork &work, std::optional<VectorTile>) const override {
    return chooseVectorTiles(work);
  }
  Sym sharesSweep(const VectorWork &work, VectorTile tile) const override {
    return shouldShareSweep(work, tile);
  }
  MatmulTile matmulTile(const MatmulWork &work, Diagnostics &) const override {
    return chooseMatmulTile(work, cpu);
  }

  std::vector<SourceFile> emitSources(const Program &program) const override {
    Sources sources = host::emitSources(program, cpu);
    llvm::append_range(sources.blocks, sources.support);
    return std::move(sources.blocks);
  }

  DeviceCode compile(const Program &program) const override {
    const Sources sources = host::emitSources(program, cpu);
    const std::string object = sources.blocks.empty() ? "" : compiler.buildSharedObject(sources);
    DeviceCode code{.target = TargetKind::Host, .tasks = describeTasks(program)};
    for (const auto &block : program.blocks)
      code.blocks.push_back(describe(*block));
    code.image = encodeImage({std::string(cpu.name), static_cast<uint64_t>(sources.scratchBytes),
                              llvm::arrayRefFromStringRef(object)});
    return code;
  }

private:
  const CpuLevel &cpu;
  mutable CCompiler compiler;
};

} // namespace

std::unique_ptr<Backend> createHostBackend(const HostOptions &options) {
  return std::make_unique<HostBackend>(cpuNamed(options.cpu));
}

} // namespace ptoc
