#include "Tools/Graphs/Dump/ReadDump.h"

#include "Support/InputFile.h"
#include "Tools/Graphs/Dump/Json.h"

#include <algorithm>
#include <filesystem>

namespace ptoc::dump {
namespace fs = std::filesystem;

Dump readDump(const std::string &folder, const std::function<std::string(const std::string &)> &open) {
  const std::string indexPath = fs::path(folder) / ProgramFileName;
  ProgramFile index = parseProgramFile(indexPath, open(ProgramFileName));
  Dump dump{.target = index.target, .sources = std::move(index.sources)};
  for (Function &function : index.graphs.functions)
    if (function.isBlock())
      dump.blocks[function.magic] = function;

  for (Kernel &kernel : index.kernels) {
    KernelGraphs &graphs = dump.kernels.emplace_back(kernel.name);
    graphs.workspace = std::move(kernel.workspace);
    for (const StageFile &stage : kernel.stages) {
      if (stage.stage == "block")
        continue;
      const std::string path = fs::path(folder) / stage.path;
      GraphFile own;
      if (stage.path != ProgramFileName)
        own = parseGraphFile(path, open(stage.path));
      std::vector<Function> &functions = (stage.path == ProgramFileName ? index.graphs : own).functions;
      const auto found = std::ranges::find_if(functions, [&](const Function &function) {
        return !function.isBlock() && function.name == kernel.name && function.hash == stage.entryHash;
      });
      if (found == functions.end())
        refuseDump(path, "does not hold the graph of '" + kernel.name + "' that " + ProgramFileName +
                             " lists, so it is from another compile");
      graphs.stages[found->graphType] = *found;
    }
    if (graphs.stages.empty())
      refuseDump(indexPath, "is damaged: it lists no stage of '" + kernel.name + "'");
    for (const auto &[type, function] : graphs.stages)
      for (const Operation &op : function.operations)
        for (Id block : op.invocation ? op.invocation->blocks : Ids())
          if (!dump.blocks.contains(block))
            refuseDump(indexPath,
                       "is damaged: it lacks block " + std::to_string(block) + ", which is called");
  }
  return dump;
}

Dump readDumpFolder(const std::string &folder) {
  return readDump(folder, [&](const std::string &name) {
    const fs::path path = fs::path(folder) / name;
    std::error_code problem;
    if (!fs::exists(path, problem) && !problem)
      refuseDump(folder, name == ProgramFileName ? "is no folder of graphs: it has no " + name
                                                 : "is incomplete: it lacks " + name);
    InputFile file(path);
    return file.read(0, file.size());
  });
}

} // namespace ptoc::dump
