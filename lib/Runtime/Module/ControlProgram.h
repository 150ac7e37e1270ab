#pragma once

#include "Runtime/Module/Exchange.h"
#include "Runtime/Module/ScalarCode.h"
#include "Support/DType.h"
#include "Support/Error.h"

#include <variant>

/// The host side of a kernel: it computes scalars, makes the run-time checks and calls tasks.
namespace ptoc::control {

/// Buffer `i` is parameter `i` (if that is a tensor), and the temporaries follow the parameters.
using BufferId = uint32_t;

struct Statement;
using Body = std::vector<Statement>;

struct Loop {
  Reg index, start, stop, step; ///< `step` is positive.
  Body body;
};

struct Branch {
  Reg condition;
  Body whenTrue, whenFalse;
};

/// Ends the launch with an error unless `condition` holds.
struct Check {
  Reg condition;
  ErrorCode code;
  std::string message; ///< Each `{}` takes the next of `arguments`; `{{` is a brace.
  std::vector<Reg> arguments;
  SourcePoint where;
  std::vector<Note> notes; ///< The chain of inlined calls.
};

/// The error of a check that has failed, with its message filled in.
Error failureOf(const Check &check, const RegisterFile &file, const int64_t *registers);

struct ReadScalar {
  Reg result;
  BufferId buffer;
  DType dtype;
  Reg offset; ///< In elements.
};

struct Allocate {
  BufferId buffer;
  Reg bytes;
  SourcePoint where;
};

struct Free {
  BufferId buffer;
};

struct EndBatch {};

struct FootprintAxis {
  Reg extent; ///< The footprint is empty unless it is positive.
  Reg stride; ///< In elements; not negative.
};

struct StridedRegion {
  uint32_t elementSize;
  Reg offset; ///< In elements.
  std::vector<FootprintAxis> axes;
};

/// Covers what the whole grid of a call reads from, or writes to, one buffer.
struct Footprint {
  BufferId buffer;
  bool isWrite;
  std::optional<StridedRegion> region; ///< None: the whole buffer.
};

struct Call {
  uint32_t task;
  Reg gridSize; ///< The call is skipped unless it is positive.
  std::vector<BufferId> buffers;
  std::vector<Reg> scalars;
  std::vector<Footprint> footprints;
  bool canFail = false; ///< Its task makes checks, on which later calls may rely.
};

/// Adds to the printed text.
struct Print {
  std::string text; ///< With holes, as a check's message.
  std::vector<Reg> arguments;
};

struct PrintedAxis {
  Reg size, valid;
  Reg stride; ///< In elements.
};

struct PrintTensor {
  BufferId buffer;
  DType dtype;
  Reg offset; ///< In elements.
  std::vector<PrintedAxis> axes;
};

/// Sends a part of `source` to each rank, and fills `target` with what they send. docs/ir.md has the rest.
struct Exchange {
  Collective collective;
  std::vector<Reg> arguments;
  BufferId source, target;
  std::optional<BufferId> counts;
  uint32_t elementSize;
  Reg condition, offset, step, count, stop, size;
};

struct Statement {
  std::variant<ScalarInstr, Loop, Branch, Check, ReadScalar, Allocate, Free, EndBatch, Call, Print,
               PrintTensor, Exchange>
      action;
};

struct Program {
  RegisterFile registers;   ///< Starts with the arguments, as in `Signature`.
  uint32_t bufferCount = 0; ///< Parameters and temporaries.
  Body body;
};

/// Calls `visit` on every statement, nested ones included.
template <typename Visitor>
void forEachStatement(const Body &body, Visitor &&visit) {
  for (const Statement &statement : body) {
    visit(statement);
    if (const auto *loop = std::get_if<Loop>(&statement.action)) {
      forEachStatement(loop->body, visit);
    } else if (const auto *branch = std::get_if<Branch>(&statement.action)) {
      forEachStatement(branch->whenTrue, visit);
      forEachStatement(branch->whenFalse, visit);
    }
  }
}

} // namespace ptoc::control
