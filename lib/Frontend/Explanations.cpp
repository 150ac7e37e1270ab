// What `ptoc explain` says. Tests compile each example, and keep docs/errors.md equal to this table.
#include "Frontend/Explain.h"

#include <algorithm>

namespace ptoc {
namespace {

using enum ErrorCode;

// clang-format off
constexpr Explanation Explanations[] = {
{BadText, "The source is not UTF-8, or its code holds a character that is not ASCII, such as full-width "
  "punctuation or a non-breaking space. Comments and strings may be in any script.", R"(
kernel k(x: f32[8], out y: f32[8]) {
  y[:] = maximum(x，0.0)
})", R"(
kernel k(x: f32[8], out y: f32[8]) {
  y[:] = maximum(x, 0.0)
})"},
{BadSyntax, "The text does not follow the grammar. Expressions are Python's, but blocks are in braces, and there "
  "is no `+=`, `**`, `elif` or `while`. Or a `#line` directive lacks a positive number or a quoted name.", R"(
kernel k(x: f32[8], inout y: f32[8]) {
  y[:] += x
})", R"(
kernel k(x: f32[8], inout y: f32[8]) {
  y[:] = y + x
})"},
{BadCall, "A call has too few or too many arguments, an unknown keyword, or an argument of the wrong kind; or what "
  "is called is no operation or helper. `valid_shape` always needs its keyword.", R"(
kernel k(x: f32[32], n: int, out y: f32[8]) {
  y[:] = view(x, [8], [0], [n])
})", R"(
kernel k(x: f32[32], n: int, out y: f32[8]) {
  y[:] = view(x, [8], [0], valid_shape=[n])
})"},
{UnknownName, "A name is misspelt, is spelt as in PyPTO, or was bound in a run-time loop or branch that has "
  "ended; or `-D` names no constant of the program.", R"(
kernel k(x: f16[8], out y: f32[8]) {
  y[:] = cast(x, DT_FP32)
})", R"(
kernel k(x: f16[8], out y: f32[8]) {
  y[:] = cast(x, f32)
})"},
{Redefinition, "Two constants or helpers, two kernels, or two parameters have one name. An included file counts "
  "as part of the file that includes it.", R"(
const N = 8
const N = 16
kernel k(out y: f32[N]) { y[:] = 1.0 })", R"(
const N = 8  # -D N=16 replaces it
kernel k(out y: f32[N]) { y[:] = 1.0 })"},
{FileAccess, "A file cannot be found, read or written. An `include` is looked up beside the file that holds it, "
  "then in each `-I` folder."},
{LimitExceeded, "The program passes a limit: 16 MiB of source, nesting 256 deep, or 1,000,000 operations after "
  "`range` loops are unrolled and helpers inlined.", R"(
kernel k(inout y: f32[8]) {
  for i in range(2000000) { y[:] = y + 1.0 }
})", R"(
kernel k(inout y: f32[8]) {
  for i in loop(2000000) { y[:] = y + 1.0 }
})"},
{BadUsage, "The command line has an unknown option, a value that its option does not take, or options that "
  "cannot go together. `ptoc --help` lists them. The exit status is 2. From `ptoc.pypto`, it names a part of "
  "PyPTO or of Python that ptoc does not support."},
{InvalidType, "Element types do not agree, or an operation does not take this type. Nothing is promoted: the "
  "tensors of an operation have one type, and an integer tensor takes no float in arithmetic. Only a "
  "product can mix types: `u8` with `i8`, and `f8e4m3` with `f8e5m2`.", R"(
kernel k(a: f32[8], b: f16[8], out y: f32[8]) {
  y[:] = a + b
})", R"(
kernel k(a: f32[8], b: f16[8], out y: f32[8]) {
  y[:] = a + cast(b, f32)
})"},
{InvalidValue, "Ranks, sizes or values do not agree: shapes that do not broadcast, a list of the wrong length, no "
  "such axis, a number that does not fit, division by zero, or a false `assume_divisible`. Dynamic sizes are "
  "checked when the kernel runs.", R"(
kernel k(x: f32[4, 8], out y: f32[4, 8]) {
  y[:] = x / sum(x, -1)
})", R"(
kernel k(x: f32[4, 8], out y: f32[4, 8]) {
  y[:] = x / sum(x, -1, keepdim=true)
})"},
{NotConstant, "Something that the compiler must know depends on the run: the bounds of `range`, an index into a "
  "list, an axis, the step of a slice, a tile hint, or whether a helper returns.", R"(
kernel k(x: f32[N, 8], out y: f32[N, 8]) {
  for i in range(N) { y[i] = x[i] }
})", R"(
kernel k(x: f32[N, 8], out y: f32[N, 8]) {
  for i in loop(N) { y[i] = x[i] }
})"},
{CarriedName, "A run-time loop or branch rebinds a name from outside it. Names carry nothing from one trip to the "
  "next or out of a branch; buffers do.", R"(
kernel k(x: f32[N, 8], out y: f32[8]) {
  total = zeros([8], f32)
  for i in loop(N) { total = total + x[i] }
  y[:] = total
})", R"(
kernel k(x: f32[N, 8], out y: f32[8]) {
  total = tensor([8], f32)
  total[:] = 0.0
  for i in loop(N) { total[:] = total + x[i] }
  y[:] = total
})"},
{AssertionFailed, "The condition of an `assert` is false. A constant one fails at compile time, any other when "
  "the kernel gets there.", R"(
const D = 63
kernel k(x: f32[D], out y: f32[D // 2]) {
  assert(D % 2 == 0, "D must be even")
  y[:] = x[D // 2:D // 2 * 2] - x[:D // 2]
})", R"(
const D = 64
kernel k(x: f32[D], out y: f32[D // 2]) {
  assert(D % 2 == 0, "D must be even")
  y[:] = x[D // 2:D // 2 * 2] - x[:D // 2]
})"},
{Divergence, "A collective is under a branch or in a loop that depends on `rank()`, so some ranks would wait "
  "for others that never come. Call it on every rank, and branch on what is done with the result.", R"(
kernel k(x: f32[8], out y: f32[8]) {
  if rank() == 0 { y[:] = all_reduce(x) }
})", R"(
kernel k(x: f32[8], out y: f32[8]) {
  total = all_reduce(x)
  if rank() == 0 { y[:] = total }
})"},
{OutputNotWritten, "An `out` parameter is never written, or the name of an output is rebound. `y = ...` only "
  "gives the name a new meaning; `y[:] = ...` and `assemble` write.", R"(
kernel k(x: f32[8], out y: f32[8]) {
  y = x + 1.0
})", R"(
kernel k(x: f32[8], out y: f32[8]) {
  y[:] = x + 1.0
})"},
{InvalidGraph, "Graph text does not parse, or breaks a rule of its stage. Text that `--emit` printed is valid "
  "until it is edited; docs/ir.md has the rules."},
{BadPassList, "`--passes` or `--disable-pass` names no pass, leaves out one that is required, or gives an order "
  "that cannot work. `--list-passes` shows them. The exit status is 2."},
{ForcedCopy, "A warning. A snapshot of a buffer is still needed after the buffer is written, so it has to be "
  "copied, and the copy may exceed 1 MiB. Or, for an NPU, the host has to fetch an element from the device; or a "
  "strided tensor is written through a dense copy. The result is right either way.", R"(
kernel k(inout state: f32[N, 1024], out y: f32[N, 1024]) {
  old = state
  state[:] = 0.0
  y[:] = old
})", R"(
kernel k(inout state: f32[N, 1024], out y: f32[N, 1024]) {
  y[:] = state
  state[:] = 0.0
})"},
{CompilerBug, "ptoc broke one of its own rules; the program is not at fault. The message names the pass and a "
  "way to reproduce it. The exit status is 70."},
{ToolFailed, "A program that ptoc runs, such as the C compiler for the host target, is missing or failed. The "
  "message has its output."},
{IllegalBlock, "A block does something that the target cannot: it has an instruction with the wrong types, layout "
  "or alignment, or does not fit on chip. Edited graph text can cause this; source should not."},
{BadModule, "A .ptom module or a compiled binary is truncated, damaged, or from a later release of ptoc. Compile "
  "it again."},
{BadArgument, "An argument of a launch is missing or does not match the kernel's signature: its element type, its "
  "rank, a fixed size, or a dynamic size that another input gave differently. The last size of a tensor of "
  "four-bit elements must be even."},
{BadTensorFile, "A .npy or .safetensors file is truncated, contradicts its own header, or holds an element type "
  "that ptoc does not have."},
{DeviceUnavailable, "The chosen device cannot run this module here: its SDK or its hardware is missing, or the "
  "module was compiled for another target or CPU."},
{Hazard, "The simulator or the emulator found accesses that nothing orders, or another fault that hardware "
  "would show only sometimes. The exit status is 3."},
{Mismatch, "With `--expect` or `--verify`, an output differs by more than `--rtol` and `--atol` allow. The message "
  "gives the count, the worst element and the box that holds them. The exit status is 3."},
{RanksDisagree, "The ranks came to different collectives, or to one collective with different sizes, or one came "
  "to the end of the kernel while another still had a collective to do. The message shows where each was."},
{RankLost, "A rank died, or did not come to a collective within the time-out, or the engine failed. The "
  "communicator cannot be used again."},
{OutOfMemory, "A tensor or the workspace needs more memory than there is, or than `--max-workspace-kb` allows. "
  "Work on tiles in a loop, so that temporaries are small, or lower `--stitch-max`."},
{NoProducer, "A local buffer is read where no write can have reached it, or where only a later write in its loop "
  "can and no run-time branch guards the read.", R"(
kernel k(x: f32[N, 8], out y: f32[8]) {
  acc = tensor([8], f32)
  for i in loop(N) { acc[:] = acc + x[i] }
  y[:] = acc
})", R"(
kernel k(x: f32[N, 8], out y: f32[8]) {
  acc = tensor([8], f32)
  acc[:] = 0.0
  for i in loop(N) { acc[:] = acc + x[i] }
  y[:] = acc
})"},
{TileHintAdjusted, "A warning. A tile hint is misaligned, too large for on-chip memory, or of another rank than "
  "the operation, so the shape in the message was used. Without a hint the compiler chooses.", R"(
kernel k(x: f32[512, 4096], out y: f32[512, 4096]) {
  set_vec_tile_shapes(512, 4096)
  y[:] = x + 1.0
})", R"(
kernel k(x: f32[512, 4096], out y: f32[512, 4096]) {
  set_vec_tile_shapes(2, 4096)
  y[:] = x + 1.0
})"},
{MatmulShape, "The left operand of a matmul has not as many columns as the right one has rows, after `a_trans` "
  "and `b_trans`.", R"(
kernel k(x: f16[16, 64], w: f16[32, 64], out y: f32[16, 32]) {
  y[:] = matmul(x, w, f32)
})", R"(
kernel k(x: f16[16, 64], w: f16[32, 64], out y: f32[16, 32]) {
  y[:] = matmul(x, w, f32, b_trans=true)
})"},
{ViewOutOfRange, "An offset or an index is outside its tensor. A window may overhang the end, but must start "
  "inside, unless it is empty. What cannot be known at compile time is checked when the kernel runs.", R"(
kernel k(x: f32[16, 64], out y: f32[8, 64]) {
  y[:] = view(x, [8, 64], [16, 0])
})", R"(
kernel k(x: f32[16, 64], out y: f32[8, 64]) {
  y[:] = view(x, [8, 64], [8, 0])
})"},
{ValidShapeLost, "After this `reshape`, `concat` or reversed slice the valid elements would not form a box "
  "that starts at index 0. Or a `conv` has channels or weights that are not valid. `fillpad` makes the whole shape valid.", R"(
kernel k(x: f32[4, 5], out y: f32[32]) {
  y[:] = reshape(view(x, [4, 8], [0, 0]), [32])
})", R"(
kernel k(x: f32[4, 5], out y: f32[32]) {
  y[:] = reshape(fillpad(view(x, [4, 8], [0, 0])), [32])
})"},
{WriteToValue, "A write goes to a view, another value or a read-only parameter. Only `out` and `inout` parameters "
  "and buffers from `tensor(...)` can change. To write one in another shape, use `alias`.", R"(
kernel k(inout y: f32[16, 64]) {
  top = view(y, [8, 64], [0, 0])
  top[:] = 0.0
})", R"(
kernel k(inout y: f32[16, 64]) {
  y[0:8] = 0.0
})"},
{ValidNarrowed, "A warning from `--strict-valid`: a write was clipped, or operands with unequal valid extents met "
  "and the lesser one was used. That is legal, and usual for a tail tile; elsewhere it may be a lost length."},
};
// clang-format on

static_assert(std::ranges::equal(Explanations, AllErrorCodes, {}, &Explanation::code),
              "each code needs an entry, in the order of ErrorCodes.def");

} // namespace

const Explanation &explanationOf(ErrorCode code) { return Explanations[static_cast<int>(code)]; }

} // namespace ptoc
