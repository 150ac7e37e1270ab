#include "Tools/Profile/Sites.h"

#include <algorithm>
#include <map>

namespace ptoc::profile {
namespace {

bool fits(const SourceMap &map, size_t kernel, size_t callCount) {
  const auto exists = [&](uint32_t line) { return line < map.lines.size(); };
  return kernel < map.calls.size() && map.calls[kernel].size() == callCount &&
         std::ranges::all_of(
             map.calls[kernel],
             [&](const CallSource &call) {
               return std::ranges::all_of(call.chain, exists) && std::ranges::all_of(call.lines, exists) &&
                      !call.labels.empty();
             });
}

} // namespace

Sites::Sites(const Module &module, size_t kernelNumber)
    : module(module), kernel(module.kernels[kernelNumber]) {
  control::forEachStatement(kernel.program.body, [&](const control::Statement &statement) {
    if (const auto *call = std::get_if<control::Call>(&statement.action)) {
      numbers[call] = sites.size();
      sites.push_back({{}, call->task});
    }
  });
  if (module.sources && fits(*module.sources, kernelNumber, sites.size())) {
    isMapped = true;
    lines = module.sources->lines;
    for (size_t i = 0; i < sites.size(); ++i)
      sites[i] = {module.sources->calls[kernelNumber][i], sites[i].task};
    if (const auto &remarks = module.sources->remarks; remarks && kernelNumber < remarks->size())
      addRemarks((*remarks)[kernelNumber]);
  }
  if (module.code.target != TargetKind::Host)
    addInstructionLines();
}

void Sites::addRemarks(const std::vector<LineRemark> &stored) {
  std::ranges::copy_if(stored, std::back_inserter(lineRemarks),
                       [&](const LineRemark &remark) { return remark.line < lines.size(); });
  std::ranges::stable_sort(lineRemarks, {}, [&](const LineRemark &remark) {
    return std::tie(lines[remark.line].file, lines[remark.line].line);
  });
}

void Sites::addInstructionLines() {
  isa::Program program = isa::decode(module.code);
  instructionLabels = std::move(program.labels);
  std::map<std::pair<std::string, uint32_t>, uint32_t> known;
  for (size_t i = 0; i < lines.size(); ++i)
    known[{lines[i].file, lines[i].line}] = i;
  for (const SourcePoint &point : program.points) {
    const auto [entry, isNew] = known.try_emplace({point.file, point.line}, lines.size());
    if (isNew)
      lines.push_back(point);
    lineOfPoint.push_back(entry->second);
  }
}

uint32_t Sites::lineOf(uint32_t site, isa::Origin origin) const {
  const uint32_t line = origin.point < lineOfPoint.size() ? lineOfPoint[origin.point] : NoIndex;
  return !isMapped || std::ranges::count(sites[site].lines, line) ? line : sites[site].line();
}

std::string Sites::labelOf(uint32_t site, isa::Origin origin) const {
  const std::string label = origin.label < instructionLabels.size() ? instructionLabels[origin.label] : "";
  return !isMapped || std::ranges::count(sites[site].labels, label) ? label : sites[site].labels.front();
}

std::string Sites::labelOf(uint32_t site) const {
  std::string joined;
  const std::vector<std::string> &labels = sites[site].labels;
  for (const std::string &label : std::span(labels).subspan(labels.size() > 1))
    if (!label.empty())
      joined += (joined.empty() ? "" : " + ") + label;
  return joined;
}

std::string Sites::chainOf(uint32_t site) const {
  const std::vector<uint32_t> &chain = sites[site].chain;
  std::string text = placeOf(sites[site].line());
  for (size_t i = 1; i < chain.size(); ++i) {
    const SourcePoint &caller = lines[chain[i]];
    text += " from " +
            (caller.file == lines[chain[i - 1]].file ? ":" + std::to_string(caller.line) : placeOf(chain[i]));
  }
  return text;
}

std::string Sites::placeOf(uint32_t line) const {
  return line == NoIndex ? "" : lines[line].file + ":" + std::to_string(lines[line].line);
}

std::string Sites::textOf(uint32_t line) const {
  if (line == NoIndex)
    return "";
  const std::string &text = lines[line].lineText;
  const size_t first = text.find_first_not_of(" \t\r");
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t\r") + 1 - first);
}

std::vector<uint32_t> Sites::linesOf(uint32_t site) const {
  std::vector<uint32_t> some = sites[site].lines;
  if (some.empty())
    return {sites[site].line()};
  std::ranges::sort(some, {}, [&](uint32_t line) {
    return std::tuple(line != sites[site].line(), lines[line].file, lines[line].line);
  });
  return some;
}

} // namespace ptoc::profile
