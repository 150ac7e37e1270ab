#include "Tools/Graphs/Draw/Chart.h"
#include "Tools/Graphs/Draw/Pictures.h"
#include "Tools/Graphs/Draw/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace ptoc::draw {
namespace {

using namespace dump;

/// A sum of sizes, some of which are formulas.
struct Total {
  double constant = 0, sample = 0;
  std::map<std::string, int64_t> formulas;

  void add(const Size &size, int sign = 1) {
    sample += sign * static_cast<double>(size.sampleBytes);
    if (size.bytes.number)
      constant += sign * static_cast<double>(*size.bytes.number);
    else if ((formulas[size.bytes.text] += sign) == 0)
      formulas.erase(size.bytes.text);
  }

  std::string text() const {
    std::vector<std::string> terms;
    for (const auto &[formula, count] : formulas)
      terms.push_back((count == 1 ? formula : std::to_string(count) + " × (" + formula + ")") + " B");
    if (constant != 0 || terms.empty())
      terms.push_back(sizeText(constant));
    return llvm::join(terms, " + ");
  }
};

Chart::Bar barOf(const Items &kernel, const Workspace &workspace, size_t index, double address) {
  const Temporary &temporary = workspace.temporaries[index];
  const auto nameOf = [&](size_t i) {
    const std::string &symbol = workspace.temporaries[i].symbol;
    return symbol.empty() ? "temp" + std::to_string(i) : symbol;
  };
  Total size;
  size.add(temporary.size);
  const auto firstTenant = llvm::find_if(
      workspace.temporaries, [&](const Temporary &other) { return other.home == temporary.home; });
  const size_t owner = firstTenant - workspace.temporaries.begin();
  Item item = kernel.at(temporary.origin);
  item.kind = owner == index ? "tensor" : "tensor reused";
  item.title = nameOf(index) + " " + typeText(temporary.datatype, temporary.shape);
  item.tone = &toneOf(GlobalMemory);
  item.fields = {{"name", nameOf(index)},
                 {"shape", listOf(temporary.shape)},
                 {"datatype", temporary.datatype},
                 {"size", size.text()},
                 {"life", "calls " + intervalText(temporary.calls)},
                 {"allocated", temporary.isInLoop ? "for each trip of its loop" : "once"},
                 {"GM", owner == index ? "its own" : "that of " + nameOf(owner)},
                 {"source line", lineText(temporary.origin.at)}};
  const std::string label = item.title;
  return {std::move(item), label, nameOf(index), address, std::max<double>(temporary.size.sampleBytes, 1),
          temporary.calls};
}

} // namespace

Picture drawWorkspace(const Items &kernel, const Workspace &workspace) {
  Picture picture{.title = "Workspace · " + kernel.function.name};
  if (workspace.temporaries.empty()) {
    picture.note = "This kernel needs no workspace: it has no temporaries in GM.";
    return picture;
  }
  Total alone, shared, saved;
  std::vector<double> homeAddresses;
  double next = 0;
  for (const Size &home : workspace.homes) {
    homeAddresses.push_back(std::exchange(next, next + std::max<double>(home.sampleBytes, 1)));
    shared.add(home);
    saved.add(home, -1);
  }
  std::vector<Chart::Bar> before, after;
  next = 0;
  for (const auto &[i, temporary] : llvm::enumerate(workspace.temporaries)) {
    next += before.emplace_back(barOf(kernel, workspace, i, next)).bytes;
    after.emplace_back(before.back()).address = homeAddresses[temporary.home];
    alone.add(temporary.size);
    saved.add(temporary.size);
  }

  std::vector<std::string> calls;
  for (const Operation &op : kernel.function.operations)
    if (op.invocation)
      calls.push_back(llvm::StringRef(kernel.of(op).title).split(' ').second.str());
  Chart chart(picture, std::move(calls));
  constexpr double Height = 280;
  constexpr int HeadingColumns = 80;
  const double kept = alone.sample > 0 ? std::clamp(shared.sample / alone.sample, 0.0, 1.0) : 1;
  chart.add(oneLine("Without reuse: " + alone.text(), HeadingColumns), std::move(before), Height);
  chart.add(oneLine("With reuse: " + shared.text(), HeadingColumns), std::move(after), Height * kept);
  chart.addSteps();

  picture.note = workspace.homes.size() == workspace.temporaries.size()
                     ? "Reuse saves nothing here: each temporary keeps GM of its own."
                     : llvm::formatv("Reuse saves {0} ({1:P0}).", saved.text(), 1 - kept).str();
  if (!alone.formulas.empty())
    picture.note += llvm::formatv(" Drawn with each dynamic size at {0}.", workspace.sampleValue);
  if (llvm::any_of(workspace.temporaries, [](const Temporary &temporary) { return temporary.isInLoop; }))
    picture.note += " Loops count for one trip; each trip in a batch has its own.";
  return picture;
}

} // namespace ptoc::draw
