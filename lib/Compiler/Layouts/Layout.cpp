#include "Compiler/Layouts/Layout.h"

#include "Compiler/Layouts/InPlace.h"
#include "Compiler/Layouts/Strides.h"
#include "IR/Prints.h"
#include "IR/World.h"
#include "Support/KernelVersions.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace ptoc {
namespace {

const Parameter *findTensor(const Function &kernel, llvm::StringRef name) {
  const auto found =
      llvm::find_if(kernel.parameters, [&](const Parameter &each) { return each.name == name; });
  return found != kernel.parameters.end() && found->buffer ? &*found : nullptr;
}

bool isPlainlyAccessed(const Function &kernel, const Parameter &tensor) {
  bool isPlain = true;
  walk(kernel.body, [&](const Op &op) {
    isPlain &= !llvm::is_contained(op.operands, tensor.buffer) ||
               llvm::is_contained({OpKind::Read, OpKind::Write, OpKind::Scatter}, op.kind);
  });
  return isPlain;
}

bool canBeStrided(const Function &kernel, const Parameter &tensor) {
  return tensor.buffer->type.rank() > 1 && !isPacked(tensor.buffer->type.dtype) &&
         isPlainlyAccessed(kernel, tensor);
}

/// An unrolled model already takes seconds to compile, and each layout would take as long again. Ranks
/// agree in their bits only if they run the same code, so none of them gets another layout unasked.
bool isWorthDefaults(const Function &kernel) {
  constexpr int MostOperations = 1000;
  int count = 0;
  walk(kernel.body, [&](const Op &) { ++count; });
  return count <= MostOperations && !containsExchange(kernel.body);
}

/// Sizes that are known only at launch mark activations, caches and tables, which are what callers cut from
/// larger tensors. Weights stay dense, and keep their speed.
KernelLayout defaultStrides(Program &, const Function &kernel) {
  KernelLayout layout;
  for (const Parameter &tensor : kernel.parameters) {
    if (!tensor.buffer || !canBeStrided(kernel, tensor))
      continue;
    const llvm::ArrayRef<Sym> shape = tensor.buffer->type.shape;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      if (!shape[axis].isConstant())
        layout.stridedAxes[tensor.name] = static_cast<int>(std::min(axis + 1, shape.size() - 1));
  }
  return layout;
}

/// Each `out` tensor in the place of the first input that it can take.
KernelLayout defaultSharing(Program &program, const Function &kernel) {
  KernelLayout layout;
  for (const Parameter &output : kernel.parameters) {
    if (output.kind != Parameter::Kind::Out)
      continue;
    const auto input = llvm::find_if(kernel.parameters, [&](const Parameter &each) {
      return each.kind == Parameter::Kind::In && each.buffer->type == output.buffer->type &&
             !layout.outputsOf.contains(each.name) &&
             !findReadAfterWrite(program, kernel, each.buffer, output.buffer);
    });
    if (input != kernel.parameters.end())
      layout.outputsOf[input->name] = output.name;
  }
  return layout;
}

/// One value of `--layout`: `[KERNEL:]ITEM,...`.
class Request {
public:
  Request(Program &program, llvm::StringRef text) : program(program), text(text) {
    llvm::StringRef list = text;
    if (text.contains(':'))
      std::tie(kernelName, list) = text.split(':');
    for (const llvm::StringRef item : llvm::split(list, ','))
      items.push_back(item.trim());
    isUsed.resize(items.size());
  }

  Layout resolve() {
    Layout layout;
    for (const Function *kernel : launchableKernels(program)) {
      if (!kernelName.empty() && kernelName != kernel->name &&
          kernelName != llvm::StringRef(declaredNameOf(kernel->name)))
        continue;
      KernelLayout own;
      for (const auto [number, item] : llvm::enumerate(items))
        if (item.contains('=') ? addSharing(*kernel, item, own) : addStrides(*kernel, item, own))
          isUsed[number] = true;
      if (!own.empty())
        layout[kernel->name] = std::move(own);
    }
    for (const auto [number, item] : llvm::enumerate(items))
      if (!isUsed[number])
        refuse("'" + item.str() + "' names no tensors of " +
               (kernelName.empty() ? "any kernel" : "a kernel '" + kernelName.str() + "'"));
    return layout;
  }

private:
  [[noreturn]] void refuse(const std::string &problem) const {
    throw Error(
        {.code = ErrorCode::BadUsage,
         .message = "in --layout=" + text.str() + ", " + problem,
         .fix = "write dense, or [KERNEL:]ITEM,... where an item is TENSOR, TENSOR/AXES or OUTPUT=INPUT"});
  }

