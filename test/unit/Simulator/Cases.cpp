// Kernels built from the instruction table, and their results by plain arithmetic on doubles.
#include "Harness.h"
#include "Support/Codes.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace ptoc::isa {
namespace {

using enum DType;

constexpr int64_t Rows = 5, Cols = 139, Scalar = 3;

double evaluate(Arith arith, double x, double y) {
  const auto i = static_cast<int64_t>(x), j = static_cast<int64_t>(y);
  switch (arith) {
  case Arith::Add: return x + y;
  case Arith::Sub: return x - y;
  case Arith::Mul: return x * y;
  case Arith::Div: return x / y;
  case Arith::Max: return std::max(x, y);
  case Arith::Min: return std::min(x, y);
  case Arith::And: return static_cast<double>(i & j);
  case Arith::Or: return static_cast<double>(i | j);
  case Arith::Xor: return static_cast<double>(i ^ j);
  case Arith::Shl: return static_cast<double>(i << j);
  case Arith::Shr: return static_cast<double>(i >> j);
  case Arith::Neg: return -x;
  case Arith::Abs: return std::abs(x);
  case Arith::Not: return static_cast<double>(~i);
  case Arith::Exp: return std::exp(x);
  case Arith::Log: return std::log(x);
  case Arith::Sqrt: return std::sqrt(x);
  case Arith::None: break;
  }
  return y;
}

double rounded(RoundMode mode, double x) {
  return std::array{std::nearbyint(x), std::round(x), std::floor(x), std::ceil(x),
                    std::trunc(x)}[static_cast<int>(mode)];
}

bool holds(CompareMode mode, double x, double y) {
  return std::array{x == y, x != y, x<y, x <= y, x> y, x >= y}[static_cast<int>(mode)];
}

class VectorCase {
public:
  /// `type` is the main operand's.
  VectorCase(Instr modes, DType type, DType resultType)
      : instr(std::move(modes)), info(infoOf(instr.op)), form(infoOf(info.form)), type(type),
        resultType(resultType), rows(info.form == Form::Iota ? 1 : Rows),
        cols(form.tiles[0].extents == Extents::Mask ? roundUp(Cols, 8) : Cols) {}

  Case build() {
    for (int i = 0; i < form.tileCount; ++i)
      instr.tiles.push_back(declare(i));
    if (form.valueScalar >= 0)
      instr.scalars = {isFloat(type) ? k.real(Scalar) : k.number(Scalar)};
    k.barrier();
    k.issue(instr);
    k.barrier();

    const Tile d = k.block.tiles[instr.tiles[0]];
    const int64_t height = *k.block.constantIn(d.validRows);
    const int64_t width = *k.block.constantIn(d.validCols);
    k.issue(k.transfer(Opcode::StoreVec, k.alias(instr.tiles[0], height, width), k.buffer()));
    buffers.emplace_back(d.type, height * width);
    std::vector<double> expected(height * width);
    for (int64_t i = 0; i < height * width; ++i)
      expected[i] = resultAt(i / width, i % width);
    const std::string name =
        std::string(info.name) + " " + std::string(nameOf(type)) + " to " + std::string(nameOf(d.type));
    return {name, k, buffers, Array(d.type, expected).values()};
  }

private:
  /// Small numbers, so that sums and products are exact in any order and in every type.
  double draw(Typing typing, bool isSecond) {
    const auto below = [&](int64_t limit) { return static_cast<double>(random() % limit); };
    if (typing != Typing::Same)
      return below(typing == Typing::Mask ? 256 : cols);
    if (info.form == Form::RowReduce && info.arith == Arith::Mul)
      return below(30) == 0 ? -2 : 1;
    if (isSecond || type == U8 || resultType == U8 || info.arith == Arith::Log || info.arith == Arith::Sqrt)
      return 1 + below(6);
    const double value = 2 * below(6) - 5;
    return isFloat(type) && info.form == Form::Convert ? value * (1 + below(2)) / 4 : value;
  }

