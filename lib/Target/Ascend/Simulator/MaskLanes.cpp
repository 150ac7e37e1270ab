#include "Target/Ascend/Simulator/MaskLanes.h"

namespace ptoc::sim {

using namespace isa;

void MaskLanes::forget(const Region &region) {
  byAddress.erase(byAddress.lower_bound(region.start), byAddress.lower_bound(region.end()));
}

void MaskLanes::record(const Operation &compare, const OperandMarks &marks) {
  const BoundTile &mask = compare.tiles[0];
  for (int operand = 1; operand < compare.form->tileCount; ++operand)
    for (int64_t r = 0; r < marks[operand].rows; ++r)
      for (int64_t c = 0; c < marks[operand].cols; ++c)
        if (const Mark mark = marks[operand].get(r, c); mark && !marks[0].get(r, c / LanesPerByte))
          byAddress[mask.address + r * mask.rowPitch() + c / LanesPerByte][c % LanesPerByte] = mark;
}

bool MaskLanes::hasAnyFor(const Operation &select) const {
  if (byAddress.empty() || (select.info->form != Form::Select && select.info->form != Form::SelectS))
    return false;
  const Region mask = footprintOf(select, 1);
  return byAddress.lower_bound(mask.start) != byAddress.lower_bound(mask.end());
}

void MaskLanes::apply(const Operation &select, std::vector<Mark> &result) const {
  const BoundTile &d = select.tiles[0], &mask = select.tiles[1];
  for (int64_t r = 0; r < d.rows; ++r)
    for (int64_t c = 0; c < d.cols; ++c)
      if (const auto lanes = byAddress.find(mask.address + r * mask.rowPitch() + c / LanesPerByte);
          lanes != byAddress.end())
        result[r * d.cols + c] = std::max(result[r * d.cols + c], lanes->second[c % LanesPerByte]);
}

} // namespace ptoc::sim
