#include "Support/OutputFile.h"
#include "Tools/Commands/Commands.h"
#include "Tools/Commands/Lowering.h"
#include "Tools/Graphs/Draw/Draw.h"

#include <filesystem>
#include <map>

namespace ptoc {
namespace fs = std::filesystem;
namespace {

using Drawer = std::string (*)(const dump::Dump &, const draw::Choice &);

std::string outputPath(const std::string &input, const GraphOptions &graph) {
  if (!graph.path.empty())
    return graph.path;
  const fs::path name = fs::absolute(input).lexically_normal();
  const std::string stem =
      input == "-" ? "a" : (name.has_filename() ? name : name.parent_path()).stem().string();
  return stem + "." + (graph.format.empty() ? "html" : graph.format);
}

Drawer drawerFor(const std::string &path, std::string format) {
  std::error_code ignored;
  if (format.empty() && (isStandardOutput(path) || fs::is_other(path, ignored)))
    format = "html";
  else if (format.empty())
    format = llvm::StringRef(fs::path(path).extension().string()).substr(1).lower();
  if (format == "html" || format == "htm")
    return draw::pageOf;
  if (format == "svg")
    return draw::svgOf;
  if (format == "dot" || format == "gv")
    return draw::dotOf;
  throw Error({.code = ErrorCode::BadUsage,
               .message = "the name '" + path + "' does not say what to write",
               .fix = "end it in .html, .svg or .dot, or give --format"});
}

dump::GraphType graphTypeOf(Stage stage) {
  using enum dump::GraphType;
  return stage == Stage::Tensor  ? Tensor
         : stage == Stage::Tile  ? Tile
         : stage == Stage::Block ? Block
                                 : Execute;
}

/// Goes by way of the JSON, so that a source and its dump are drawn alike.
dump::Dump compileToDump(const BuildOptions &options, Stage goal, Session &session) {
  std::map<std::string, std::string> files;
  const Input input = openInput(options.input, session);
  Compilation compilation(input, options, session);
  lower(compilation, input, options, std::max(goal, compilation.program().stage), session,
        [&](const std::string &name, const std::string &json) { files[name] = json; });
  reportTimes(compilation, options, session);
  session.begin("the drawing of the graphs");
  return dump::readDump("", [&](const std::string &name) { return files.at(name); });
}

dump::Dump readFolder(const std::string &folder, Session &session) {
  dump::Dump dump = dump::readDumpFolder(folder);
  std::error_code problem;
  for (fs::recursive_directory_iterator file(folder, problem), end; !problem && file != end;
       file.increment(problem))
    if (file->path().extension() == ".json")
      session.files.addInput(file->path());
  return dump;
}

} // namespace

void graphCommand(const BuildOptions &options, const GraphOptions &graph, Session &session) {
  const std::string path = outputPath(options.input, graph);
  const Drawer drawer = drawerFor(path, graph.format);
  std::error_code ignored;
  const bool isFolder = options.input != "-" && fs::is_directory(options.input, ignored);
  if (isFolder && !graph.compileOption.empty())
    throw Error(ErrorCode::BadUsage,
                graph.compileOption + " needs the source, but '" + options.input + "' is a folder of graphs");

  claimOutput(path, session);

  // One graph of an early stage can be drawn even if a later pass fails.
  const Stage wanted = graph.stage.value_or(graph.block.empty() ? Stage::Tensor : Stage::Block);
  const bool stopsEarly = drawer != draw::pageOf && wanted <= Stage::Tile && options.dumpFolder.empty();
  const dump::Dump dump = isFolder ? readFolder(options.input, session)
                                   : compileToDump(options, stopsEarly ? wanted : Stage::Execute, session);
  draw::Choice choice{std::nullopt, graph.kernel, graph.block};
  if (graph.stage)
    choice.stage = graphTypeOf(*graph.stage);
  writeWholeFile(path, drawer(dump, choice));
}

} // namespace ptoc
