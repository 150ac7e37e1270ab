#pragma once

#include "Runtime/Module/Module.h"
#include "Target/Ascend/Isa/Program.h"

#include <unordered_map>

namespace ptoc::profile {

using isa::NoIndex;

/// The call statements of one kernel, numbered, with all that the module says of their source.
class Sites {
public:
  struct Site : CallSource {
    uint32_t task;

    uint32_t line() const { return chain.empty() ? NoIndex : chain.front(); }
  };

  Sites(const Module &module, size_t kernel);

  size_t size() const { return sites.size(); }
  const Site &operator[](size_t site) const { return sites[site]; }
  uint32_t numberOf(const control::Call *call) const { return numbers.at(call); }
  /// Without, there are only the lines and labels of Ascend instructions.
  bool hasSourceMap() const { return isMapped; }

  /// Of an instruction that runs for `site`. The line may be `NoIndex`, and the label empty.
  uint32_t lineOf(uint32_t site, isa::Origin origin) const;
  std::string labelOf(uint32_t site, isa::Origin origin) const;
  /// All the labels of its block, joined.
  std::string labelOf(uint32_t site) const;
  /// All the lines that it runs, its own first. There is at least one, which may be `NoIndex`.
  std::vector<uint32_t> linesOf(uint32_t site) const;
  /// Its line and the calls that lead there, such as "b.pto:3 from a.pto:7 from :12".
  std::string chainOf(uint32_t site) const;
  const std::string &taskNameOf(uint32_t site) const { return module.code.tasks[sites[site].task].name; }
  /// In the order of their lines.
  const std::vector<LineRemark> &remarks() const { return lineRemarks; }

  /// "FILE:LINE", and the line without its indentation.
  std::string placeOf(uint32_t line) const;
  std::string textOf(uint32_t line) const;

  const Module &module;
  const Kernel &kernel;

private:
  void addRemarks(const std::vector<LineRemark> &stored);
  void addInstructionLines();

  std::vector<Site> sites;
  std::unordered_map<const control::Call *, uint32_t> numbers;
  bool isMapped = false;
  std::vector<SourcePoint> lines;
  std::vector<uint32_t> lineOfPoint;
  std::vector<std::string> instructionLabels;
  std::vector<LineRemark> lineRemarks;
};

} // namespace ptoc::profile