  bool addStrides(const Function &kernel, llvm::StringRef item, KernelLayout &layout) const {
    const auto [name, count] = item.split('/');
    const Parameter *tensor = findTensor(kernel, name);
    if (!tensor)
      return false;
    if (!canBeStrided(kernel, *tensor))
      throw Error(
          diagnose(tensor->location, ErrorCode::BadArgument, "'" + name.str() + "' can only be dense"));
    const int most = tensor->buffer->type.rank() - 1;
    int axes = most;
    if (item.contains('/') && (count.getAsInteger(10, axes) || axes < 1 || axes > most))
      refuse("'" + name.str() + "' can have strides on 1 to " + std::to_string(most) + " axes");
    layout.stridedAxes[name.str()] = axes;
    return true;
  }

  bool addSharing(const Function &kernel, llvm::StringRef item, KernelLayout &layout) const {
    const auto [outputName, inputName] = item.split('=');
    const Parameter *output = findTensor(kernel, outputName), *input = findTensor(kernel, inputName);
    if (!output || !input)
      return false;
    if (output->kind == Parameter::Kind::In || input->kind != Parameter::Kind::In ||
        !layout.outputsOf.emplace(input->name, output->name).second)
      refuse("'" + item.str() +
             "' must name an output, and then a read-only input that no other item shares");
    const std::string subject =
        "the output '" + output->name + "' cannot share memory with '" + input->name + "'";
    if (input->buffer->type != output->buffer->type)
      throw Error(diagnose(output->location, ErrorCode::BadArgument,
                           subject + ", which is declared with another type"));
    if (const std::optional<ReadAfterWrite> hazard =
            findReadAfterWrite(program, kernel, input->buffer, output->buffer)) {
      Diagnostic error = diagnose(hazard->read->location, ErrorCode::BadArgument,
                                  subject + ": this may read elements that have been overwritten");
      error.notes.push_back({pointOf(hazard->write->location), "by this write"});
      error.fix = "pass tensors that are apart";
      throw Error(std::move(error));
    }
    return true;
  }

  Program &program;
  llvm::StringRef text, kernelName;
  std::vector<llvm::StringRef> items;
  std::vector<bool> isUsed;
};

void applyTo(Function &kernel, const KernelLayout &layout, Diagnostics &diagnostics) {
  for (const auto &[input, output] : layout.outputsOf)
    readInPlace(kernel, findTensor(kernel, input)->buffer, findTensor(kernel, output)->buffer);
  for (const auto &[name, axes] : layout.stridedAxes)
    if (!layout.outputsOf.contains(name))
      addStrides(kernel, name, axes, diagnostics);
}

} // namespace

std::vector<Layout> planLayouts(Program &program, llvm::ArrayRef<std::string> requests) {
  std::vector<Layout> layouts;
  for (const std::string &request : requests)
    if (request != "dense")
      layouts.push_back(Request(program, request).resolve());
  if (!requests.empty())
    return layouts;
  for (const auto choose : {defaultStrides, defaultSharing}) {
    Layout layout;
    for (const Function *kernel : launchableKernels(program))
      if (KernelLayout own = isWorthDefaults(*kernel) ? choose(program, *kernel) : KernelLayout();
          !own.empty())
        layout[kernel->name] = std::move(own);
    if (!layout.empty())
      layouts.push_back(std::move(layout));
  }
  return layouts;
}

void applyLayout(Program &program, const Layout &layout, Diagnostics &diagnostics) {
  std::map<std::string, const KernelLayout *> withTwins;
  for (const auto &kernel : program.kernels)
    if (const auto found = layout.find(kernel->name); found != layout.end())
      withTwins[kernel->name] = withTwins[printingTwinName(*kernel)] = &found->second;
  llvm::erase_if(program.kernels, [&](const auto &kernel) { return !withTwins.contains(kernel->name); });
  for (const auto &kernel : program.kernels)
    applyTo(*kernel, *withTwins[kernel->name], diagnostics);
}

} // namespace ptoc
