#pragma once

#include "Frontend/Syntax/Reporter.h"
#include "Frontend/Syntax/Source.h"
#include "IR/Graph.h"

#include <map>

namespace ptoc::frontend {

/// The files that `#line` directives name. They are read only to show their lines.
class Origins {
public:
  /// `program` keeps their text, and `filesRead` gets those that could be read.
  Origins(Program &program, std::vector<std::string> &filesRead) : program(program), filesRead(filesRead) {}

  void applyDirectives(SourceFile &file, Reporter &reporter);

private:
  const SourceFile &open(const std::string &path);

  Program &program;
  std::vector<std::string> &filesRead;
  std::map<std::string, SourceFile> files;
  uint64_t bytesRead = 0;
};

} // namespace ptoc::frontend
