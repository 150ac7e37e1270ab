#include "Tools/Graphs/Draw/Draw.h"

#include "Support/Error.h"
#include "Tools/Graphs/Draw/Graphviz.h"
#include "Tools/Graphs/Draw/Page.h"
#include "Tools/Graphs/Draw/Pictures.h"

#include "llvm/ADT/StringExtras.h"

namespace ptoc::draw {
namespace {

using namespace dump;

struct Selection {
  GraphType stage;
  std::vector<std::pair<const KernelGraphs *, const Function *>> graphs;
};

[[noreturn]] void refuseName(const char *what, const std::string &name,
                             const std::vector<std::string> &known) {
  constexpr size_t MostListed = 20;
  throw Error({.code = ErrorCode::BadUsage,
               .message = std::string("there is no ") + what + " named '" + name + "'",
               .fix = known.empty() ? ""
                                    : "choose among " +
                                          llvm::join(llvm::ArrayRef(known).take_front(MostListed), ", ")});
}

Selection select(const Dump &dump, const Choice &choice) {
  const GraphType first = dump.kernels.front().stages.begin()->first;
  Selection selection{choice.stage.value_or(choice.block.empty() ? first : GraphType::Block)};
  const bool wantsBlocks = selection.stage == GraphType::Block;
  if (!wantsBlocks && !choice.block.empty())
    throw Error(ErrorCode::BadUsage, "--block goes with --stage=block");
  std::vector<std::string> kernels, blocks;
  for (const KernelGraphs &kernel : dump.kernels) {
    kernels.push_back(kernel.name);
    if (!choice.kernel.empty() && kernel.name != choice.kernel)
      continue;
    const auto graph = kernel.stages.find(wantsBlocks ? GraphType::Execute : selection.stage);
    if (graph == kernel.stages.end())
      throw Error({.code = ErrorCode::BadUsage,
                   .message = "there is no " + nameOf(selection.stage) +
                              ": the compile did not go through that stage",
                   .fix = "start from the source, and run all the passes"});
    if (!wantsBlocks) {
      selection.graphs.emplace_back(&kernel, &graph->second);
      continue;
    }
    for (const auto &[id, block] : dump.blocks)
      if (llvm::any_of(graph->second.callees, [id = id](const Callee &callee) { return callee.id == id; }) &&
          !llvm::is_contained(blocks, block.name)) {
        blocks.push_back(block.name);
        if (choice.block.empty() || block.name == choice.block)
          selection.graphs.emplace_back(&kernel, &block);
      }
  }
  if (!choice.kernel.empty() && !llvm::is_contained(kernels, choice.kernel))
    refuseName("kernel", choice.kernel, kernels);
  if (!choice.block.empty() && selection.graphs.empty())
    refuseName("block", choice.block, blocks);
  return selection;
}

Diagram diagramFor(const Dump &dump, const Choice &choice) {
  const Selection selection = select(dump, choice);
  const SourceLinks links(dump);
  std::vector<Diagram> parts;
  for (const auto &[kernel, function] : selection.graphs)
    parts.push_back(diagramOf(Items(*function, dump, links), Detail::EveryField));
  return combined(nameOf(selection.stage) + "s", std::move(parts));
}

} // namespace

std::string pageOf(const Dump &dump, const Choice &choice) {
  const Selection selection = select(dump, choice);
  if (selection.graphs.empty())
    return writePage(dump, dump.kernels.front(), nullptr);
  return writePage(dump, *selection.graphs.front().first, selection.graphs.front().second);
}

std::string svgOf(const Dump &dump, const Choice &choice) {
  return svgFile(drawGraphs({diagramFor(dump, choice)}).front());
}

std::string dotOf(const Dump &dump, const Choice &choice) { return dotFile(diagramFor(dump, choice)); }

} // namespace ptoc::draw