  TileId declare(int operand) {
    const OperandInfo &role = form.tiles[operand];
    const Extents extents = role.extents;
    const int64_t height = extents == Extents::Row ? 1 : extents == Extents::Transposed ? cols : rows;
    const int64_t width = extents == Extents::Column       ? 1
                          : extents == Extents::Transposed ? rows
                          : extents == Extents::Mask       ? ceilDiv(cols, 8)
                                                           : cols;
    if (role.role == Role::Scratch) {
      const Tile tmp = scratchFor(instr.op, k.block.tiles[instr.tiles[form.main]]);
      return k.place(tmp, extents == Extents::Same ? rows : tmp.rows,
                     extents == Extents::Same ? cols : tmp.cols);
    }
    const DType own = std::array{type, U8, I32, type, type, resultType}[static_cast<int>(role.typing)];
    const TileId id =
        k.tile(own, height, width, extents == Extents::Column ? Layout::ColMajor : Layout::RowMajor);
    if (role.role == Role::Write)
      return id;
    std::vector<double> values(height * width);
    std::ranges::generate(values, [&] { return draw(role.typing, !inputs.empty()); });
    buffers.emplace_back(own, values);
    inputs.push_back({values, height, width});
    k.issue(k.transfer(Opcode::LoadVec, id, k.buffer()));
    return id;
  }

  /// Of the n-th input, stretched; after the last comes the scalar.
  double at(size_t n, int64_t r, int64_t c) const {
    if (n >= inputs.size())
      return Scalar;
    return inputs[n].values[r % inputs[n].rows * inputs[n].cols + c % inputs[n].cols];
  }

  double resultAt(int64_t r, int64_t c) const {
    double result = at(0, r, c);
    switch (info.form) {
    case Form::ScalarFirst: return evaluate(info.arith, Scalar, result);
    case Form::RowReduce:
      for (int64_t i = 1; i < cols; ++i)
        result = evaluate(info.arith, result, at(0, r, i));
      return result;
    case Form::ColReduce:
      for (int64_t i = 1; i < rows; ++i)
        result = evaluate(info.arith, result, at(0, i, c));
      return result;
    case Form::Convert:
      return !isFloat(resultType) || resultType == type ? rounded(instr.round, result) : result;
    case Form::Compare:
    case Form::CompareS:
      result = 0;
      for (int64_t i = 8 * c + 7; i >= 8 * c; --i)
        result = 2 * result + holds(instr.compare, at(0, r, i), at(1, r, i));
      return result;
    case Form::Select:
    case Form::SelectS: return at(static_cast<int>(at(0, r, c / 8)) >> c % 8 & 1 ? 1 : 2, r, c);
    case Form::Transpose: return at(0, c, r);
    case Form::Gather: return at(0, 0, static_cast<int64_t>(at(1, r, c)));
    case Form::Iota: return static_cast<double>(Scalar + c);
    default: return info.arith == Arith::None ? result : evaluate(info.arith, result, at(1, r, c));
    }
  }

  struct Input {
    std::vector<double> values;
    int64_t rows, cols;
  };

