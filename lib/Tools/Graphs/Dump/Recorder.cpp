#include "Tools/Graphs/Dump/Recorder.h"

#include "Tools/Graphs/Dump/Describe.h"
#include "Tools/Graphs/Dump/Json.h"

#include "llvm/Support/FormatVariadic.h"

#include <set>

namespace ptoc::dump {
namespace {

/// The kernel's name, unless a file's name cannot hold it, or it could be taken for that of another's graph.
std::string stemOf(const Function &kernel) {
  constexpr size_t LongestStem = 128;
  const llvm::StringRef name = kernel.name;
  if (name.size() <= LongestStem && !name.ends_with("_ROOT") && !name.contains("_LEAF_"))
    return kernel.name;
  return name.take_front(LongestStem).lower() + "-" + std::to_string(kernel.magic);
}

} // namespace

void Recorder::addSource(const std::string &file, llvm::StringRef text) {
  sourceOrder.push_back(file);
  text.consume_front("\xEF\xBB\xBF");
  for (int64_t line = 1; !text.empty(); ++line) {
    const llvm::StringRef content = text.take_front(text.find_first_of("\r\n"));
    sourceLines[file][line] = content;
    text = text.drop_front(content.size());
    text = text.substr(text.starts_with("\r\n") ? 2 : 1);
  }
}

void Recorder::noteLines(const Location *location) {
  for (; location; location = location->caller) {
    const auto [lines, isNew] = sourceLines.try_emplace(location->file.str());
    if (isNew)
      sourceOrder.push_back(lines->first);
    lines->second.try_emplace(location->line, location->lineText);
  }
}

void Recorder::begin(const Program &program) {
  if (std::exchange(hasBegun, true))
    return;
  std::set<std::string> labels;
  for (const auto &function :
       llvm::concat<const std::unique_ptr<ptoc::Function>>(program.kernels, program.blocks)) {
    noteLines(function->location);
    for (const Parameter &parameter : function->parameters)
      noteLines(parameter.location);
    walk(function->body, [&](const Op &op) {
      noteLines(op.location);
      if (!op.label.empty())
        labels.insert(op.label.str());
    });
  }
  index.labels.assign(labels.begin(), labels.end());
  for (const auto &kernel : program.kernels)
    index.kernels.push_back({kernel->name});
}

Recorder::Snapshot Recorder::take(const Program &program) const {
  Snapshot taken;
  const std::vector<Function> functions = describe(program);
  const llvm::ArrayRef<Function> blocks = llvm::ArrayRef(functions).drop_front(program.kernels.size());
  for (const Function &kernel : llvm::ArrayRef(functions).drop_back(blocks.size())) {
    const std::string stem = stemOf(kernel);
    GraphFile whole{kernel.hash, {kernel}};
    if (kernel.graphType == GraphType::Execute)
      taken.files.push_back({stem + "_ROOT", toJson(whole)});
    for (const Callee &callee : kernel.callees) {
      const Function &block = whole.functions.emplace_back(blocks[callee.id]);
      taken.files.push_back({llvm::formatv("{0}_LEAF_{1,0+2}_{2}", stem, block.magic, block.hash),
                             toJson(GraphFile{block.hash, {block}})});
    }
    taken.files.push_back({stem, toJson(std::move(whole))});
    taken.entries.push_back({stem, kernel.hash});
  }
  return taken;
}

std::string Recorder::prefixFor(const char *when) const {
  const PassFolder &pass = index.passes.back();
  return llvm::formatv("{0}/{1}_{2,0+3}_{3}_", pass.folder, when, index.passes.size() - 1, pass.name);
}

void Recorder::write(const std::string &prefix) const {
  for (const File &file : snapshot->files)
    sink(prefix + file.suffix + ".json", file.json);
}

void Recorder::beforePass(const Pass &pass, const Program &program) {
  begin(program);
  index.passes.push_back({pass.name.str(), nameOf(pass.stage).str(),
                          llvm::formatv("Pass_{0,0+2}_{1}", index.passes.size(), pass.name)});
  if (pass.stage == Stage::Execute && temporaries.empty())
    for (const auto &kernel : program.kernels)
      temporaries.emplace_back(*kernel);

  // Blocks and Execute Graphs go on changing until the end.
  const bool endsStage = pass.stage > program.stage && program.stage <= Stage::Tile;
  if (!endsStage && extent != Extent::EveryPass)
    return;
  if (!snapshot)
    snapshot = take(program);
  const std::string prefix = prefixFor("Before");
  write(prefix);
  if (endsStage)
    for (auto [kernel, entry] : llvm::zip(index.kernels, snapshot->entries))
      kernel.stages.push_back({nameOf(program.stage).str(), prefix + entry.stem + ".json", entry.hash});
}

void Recorder::afterPass(const Pass &, const Program &program) {
  snapshot.reset();
  if (extent != Extent::EveryPass)
    return;
  snapshot = take(program);
  write(prefixFor("After"));
}

void Recorder::finish(const Program &program, llvm::StringRef target) {
  begin(program);
  index.target = target;
  index.graphs.functions = describe(program);
  for (const auto &[i, kernel] : llvm::enumerate(index.kernels)) {
    const std::string &hash = index.graphs.functions[i].hash;
    if (i == 0)
      index.graphs.entryHash = hash;
    if (program.stage <= Stage::Tile) {
      kernel.stages.push_back({nameOf(program.stage).str(), ProgramFileName, hash});
      continue;
    }
    for (Stage stage : {Stage::Block, Stage::Execute})
      kernel.stages.push_back({nameOf(stage).str(), ProgramFileName, hash});
    kernel.workspace =
        temporaries.empty() ? Temporaries(*program.kernels[i]).describe() : temporaries[i].describe();
  }
  for (const std::string &file : sourceOrder) {
    Source &source = index.sources.emplace_back(file);
    for (auto &[line, text] : sourceLines[file])
      source.lines.push_back({line, std::move(text)});
  }
  sink(ProgramFileName, toJson(std::move(index)));
}

} // namespace ptoc::dump
