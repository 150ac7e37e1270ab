#include "Tools/Graphs/Dump/Validate.h"

#include "Tools/Graphs/Dump/Json.h"

#include "llvm/ADT/STLExtras.h"

#include <filesystem>

namespace ptoc::dump {
namespace {

/// Twice what graph text may have, and far from the end of the stack.
constexpr int DeepestNesting = 1024;

struct Checker {
  void need(bool holds, const char *record, size_t position, const char *fault) const {
    if (!holds)
      refuseDump(path, "is damaged: " + std::string(record) + " " + std::to_string(position) + " of '" +
                           owner + "' " + fault);
  }

  const std::string &path;
  const std::string &owner;
};

template <class List>
bool areIn(const Ids &ids, const List &list) {
  return llvm::all_of(ids, [&](Id id) { return 0 <= id && id < std::ssize(list); });
}

void validateOperations(const Checker &check, const Function &function) {
  Ids open; // The boxes around the operation.
  for (const auto &[i, op] : llvm::enumerate(function.operations)) {
    const auto need = [&, i = i](bool holds, const char *fault) { check.need(holds, "operation", i, fault); };
    need(op.magic == static_cast<Id>(i), "has another opmagic");
    need(areIn(op.inputs, function.tensors) && areIn(op.outputs, function.tensors),
         "names a tensor that does not exist");
    need(!op.invocation || areIn(op.invocation->buffers, function.rawTensors),
         "names a raw tensor that does not exist");
    need(!op.sync || areIn(op.sync->setBy, function.operations), "names an operation that does not exist");
    while (!open.empty() && open.back() != op.parent)
      open.pop_back();
    need(op.parent == None || !open.empty(), "is not inside its parent");
    need(open.size() < DeepestNesting, "is nested too deep");
    if (op.role == role::Box)
      open.push_back(op.magic);
  }
}

} // namespace

void validate(const std::string &path, const GraphFile &file) {
  for (const Function &function : file.functions) {
    const Checker check{path, function.name};
    for (const auto &[i, tensor] : llvm::enumerate(function.tensors)) {
      check.need(tensor.magic == static_cast<Id>(i), "tensor", i, "has another magic");
      check.need(areIn({tensor.raw}, function.rawTensors) && areIn(tensor.earlier, function.tensors) &&
                     areIn(tensor.carriedTo, function.tensors),
                 "tensor", i, "names a tensor that does not exist");
    }
    for (const auto &[i, raw] : llvm::enumerate(function.rawTensors))
      check.need(raw.copies == 1 || raw.copies == 2, "raw tensor", i, "has neither one copy nor two");
    validateOperations(check, function);
  }
}

void validate(const std::string &path, const ProgramFile &file) {
  validate(path, file.graphs);
  if (file.kernels.empty())
    refuseDump(path, "lists no kernel");
  for (const Kernel &kernel : file.kernels) {
    const Checker check{path, kernel.name};
    for (const auto &[i, stage] : llvm::enumerate(kernel.stages)) {
      const std::filesystem::path name = stage.path;
      check.need(name.is_relative() && !llvm::is_contained(name, ".."), "stage", i,
                 "lies outside the folder");
    }
    if (kernel.workspace)
      for (const auto &[i, temporary] : llvm::enumerate(kernel.workspace->temporaries))
        check.need(areIn({temporary.home}, kernel.workspace->homes), "temporary", i, "has no home");
  }
}

} // namespace ptoc::dump
