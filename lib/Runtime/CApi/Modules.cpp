#include "Runtime/CApi/DLPack.h"
#include "Runtime/CApi/Handles.h"
#include "Support/KernelVersions.h"
#include "Support/Ranks.h"

using namespace ptoc;
using namespace ptoc::capi;

static_assert(PTOC_MAX_RANK == MaxRank);

namespace {

ptoc_parameter_kind kindOf(ParameterKind kind) {
  constexpr ptoc_parameter_kind Kinds[] = {PTOC_PARAMETER_IN, PTOC_PARAMETER_OUT, PTOC_PARAMETER_INOUT,
                                           PTOC_PARAMETER_INT, PTOC_PARAMETER_FLOAT};
  return Kinds[static_cast<int>(kind)];
}

DeviceKind deviceOf(const Module &module) {
  return module.code.library ? module.code.library->device : DeviceKind::Sim;
}

void findVersions(ptoc_kernel &kernel, const std::deque<Compiled> &all) {
  const auto refuse = [&] {
    return Error(ErrorCode::BadModule, "the module lacks a version of '" + kernel.signature.name + "'");
  };
  if (kernel.optional.size() > MostOptionalTensors)
    throw refuse();
  kernel.versions.resize(size_t{1} << kernel.optional.size());
  for (const Compiled &version : all) {
    if (declaredNameOf(version.signature.name) != kernel.signature.name)
      continue;
    size_t lacking = 0;
    for (size_t bit = 0; bit < kernel.optional.size(); ++bit)
      lacking |= size_t{!version.signature.find(kernel.optional[bit]->name)} << bit;
    kernel.versions[lacking] = &version;
  }
  if (std::ranges::count(kernel.versions, nullptr) > 0)
    throw refuse();
}

template <typename Load>
ptoc_status create(ptoc_module **result, Load load) {
  return guarded([&] {
    *nonNull(result, "out_module") = nullptr;
    *result = new ptoc_module(load());
  });
}

} // namespace

ptoc_kernel::ptoc_kernel(const Compiled &whole)
    : signature(whole.signature), text(signature.text()), dimensions(signature.parameters.size()) {
  for (const std::string &name : signature.sizes)
    if (!isWorldName(name))
      sizeNames.push_back(name.c_str());
  for (const ParameterInfo &parameter : signature.parameters) {
    auto &[sizes, texts] = dimensions[parameters.size()];
    for (size_t axis = 0; axis < parameter.shape.size(); ++axis) {
      const RegisterInfo &size = signature.registers[parameter.shape[axis].value];
      sizes[axis] = size.isConstant ? size.initial : -1;
      texts[axis] = parameter.shape[axis].text.c_str();
    }
    const DType scalarType = parameter.kind == ParameterKind::Int ? DType::I64 : DType::F32;
    parameters.push_back({parameter.name.c_str(), kindOf(parameter.kind),
                          toDLPack(parameter.isTensor() ? parameter.dtype : scalarType),
                          static_cast<int32_t>(parameter.shape.size()), sizes.data(), texts.data(),
                          parameter.isOptional == true});
    if (parameter.isOptional == true)
      optional.push_back(&parameter);
  }
}

ptoc_module::ptoc_module(Module module) : target(nameOf(module.code.target)) {
  std::vector<Module> layouts = std::exchange(module.layouts, {}).value_or(std::vector<Module>());
  runtime::Runtime &dense = runtimes.emplace_back(std::move(module));
  for (size_t i = 0; i < dense.module().kernels.size(); ++i)
    compiled.emplace_back(dense, i);
  for (const Compiled &each : compiled)
    if (declaredNameOf(each.signature.name) == each.signature.name)
      findVersions(kernels.emplace_back(each), compiled);
  addLayouts(std::move(layouts));
}

