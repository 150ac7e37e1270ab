#include "Target/Ascend/Isa/Mixed.h"

#include <algorithm>

namespace ptoc::isa {
namespace {

bool usesCrossCoreFlags(const Body &body) {
  return std::ranges::any_of(body, [](const Statement &statement) {
    if (const auto *loop = std::get_if<Loop>(&statement))
      return usesCrossCoreFlags(loop->body);
    if (const auto *branch = std::get_if<Branch>(&statement))
      return usesCrossCoreFlags(branch->then) || usesCrossCoreFlags(branch->otherwise);
    const auto *instr = std::get_if<Instr>(&statement);
    return instr && infoOf(instr->op).form == Form::CrossCoreFlag;
  });
}

bool arePartners(const Block &cube, const Block &vector) {
  return cube.core == CoreKind::Cube && vector.core == CoreKind::Vector && usesCrossCoreFlags(vector) &&
         vector.buffers.size() == cube.buffers.size() && vector.scalars.size() == cube.scalars.size() + 1;
}

} // namespace

bool usesCrossCoreFlags(const Block &block) { return usesCrossCoreFlags(block.body); }

std::vector<bool> findMixedTasks(const Program &program) {
  std::vector<bool> isMixed;
  isMixed.reserve(program.blocks.size());
  for (const Block &block : program.blocks)
    isMixed.push_back(block.core == CoreKind::Cube && usesCrossCoreFlags(block));
  return isMixed;
}

void verifyMixedTasks(const Program &program) {
  for (auto block = program.blocks.begin(); block != program.blocks.end(); ++block) {
    if (!usesCrossCoreFlags(*block))
      continue;
    const std::string subject = "block '" + block->name + "' uses cross-core flags, ";
    if (machineFor(program.target).crossCoreFlags == 0)
      throw Error(ErrorCode::IllegalBlock, subject + "which this target lacks");
    if (block + 1 == program.blocks.end() || !arePartners(block[0], block[1]))
      throw Error(ErrorCode::IllegalBlock,
                  subject + "so it must be a cube block, followed by a vector block that uses them too and "
                            "has the same parameters and a lane");
    ++block;
  }
}

} // namespace ptoc::isa
