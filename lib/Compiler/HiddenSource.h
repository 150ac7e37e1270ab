#pragma once

#include "IR/Graph.h"

#include "llvm/ADT/DenseMap.h"

namespace ptoc {

/// While this exists, the locations in a program have no text, and no path that leads out of the folder in
/// which it is compiled. So no back end can put either into a module that is given to others.
class HiddenSource {
public:
  explicit HiddenSource(Program &program);
  HiddenSource(const HiddenSource &) = delete;
  HiddenSource &operator=(const HiddenSource &) = delete;
  ~HiddenSource();

  /// For an error of the compile itself: with the paths and the text again.
  Diagnostic reveal(Diagnostic diagnostic) const;

private:
  void hide(const Location *&slot);
  const Location *standInFor(const Location *location);
  llvm::StringRef nameFor(llvm::StringRef file);

  Program &program;
  std::vector<std::pair<const Location **, const Location *>> originals;
  llvm::DenseMap<const Location *, const Location *> standIns;
  llvm::StringMap<llvm::StringRef> names; ///< By path.
  llvm::StringSet<> takenNames;
};

} // namespace ptoc
