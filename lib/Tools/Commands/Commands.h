#pragma once

#include "Tools/Bisect/Options.h"
#include "Tools/Commands/Options.h"
#include "Tools/Commands/Session.h"
#include "Tools/Launch/LaunchOptions.h"

/// What the command line can ask for. Call these inside `Session::run`.
namespace ptoc {

void compileCommand(const BuildOptions &options, const OutputOptions &output, Session &session);
void runCommand(BuildOptions options, const ReferenceOptions &reference, const LaunchOptions &launch,
                Session &session);
void bisectCommand(BuildOptions options, const LaunchOptions &launch, const BisectOptions &bisect,
                   Session &session);
/// `options.input` may be a folder that `--dump-graphs` wrote.
void graphCommand(const BuildOptions &options, const GraphOptions &graph, Session &session);
void listPassesCommand(const BuildOptions &options);
/// Lists every code if `code` is empty.
void explainCommand(const std::string &code);

/// The bytes of ptoc-launcher.
std::string_view launcherStub();

} // namespace ptoc
