#include "Target/Ascend/Simulator/PoisonFlow.h"

#include "Target/Ascend/Simulator/Lanes.h"

namespace ptoc::sim {
namespace {

using namespace isa;

constexpr int64_t LanesPerMaskByte = 8;

class Flow {
public:
  Flow(const Operation &operation, const OperandMarks &marks, const std::byte *ub, std::vector<Mark> &result)
      : operation(operation), marks(marks), ub(ub), result(result) {}

  void run() {
    switch (operation.info->form) {
    case Form::RowReduce: result = worstOfRows(marks[1]); return;
    case Form::ColReduce: result = worstOfColumns(marks[1]); return;
    case Form::Matmul:
    case Form::MatmulAcc: return multiply();
    case Form::Transpose: return forEach([&](int64_t r, int64_t c) { return marks[1].get(c, r); });
    case Form::Compare:
    case Form::CompareS: return forEach([&](int64_t r, int64_t c) { return maskByte(r, c); });
    case Form::Select:
    case Form::SelectS: return forEach([&](int64_t r, int64_t c) { return selected(r, c); });
    case Form::Gather: return forEach([&](int64_t r, int64_t c) { return gathered(r, c); });
    case Form::HalfOfLanes:
      return forEach(
          [&](int64_t r, int64_t c) { return marks[1].get(r, 2 * c + firstLaneOf(operation.instr->op)); });
    case Form::SortRuns: return mixGroups(SortedRun * RecordWords);
    case Form::MergeRuns: return mixGroups(MergedRuns * operation.scalars[0]);
    case Form::MergePair: return mixGroups(marks[0].cols);
    default: return forEach([&](int64_t r, int64_t c) { return lane(r, c); });
    }
  }

private:
  void forEach(auto markAt) {
    result.clear();
    for (int64_t r = 0; r < marks[0].rows; ++r)
      for (int64_t c = 0; c < marks[0].cols; ++c)
        result.push_back(markAt(r, c));
  }

  static std::vector<Mark> worstOfRows(const Marks &tile) {
    std::vector<Mark> worst(tile.rows);
    for (int64_t r = 0; r < tile.rows; ++r)
      for (int64_t c = 0; c < tile.cols; ++c)
        worst[r] = std::max(worst[r], tile.get(r, c));
    return worst;
  }
  static std::vector<Mark> worstOfColumns(const Marks &tile) {
    std::vector<Mark> worst(tile.cols);
    for (int64_t r = 0; r < tile.rows; ++r)
      for (int64_t c = 0; c < tile.cols; ++c)
        worst[c] = std::max(worst[c], tile.get(r, c));
    return worst;
  }

  void multiply() {
    const std::vector<Mark> left = worstOfRows(marks[1]), right = worstOfColumns(marks[2]);
    const bool accumulates = operation.info->form == Form::MatmulAcc;
    forEach([&](int64_t r, int64_t c) {
      return std::max({left[r], right[c], accumulates ? marks[0].get(r, c) : Mark{0}});
    });
  }

  /// One poisoned key may move every record that it is sorted with. A group has `cols` of the result.
  void mixGroups(int64_t cols) {
    std::vector<Mark> worst(marks[0].cols / cols);
    for (int i = 1; i < operation.form->tileCount; ++i)
      for (int64_t c = 0; operation.form->tiles[i].role == Role::Read && c < marks[i].cols; ++c) {
        Mark &group = worst[c * std::ssize(worst) / marks[i].cols];
        group = std::max(group, marks[i].get(0, c));
      }
    forEach([&](int64_t, int64_t c) { return worst[c / cols]; });
  }

  Mark lane(int64_t r, int64_t c) const {
    Mark worst = 0;
    for (int i = 1; i < operation.form->tileCount; ++i)
      if (const OperandInfo &info = operation.form->tiles[i]; info.role == Role::Read)
        worst = std::max(worst, marks[i].get(info.extents == Extents::Row ? 0 : r,
                                             info.extents == Extents::Column ? 0 : c));
    return worst;
  }

  /// A byte has one mark for eight lanes. It is poison only if they all are, so padding never spoils its
  /// neighbours.
  Mark maskByte(int64_t r, int64_t byte) const {
    Mark best = UINT8_MAX;
    for (int64_t c = byte * LanesPerMaskByte; c < std::min((byte + 1) * LanesPerMaskByte, marks[1].cols); ++c)
      best = std::min(best, lane(r, c));
    return best;
  }

  const std::byte *rowOf(int operand, int64_t r) const {
    return ub + operation.tiles[operand].address + r * operation.tiles[operand].rowPitch();
  }

  Mark selected(int64_t r, int64_t c) const {
    if (const Mark mask = marks[1].get(r, c / LanesPerMaskByte))
      return mask;
    if (PlainLane<uint8_t>::load(rowOf(1, r), c / LanesPerMaskByte) >> (c % LanesPerMaskByte) & 1)
      return marks[2].get(r, c);
    return operation.info->form == Form::Select ? marks[3].get(r, c) : 0;
  }

  Mark gathered(int64_t r, int64_t c) const {
    if (const Mark index = marks[2].get(r, c))
      return index;
    const Marks &source = marks[1];
    const int64_t index = PlainLane<int32_t>::load(rowOf(2, r), c);
    const bool isInside = index >= 0 && index < source.rows * source.cols; // If not, the vector unit says so.
    return isInside ? source.get(index / source.cols, index % source.cols) : 0;
  }

  const Operation &operation;
  const OperandMarks &marks;
  const std::byte *ub;
  std::vector<Mark> &result;
};

} // namespace

void spreadPoison(const Operation &operation, const OperandMarks &operands, const std::byte *ub,
                  std::vector<Mark> &result) {
  Flow(operation, operands, ub, result).run();
}

} // namespace ptoc::sim
