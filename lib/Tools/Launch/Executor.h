#pragma once

#include "Runtime/Device/LaunchSettings.h"
#include "Runtime/Module/Arguments.h"
#include "Runtime/Module/Module.h"

#include <iosfwd>
#include <memory>

namespace ptoc {

/// Something that can run kernels: a compiled module, or the reference interpreter.
class Executor {
public:
  virtual ~Executor() = default;

  virtual std::vector<Signature> signatures() const = 0;
  /// Comes once before the launches, with their arguments, and is not timed. It may report on `console`.
  virtual void prepare(size_t /*kernel*/, const Arguments &, std::ostream & /*console*/) {}
  /// Whether the outputs are part of a comparison that the launch itself does not make.
  virtual bool isComparedElsewhere() const { return false; }
  /// `kernel` indexes `signatures()`. The arguments are bound, and every tensor has its memory.
  virtual LaunchStats launch(size_t kernel, const Arguments &arguments, const LaunchSettings &settings) = 0;
  /// As `Device::planEstimate`.
  virtual std::optional<std::vector<bool>> planEstimate(size_t /*kernel*/) { return std::nullopt; }
  /// Null for the reference interpreter.
  virtual const Module *module() const { return nullptr; }
};

std::unique_ptr<Executor> createModuleExecutor(Module module);

} // namespace ptoc
