#pragma once

// The errors that concern several ranks.

#include "Support/Error.h"

#include <span>

namespace ptoc::ranks {

/// An error of which the other ranks need not be told: they have it too, or cannot be reached.
struct SharedError : Error {
  using Error::Error;
};

/// Such as "rank 2", or "ranks 1, 2 and 5".
std::string nameRanks(std::span<const int> ranks);

/// For sending to another rank.
std::string pack(const Diagnostic &diagnostic);
Diagnostic unpack(const std::string &text);

/// Each takes what every rank has said of itself: its error if it has failed, else where it is.
Diagnostic blameFailure(std::span<const Diagnostic> accounts, std::span<const int> failed);
Diagnostic blameDisagreement(std::span<const Diagnostic> accounts, std::span<const uint64_t> fingerprints);

} // namespace ptoc::ranks
