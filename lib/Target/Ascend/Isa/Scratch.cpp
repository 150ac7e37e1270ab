#include "Target/Ascend/Isa/Program.h"

namespace ptoc::isa {

Tile scratchFor(Opcode op, const Tile &main) {
  const int64_t block = BlockBytes / sizeOf(main.type), repeat = RepeatBytes / sizeOf(main.type);
  const auto sized = [](DType type, int64_t rows, int64_t cols) {
    return Tile{.type = type, .rows = rows, .cols = cols, .name = "tmp"};
  };
  switch (infoOf(op).form) {
  case Form::MergePair:
  case Form::BinaryTmp: return sized(main.type, main.rows, main.cols);
  case Form::RowReduce:
    if (op == Opcode::RowProd || !isFloat(main.type) || main.cols <= repeat)
      return sized(main.type, 1, block);
    // A sum adds pairs of repeats; the others keep one running repeat, or an eighth of a row in their fast
    // paths.
    return sized(main.type, main.rows,
                 std::max(repeat, main.cols / (op == Opcode::RowSum ? 2 : 8) / repeat * repeat));
  case Form::WithColumn: // One block for each row, up to 8 KiB.
    return sized(main.type, std::min<int64_t>(roundUp(main.rows, 8), 256), block);
  case Form::Select: return sized(DType::I32, 1, 16);
  case Form::SelectS: return sized(main.type, 1, block);
  case Form::Transpose: return sized(main.type, main.cols, roundUp(main.rows, std::max(FractalLines, block)));
  case Form::Gather: return sized(DType::I32, main.rows, main.cols);
  default: compilerBug(std::string(infoOf(op).name) + " takes no scratch");
  }
}

} // namespace ptoc::isa
