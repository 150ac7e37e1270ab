#include "Tools/Graphs/Draw/Page.h"

#include "Tools/Graphs/Draw/Pictures.h"
#include "Tools/Graphs/Draw/Text.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

#include <cmath>

namespace ptoc {
std::string_view pageTemplate(), styleOfPage();
std::string_view scriptOfModel(), scriptOfViewport(), scriptOfMinimap(), scriptOfDetails(), scriptOfSource(),
    scriptOfSearch(), scriptOfApp();
} // namespace ptoc

namespace ptoc::draw {
namespace {

using namespace dump;
using llvm::json::Array;
using llvm::json::Object;

/// Puts each part in the place of its `{{name}}`, without looking into the parts.
std::string filled(llvm::StringRef text, const llvm::StringMap<std::string> &parts) {
  std::string result;
  while (!text.empty()) {
    const auto [plain, rest] = text.split("{{");
    const auto [name, after] = rest.split("}}");
    (result += plain) += parts.lookup(name);
    text = after;
  }
  return result;
}

/// JSON that cannot end the element that holds it.
std::string scriptData(llvm::json::Value data) {
  std::string json, escaped;
  llvm::raw_string_ostream(json) << data;
  for (const char c : json)
    c == '<' ? escaped += "\\u003c" : escaped += c;
  return escaped;
}

/// Gathers the pictures, and the data that model.js describes.
class PageBuilder {
public:
  PageBuilder(const Dump &dump, const Function *first) : dump(dump), links(dump), first(first) {
    for (const Source &source : dump.sources)
      fileNumbers.try_emplace(source.file, &source - dump.sources.data());
  }

  std::string build(const KernelGraphs &firstKernel) && {
    for (const KernelGraphs &kernel : dump.kernels)
      addKernel(kernel);
    for (const auto &[id, block] : dump.blocks)
      addBlock(block);
    for (auto [view, picture] : llvm::zip(graphViews, drawGraphs(std::move(diagrams))))
      views[view].picture = std::move(picture);

    std::string pictures, script;
    Array described;
    for (const View &view : views) {
      pictures += "<template class=\"view\"><svg class=\"picture\"><g>\n" + view.picture.svg +
                  "</g></svg></template>\n";
      described.push_back(describe(view));
    }
    for (std::string_view part : {scriptOfModel(), scriptOfViewport(), scriptOfMinimap(), scriptOfDetails(),
                                  scriptOfSource(), scriptOfSearch(), scriptOfApp()})
      script += part;
    Object data{{"target", dump.target},
                {"kernels", std::move(kernels)},
                {"firstKernel", &firstKernel - dump.kernels.data()},
                {"firstView", firstView},
                {"views", std::move(described)},
                {"sources", describeSources()},
                {"tones", describeTones()}};
    return filled(pageTemplate(), {{"title", escapedForXml(views[firstView].picture.title)},
                                   {"style", std::string(styleOfPage()) + pictureStyle()},
                                   {"pictures", std::move(pictures)},
                                   {"data", scriptData(std::move(data))},
                                   {"script", std::move(script)}});
  }

private:
  struct View {
    const Function *function;
    const char *aspect;
    Picture picture;
    int64_t owner; ///< The number of its kernel, or of its block.
  };

  void addGraph(const Items &items, int64_t owner) {
    if (&items.function == first)
      firstView = views.size();
    graphViews.push_back(views.size());
    views.push_back({&items.function, "Graph", {}, owner});
    diagrams.push_back(diagramOf(items, Detail::Brief));
  }

  void addKernel(const KernelGraphs &kernel) {
    const auto number = static_cast<int64_t>(kernels.size());
    std::set<Id> blocks;
    for (const auto &[type, function] : kernel.stages) {
      const Items items(function, dump, links);
      addGraph(items, number);
      if (type == GraphType::Execute && kernel.workspace)
        views.push_back({&function, "Workspace", drawWorkspace(items, *kernel.workspace), number});
      for (const Callee &callee : function.callees)
        blocks.insert(callee.id);
    }
    kernels.push_back(Object{{"name", kernel.name}, {"blocks", Array(blocks)}});
  }

  void addBlock(const Function &block) {
    const Items items(block, dump, links);
    addGraph(items, block.magic);
    views.push_back({&block, "Memory", drawMemoryMap(items), block.magic});
    views.push_back({&block, "Pipes", drawPipes(items), block.magic});
  }

  std::string keyOf(const Line &line) const {
    const auto file = fileNumbers.find(line.file);
    return file == fileNumbers.end() ? "" : std::to_string(file->second) + ":" + std::to_string(line.line);
  }

  Object describe(const Item &item) const {
    Array fields, lines;
    for (const auto &[name, value] : item.fields)
      fields.push_back(Array{name, value});
    for (const Line &line : item.lines)
      lines.push_back(keyOf(line));
    const Rect &at = item.bounds;
    Object object{
        {"kind", item.kind},
        {"title", item.title},
        {"fields", std::move(fields)},
        {"line", keyOf(item.line)},
        {"lines", std::move(lines)},
        {"bounds", Array{std::round(at.x), std::round(at.y), std::round(at.width), std::round(at.height)}}};
    if (item.tone)
      object["tone"] = item.tone->style;
    if (!item.blocks.empty())
      object["blocks"] = Array(item.blocks);
    return object;
  }

  Object describe(const View &view) const {
    static constexpr const char *Stages[] = {"tensor", "tile", "execute", "block"};
    Array items;
    for (const Item &item : view.picture.items)
      items.push_back(describe(item));
    return Object{{"stage", Stages[static_cast<int>(view.function->graphType)]},
                  {"owner", view.owner},
                  {"name", view.function->name},
                  {"aspect", view.aspect},
                  {"title", view.picture.title},
                  {"note", view.picture.note},
                  {"width", std::ceil(view.picture.width)},
                  {"height", std::ceil(view.picture.height)},
                  {"items", std::move(items)}};
  }

  Array describeSources() const {
    Array sources;
    for (const Source &source : dump.sources) {
      Array lines;
      for (const auto &[line, text] : source.lines)
        lines.push_back(Array{line, text});
      sources.push_back(Object{{"file", source.file}, {"lines", std::move(lines)}});
    }
    return sources;
  }

  static Object describeTones() {
    Object tones;
    for (const Tone &tone : allTones())
      tones[tone.style] = Object{{"name", tone.name},
                                 {"fill", tone.fill},
                                 {"stroke", tone.stroke},
                                 {"order", &tone - allTones().data()}};
    return tones;
  }

  const Dump &dump;
  SourceLinks links;
  const Function *first;
  llvm::StringMap<int64_t> fileNumbers;
  std::vector<View> views;
  std::vector<Diagram> diagrams;
  std::vector<size_t> graphViews; ///< For each diagram.
  Array kernels;
  size_t firstView = 0;
};

} // namespace

std::string writePage(const Dump &dump, const KernelGraphs &kernel, const Function *first) {
  return PageBuilder(dump, first).build(kernel);
}

} // namespace ptoc::draw