void ptoc_module::addLayouts(std::vector<Module> layouts) {
  const std::lock_guard lock(growing);
  const Module &dense = runtimes.front().module();
  for (Module &layout : layouts) {
    if (layout.code.target != dense.code.target || deviceOf(layout) != deviceOf(dense))
      throw Error(ErrorCode::BadModule, "a layout is for another target or device than the module");
    runtime::Runtime &runtime = runtimes.emplace_back(std::move(layout));
    for (size_t i = 0; i < runtime.module().kernels.size(); ++i) {
      Compiled &added = compiled.emplace_back(runtime, i);
      const auto original = std::ranges::find(dense.kernels, added.signature.name,
                                              [](const Kernel &kernel) { return kernel.signature.name; });
      if (original == dense.kernels.end())
        throw Error(ErrorCode::BadModule,
                    "a layout is of '" + added.signature.name + "', which the module lacks");
      linkLayout(compiled[original - dense.kernels.begin()], added);
    }
  }
}

ptoc_status ptoc_module_load_file(const char *path, ptoc_module **out_module) {
  return create(out_module, [&] { return loadModule(nonNull(path, "path")); });
}

ptoc_status ptoc_module_load_memory(const void *bytes, size_t size, ptoc_module **out_module) {
  return create(out_module,
                [&] { return decodeModule({static_cast<const char *>(nonNull(bytes, "bytes")), size}); });
}

void ptoc_module_release(ptoc_module *module) { delete module; }

ptoc_status ptoc_module_add_layouts(ptoc_module *module, const void *bytes, size_t size) {
  return guarded([&] {
    Module other = decodeModule({static_cast<const char *>(nonNull(bytes, "bytes")), size});
    nonNull(module, "module")->addLayouts(std::move(other.layouts).value_or(std::vector<Module>()));
  });
}

ptoc_status ptoc_module_wait(ptoc_module *module) {
  ptoc_status first = guarded([&] { nonNull(module, "module"); });
  if (first)
    return first;
  const std::lock_guard lock(module->growing);
  for (runtime::Runtime &runtime : module->runtimes) {
    const ptoc_status status = guarded([&] { runtime.wait(); });
    ptoc_status_release(first ? status : std::exchange(first, status));
  }
  return first;
}

const char *ptoc_module_target(const ptoc_module *module) { return module ? module->target.c_str() : ""; }
size_t ptoc_module_kernel_count(const ptoc_module *module) { return module ? module->kernels.size() : 0; }

const ptoc_kernel *ptoc_module_kernel(const ptoc_module *module, size_t index) {
  return index < ptoc_module_kernel_count(module) ? &module->kernels[index] : nullptr;
}

ptoc_status ptoc_module_find_kernel(const ptoc_module *module, const char *name,
                                    const ptoc_kernel **out_kernel) {
  return guarded([&] {
    *nonNull(out_kernel, "out_kernel") = nullptr;
    const std::string wanted = nonNull(name, "name");
    Diagnostic missing{ErrorCode::BadArgument, "there is no kernel named '" + wanted + "'"};
    for (const ptoc_kernel &kernel : nonNull(module, "module")->kernels) {
      if (kernel.signature.name == wanted) {
        *out_kernel = &kernel;
        return;
      }
      missing.notes.push_back({{}, "there is " + kernel.text});
    }
    throw Error(std::move(missing));
  });
}

const char *ptoc_kernel_name(const ptoc_kernel *kernel) {
  return kernel ? kernel->signature.name.c_str() : "";
}
const char *ptoc_kernel_signature(const ptoc_kernel *kernel) { return kernel ? kernel->text.c_str() : ""; }
size_t ptoc_kernel_parameter_count(const ptoc_kernel *kernel) {
  return kernel ? kernel->parameters.size() : 0;
}
size_t ptoc_kernel_size_count(const ptoc_kernel *kernel) { return kernel ? kernel->sizeNames.size() : 0; }

const ptoc_parameter *ptoc_kernel_parameter(const ptoc_kernel *kernel, size_t index) {
  return index < ptoc_kernel_parameter_count(kernel) ? &kernel->parameters[index] : nullptr;
}

const char *ptoc_kernel_size_name(const ptoc_kernel *kernel, size_t index) {
  return index < ptoc_kernel_size_count(kernel) ? kernel->sizeNames[index] : nullptr;
}