  Instr instr;
  const InstrInfo &info;
  const FormInfo &form;
  DType type, resultType;
  int64_t rows, cols;
  TestKernel k;
  std::vector<Array> buffers;
  std::vector<Input> inputs;
  std::minstd_rand random;
};

std::vector<double> pattern(int64_t size, int64_t period) {
  std::vector<double> values(size);
  for (int64_t i = 0; i < size; ++i)
    values[i] = static_cast<double>(i % period - 3);
  return values;
}

/// A ragged product in two steps of k.
Case cubeCase(DType type, Layout left, Layout right, DType stored) {
  constexpr int64_t M = 19, K = 45, N = 37, Step = 32;
  const Array a(type, pattern(M * K, 7)), b(type, pattern(K * N, 11));
  Case test{"Matmul " + std::string(nameOf(type)), TestKernel(CoreKind::Cube), {a, b, Array(stored, M * N)}};
  TestKernel &k = test.kernel;
  k.target = isNarrowFloat(type) ? TargetKind::A5 : TargetKind::A2A3;
  const TileId matA = k.tile(type, M, K, left, Memory::L1), matB = k.tile(type, K, N, right, Memory::L1);
  const TileId c = k.tile(isFloat(type) ? F32 : I32, M, N, Layout::Fractal, Memory::L0C);
  k.issue(k.transfer(Opcode::LoadMat, matA, k.buffer()));
  k.issue(k.transfer(Opcode::LoadMat, matB, k.buffer()));
  k.handOver(Pipe::MTE2, Pipe::MTE1);
  for (int64_t first = 0; first < K; first += Step) {
    const int64_t depth = std::min(Step, K - first);
    const TileId l0a = k.tile(type, M, depth, Layout::Fractal, Memory::L0A),
                 l0b = k.tile(type, depth, N, Layout::Fractal, Memory::L0B);
    k.issue({Opcode::ExtractLeft, {l0a, matA}, {k.number(0), k.number(first)}});
    k.issue({Opcode::ExtractRight, {l0b, matB}, {k.number(first), k.number(0)}});
    k.handOver(Pipe::MTE1, Pipe::M, k.number(1 + first / Step));
    k.barrier(Pipe::M);
    k.issue({first == 0 ? Opcode::Matmul : Opcode::MatmulAcc, {c, l0a, l0b}});
  }
  k.handOver(Pipe::M, Pipe::FIX);
  Instr store = k.transfer(Opcode::StoreAcc, c, k.buffer());
  store.gm.type = stored;
  k.issue(store);

  std::vector<double> sums(M * N);
  for (int64_t m = 0; m < M; ++m)
    for (int64_t n = 0; n < N; ++n)
      for (int64_t i = 0; i < K; ++i)
        sums[m * N + n] +=
            a[left == Layout::NZ ? m * K + i : i * M + m] * b[right == Layout::NZ ? i * N + n : n * K + i];
  test.expected = Array(stored, sums).values();
  return test;
}

/// A product in two steps, each with one pair of scales for a line. All inputs run along the depth.
Case scaledCase(DType type) {
  constexpr int64_t Lines[] = {19, 37}, K = 4 * ScaleGroup;
  const int64_t step = depthOfScalePair(type);
  Case test{"ScaledMatmul " + std::string(nameOf(type)), TestKernel(CoreKind::Cube)};
  TestKernel &k = test.kernel;
  k.target = TargetKind::A5;
  std::array<std::vector<double>, 2> numbers;
  std::array<std::array<TileId, 2>, 2> steps{};
  for (int side : {0, 1}) {
    const auto tile = [&](DType own, int64_t depth, Memory memory) {
      const Layout layout = memory != Memory::L1 ? Layout::Fractal : side == 0 ? Layout::NZ : Layout::ZN;
      return k.tile(own, side == 0 ? Lines[0] : depth, side == 0 ? depth : Lines[1], layout, memory);
    };
    const auto at = [&](int64_t depth) {
      return std::vector{k.number(side * depth), k.number((1 - side) * depth)};
    };
    Array elements(type == PackedFloats ? F4E2M1 : type, pattern(Lines[side] * K, 5 + 2 * side));
    Array scales(U8, Lines[side] * K / ScaleGroup);
    for (int64_t i = 0; i < Lines[side] * K; ++i) {
      const int exponent = static_cast<int>(i / ScaleGroup % 5) - 2;
      scales.bytes[i / ScaleGroup] = static_cast<std::byte>(127 + exponent);
      numbers[side].push_back(std::ldexp(elements[i], exponent));
    }
    if (type == PackedFloats)
      packCodes(elements.bytes, elements.bytes.data());
    test.buffers.insert(test.buffers.end(), {elements, scales});
    const TileId mat = tile(type, 2 * step, Memory::L1), pairs = tile(I16, 2, Memory::L1);
    k.issue(k.transfer(Opcode::LoadMat, mat, k.buffer()));
    k.issue(k.transfer(side == 0 ? Opcode::LoadLeftScales : Opcode::LoadRightScales, pairs, k.buffer()));
    for (int i : {0, 1}) {
      steps[i][side] = tile(type, step, side == 0 ? Memory::L0A : Memory::L0B);
      k.barrier();
      k.issue({side == 0 ? Opcode::ExtractLeft : Opcode::ExtractRight, {steps[i][side], mat}, at(i * step)});
      k.barrier();
      k.issue({side == 0 ? Opcode::ExtractLeftScales : Opcode::ExtractRightScales,
               {steps[i][side], pairs},
               at(i)});
    }
  }
  const TileId c = k.tile(F32, Lines[0], Lines[1], Layout::Fractal, Memory::L0C);
  for (int i : {0, 1}) {
    k.barrier();
    k.issue({i == 0 ? Opcode::ScaledMatmul : Opcode::ScaledMatmulAcc, {c, steps[i][0], steps[i][1]}});
  }
  k.barrier();
  k.issue(k.transfer(Opcode::StoreAcc, c, k.buffer()));
  test.buffers.emplace_back(F32, Lines[0] * Lines[1]);
  test.expected.resize(Lines[0] * Lines[1]);
  for (int64_t i = 0; i < Lines[0] * Lines[1] * K; ++i)
    test.expected[i / K] +=
        numbers[0][i / K / Lines[1] * K + i % K] * numbers[1][i / K % Lines[1] * K + i % K];
  return test;
}

/// Loads [2][3][5] with its outer axes swapped, and reverses each row on the scalar unit.
Case elementCase(DType type) {
  const Array source(type, pattern(30, 31));
  Case test{"GetValue " + std::string(nameOf(type)), TestKernel(), {source, Array(type, 30)}};
  TestKernel &k = test.kernel;
  const TileId a = k.tile(type, 6, 5), d = k.tile(type, 6, 5);
  k.issue({Opcode::LoadVec,
           {a},
           {},
           {k.buffer(), type, k.number(0), {{k.number(3), k.number(5)}, {k.number(2), k.number(15)}}}});
  k.handOver(Pipe::MTE2, Pipe::S);
  k.loop(k.number(0), k.number(30), [&](Reg i) {
    const Reg row = k.compute(ScalarOp::Mul, k.compute(ScalarOp::FloorDiv, i, k.number(5)),
                              k.number(k.block.tiles[a].cols));
    const Reg col = k.compute(ScalarOp::Mod, i, k.number(5)), value = k.variable("", isFloat(type));
    k.issue({Opcode::GetValue, {a}, {k.compute(ScalarOp::Add, row, col)}, {}, value});
    k.issue({Opcode::SetValue,
             {d},
             {k.compute(ScalarOp::Sub, row, k.compute(ScalarOp::Sub, col, k.number(4))), value}});
  });
  k.handOver(Pipe::S, Pipe::MTE3);
  k.issue(k.transfer(Opcode::StoreVec, d, k.buffer()));
  for (int64_t i = 0; i < 30; ++i)
    test.expected.push_back(source[i / 10 * 5 + i / 5 % 2 * 15 + 4 - i % 5]);
  return test;
}

/// Sorts 128 keys with ties in runs, merges those as `merge` does, and takes the indices.
Case sortCase(Opcode merge) {
  constexpr int64_t Keys = MergedRuns * SortedRun, Words = Keys * RecordWords, List = SortedRun * RecordWords;
  const std::vector<double> keys = pattern(Keys, 11);
  std::vector<double> order(Keys);
  std::iota(order.begin(), order.end(), 0);
  Case test{"SortRuns", TestKernel(), {Array(F32, keys), Array(I32, order), Array(I32, Keys)}};
  TestKernel &k = test.kernel;
  const auto run = [&](Instr instr) {
    k.issue(std::move(instr));
    k.barrier();
  };
  const auto partOf = [&](TileId id, DType type, int64_t first, int64_t words) {
    const TileId part = k.alias(id, 1, words);
    const Reg address = k.number(*k.block.constantIn(k.block.tiles[id].address) + first * sizeOf(type));
    k.block.tiles[part].type = type;
    k.block.tiles[part].cols = words;
    k.block.tiles[part].address = address;
    return part;
  };
  const TileId a = k.tile(F32, 1, Keys), index = k.tile(I32, 1, Keys);
  const TileId runs = k.tile(F32, 1, Words), spare = k.tile(F32, 1, Words);
  run(k.transfer(Opcode::LoadVec, a, k.buffer()));
  run(k.transfer(Opcode::LoadVec, index, k.buffer()));
  run({Opcode::SortRuns, {runs, a, index}});
  if (merge == Opcode::MergeRuns)
    run({merge, {spare, runs}, {k.number(List)}});
  for (int64_t merged = List; merge == Opcode::MergePair && merged < Words; merged += List)
    run({merge,
         {k.alias(runs, 1, merged + List), k.alias(runs, 1, merged), partOf(runs, F32, merged, List),
          spare}});
  run({Opcode::OddLanes, {index, partOf(merge == Opcode::MergeRuns ? spare : runs, I32, 0, Words)}});
  run(k.transfer(Opcode::StoreVec, index, k.buffer()));
  std::ranges::stable_sort(order, std::greater(), [&](double at) { return keys[static_cast<size_t>(at)]; });
  test.expected = order;
  return test;
}

Case evenLanesCase(DType type) {
  constexpr int64_t Lanes = 96;
  const std::vector<double> all = pattern(2 * Lanes, 11);
  Case test{"EvenLanes", TestKernel(), {Array(type, all), Array(type, Lanes)}};
  TestKernel &k = test.kernel;
  const TileId a = k.tile(type, 1, 2 * Lanes), d = k.tile(type, 1, Lanes);
  k.issue(k.transfer(Opcode::LoadVec, a, k.buffer()));
  k.barrier();
  k.issue({Opcode::EvenLanes, {d, a}});
  k.barrier();
  k.issue(k.transfer(Opcode::StoreVec, d, k.buffer()));
  for (int64_t lane = 0; lane < Lanes; ++lane)
    test.expected.push_back(all[2 * lane]);
  return test;
}

void addVectorCases(Opcode op, DType type, std::vector<Case> &cases) {
  const Form form = infoOf(op).form;
  const bool compares = form == Form::Compare || form == Form::CompareS;
  const int modes = form == Form::Convert ? 5 : !compares ? 1 : isFloat(type) ? 6 : 2;
  for (DType to : AllDTypes) {
    for (int mode = 0; mode < modes && (form == Form::Convert ? canConvert(type, to) : to == type); ++mode) {
      const Instr instr{.op = op, .round = RoundMode(mode % 5), .compare = CompareMode(mode)};
      cases.push_back(VectorCase(instr, type, to).build());
      cases.back().name += ", mode " + std::to_string(mode);
    }
  }
}

/// The first 32 rows of a matrix of 48 in the format NZ, times its own corner.
Case panelsCase(DType type) {
  constexpr int64_t Side = 32, StoredRows = 48;
  const int64_t width = BlockBytes / sizeOf(type);
  const Array nz(type, pattern(StoredRows * Side, 7));
  const DType sum = isFloat(type) ? F32 : I32;
  Case test{
      "LoadPanels " + std::string(nameOf(type)), TestKernel(CoreKind::Cube), {nz, Array(sum, Side * Side)}};
  TestKernel &k = test.kernel;
  k.target = isNarrowFloat(type) ? TargetKind::A5 : TargetKind::A2A3;
  const TileId mat = k.tile(type, Side, Side, Layout::NZ, Memory::L1),
               a = k.tile(type, Side, Side, Layout::Fractal, Memory::L0A),
               b = k.tile(type, Side, Side, Layout::Fractal, Memory::L0B),
               c = k.tile(sum, Side, Side, Layout::Fractal, Memory::L0C);
  Instr load = k.transfer(Opcode::LoadPanels, mat, k.buffer());
  load.gm.axes = {{k.number(Side / width), k.number(StoredRows * width)}};
  k.issue(load);
  k.barrier();
  k.issue({Opcode::ExtractLeft, {a, mat}, {k.number(0), k.number(0)}});
  k.issue({Opcode::ExtractRight, {b, mat}, {k.number(0), k.number(0)}});
  k.barrier();
  k.issue({Opcode::Matmul, {c, a, b}});
  k.barrier();
  k.issue(k.transfer(Opcode::StoreAcc, c, k.buffer()));

  const auto at = [&](int64_t row, int64_t col) {
    return nz[(col / width * StoredRows + row) * width + col % width];
  };
  test.expected.assign(Side * Side, 0);
  for (int64_t m = 0; m < Side; ++m)
    for (int64_t n = 0; n < Side; ++n)
      for (int64_t i = 0; i < Side; ++i)
        test.expected[m * Side + n] += at(m, i) * at(i, n);
  return test;
}

} // namespace

