#include "Support/Console.h"
#include "Tools/Commands/Commands.h"

#include <CLI/CLI.hpp>

#include <iostream>

namespace ptoc {
namespace {

using Words = std::vector<std::string>;

/// Rewrites what CLI11 cannot parse: a C compiler's long options with one dash, and an empty `--name=`.
Words normalised(llvm::ArrayRef<std::string> words) {
  Words result;
  for (llvm::StringRef word : words) {
    if (llvm::is_contained<llvm::StringRef>({"-MD", "-MMD", "-MF", "-MP", "-MT", "-MQ", "-Werror"}, word))
      result.push_back("-" + word.str());
    else if (llvm::is_contained<llvm::StringRef>({"-MF", "-MT", "-MQ"}, word.take_front(3)))
      result.push_back("-" + word.take_front(3).str() + "=" + word.drop_front(3).str());
    else if (word.starts_with("--") && word.find('=') == word.size() - 1)
      result.insert(result.end(), {word.drop_back().str(), ""});
    else
      result.push_back(word.str());
  }
  return result;
}

/// False if the words only asked for the help or the version, which has then been printed.
bool parse(CLI::App &app, llvm::ArrayRef<std::string> words) {
  Words reversed = normalised(words);
  std::ranges::reverse(reversed);
  try {
    app.parse(reversed);
    return true;
  } catch (const CLI::Success &request) {
    app.exit(request);
    return false;
  } catch (const CLI::ParseError &problem) {
    throw Error({.code = ErrorCode::BadUsage,
                 .message = problem.what(),
                 .fix = "see '" + app.get_name() + " --help'"});
  }
}

CLI::Option *addRepeated(CLI::App &app, const std::string &name, Words &values, const std::string &help) {
  return app.add_option(name, values, help)->allow_extra_args(false);
}

std::string notEmpty(const std::string &path) { return path.empty() ? "the name is empty" : ""; }

void addPassOptions(CLI::App &app, BuildOptions &build) {
  PassOptions &options = build.passes;
  app.option_defaults()->group("Passes");
  const auto setList = [&options](const std::string &list) {
    llvm::SmallVector<llvm::StringRef> names;
    llvm::StringRef(list).split(names, ',', -1, false);
    options.list.emplace(names.begin(), names.end());
  };
  app.add_option_function<std::string>("--passes", setList, "Run these passes in place of the standard list")
      ->type_name("A,B,...")
      ->take_last();
  const auto addNames = [&](const std::string &name, Words &names, const std::string &help) {
    addRepeated(app, name, names, help)->delimiter(',')->type_name("PASS");
  };
  addNames("--disable-pass", options.disabled, "Leave out an optional pass");
  addNames("--print-before", options.printBefore, "Print the graph before a pass, or before 'all'");
  addNames("--print-after", options.printAfter, "Print the graph after a pass, or after 'all'");
  app.add_option("--dump-graphs", build.dumpFolder, "Write JSON graphs before and after each pass")
      ->type_name("DIR")
      ->check(notEmpty)
      ->take_last();
  app.add_flag("--time-passes", build.timePasses, "Print how long each step of the compile took");
  app.add_flag("--verify-each", options.verifyEach, "Verify the graph after every pass");
}

void addCompileOptions(CLI::App &app, BuildOptions &options) {
  app.option_defaults()->group("Compiling");
  app.add_option("--target", options.target.name, "Ascend A2/A3 (the default), Ascend 950, or this CPU")
      ->check(CLI::IsMember({"a2a3", "a5", "host"}).description(""))
      ->type_name("a2a3|a5|host")
      ->take_last();
  app.add_option("--cpu", options.target.cpu,
                 "For the host: native (the default), or a level such as x86-64-v3")
      ->type_name("NAME")
      ->take_last();
  addRepeated(app, "-D", options.defines, "Replace a const")->type_name("NAME=VALUE");
  addRepeated(app, "-I", options.includeDirs, "Look for included files here too")->type_name("DIR");
  app.add_flag("-g", options.keepsSourceText,
               "Keep the text and the paths of the source in the binary or module");
  app.add_flag("--Werror", options.warningsAreErrors, "Treat warnings as errors; also -Werror");
  app.add_flag("--insert-sync-debug", options.target.insertSyncDebug,
               "Put a full barrier after every instruction");
  app.add_flag("--no-gm-reuse", options.passes.noGmReuse, "Give every temporary of a batch GM of its own");
  const auto setFault = [&options](const std::string &name) {
    const auto *fault = llvm::find_if(AllInjectedFaults, [&](auto each) { return nameOf(each) == name; });
    if (fault == std::end(AllInjectedFaults))
      throw Error(ErrorCode::BadUsage, "--inject-fault takes sync, gm-reuse or stitch, not '" + name + "'");
    options.target.fault = *fault;
  };
  app.add_option_function<std::string>("--inject-fault", setFault,
                                       "Break sync, gm-reuse or stitch, to test the checkers and bisect")
      ->type_name("PART")
      ->take_last();
  addPassOptions(app, options);
}

void addDependencyOptions(CLI::App &app, DependencyOptions &options) {
  CLI::Option *write =
      app.add_flag("--MD,--MMD", options.write, "Write a Makefile rule that lists the files read; also -MD");
  app.add_option("--MF", options.file, "Where that rule goes; also -MF")
      ->type_name("FILE")
      ->needs(write)
      ->take_last();
  app.add_flag("--MP", options.phony, "Add an empty rule for each included file; also -MP")->needs(write);
  addRepeated(app, "--MT", options.targets, "The rule's target; also -MT")->type_name("TARGET")->needs(write);
  addRepeated(app, "--MQ", options.quotedTargets, "The same, escaped for make; also -MQ")
      ->type_name("TARGET")
      ->needs(write);
}

void addOutputOptions(CLI::App &app, OutputOptions &options) {
  std::map<std::string, std::pair<Product, Stage>> products = {
      {"exe", {Product::Executable, Stage::Execute}},
      {"module", {Product::Module, Stage::Execute}},
      {"kernels", {Product::Kernels, Stage::Execute}}};
  for (Stage stage : {Stage::Tensor, Stage::Tile, Stage::Block, Stage::Execute})
    products[nameOf(stage).str()] = {Product::Graph, stage};
  const auto setProduct = [&options, products](const std::string &name) {
    std::tie(options.product, options.stage) = products.at(name);
  };

  app.option_defaults()->group("Output");
  app.add_option("-o", options.path, "The output; - is standard output")
      ->type_name("OUT")
      ->check(notEmpty)
      ->take_last();
  app.add_option_function<std::string>("--emit", setProduct,
                                       "exe (the default): a launchable binary, and OUT.kernels/\n"
                                       "module: what the runtime library loads\n"
                                       "kernels: a folder of kernel sources\n"
                                       "tensor, tile, block, execute: that graph as text")
      ->check(CLI::IsMember(products).description(""))
      ->type_name("KIND")
      ->take_last();
  addDependencyOptions(app, options.dependencies);
}

void compile(llvm::ArrayRef<std::string> words, Session &session) {
  BuildOptions options;
  OutputOptions output;
  bool listPasses = false;
  std::optional<bool> warnsOfHostReads;
  Words layouts;
  CLI::App app("Compiles fused tensor kernels for Ascend NPUs and for this CPU.", "ptoc");
  app.footer("Other commands:\n"
             "  ptoc run FILE [OPTIONS]     Compile and launch; see 'ptoc run --help'\n"
             "  ptoc bisect FILE [OPTIONS]  Find what makes results sometimes wrong\n"
             "  ptoc graph FILE|DIR         Draw the graphs; see 'ptoc graph --help'\n"
             "  ptoc explain [CODE]         Say what a diagnostic means");
  app.set_version_flag("--version", "ptoc " PTOC_VERSION);
  app.add_option("FILE", options.input, "Source or graph text; - is standard input")->type_name("");
  addOutputOptions(app, output);
  addCompileOptions(app, options);
  app.add_flag("--list-passes", listPasses, "Show the target's passes");
  app.option_defaults()->group("Compiling");
  addStitchMaxOption(app, options.stitchMax);
  addDeviceOptions(app, output.device);
  addRepeated(app, "--layout", layouts,
              "Compile a module's kernels once more, for other arguments than dense ones\n"
              "An item is TENSOR (strided), TENSOR/N (on its first N axes), or OUTPUT=INPUT\n"
              "dense: none of the default layouts")
      ->type_name("[KERNEL:]ITEM,...");
  app.add_flag_function(
      "--host-reads,!--no-host-reads", [&](int64_t count) { warnsOfHostReads = count > 0; },
      "Warn where the host reads an element of a device's tensor (default with --device=npu)");
  if (!parse(app, words))
    return;
  if (listPasses)
    return listPassesCommand(options);
  if (options.input.empty())
    throw Error({.code = ErrorCode::BadUsage, .message = "no input file", .fix = "see 'ptoc --help'"});
  if (output.product == Product::Module)
    options.layouts = layouts;
  else if (!layouts.empty())
    throw Error(ErrorCode::BadUsage,
                "--layout needs --emit=module, as only a module can be given such arguments");
  options.warnsOfHostReads = warnsOfHostReads.value_or(output.device.device == DeviceKind::Npu);
  compileCommand(options, output, session);
}

void run(llvm::ArrayRef<std::string> words, Session &session) {
  BuildOptions options;
  ReferenceOptions reference;
  LaunchOptions launch;
  CLI::App app("Compiles a kernel and launches it.", "ptoc run");
  app.add_option("FILE", options.input, "Source, graph text or a module; - is standard input")
      ->type_name("")
      ->required();
  app.option_defaults()->group("Launching");
  addLaunchOptions(app, launch);
  app.option_defaults()->group("The reference");
  CLI::Option *only = app.add_flag("--reference", reference.only, "Run on the reference interpreter instead");
  // A flag, so that it never takes the next word as its value.
  const auto setVerify = [&reference](const std::string &value) {
    if (value != "true" && value != "false" && value != "passes")
      throw CLI::ValidationError("takes nothing or =passes, not '" + value + "'");
    reference.verify = value == "true";
    reference.verifyPasses = value == "passes";
  };
  app.add_flag("--verify")
      ->description("Run on the reference interpreter too, and compare\n"
                    "--verify=passes: do so after each pass, and name the first that changes a result")
      ->each(setVerify)
      ->excludes(only);
  app.add_flag("--strict-valid", reference.strictValid,
               "Warn where a write is clipped or unequal valid extents meet");
  addCompileOptions(app, options);
  if (parse(app, words))
    runCommand(options, reference, launch, session);
}

/// The options that were given, as a binary takes them. The build holds the rest, or the environment.
Words launchWordsOf(const CLI::App &app) {
  Words words;
  for (const CLI::Option *option : app.get_options()) {
    const std::string name = option->get_name();
    if (option->get_group() != "Launching" ||
        llvm::is_contained({"--seed", "--stitch-max", "--device", "--pto-isa"}, name))
      continue;
    for (const std::string &value : option->results())
      llvm::append_range(words, option->get_expected_min() == 0 ? Words{name} : Words{name, value});
  }
  return words;
}

void bisect(llvm::ArrayRef<std::string> words, Session &session) {
  BuildOptions options;
  LaunchOptions launch;
  BisectOptions bisect;
  CLI::App app(
      "Runs the unchanged build, and then one debugging switch at a time, until one passes every run.",
      "ptoc bisect");
  app.footer(
      "Runs are judged against --expect, or else the reference. After '--' may come a test of your own,\n"
      "judged by its exit status: {} stands for the binary, which takes each run's seed from PTOC_SEED.");
  app.add_option("FILE", options.input, "Source or graph text; - is standard input")
      ->type_name("")
      ->required();
  const auto addCount = [&](const char *name, auto &count, const char *help) {
    app.add_option(name, count, help)
        ->check(CLI::Range(1, 1'000'000).description(""))
        ->type_name("N")
        ->take_last();
  };
  addCount("--runs", bisect.runs, "Runs of each build (default: 10)");
  addCount("--timeout", bisect.timeoutSeconds, "A run fails if it takes over N seconds");
  app.add_option("--report", bisect.report, "Write the verdict and the trials as JSON")
      ->type_name("FILE")
      ->take_last();
  app.option_defaults()->group("Launching");
  addLaunchOptions(app, launch);
  addCompileOptions(app, options);

  const llvm::ArrayRef<std::string> own =
      words.take_until([](const std::string &word) { return word == "--"; });
  if (!parse(app, own))
    return;
  if (own.size() + 1 == words.size())
    throw Error(ErrorCode::BadUsage, "no command follows '--'");
  if (own.size() < words.size())
    bisect.command = words.drop_front(own.size() + 1);
  bisect.launchWords = launchWordsOf(app);
  bisectCommand(options, launch, bisect, session);
}

void graph(llvm::ArrayRef<std::string> words, Session &session) {
  BuildOptions options;
  GraphOptions graph;
  std::map<std::string, Stage> stages;
  for (Stage stage : {Stage::Tensor, Stage::Tile, Stage::Block, Stage::Execute})
    stages[nameOf(stage).str()] = stage;
  CLI::App app("Draws the graphs of a compile: all of them as a page, or one as SVG or DOT.", "ptoc graph");
  app.add_option("FILE", options.input, "Source, graph text, or a folder that --dump-graphs wrote")
      ->type_name("")
      ->required();
  app.option_defaults()->group("Output")->take_last();
  app.add_option("-o", graph.path, "F.html, F.svg or F.dot; - is standard output")
      ->type_name("OUT")
      ->check(notEmpty);
  app.add_option("--format", graph.format, "In place of the one that the name gives")
      ->check(CLI::IsMember({"html", "svg", "dot"}).description(""))
      ->type_name("html|svg|dot");
  app.add_option_function<std::string>(
         "--stage", [&](const std::string &name) { graph.stage = stages.at(name); },
         "The graph to write, or the one that the page opens on")
      ->check(CLI::IsMember(stages).description(""))
      ->type_name("tensor|tile|block|execute");
  app.add_option("--kernel", graph.kernel, "Only this kernel; the page opens on it")->type_name("NAME");
  app.add_option("--block", graph.block, "Only this block; the page opens on it")->type_name("NAME");
  app.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  const size_t ownOptions = app.get_options().size();
  addCompileOptions(app, options);
  if (!parse(app, words))
    return;
  const std::vector<CLI::Option *> all = app.get_options();
  for (const CLI::Option *option : llvm::drop_begin(all, ownOptions))
    if (option->count() > 0)
      graph.compileOption = option->get_name();
  graphCommand(options, graph, session);
}

void explain(llvm::ArrayRef<std::string> words) {
  std::string code;
  CLI::App app("Says what a diagnostic means, or lists them all.", "ptoc explain");
  app.add_option("CODE", code, "Such as F21004 or INVALID_VAL")->type_name("");
  if (parse(app, words))
    explainCommand(code);
}

void dispatch(llvm::ArrayRef<std::string> words, Session &session) {
  const std::string command = words.empty() ? "" : words.front();
  if (command == "run")
    run(words.drop_front(), session);
  else if (command == "bisect")
    bisect(words.drop_front(), session);
  else if (command == "graph")
    graph(words.drop_front(), session);
  else if (command == "explain")
    explain(words.drop_front());
  else
    compile(words, session);
}

} // namespace
} // namespace ptoc

int main(int argc, char **argv) {
  ptoc::reserveStandardDescriptors();
  const ptoc::Words words(argv, argv + argc);
  ptoc::Session session(std::cerr, ptoc::errorsTakeColour(), words);
  session.reportCrashes();
  return session.run([&] {
    ptoc::dispatch(llvm::ArrayRef(words).drop_front(), session);
    ptoc::flushConsole(std::cout);
  });
}
