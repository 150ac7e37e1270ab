#pragma once

#include "Tools/Graphs/Dump/Records.h"

#include <functional>
#include <map>

namespace ptoc::dump {

/// A kernel at each stage that the compile went through.
struct KernelGraphs {
  std::string name;
  std::map<GraphType, Function> stages;
  std::optional<Workspace> workspace;
};

/// What there is to draw of a dump.
struct Dump {
  std::string target;
  std::vector<KernelGraphs> kernels;
  std::map<Id, Function> blocks;
  std::vector<Source> sources;
};

/// `open` gives the bytes of a file, by its name within `folder`. Throws `InvalidGraph` if they are no dump.
Dump readDump(const std::string &folder, const std::function<std::string(const std::string &)> &open);
Dump readDumpFolder(const std::string &folder);

} // namespace ptoc::dump
