#include "Runtime/CApi/DLPack.h"
#include "Runtime/CApi/Handles.h"
#include "Runtime/Device/StopCheck.h"

#include <cerrno>
#include <cstdio>
#include <cstring>

using namespace ptoc;
using namespace ptoc::capi;

namespace {

using ArgumentList = std::span<const ptoc_argument>;

ArgumentList listOf(const ptoc_argument *arguments, size_t count) {
  return {count ? nonNull(arguments, "arguments") : nullptr, count};
}

Reg lookUp(const Signature &signature, const char *name) {
  if (const std::optional<Reg> reg = signature.find(nonNull(name, "an argument's name")))
    return *reg;
  throw signatureError(signature, std::string("there is no parameter or dynamic size named '") + name + "'");
}

void describe(const ptoc_argument &given, Arguments &arguments) {
  const Signature &signature = arguments.signature();
  const Reg reg = lookUp(signature, given.name);
  if (arguments.isGiven(reg))
    throw signatureError(signature, std::string("'") + given.name + "' is given twice");
  const ParameterKind kind = signature.isSize(reg) ? ParameterKind::Int : signature.parameters[reg].kind;
  const bool isInt = kind == ParameterKind::Int, isFloat = kind == ParameterKind::Float;

  if (given.kind == PTOC_ARGUMENT_TENSOR && !isInt && !isFloat)
    arguments.setShape(reg, shapeOf(*nonNull(given.value.tensor, given.name), signature.parameters[reg]));
  else if (given.kind == PTOC_ARGUMENT_INT && (isInt || isFloat))
    arguments.setScalar(reg,
                        isInt ? given.value.integer : floatToWord(static_cast<float>(given.value.integer)));
  else if (given.kind == PTOC_ARGUMENT_FLOAT && isFloat)
    arguments.setScalar(reg, floatToWord(static_cast<float>(given.value.real)));
  else
    throw signatureError(signature, std::string("'") + given.name + "' must be given as " +
                                        (isInt     ? "an integer"
                                         : isFloat ? "a number"
                                                   : "a tensor"));
}

void describe(ArgumentList list, Arguments &arguments) {
  arguments.clear();
  for (const ptoc_argument &given : list)
    describe(given, arguments);
}

void requireSeparateOutputs(const Arguments &arguments) {
  const std::vector<ParameterInfo> &parameters = arguments.signature().parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    for (size_t j = 0; parameters[i].isOutput() && j < parameters.size(); ++j) {
      const TensorArgument &a = arguments.tensor(i), &b = arguments.tensor(j);
      if (i != j && std::less()(a.data, b.data + b.bytes) && std::less()(b.data, a.data + a.bytes))
        throw argumentError(parameters[i],
                            "the output '" + parameters[i].name + "' shares memory with '" +
                                parameters[j].name + "'",
                            "to update a tensor in place, declare it `inout` and pass it once");
    }
  }
}

void bindForLaunch(ArgumentList list, Arguments &arguments) {
  const Signature &signature = arguments.signature();
  describe(list, arguments);
  for (size_t i = 0; i < signature.parameters.size(); ++i)
    if (const ParameterInfo &parameter = signature.parameters[i];
        parameter.isTensor() && !arguments.isGiven(i))
      throw argumentError(parameter, "no tensor was given for `" + parameter.text() + "`");
  arguments.bind();
  for (const ptoc_argument &given : list) {
    if (given.kind != PTOC_ARGUMENT_TENSOR)
      continue;
    const Reg reg = lookUp(signature, given.name);
    arguments.setData(reg, dataOf(*given.value.tensor, signature.parameters[reg]));
  }
  requireSeparateOutputs(arguments);
}

void require(bool holds, const char *problem) {
  if (!holds)
    throw Error(ErrorCode::BadArgument, problem);
}

/// The caller's struct may be an older, shorter one or a newer, longer one.
ptoc_launch_options readOptions(const ptoc_launch_options *given) {
  ptoc_launch_options options{};
  if (!given)
    return options;
  require(given->struct_size >= sizeof given->struct_size, "options->struct_size is not set");
  const std::string_view bytes(reinterpret_cast<const char *>(given), given->struct_size);
  require(bytes.find_first_not_of('\0', sizeof options) == std::string_view::npos,
          "options sets a field that needs a newer runtime");
  std::memcpy(&options, given, std::min(given->struct_size, sizeof options));
  return options;
}

