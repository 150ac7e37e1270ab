#include "Runtime/Module/Signature.h"

#include "Support/KernelVersions.h"
#include "Support/Strings.h"

namespace ptoc {

std::string_view nameOf(ParameterKind kind) {
  constexpr std::string_view Names[] = {"in", "out", "inout", "int", "float"};
  return Names[static_cast<int>(kind)];
}

std::string ParameterInfo::text() const {
  if (!isTensor())
    return name + ": " + std::string(nameOf(kind));
  return (isOutput() ? std::string(nameOf(kind)) + " " : "") + name + ": " + std::string(nameOf(dtype)) +
         "[" + commaSeparated(shape, &Dimension::text) + "]" + (isOptional == true ? " = none" : "");
}

std::optional<Reg> Signature::find(std::string_view argument) const {
  if (const auto at = std::ranges::find(parameters, argument, &ParameterInfo::name); at != parameters.end())
    return at - parameters.begin();
  if (const auto at = std::ranges::find(sizes, argument); at != sizes.end())
    return parameters.size() + (at - sizes.begin());
  return std::nullopt;
}

std::string Signature::text() const {
  return name + "(" + commaSeparated(parameters, &ParameterInfo::text) + ")";
}

void markOptional(Signature &signature, const Signature &version) {
  if (declaredNameOf(version.name) != signature.name)
    return;
  for (ParameterInfo &parameter : signature.parameters)
    if (!version.find(parameter.name))
      parameter.isOptional = true;
}

std::string formatShape(std::span<const int64_t> shape) {
  return "[" + commaSeparated(shape, [](int64_t size) { return std::to_string(size); }) + "]";
}

std::optional<int64_t> denseBytes(std::span<const int64_t> shape, int64_t elementSize) {
  int64_t bytes = elementSize;
  bool isEmpty = false;
  // An empty tensor's other axes must not overflow either: its strides are still computed.
  for (int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes))
      return std::nullopt;
    isEmpty |= size == 0;
  }
  return isEmpty ? 0 : bytes;
}

} // namespace ptoc
