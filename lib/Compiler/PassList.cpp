#include "Compiler/PassList.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace ptoc {
namespace {

using Passes = llvm::ArrayRef<Pass>;

[[noreturn]] void refuse(std::string reason,
                         std::string fix = "see the passes and their order with --list-passes") {
  throw Error({.code = ErrorCode::BadPassList, .message = std::move(reason), .fix = std::move(fix)});
}

std::string quoted(const Pass &pass) { return "'" + pass.name.str() + "'"; }

const Pass *findNamed(Passes passes, llvm::StringRef name) {
  const Pass *found = llvm::find_if(passes, [&](const Pass &pass) { return pass.name == name; });
  return found == passes.end() ? nullptr : found;
}

const Pass *firstRequired(Passes passes) {
  const Pass *found = llvm::find_if(passes, [](const Pass &pass) { return pass.need == Pass::Required; });
  return found == passes.end() ? nullptr : found;
}

const Pass &lookUp(Passes pipeline, const std::string &name) {
  if (const Pass *pass = findNamed(pipeline, name))
    return *pass;
  const std::string reason = "this target has no pass named '" + name + "'";
  for (const Pass &pass : pipeline)
    if (pass.name.edit_distance(name) <= 2)
      refuse(reason, "did you mean " + quoted(pass) + "?");
  refuse(reason);
}

void checkNames(Passes pipeline, const PassOptions &options) {
  for (const std::string &name : llvm::concat<const std::string>(options.printBefore, options.printAfter))
    if (name != "all")
      lookUp(pipeline, name);
  for (const std::string &name : options.disabled)
    if (const Pass &pass = lookUp(pipeline, name); pass.need == Pass::Required)
      refuse(quoted(pass) + " cannot be disabled: the passes after it need the form that it gives the graph");
}

/// What follows the last required pass that `program` has been through.
Passes remainingPasses(Passes pipeline, const Program &program) {
  const Pass *last = findNamed(pipeline, program.lastPass);
  if (!program.lastPass.empty() && (!last || last->need != Pass::Required))
    throw Error(ErrorCode::InvalidGraph, "the graph's header has after=\"" + program.lastPass +
                                             "\", which is no required pass of its target");
  const Passes rest = last ? Passes(last + 1, pipeline.end()) : pipeline;
  const Pass *next = firstRequired(rest);
  if (program.stage < (last ? last->stage : Stage::Tensor) || (next && program.stage > next->stage))
    throw Error(ErrorCode::InvalidGraph, "the graph's header has stage=" + nameOf(program.stage).str() +
                                             ", which does not go with after=\"" + program.lastPass + "\"");
  return rest;
}

/// Says why `pass` cannot come next when `rest` is still to run.
[[noreturn]] void refuseOrder(Passes rest, const Pass &pass) {
  if (findNamed(rest, pass.name))
    refuse(quoted(pass) + " needs " + quoted(*firstRequired(rest)) + " to run before it");
  if (pass.need == Pass::Required)
    refuse(quoted(pass) + " has already run, and can run only once");
  refuse(quoted(pass) + " works on an earlier form of the graph, so it cannot run after " +
         quoted(rest.begin()[-1]));
}

std::vector<const Pass *> resolveList(Passes pipeline, Passes rest, llvm::ArrayRef<std::string> names,
                                      Goal goal) {
  std::vector<const Pass *> chosen;
  for (const std::string &name : names) {
    const Pass *next = firstRequired(rest);
    const Pass *pass = findNamed(next ? Passes(rest.begin(), next + 1) : rest, name);
    if (!pass)
      refuseOrder(rest, lookUp(pipeline, name));
    if (pass == next)
      rest = Passes(next + 1, rest.end());
    chosen.push_back(pass);
  }
  if (const Pass *missing = firstRequired(rest); missing && !goal)
    refuse("the list lacks " + quoted(*missing) + ", without which no code can be made");
  return chosen;
}

} // namespace

std::vector<const Pass *> selectPasses(const Pipeline &pipeline, const Program &program,
                                       const PassOptions &options, Goal goal) {
  checkNames(pipeline, options);
  const Passes rest = remainingPasses(pipeline, program);
  std::vector<const Pass *> chosen;
  if (options.list) {
    chosen = resolveList(pipeline, rest, *options.list, goal);
  } else {
    for (const Pass &pass : rest)
      if (!goal || pass.stage <= *goal)
        chosen.push_back(&pass);
  }
  std::erase_if(chosen, [&](const Pass *pass) {
    return llvm::is_contained(options.disabled, pass->name) ||
           (options.noGmReuse && pass->name == GmReusePass);
  });
  return chosen;
}

bool isPast(const Pipeline &pipeline, const Program &program, llvm::StringRef name) {
  return findNamed(pipeline, name) && !findNamed(remainingPasses(pipeline, program), name);
}

std::string describePasses(const Pipeline &pipeline) {
  size_t width = 0;
  for (const Pass &pass : pipeline)
    width = std::max(width, pass.name.size());
  std::string table;
  for (const Pass &pass : pipeline)
    table += llvm::formatv("{0}{1}  {2,-7}  {3}  {4}\n", pass.name,
                           std::string(width - pass.name.size(), ' '), nameOf(pass.stage),
                           pass.need == Pass::Required ? "required" : "optional", pass.summary);
  return table;
}

} // namespace ptoc
