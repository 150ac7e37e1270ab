#pragma once

#include "Support/DType.h"
#include "Target/Ascend/Isa/Machine.h"

#include <initializer_list>
#include <span>

/// The part of PTO-ISA that ptoc uses, with the limits of the A2/A3 device headers.
namespace ptoc::isa {

enum class Opcode : uint8_t {
#define PTOC_INSTR(Enumerator, ...) Enumerator,
#include "Target/Ascend/Isa/Instructions.def"
};

inline constexpr Opcode AllOpcodes[] = {
#define PTOC_INSTR(Enumerator, ...) Opcode::Enumerator,
#include "Target/Ascend/Isa/Instructions.def"
};

/// A tile is stored as lines: rows for `RowMajor` and `NZ`, columns for `ColMajor` and `ZN`.
enum class Layout : uint8_t {
  RowMajor, ///< UB. `cols` is the pitch, a multiple of 32 bytes.
  ColMajor, ///< UB. A column vector: `cols` is 1, and `rows` a multiple of 32 bytes.
  NZ,       ///< L1. `rows` is a multiple of 16, and `cols` of 32 bytes.
  ZN,       ///< L1, for a matrix that GM holds transposed. `rows` is a multiple of 32 bytes, `cols` of 16.
  Fractal,  ///< L0A (sized as `NZ`), L0B (as `ZN`), L0C (multiples of 16). Packed to its valid extents,
            ///< so it must be read with those that it was written with.
};

/// Operands and meaning. Below, `Instr::tiles` come before the semicolon and `Instr::scalars` after it.
/// Unless a line says otherwise, tiles are `RowMajor` in UB with one type and equal valid extents (their
/// pitches may differ), and only the valid region of `d` is written. `tmp` is sized by `scratchFor`.
/// No valid extent may be zero: branch around the instruction.
enum class Form : uint8_t {
  /// (d) from `Instr::gm`; `d` may be `ColMajor`. Fewer than 4096 rows of capacity if `RowMajor`.
  LoadVec,
  /// (a) to `Instr::gm`; `a` may be `ColMajor`. Writes exactly the valid elements.
  StoreVec,
  /// (d) from `Instr::gm`, which has one axis, with a stride of at most 65535. `d` is `NZ` or `ZN` in L1.
  LoadMat,
  /// (d) from `Instr::gm`, which is in the format NZ already: its one axis counts panels, each 32 bytes of
  /// every row. `d` is `NZ`, and its valid extents are multiples of 16 rows and of 32 bytes.
  LoadPanels,
  /// (c) to `Instr::gm`, which has one axis. f32 may become f16 or bf16, rounded to nearest even.
  StoreAcc,
  /// (d, a; row, col): `d` in L0A, or L0B, takes the window of `a` (in L1) at that offset. The window's
  /// capacity lies within `a`'s. Offsets and capacities that are multiples of 16, or 32 for i8, always do.
  ExtractLeft,
  ExtractRight,
  /// (c, a, b): `c = a @ b` or `c += a @ b`, in L0C, L0A and L0B. `c` is f32, or i32 for i8. The valid
  /// extents are m x n, m x k and k x n, each at most 4095. Each sum is a chain of f32 FMAs, in order of k.
  /// In a scaled product, `a` and `b` count with their scales, and k is a multiple of `depthOfScalePair`.
  Matmul,
  MatmulAcc,
  /// (d) from `Instr::gm`, which has one axis. Each element is a pair of `f8e8m0` scales, and `d` lies like
  /// its operand but has a pair for each `depthOfScalePair`. Its layout tells only which lines GM has; the
  /// device orders it otherwise, so it is written and read as a whole.
  LoadScales,
  /// (d, s; row, col): gives the operand `d` the scales at that offset of `s`, until `d` is written again.
  /// They go to a memory beside L0, at an address that follows from `d`'s. The offset across the depth is a
  /// multiple of 16.
  ExtractLeftScales,
  ExtractRightScales,

