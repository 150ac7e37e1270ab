#include "Tools/Graphs/Draw/Chart.h"
#include "Tools/Graphs/Draw/Pictures.h"
#include "Tools/Graphs/Draw/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace ptoc::draw {
namespace {

using namespace dump;

/// `steps` are the magic ids of the instructions that use tiles.
Chart::Bar barOf(const Items &block, const RawTensor &tile, const Ids &steps) {
  const auto bytes = static_cast<double>((*tile.addresses)[1] - (*tile.addresses)[0]);
  const int64_t first = llvm::lower_bound(steps, (*tile.life)[0]) - steps.begin();
  const int64_t end = llvm::upper_bound(steps, (*tile.life)[1]) - steps.begin();
  const std::string type = typeText(tile.datatype, tile.shape);
  Item item = block.at(tile.origin);
  item.kind = "tensor";
  item.title = tile.symbol + " " + type;
  item.tone = &toneOf(tile.memory);
  item.fields = {{"name", tile.symbol},
                 {"raw tensor", std::to_string(tile.magic)},
                 {"rawshape", listOf(tile.shape)},
                 {"datatype", tile.datatype},
                 {"format", tile.format},
                 {"memory", tile.memory},
                 {"addresses", intervalText(*tile.addresses)},
                 {"size", sizeText(bytes)},
                 {"slots", std::to_string(tile.copies)},
                 {"life", "operations " + intervalText(*tile.life)},
                 {"source line", lineText(tile.origin.at)}};
  const std::string label = item.title + (tile.copies == 2 ? " ×2" : "");
  return {std::move(item),  label,           tile.symbol, static_cast<double>((*tile.addresses)[0]), bytes,
          {first, end - 1}, tile.copies == 2};
}

} // namespace

Picture drawMemoryMap(const Items &block) {
  const Function &function = block.function;
  Picture picture{.title = "On-chip memory · " + function.name};
  Ids steps;
  std::vector<std::string> names;
  for (const Operation &op : function.operations)
    if (op.role == role::Compute) {
      steps.push_back(op.magic);
      names.push_back(op.instruction.empty() ? op.opcode : op.instruction);
    }
  Chart chart(picture, std::move(names));
  for (const auto &[memory, capacity] : function.capacities) {
    std::vector<Chart::Bar> bars;
    double used = 0;
    for (const RawTensor &tile : function.rawTensors)
      if (tile.memory == memory && tile.addresses && tile.life) {
        const Chart::Bar &bar = bars.emplace_back(barOf(block, tile, steps));
        used = std::max(used, bar.address + bar.bytes);
      }
    if (bars.empty())
      continue;
    const std::string heading =
        llvm::formatv("{0}: {1} of {2} ({3:P0}) in {4}", toneOf(memory).name, sizeText(used),
                      sizeText(capacity), used / std::max<double>(capacity, 1), counted(bars.size(), "tile"));
    chart.add(heading, std::move(bars), function.capacities.size() == 1 ? 440 : 96);
  }
  if (picture.items.empty())
    return {.title = picture.title,
            .note = function.core == "host"
                        ? "The host has no on-chip memory to map: its tiles live in registers and caches."
                        : "The tiles of this block have no addresses yet."};
  chart.addSteps();
  picture.note = "Addresses against instructions. Small tiles are enlarged; ×2 marks two slots.";
  return picture;
}

} // namespace ptoc::draw
