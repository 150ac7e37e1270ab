// Parsed once for each large library, which saves a third of its time.
// <filesystem> is left out: it brings std::quoted, which would win over functions of that name here.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#ifdef PTOC_USES_LLVM // The runtime must not.
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#endif
