#pragma once

#include "Frontend/Syntax/Reporter.h"
#include "Frontend/Syntax/Source.h"

namespace ptoc::frontend {

/// `#line 12 "model.py"`, or `#line default`, which has no file.
struct LineDirective {
  uint32_t at; ///< Its own line.
  std::string file = {};
  uint32_t line = 0;
};

/// In order. A comment that only starts with the word, such as `#line 2 is slow`, is no directive.
std::vector<LineDirective> findLineDirectives(const SourceFile &file, Reporter &reporter);

} // namespace ptoc::frontend