void printToStandardOutput(void *, const char *text, size_t size) {
  if (std::fwrite(text, 1, size, stdout) != size || std::fflush(stdout) != 0)
    throw Error(ErrorCode::FileAccess,
                std::string("cannot write to standard output: ") + std::strerror(errno));
}

LaunchSettings settingsOf(const ptoc_launch_options &options) {
  require(options.stitch_max >= 0 && options.stitch_max <= LargestStitchMax,
          "options->stitch_max must be from 1 to 1024, or 0 for the default");
  require(options.threads >= 0 && options.threads <= MaxThreads,
          "options->threads must be from 1 to 1024, or 0 for the default");
  require(options.max_workspace_bytes >= 0, "options->max_workspace_bytes is negative");
  require((options.flags & ~uint64_t{PTOC_LAUNCH_NO_CHECK | PTOC_LAUNCH_NO_PRINT}) == 0,
          "options->flags needs a newer runtime");
  LaunchSettings settings;
  if (options.stitch_max)
    settings.stitchMax = options.stitch_max;
  if (options.max_workspace_bytes)
    settings.maxWorkspaceBytes = options.max_workspace_bytes;
  settings.device = {static_cast<unsigned>(options.threads), options.seed,
                     !(options.flags & PTOC_LAUNCH_NO_CHECK)};
  if (!(options.flags & PTOC_LAUNCH_NO_PRINT))
    settings.print = [print = options.print ? options.print : printToStandardOutput,
                      context = options.print_context](std::string_view text) {
      print(context, std::string(text).c_str(), text.size());
    };
  return settings;
}

void writeStats(const LaunchStats &stats, ptoc_launch_stats *out) {
  const ptoc_launch_stats all = {.struct_size = out->struct_size,
                                 .tasks = stats.device.tasks,
                                 .calls = stats.calls,
                                 .waves = stats.waves,
                                 .batches = stats.batches,
                                 .workspace_bytes = stats.workspaceBytes,
                                 .blocks = stats.blocks,
                                 .cycles = stats.device.cycles.value_or(0),
                                 .microseconds = stats.device.microseconds.value_or(0)};
  std::memset(out, 0, all.struct_size);
  std::memcpy(out, &all, std::min(all.struct_size, sizeof all));
}

} // namespace

ptoc_status ptoc_kernel_infer_shape(const ptoc_kernel *kernel, const ptoc_argument *arguments,
                                    size_t argument_count, const char *parameter, int64_t *out_shape) {
  return guarded([&] {
    const Signature &signature = nonNull(kernel, "kernel")->signature;
    const Reg reg = lookUp(signature, parameter);
    if (signature.isSize(reg) || !signature.parameters[reg].isTensor())
      throw signatureError(signature, std::string("'") + parameter + "' is not a tensor");
    runtime::Pool<Arguments>::Loan bound(kernel->arguments, signature);
    describe(listOf(arguments, argument_count), *bound);
    bound->bindShapes();
    std::ranges::copy(bound->tensor(reg).shape, nonNull(out_shape, "out_shape"));
  });
}

ptoc_status ptoc_kernel_launch(const ptoc_kernel *kernel, const ptoc_argument *arguments,
                               size_t argument_count, const ptoc_launch_options *options,
                               ptoc_launch_stats *out_stats) {
  return guarded([&] {
    const Signature &signature = nonNull(kernel, "kernel")->signature;
    const ptoc_launch_options given = readOptions(options);
    LaunchSettings settings = settingsOf(given);
    std::optional<StopCheck> stop;
    if (given.should_stop)
      settings.device.stop = &stop.emplace(given.should_stop, given.stop_context);
    require(!out_stats || out_stats->struct_size >= sizeof out_stats->struct_size,
            "out_stats->struct_size is not set");
    runtime::Pool<Arguments>::Loan bound(kernel->arguments, signature);
    bindForLaunch(listOf(arguments, argument_count), *bound);
    const LaunchStats stats = kernel->runtime.launch(kernel->index, *bound, settings);
    if (out_stats)
      writeStats(stats, out_stats);
  });
}
