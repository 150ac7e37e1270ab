#include "IR/World.h"

#include "Support/Ranks.h"

namespace ptoc {

std::optional<World> findWorld(const Function &kernel) {
  const auto end = kernel.parameters.end();
  const auto rank = std::ranges::find(kernel.parameters, RankName, &Parameter::name),
             size = std::ranges::find(kernel.parameters, WorldSizeName, &Parameter::name);
  return rank == end || size == end ? std::nullopt : std::optional(World{rank->scalar, size->scalar});
}

World declareWorld(Function &kernel) {
  if (const std::optional<World> world = findWorld(kernel))
    return *world;
  const Sym size = kernel.addScalar(Parameter::Kind::Size, std::string(WorldSizeName), kernel.location);
  const Sym rank = kernel.addScalar(Parameter::Kind::Size, std::string(RankName), kernel.location);
  // Shapes may use them.
  std::rotate(kernel.parameters.begin(), kernel.parameters.end() - 2, kernel.parameters.end());
  return {rank, size};
}

bool containsExchange(const Region &region) {
  bool found = false;
  walk(region, [&](const Op &op) { found |= op.kind == OpKind::Exchange; });
  return found;
}

} // namespace ptoc
