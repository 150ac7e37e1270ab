#include "Target/Ascend/Simulator/Datapath.h"
#include "Target/Ascend/Simulator/Fault.h"
#include "Target/Ascend/Simulator/Kernels.h"
#include "Target/Ascend/Simulator/Lanes.h"
#include "Target/Ascend/Simulator/Records.h"

namespace ptoc::sim {
namespace {

using namespace isa;

struct Lines {
  int64_t count, length;
};

/// The valid rows; or one long line, if no operand has gaps between them.
Lines mergedRows(const Step &step) {
  const BoundTile &main = step.main();
  for (int i = 0; i < step.form->tileCount; ++i)
    if (step.tiles[i].tile->cols != main.cols)
      return {main.rows, main.cols};
  return {1, main.rows * main.cols};
}

std::byte *workLine(const Step &step, int64_t length) {
  step.work.resize(std::max<size_t>(step.work.size(), length * step.main().elementBytes()));
  return step.work.data();
}

std::byte *repeated(const Step &step, const std::byte *element, int64_t length) {
  std::byte *line = workLine(step, length);
  fillLine(step.main().type(), line, element, length);
  return line;
}

using Element = std::array<std::byte, sizeof(int64_t)>;

Element elementOf(DType type, int64_t word) {
  Element element;
  storeWord(type, element.data(), word);
  return element;
}

/// A row's worth of the scalar operand, if there is one.
const std::byte *scalarRow(const Step &step) {
  if (step.form->valueScalar < 0)
    return nullptr;
  return repeated(step, elementOf(step.main().type(), step.scalars[0]).data(), step.main().cols);
}

void combine(const Step &step, std::byte *d, const std::byte *a, const std::byte *b, int64_t length) {
  combineLine(step.info->arith, step.main().type(), d, a, b, length);
}

void combineTiles(const Step &step, int second) {
  const auto [count, length] = mergedRows(step);
  for (int64_t r = 0; r < count; ++r)
    combine(step, step.row(0, r), step.row(1, r), step.row(second, r), length);
}

/// For the forms whose other operand is stretched; `other` gives its row.
template <class Other>
void combineStretched(const Step &step, Other other) {
  const bool otherIsFirst = step.info->form == Form::ScalarFirst;
  for (int64_t r = 0; r < step.main().rows; ++r) {
    const std::byte *a = step.row(1, r), *b = other(r);
    combine(step, step.row(0, r), otherIsFirst ? b : a, otherIsFirst ? a : b, step.main().cols);
  }
}

/// Folds each row in half until one element is left, so sums are pairwise as on the device.
void reduceRows(const Step &step) {
  const BoundTile &source = step.main();
  const int64_t size = source.elementBytes();
  std::byte *folded = workLine(step, source.cols);
  for (int64_t r = 0; r < source.rows; ++r) {
    const std::byte *line = step.row(1, r);
    for (int64_t length = source.cols; length > 1; length -= length / 2, line = folded) {
      const int64_t pairs = length / 2;
      combine(step, folded, line, line + (length - pairs) * size, pairs);
      if (length % 2 != 0 && line != folded)
        std::memcpy(folded + pairs * size, line + pairs * size, size);
    }
    std::memcpy(step.row(0, r), line, size);
  }
}

void reduceColumns(const Step &step) {
  const BoundTile &source = step.main();
  std::memcpy(step.data[0], step.data[1], source.cols * source.elementBytes());
  for (int64_t r = 1; r < source.rows; ++r)
    combine(step, step.data[0], step.data[0], step.row(1, r), source.cols);
}

void convert(const Step &step) {
  const Conversion conversion{step.tiles[1].type(), step.tiles[0].type(), step.instr->round,
                              step.instr->saturate};
  const auto [count, length] = mergedRows(step);
  for (int64_t r = 0; r < count; ++r)
    convertLine(conversion, step.row(0, r), step.row(1, r), length);
}

void compare(const Step &step) {
  const std::byte *scalar = scalarRow(step);
  for (int64_t r = 0; r < step.main().rows; ++r)
    compareLine(step.instr->compare, step.main().type(), step.row(0, r), step.row(1, r),
                scalar ? scalar : step.row(2, r), step.main().cols);
}

void select(const Step &step) {
  const std::byte *scalar = scalarRow(step);
  for (int64_t r = 0; r < step.main().rows; ++r)
    selectLine(step.main().type(), step.row(0, r), step.row(1, r), step.row(2, r),
               scalar ? scalar : step.row(3, r), step.main().cols);
}

void fill(const Step &step) {
  const BoundTile &d = step.main();
  const Element element = elementOf(d.type(), step.scalars[0]);
  const auto [count, length] = mergedRows(step);
  for (int64_t r = 0; r < count; ++r)
    fillLine(d.type(), step.row(0, r), element.data(), length);
}

void copyRows(const Step &step, int64_t sourceStep) {
  const BoundTile &d = step.main();
  for (int64_t r = 0; r < d.rows; ++r)
    std::memcpy(step.row(0, r), step.row(1, r * sourceStep), d.cols * d.elementBytes());
}

void expandRows(const Step &step) {
  for (int64_t r = 0; r < step.main().rows; ++r)
    fillLine(step.main().type(), step.row(0, r), step.row(1, r), step.main().cols);
}

void transpose(const Step &step) {
  const int64_t rows = step.main().rows, cols = step.main().cols, pitch = step.main().tile->cols;
  withBits(step.main().type(), [&]<class Lane>(Lane) {
    const std::byte *source = step.data[1];
    for (int64_t c = 0; c < cols; ++c) {
      std::byte *line = step.row(0, c);
      for (int64_t r = 0; r < rows; ++r)
        Lane::store(line, r, Lane::load(source, r * pitch + c));
    }
  });
}

void gather(const Step &step) {
  const int64_t elements = step.tiles[1].tile->rows * step.tiles[1].tile->cols;
  withBits(step.main().type(), [&]<class Lane>(Lane) {
    for (int64_t r = 0; r < step.main().rows; ++r) {
      std::byte *line = step.row(0, r);
      const std::byte *indices = step.row(2, r);
      for (int64_t c = 0; c < step.main().cols; ++c) {
        const int64_t index = PlainLane<int32_t>::load(indices, c);
        if (index < 0 || index >= elements)
          throw Fault{step.instr, "index " + std::to_string(index) + " is outside a source of " +
                                      std::to_string(elements) + " elements"};
        Lane::store(line, c, Lane::load(step.data[1], index));
      }
    }
  });
}

void mergeRuns(const Step &step) {
  const int64_t records = step.scalars[0] / RecordWords, bytes = records * RecordBytes;
  const int64_t end = step.main().cols * step.main().elementBytes();
  for (int64_t group = 0; group < end; group += MergedRuns * bytes) {
    std::array<RecordList, MergedRuns> lists;
    for (int64_t i = 0; i < MergedRuns; ++i)
      lists[i] = {step.data[1] + group + i * bytes, records};
    mergeRecords(step.data[0] + group, lists);
  }
}

void mergePair(const Step &step) {
  std::array<RecordList, 2> lists;
  for (int i : {0, 1})
    lists[i] = {step.data[i + 1], step.tiles[i + 1].cols / RecordWords};
  mergeRecords(step.data[3], lists);
  std::memcpy(step.data[0], step.data[3], step.main().cols * step.main().elementBytes());
}

} // namespace

void runVectorUnit(const Step &step) {
  switch (step.info->form) {
  case Form::Unary: return combineTiles(step, 1);
  case Form::Binary:
  case Form::BinaryTmp: return combineTiles(step, 2);
  case Form::WithScalar:
  case Form::ScalarFirst: return combineStretched(step, [row = scalarRow(step)](int64_t) { return row; });
  case Form::WithRow: return combineStretched(step, [&](int64_t) { return step.data[2]; });
  case Form::WithColumn:
    return combineStretched(step,
                            [&](int64_t r) { return repeated(step, step.row(2, r), step.main().cols); });
  case Form::RowReduce: return reduceRows(step);
  case Form::ColReduce: return reduceColumns(step);
  case Form::RowExpand: return expandRows(step);
  case Form::ColExpand: return copyRows(step, 0);
  case Form::Move: return copyRows(step, 1);
  case Form::Convert: return convert(step);
  case Form::Compare:
  case Form::CompareS: return compare(step);
  case Form::Select:
  case Form::SelectS: return select(step);
  case Form::Fill: return fill(step);
  case Form::Transpose: return transpose(step);
  case Form::Gather: return gather(step);
  case Form::HalfOfLanes: {
    const int64_t size = step.tiles[0].elementBytes();
    return takeEveryOther(step.data[0], step.data[1] + firstLaneOf(step.instr->op) * size, step.tiles[0].cols,
                          size);
  }
  case Form::SortRuns:
    return sortRuns(step.data[0], step.data[1], step.data[2], step.tiles[1].cols / SortedRun);
  case Form::MergeRuns: return mergeRuns(step);
  case Form::MergePair: return mergePair(step);
  default: compilerBug(std::string(step.info->name) + " is not simulated");
  }
}

} // namespace ptoc::sim
