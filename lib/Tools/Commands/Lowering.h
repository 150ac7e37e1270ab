#pragma once

#include "Compiler/Compilation.h"
#include "Tools/Commands/Options.h"
#include "Tools/Commands/Session.h"
#include "Tools/Graphs/Dump/Recorder.h"

/// The steps of a compile, with what every command does around them.
namespace ptoc {

/// Reads the file named on the command line, which no output may then replace.
Input openInput(const std::string &path, Session &session);
/// The same protection for the files that it includes.
void protectIncludes(const Compilation &compilation, Session &session);
/// Claims `path` for an output that holds no tensors, and so may destroy none.
void claimOutput(const std::string &path, Session &session);

/// Runs the passes, and writes the folder of `--dump-graphs`. `stageFiles` gets the JSON of each stage.
void lower(Compilation &compilation, const Input &input, const BuildOptions &options, Goal goal,
           Session &session, const dump::Recorder::Sink &stageFiles = {});
Module buildModuleFor(const DeviceChoice &device, Compilation &compilation);
/// For `--time-passes`.
void reportTimes(const Compilation &compilation, const BuildOptions &options, Session &session);

} // namespace ptoc