std::vector<Case> casesFor(Opcode op) {
  if (op == Opcode::SortRuns || op == Opcode::MergeRuns)
    return {sortCase(Opcode::MergeRuns)};
  if (op == Opcode::EvenLanes)
    return {evenLanesCase(I16), evenLanesCase(I32)};
  if (op == Opcode::OddLanes || op == Opcode::MergePair)
    return {sortCase(Opcode::MergePair)};
  if (op == Opcode::LoadPanels)
    return {panelsCase(F32), panelsCase(BF16), panelsCase(I8), panelsCase(F8E4M3)};
  if (op >= Opcode::LoadLeftScales && op <= Opcode::ScaledMatmulAcc)
    return {scaledCase(F8E4M3), scaledCase(F8E5M2), scaledCase(PackedFloats)};
  std::vector<Case> cases;
  const FormInfo &form = formOf(op);
  for (DType type : AllDTypes) {
    if (!infoOf(op).accepts(type) || (type == PackedFloats && form.tiles[0].memory != Memory::UB))
      continue;
    if (form.tiles[0].memory == Memory::UB) {
      if (infoOf(op).pipe == Pipe::V || op == Opcode::Iota)
        addVectorCases(op, type, cases);
      else
        cases.push_back(elementCase(type));
    } else if (op == Opcode::StoreAcc) {
      for (DType stored : type == F32 ? std::vector{F16, BF16} : std::vector{I32})
        cases.push_back(cubeCase(type == F32 ? F16 : I8, Layout::NZ, Layout::NZ, stored));
    } else {
      cases.push_back(cubeCase(type,
                               op == Opcode::ExtractLeft || op == Opcode::LoadMat ? Layout::ZN : Layout::NZ,
                               op == Opcode::ExtractRight || op == Opcode::LoadMat ? Layout::ZN : Layout::NZ,
                               isFloat(type) ? F32 : I32));
    }
  }
  return cases;
}

} // namespace ptoc::isa
