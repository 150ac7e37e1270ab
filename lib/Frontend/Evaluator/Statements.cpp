#include "Frontend/Evaluator/Evaluator.h"

#include "Frontend/Syntax/Limits.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"

namespace ptoc::frontend {

Evaluator::Frame::Frame(Evaluator &evaluator, const Declaration &declaration)
    : evaluator(evaluator), declaration(declaration), outer(evaluator.frame),
      activation{declaration.file, declaration.at}, callDepth(outer ? outer->callDepth + 1 : 0) {
  if (callDepth > MaxNesting)
    evaluator.emitter->fail(ErrorCode::LimitExceeded, "helpers and constants are nested more than ",
                            MaxNesting, " deep");
  if (declaration.kind == Declaration::Kind::Def) {
    activation.helper = declaration.name;
    activation.caller = &outer->activation;
    activation.isPrelude = evaluator.unit.isPrelude(declaration.file);
  }
  evaluator.frame = this;
  evaluator.emitter->activation = &activation;
}

Evaluator::Frame::~Frame() {
  evaluator.frame = outer;
  evaluator.emitter->activation = outer ? &outer->activation : nullptr;
}

Evaluator::Binding *Evaluator::Frame::find(llvm::StringRef name) {
  for (Scope &scope : llvm::reverse(scopes))
    if (const auto found = scope.find(name); found != scope.end())
      return &found->second;
  return nullptr;
}

bool Evaluator::attempt(llvm::function_ref<void()> action) {
  // Throwing is slow, and a failing helper may be called very often.
  constexpr int64_t FailureCost = 200;
  try {
    action();
    return true;
  } catch (const Error &error) {
    reporter.report(error.diagnostic());
  } catch (const AlreadyReported &) {
    if (!reporter.hasErrors())
      compilerBug("a statement was skipped, but no error was reported");
  }
  ++failures;
  effort.steps += FailureCost;
  return false;
}

void Evaluator::run(Block block) {
  const auto deeper = descend();
  for (const Stmt *stmt : block) {
    if (frame->result)
      return;
    frame->activation.at = stmt->at;
    if (attempt([&] { run(*stmt); }))
      continue;
    // In the prelude the user's call is at fault, and once is enough to say so.
    if (frame->activation.isPrelude)
      throw AlreadyReported{};
    forget(*stmt);
  }
}

void Evaluator::run(const Stmt &stmt) {
  emitter->step();
  switch (stmt.kind) {
  case Stmt::Kind::Call: evaluate(*stmt.value); return;
  case Stmt::Kind::Assign: return assign(stmt);
  case Stmt::Kind::For: return loop(stmt);
  case Stmt::Kind::If: return branch(stmt);
  case Stmt::Kind::Return: return leave(stmt);
  }
}

void Evaluator::forget(const Stmt &failed) {
  const auto excuse = [&](const Expr &expr) {
    ++effort.steps;
    const Binding *binding = expr.is(Expr::Kind::Name) ? frame->find(expr.text) : nullptr;
    if (binding && binding->object.buffer())
      emitter->buffers.excuse(binding->object.buffer());
    return true;
  };
  forEachStmt(failed, [&](const Stmt &stmt) {
    forEachExpr(stmt.value, excuse);
    for (const Expr *target : stmt.targets) {
      forEachExpr(target, excuse);
      // A name that could not have been rebound keeps its meaning.
      Binding *bound = frame->find(target->text);
      if (target->is(Expr::Kind::Name) &&
          (!bound || (frame->scopes.back().contains(target->text) && !isOutput(*bound))))
        frame->scopes.back()[target->text] = {Poison{}, target->at};
    }
    if (stmt.kind == Stmt::Kind::Return && frame->declaration.kind == Declaration::Kind::Def)
      frame->result = Poison{};
  });
}

void Evaluator::assign(const Stmt &stmt) {
  const Object value = evaluate(*stmt.value);
  if (stmt.targets.size() == 1)
    return assign(*stmt.targets[0], value);
  const List *items = value.as<List>();
  focus(*stmt.targets[0]);
  if (!items || items->size() != stmt.targets.size())
    emitter->fail(ErrorCode::InvalidValue, "there are ", stmt.targets.size(), " targets, but the value is ",
                  value.describe());
  for (auto [i, target] : llvm::enumerate(stmt.targets))
    assign(*target, Object(items->items()[i]));
}

void Evaluator::assign(const Expr &target, const Object &value) {
  if (target.is(Expr::Kind::Name))
    return bind(target, value);
  const Expr &base = *target.parts[0];
  const Object written = evaluateReference(base);
  const auto subscripts = subscriptsOf(target);
  focus(target, "=");
  if (base.is(Expr::Kind::Subscript) && written.tensor() && !written.buffer())
    emitter->fail(ErrorCode::WriteToValue, "the first brackets give a value, and values never change",
                  Fix{"put all the indices in one pair of brackets: `buf[i, j] = x`"});
  writeSubscript(*emitter, emitter->writable(written, base.is(Expr::Kind::Name) ? base.text : ""), subscripts,
                 value);
}

bool Evaluator::isOutput(const Binding &binding) const {
  const Value *buffer = binding.object.buffer();
  return buffer && !buffer->definer && frame->declaration.kind == Declaration::Kind::Kernel &&
         emitter->buffers[buffer].role != Parameter::Kind::In;
}

void Evaluator::bind(const Expr &target, const Object &value) {
  const llvm::StringRef name = target.text;
  focus(target);
  const Binding *bound = frame->find(name);
  if (bound && isOutput(*bound))
    emitter->fail(ErrorCode::OutputNotWritten, "this rebinds the name '", name,
                  "', and leaves the output unwritten", Fix{"write into it: `" + name.str() + "[:] = ...`"});
  if (frame->scopes.size() > 1 && !frame->scopes.back().contains(name) && name != "_")
    refuseIfOuter(name, bound);
  if (bound && bound->object.buffer())
    emitter->buffers[bound->object.buffer()].reboundAt = emitter->location();
  // A buffer is known by the first name that it gets.
  if (Value *buffer = value.buffer(); buffer && emitter->buffers[buffer].name.empty()) {
    emitter->buffers[buffer].name = name;
    buffer->definer->set(attr::name(name));
  }
  frame->scopes.back()[name] = {value, target.at};
}

void Evaluator::refuseIfOuter(llvm::StringRef name, const Binding *bound) {
  const Declaration *global = bound ? nullptr : findConstant(name);
  if (!bound && !global)
    return;
  if (bound && bound->object.is<Poison>())
    throw AlreadyReported{};
  const std::string own = name.str();
  const std::string fix = bound && bound->object.buffer() ? "write into the buffer: `" + own + "[:] = ...`"
                          : bound && bound->object.tensor()
                              ? "use a buffer: make it with `" + own +
                                    " = tensor(shape, dtype)` and write `" + own +
                                    "[:] = ...`; or choose a new name"
                              : "use a buffer: make it with `" + own + " = tensor([1], i64)` and write `" +
                                    own + "[0] = ...`; or choose a new name";
  emitter->fail(ErrorCode::CarriedName, "'", name,
                "' is bound outside this run-time loop or branch, so it cannot be rebound here",
                Note{bound ? frame->declaration.file->pointAt(bound->at) : global->file->pointAt(global->at),
                     "it is bound here"},
                Fix{fix});
}

void Evaluator::runTimeBody(Region &region, bool isLoop, Sym entered, llvm::function_ref<void()> body) {
  const Emitter::Inside inside(*emitter, region, isLoop, entered);
  frame->scopes.emplace_back();
  const auto close = llvm::make_scope_exit([&] {
    for (const auto &[name, binding] : frame->scopes.back())
      frame->expired[name] = binding.at;
    frame->scopes.pop_back();
  });
  body();
}

void Evaluator::branch(const Stmt &stmt) {
  if (stmt.otherwise.empty()) {
    llvm::SmallVector<const Expr *> conditions{stmt.value};
    while (conditions.back()->is(Expr::Kind::Binary) &&
           conditions.back()->op->precedence == Precedence::And) {
      const Expr *both = conditions.pop_back_val();
      conditions.append({both->parts[1], both->parts[0]});
    }
    std::ranges::reverse(conditions);
    return branchOnAll(conditions, stmt.body);
  }
  const Truth holds = condition(*stmt.value);
  if (holds.isStatic) {
    noteDecision();
    return run(holds.value == 1 ? stmt.body : stmt.otherwise);
  }
  frame->activation.at = stmt.at;
  Op *op = emitter->control().branch(holds.value);
  emitter->buffers.eitherOf(
      [&] { runTimeBody(op->regions[0], false, holds.value, [&] { run(stmt.body); }); },
      [&] { runTimeBody(op->regions[1], false, logicalNot(holds.value), [&] { run(stmt.otherwise); }); });
}

// With no `else`, `if a and b` is one branch inside another, which costs nothing even if `b` reads a tensor.
void Evaluator::branchOnAll(llvm::ArrayRef<const Expr *> conditions, Block body) {
  for (auto [i, expr] : llvm::enumerate(conditions)) {
    const Truth holds = condition(*expr);
    if (!holds.isStatic) {
      const auto rest = conditions.drop_front(i + 1);
      Op *op = emitter->control().branch(holds.value);
      return runTimeBody(op->body(), false, holds.value, [&] { branchOnAll(rest, body); });
    }
    noteDecision();
    if (holds.value == 0)
      return;
  }
  run(body);
}

void Evaluator::leave(const Stmt &stmt) {
  if (frame->scopes.size() > 1)
    emitter->fail(
        ErrorCode::NotConstant, "'return' cannot depend on a run-time loop or branch",
        Fix{"put the rest under `else`, and pass results out through a buffer or with where(c, a, b)"});
  if (stmt.value && frame->declaration.kind == Declaration::Kind::Kernel) {
    for (const ParameterDecl &parameter : frame->declaration.parameters)
      if (Value *buffer = frame->find(parameter.name)->object.buffer())
        emitter->buffers.excuse(buffer);
    emitter->fail(ErrorCode::OutputNotWritten, "a kernel returns nothing",
                  Fix{"declare a parameter `out y: ...` and write it with `y[:] = ...`"});
  }
  frame->result = stmt.value ? evaluate(*stmt.value) : Object();
}

} // namespace ptoc::frontend
