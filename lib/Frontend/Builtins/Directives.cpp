// Calls that compute no tensor: hints, labels, assertions and questions about loops.
#include "Frontend/Builtins/Builtins.h"
#include "Frontend/Builtins/Operations.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

llvm::SmallVector<int64_t> tileSizes(Invocation &call, llvm::StringRef parameter) {
  llvm::SmallVector<int64_t> sizes = call.constants(parameter);
  for (int64_t size : sizes)
    if (size < 1)
      call.emitter.fail(ErrorCode::InvalidValue, "'", call.emitter.operation,
                        "' needs positive sizes, but got ", size,
                        Fix{"give a size of 1 or more, or remove the call and the compiler chooses"});
  return sizes;
}

Object setVectorTiles(Invocation &call) {
  const auto sizes = tileSizes(call, "sizes");
  call.emitter.vectorHint = call.emitter.program.saveHint({sizes.begin(), sizes.end()});
  return {};
}

Object setCubeTiles(Invocation &call) {
  const auto sizesFor = [&](llvm::StringRef parameter) {
    if (call.list(parameter).size() != 2)
      call.refuse(parameter, "a list of two sizes, for L0 and L1,");
    const auto sizes = tileSizes(call, parameter);
    return CubeHint::Sizes{sizes[0], sizes[1]};
  };
  call.emitter.cubeHint = call.emitter.program.save(CubeHint{sizesFor("m"), sizesFor("k"), sizesFor("n")});
  return {};
}

Object setLabel(Invocation &call) {
  call.emitter.label = call.emitter.program.save(call.text("text"));
  return {};
}

Object assertion(Invocation &call) {
  const Truth condition = truthOf(call.emitter, call["condition"]);
  const llvm::StringRef text = call.has("text") ? call.text("text") : "the assertion failed";
  if (condition.isStatic && condition.value == 0)
    call.emitter.fail(ErrorCode::AssertionFailed, text);
  call.emitter.checkAtRunTime(condition.value, ErrorCode::AssertionFailed, Message(text));
  return {};
}

const Trip &tripOf(Invocation &call) {
  for (const Trip &trip : call.emitter.trips)
    if (trip.id == call["index"].loop)
      return trip;
  call.refuse("index", "the very index of an enclosing loop");
}

} // namespace

void addDirectives(Library &library) {
  library.add("set_vec_tile_shapes(*sizes)", setVectorTiles);
  library.add("set_cube_tile_shapes(m, k, n)", setCubeTiles);
  library.add("set_semantic_label(text)", setLabel);
  library.add("assert(condition, text=)", assertion);
  library.add("is_loop_begin(index)", [](Invocation &call) { return tripOf(call).isFirst; });
  library.add("is_loop_end(index)", [](Invocation &call) { return tripOf(call).isLast; });

  // A `for` statement takes the arguments of these itself.
  const auto outsideFor = [](Invocation &call) -> Object {
    const std::string name = call.emitter.operation.str();
    call.emitter.fail(ErrorCode::BadCall, "'", name, "' can only follow `for ... in`",
                      Fix{"write `for i in " + name + "(n) { ... }`; arange(n) gives a tensor of positions"});
  };
  for (llvm::StringRef name : {"loop", "loop_unroll", "range"})
    library.add(name,
                "(start=, stop=, step=, *, name=, idx_name=, unroll_list=, parallel=, submit_before_loop=)",
                outsideFor);
}

} // namespace ptoc::frontend
