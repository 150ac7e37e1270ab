#pragma once

#include "Support/FileUses.h"
#include "Tools/Launch/Executor.h"
#include "Tools/Launch/LaunchOptions.h"

namespace ptoc {

/// Reads the inputs, launches, compares, and writes the outputs. With a `reference`, that runs on the same
/// inputs and its results are expected. Every failure is thrown as `Error`; a failed comparison is
/// `Mismatch`. `files` are those that the command has used so far.
void runLaunch(const LaunchOptions &options, Executor &executor, Executor *reference = nullptr,
               const FileUses &files = {});

} // namespace ptoc
