#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace ptoc::frontend {

// Each gives the text of a fix, or nothing.

/// For a word or symbol of Python or C that the grammar lacks.
llvm::StringRef syntaxAdvice(llvm::StringRef token);
/// For a name from PyPTO, PyTorch or Python that is spelt differently here, or is not needed.
std::string foreignNameAdvice(llvm::StringRef name);
/// Names the candidate that `name` is most likely a slip for.
std::string spellingAdvice(llvm::StringRef name, llvm::ArrayRef<llvm::StringRef> candidates);

/// Whether Python code would have imported a module of this name.
bool isPythonModule(llvm::StringRef name);

} // namespace ptoc::frontend