  // In the next five, a row of a tile that has several is at most 255 repeats long. In those with one source,
  // `d` and `a` have one capacity if either has over 255 rows or a pitch of over 255 blocks, or one row each.
  Unary,       ///< (d, a)
  Binary,      ///< (d, a, b). A shift count outside [0, bits) gives garbage; `Shr` keeps the sign.
  BinaryTmp,   ///< (d, a, b, tmp). `tmp` has `a`'s valid extents.
  WithScalar,  ///< (d, a; s): `a op s`.
  ScalarFirst, ///< (d, a; s): `s op a`.
  RowReduce,   ///< (d, a, tmp). `d` has one valid column, and may be `ColMajor`. f16 is summed in f16.
  ColReduce,   ///< (d, a). `d` has one valid row.
  RowExpand,   ///< (d, v): `d[r, c] = v[r, 0]`. `v` may be `ColMajor`. Slow: prefer `WithColumn`.
  WithColumn,  ///< (d, a, v, tmp): `a[r, c] op v[r, 0]`. `v` is `ColMajor`.
  ColExpand,   ///< (d, v): `d[r, c] = v[0, c]`.
  WithRow,     ///< (d, a, v): `a[r, c] op v[0, c]`.
  /// (d, a), with `Instr::round`, for the pairs of `canConvert`. From a float to an integer it always
  /// saturates, and NaN gives 0. A narrowed integer keeps its low bits unless `Instr::saturate`.
  /// f32 to f32 rounds to a whole number.
  Convert,
  /// (m, a, b) and (m, a; s), with `Instr::compare`; i32 has only `Eq` and `Ne`. The mask `m` is u8 with one
  /// bit for each element, lowest first: `a`'s valid rows, and ceil(valid columns / 8). The rest of each of
  /// those rows of `m` is clobbered. Each row is read in whole repeats, which must lie inside UB.
  Compare,
  CompareS,
  Select,  ///< (d, m, a, b, tmp): `m ? a : b`.
  SelectS, ///< (d, m, a, tmp; s): `m ? a : s`. The scalar unit puts `s` in `tmp`.
  Fill,    ///< (d; s). `d` may be `ColMajor`.
  Move,    ///< (d, a), of equal capacity. `Or(d, a, a)` on integer aliases copies between pitches.
  /// (d, a, tmp). Slow unless `d`'s pitch is a multiple of 16 elements (32 for bytes).
  Transpose,
  /// (d, a, index, tmp): `d[r, c]` is the element number `index[r, c]` (i32) of `a`, counted along its
  /// pitch; that must be inside `a`'s capacity. `a` has any valid extents; `tmp` has `d`'s.
  Gather,
  // In the next four, the capacity of each tile is one row. A record is a key and then an i32 index. A sorted
  // list of records has the greatest key first. No key may be NaN, and -0 may or may not tie with +0.
  HalfOfLanes, ///< (d, a): `d[0, c] = a[0, 2c + firstLaneOf(opcode)]`.
  /// (d, keys, index), where the last two have one capacity: a sorted list for each `SortedRun` keys, of
  /// which there are at most 255. The lower index wins a tie.
  SortRuns,
  /// (d, a; length): merges each `MergedRuns` neighbouring lists of `length` columns, a multiple of 64. There
  /// are at most 255 such groups, and `MaxMergedRecords` in a list. The earlier list wins a tie.
  MergeRuns,
  /// (d, a, b, tmp): merges two lists of any lengths in the same way. `d` may overlap them.
  MergePair,
  Iota, ///< (d; start): `d[0, c] = start + c`. The capacity of `d` is one row.
  /// (a; index) into `Instr::result`, and (d; index, value). The index is `row * cols + col`, within the
  /// valid region; the tile may be `ColMajor`. For ordering, these touch the whole valid region.
  GetValue,
  SetValue,
  /// (): the element of any type at `Instr::gm`, which has no axes, into `Instr::result`. It is no DMA: the
  /// scalar unit reads through its cache, so the task must not write that buffer.
  LoadScalar,
  /// (; id), with `Instr::from` and `Instr::to`. In program order each event alternates set, wait, set, ...
  /// and ends with a wait. What is issued on `to` after the wait follows what was issued on `from` before the
  /// set.
  /// A wait on `S` holds back everything that is issued later.
  Flag,
  /// (; id), in a mixed task. A signal follows what was issued on `Instr::from`, and reaches each core of the
  /// other side. A wait, whose `from` is `S`, holds back everything until it has a signal from each of those.
  CrossCoreFlag,
  /// On `Instr::from`, which may be `All`. Unless `Machine::isInOrder`, a pipe needs one, or a chain of
  /// flags,
  /// between its own conflicting instructions.
  Barrier,
};

/// Results are rounded to the tile's type, and integers wrap. `Max` and `Min` pass NaN on.
// clang-format off
enum class Arith : uint8_t { None, Add, Sub, Mul, Div, Max, Min, And, Or, Xor, Shl, Shr, Neg, Abs, Not, Exp, Log, Sqrt };
// clang-format on
enum class RoundMode : uint8_t { Rint, Round, Floor, Ceil, Trunc };
enum class CompareMode : uint8_t { Eq, Ne, Lt, Le, Gt, Ge };

inline constexpr std::string_view LayoutNames[] = {"RowMajor", "ColMajor", "NZ", "ZN", "Fractal"};
inline constexpr std::string_view RoundModeNames[] = {"RINT", "ROUND", "FLOOR", "CEIL", "TRUNC"};
inline constexpr std::string_view CompareModeNames[] = {"EQ", "NE", "LT", "LE", "GT", "GE"};

/// A set of enumerators, as bits.
template <class... Enum>
constexpr uint32_t setOf(Enum... members) {
  return ((1U << static_cast<int>(members)) | ...);
}

/// On the cube, each element of this type is two `f4e2m1` that follow one another along the depth.
inline constexpr DType PackedFloats = DType::U8;
/// Whether only a machine that `multipliesNarrowFloats` has this type on its cube.
constexpr bool isNarrowFloat(DType type) {
  return type == DType::F8E4M3 || type == DType::F8E5M2 || type == PackedFloats;
}
/// How many elements of an operand one pair of scales covers.
constexpr int64_t depthOfScalePair(DType type) { return type == PackedFloats ? ScaleGroup : 2 * ScaleGroup; }
constexpr bool isScaledProduct(Opcode op) {
  return op == Opcode::ScaledMatmul || op == Opcode::ScaledMatmulAcc;
}
constexpr bool extractsScales(Form form) {
  return form == Form::ExtractLeftScales || form == Form::ExtractRightScales;
}

/// Without `InPlace`, what an instruction writes overlaps none of its other operands. Scratch never does.
enum Trait : uint8_t {
  InPlace = 1,     ///< `d` may be the very same elements as a source of its shape and element size.
  WholeBlocks = 2, ///< Clobbers the rest of the last 32-byte block of each line of `d`.
  BytePairs = 4,   ///< As `WholeBlocks`, for one-byte types only.
  /// If the C++ type of `d` says that all its columns are valid, the headers cut the number of rows and each
  /// pitch to 8 bits. See `needsDynamicColumns`.
  ByteFields = 8,
};

/// No instruction clobbers a `Read` operand. `Scratch` is written, anywhere in its capacity.
enum class Role : uint8_t { Read, Write, Update, Scratch };
/// An operand's valid extents, given those of the form's main operand.
enum class Extents : uint8_t { Same, Column, Row, Mask, Transposed, Halved, Other };
/// An operand's type, given that of the form's main operand.
enum class Typing : uint8_t { Same, Mask, Index, Partner, Scalable, Other };

struct OperandInfo {
  Role role = Role::Read;
  Extents extents = Extents::Same;
  Typing typing = Typing::Same;
  uint32_t layouts = setOf(Layout::RowMajor);
  Memory memory = Memory::UB;
  /// The scalar unit writes it as the instruction is issued, and waits for no pipe. So earlier accesses to it
  /// must be ordered before `S` too. Later ones need only follow the instruction's own pipe.
  bool isWrittenAtIssue = false;
};

inline constexpr int MaxTiles = 5, MaxScalars = 2;

inline constexpr int64_t RecordWords = 2, SortedRun = 32, MergedRuns = 4, MaxMergedRecords = 4095;

struct FormInfo {
  int tileCount = 0;
  std::array<OperandInfo, MaxTiles> tiles;
  int main = 0; ///< The tile whose type `InstrInfo::types` lists.
  int scalarCount = 0;
  int valueScalar = -1; ///< The scalar that is an element, if any. The others are integers.
  bool readsGm = false, writesGm = false;
};

/// head + slope * repeats + perRow * rows + perElement * elements + tail; a copy takes bytes / rate.
struct CostInfo {
  int head = 0, slope = 0, tail = 0, perRow = 0, perElement = 0;
  Path path = Path::None;
};

struct InstrInfo {
  std::string_view name;     ///< The enumerator.
  std::string_view spelling; ///< In PTO-ISA.
  Form form;
  Arith arith;
  Pipe pipe;
  uint32_t types; ///< `Bool` is never among them: it is stored as u8.
  uint8_t traits;
  CostInfo cost;

  bool accepts(DType type) const { return types & setOf(type); }
  bool isSync() const { return form == Form::Flag || form == Form::CrossCoreFlag || form == Form::Barrier; }
};

const InstrInfo &infoOf(Opcode op);
const FormInfo &infoOf(Form form);
inline const FormInfo &formOf(Opcode op) { return infoOf(infoOf(op).form); }
std::optional<Opcode> findOpcode(Form form, Arith arith);

/// The device headers compile any other pair too, and convert nothing.
constexpr bool canConvert(DType from, DType to) {
  using enum DType;
  switch (from) {
  case F32: return setOf(to) & setOf(F32, F16, BF16, I16, I32, I64);
  case F16: return setOf(to) & setOf(F32, I8, U8, I16, I32);
  case BF16:
  case I64: return setOf(to) & setOf(F32, I32);
  case I8:
  case U8: return to == F16;
  case I16: return setOf(to) & setOf(F16, F32);
  case I32: return setOf(to) & setOf(F32, I16, I64);
  default: return false;
  }
}

constexpr int firstLaneOf(Opcode halfOfLanes) { return halfOfLanes == Opcode::OddLanes ? 1 : 0; }

} // namespace ptoc::isa
