#pragma once

#include "Driver/Options.h"
#include "Driver/Session.h"
#include "Tools/Launch/LaunchOptions.h"

/// What the command line can ask for. Call these inside `Session::run`.
namespace ptoc {

void compileCommand(const CompileOptions &options, const OutputOptions &output, Session &session);
void runCommand(const CompileOptions &options, const ReferenceOptions &reference, const LaunchOptions &launch,
                Session &session);
void bisectCommand(CompileOptions options, const LaunchOptions &launch, const BisectOptions &bisect,
                   Session &session);
/// `options.input` may be a folder that `--dump-graphs` wrote.
void graphCommand(const CompileOptions &options, const GraphOptions &graph, Session &session);
void listPassesCommand(const CompileOptions &options);
/// Lists every code if `code` is empty.
void explainCommand(const std::string &code);

/// The bytes of ptoc-launcher.
std::string_view launcherStub();

} // namespace ptoc
