#include "Frontend/Syntax/Suggest.h"

#include "Support/DType.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace ptoc::frontend {
namespace {

struct Row {
  llvm::StringLiteral words; ///< With spaces between them.
  llvm::StringLiteral text;
};

constexpr Row SyntaxAdvice[] = {
    {"**", "write pow(a, b)"},
    {"&&", "write `and`, or & for tensors"},
    {"||", "write `or`, or | for tensors"},
    {"!", "write `not`, or ~ for tensors"},
    {"+= -= *= /= //= %= &= |= ^= @= <<= >>=",
     "write it out: `a = a + b`, or `buf[:] = buf + b` for a buffer"},
    {"? if", "choose between values with where(c, a, b), or use an `if` statement"},
    {"->", "results are not declared: a kernel writes its `out` parameters, and a helper just returns"},
    {"// /", "a comment starts with #"},
    {"elif", "write `else if`"},
    {"is", "compare with == or !=, as in `gamma != none`"},
    {"while", "write `for i in loop(bound) { if condition { ... } }`"},
    {"break continue", "put the rest of the loop's body under an `if`"},
    {"pass", "a block may be empty: { }"},
    {"import from", "operations need no import; read another file with `include \"file.pto\"`"},
    {"assert", "write assert(condition, \"text\")"},
    {"lambda", "declare a helper with `def`"},
    {"for", "build a list in a loop: `for i in range(n) { items = items + [item] }`"},
    {"let var", "bind a name with `name = value`"},
};

constexpr Row Renamed[] = {
    {"True", "true"},
    {"False", "false"},
    {"None null", "none"},
    {"DT_FP32 FP32 fp32 float", "f32"},
    {"DT_FP16 FP16 fp16 half", "f16"},
    {"DT_BF16", "bf16"},
    {"DT_FP8E4M3 fp8 f8", "f8e4m3"},
    {"DT_FP8E5M2", "f8e5m2"},
    {"DT_FP8E8M0", "f8e8m0"},
    {"DT_HF8", "hif8"},
    {"DT_FP4_E2M1 DT_FP4_E2M1X2 fp4 f4", "f4e2m1"},
    {"long", "i64"},
    {"CAST_RINT", "\"rint\""},
    {"CAST_ROUND", "\"round\""},
    {"CAST_FLOOR", "\"floor\""},
    {"CAST_CEIL", "\"ceil\""},
    {"CAST_TRUNC", "\"trunc\""},
    {"Tensor empty", "tensor(shape, dtype)"},
    {"to astype", "cast(x, dtype)"},
    {"cat concatenate", "concat(list, dim)"},
    {"clamp", "clip(x, lo, hi)"},
    {"cdiv", "ceil_div(a, b)"},
    {"greater", "gt(a, b)"},
    {"leaky_relu", "lrelu(x, negative_slope)"},
    {"conv1d conv2d conv3d", "conv(x, weight, out_dtype, strides, paddings, dilations)"},
    {"dot mm bmm", "matmul(a, b)"},
    {"expand broadcast_to", "expand_clone(x, shape)"},
    {"sort", "`values, indices = topk(x, x.shape[-1], largest=false)`"},
    {"bitwise_and", "a & b"},
    {"bitwise_or", "a | b"},
    {"bitwise_xor", "a ^ b"},
    {"logical_xor", "(a != 0) ^ (b != 0)"},
    {"bitwise_not", "~x"},
    {"bitwise_left_shift", "a << b"},
    {"bitwise_right_shift", "a >> b"},
    {"size", "x.shape"},
    {"ndim dim", "len(x.shape)"},
    {"T", "transpose(x, -2, -1)"},
    {"append", "items = items + [item]"},
};

constexpr Row Dropped[] = {
    {"cond", "write the condition itself: `if i < n { ... }`"},
    {"DYNAMIC", "name the size, as in f32[N, 64]: a new name is a dynamic size"},
    {"Element SymbolicScalar symbolic_scalar int as_variable", "use the scalar itself: it needs no wrapper"},
    {"item", "index every axis of an integer or bool tensor to get a scalar, as in t[0]"},
    {"set_pass_options set_runtime_options set_codegen_options set_host_options set_operation_options "
     "set_matrix_size set_debug_options contiguous",
     "remove this call: the compiler makes that choice"},
    {"pass_verify_print printf", "write print(...), which prints at run time"},
    {"pass_verify_save", "write the value to an `out` parameter, and save that with --out"},
    {"set_verify_options set_verify_golden_data",
     "remove this call, and run with --verify=passes or --expect"},
};

llvm::StringRef lookUp(llvm::ArrayRef<Row> rows, llvm::StringRef word) {
  for (const Row &row : rows)
    for (llvm::StringRef rest = row.words; !rest.empty(); rest = rest.split(' ').second)
      if (rest.split(' ').first == word)
        return row.text;
  return {};
}

bool isTransposition(llvm::StringRef a, llvm::StringRef b) {
  return a.size() == b.size() && a.size() > 2 && std::is_permutation(a.begin(), a.end(), b.begin()) &&
         a.edit_distance(b) == 2;
}

} // namespace

llvm::StringRef syntaxAdvice(llvm::StringRef token) { return lookUp(SyntaxAdvice, token); }

std::string foreignNameAdvice(llvm::StringRef name) {
  // PyPTO's DT_UINT8 is NumPy's uint8.
  const std::string lowered = name.drop_front(name.starts_with("DT_") ? 3 : 0).lower();
  if (const std::optional<DType> dtype = parseDType(lowered, &DTypeInfo::libraryName))
    return "write " + std::string(nameOf(*dtype));
  if (llvm::is_contained({"f64", "float64", "double", "u64", "uint64"}, llvm::StringRef(lowered))) {
    const auto names = llvm::map_range(AllDTypes, [](DType dtype) { return llvm::StringRef(nameOf(dtype)); });
    return "the element types are " + llvm::join(names, ", ");
  }
  const llvm::StringRef spelling = lookUp(Renamed, name);
  return spelling.empty() ? lookUp(Dropped, name).str() : "write " + spelling.str();
}

std::string spellingAdvice(llvm::StringRef name, llvm::ArrayRef<llvm::StringRef> candidates) {
  constexpr size_t LongestCompared = 100;
  if (name.size() > LongestCompared)
    return {};
  const unsigned allowed = std::min<unsigned>(name.size() / 3, 3);
  std::pair<unsigned, llvm::StringRef> best{allowed + 1, {}};
  for (llvm::StringRef candidate : candidates)
    if (candidate.size() <= name.size() + allowed && !candidate.starts_with("__"))
      best = std::min(best, {isTransposition(name, candidate) ? 1 : name.edit_distance_insensitive(candidate),
                             candidate});
  return best.second.empty() ? "" : "did you mean '" + best.second.str() + "'?";
}

bool isPythonModule(llvm::StringRef name) {
  constexpr llvm::StringLiteral Modules[] = {"pypto", "pto", "torch", "np", "numpy", "math", "tl", "F"};
  return llvm::is_contained(Modules, name);
}

} // namespace ptoc::frontend
