// What a name means, and what to say when it means nothing.
#include "Frontend/Evaluator/Evaluator.h"

#include "Frontend/Syntax/Parser.h"
#include "Frontend/Syntax/Suggest.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

const Declaration *findIn(const Unit::Table &table, llvm::StringRef name, Declaration::Kind kind) {
  const auto found = table.find(name);
  return found != table.end() && found->second.kind == kind ? &found->second : nullptr;
}

const Expr &rootOf(const Expr *expr) {
  return expr->is(Expr::Kind::Attribute) ? rootOf(expr->parts[0]) : *expr;
}

} // namespace

// The prelude sees none of the user's names, and the user none of its own, which start with two underscores.
const Declaration *Evaluator::findConstant(llvm::StringRef name) const {
  return frame->activation.isPrelude ? nullptr : findIn(unit.globals, name, Declaration::Kind::Const);
}

const Declaration *Evaluator::findHelper(llvm::StringRef name) const {
  if (!frame->activation.isPrelude) {
    if (const Declaration *own = findIn(unit.globals, name, Declaration::Kind::Def))
      return own;
    if (name.starts_with("__"))
      return nullptr;
  }
  return findIn(unit.composites, name, Declaration::Kind::Def);
}

const Builtin *Evaluator::findBuiltin(llvm::StringRef name) const {
  return name.starts_with("__") && !frame->activation.isPrelude ? nullptr : library.find(name);
}

Object Evaluator::lookUp(const Expr &name) {
  if (const Binding *bound = frame->find(name.text)) {
    if (bound->object.is<Poison>())
      throw AlreadyReported{};
    return bound->object;
  }
  if (const Declaration *declaration = findConstant(name.text))
    return constant(*declaration);
  if (const std::optional<DType> dtype = parseDType(name.text))
    return *dtype;
  refuseUnknown(name, false);
}

std::string Evaluator::adviseOn(llvm::StringRef name, bool isCalled) const {
  if (isCalled && (name == "float" || name == "int"))
    return "a scalar needs no cast to meet a tensor; convert a tensor with cast(x, dtype)";
  if (std::string advice = foreignNameAdvice(name); !advice.empty())
    return advice;
  std::vector<llvm::StringRef> candidates;
  for (const auto &[global, declaration] : unit.globals)
    if (isCalled == (declaration.kind == Declaration::Kind::Def))
      candidates.push_back(global);
  if (isCalled) {
    llvm::append_range(candidates, library.names());
    llvm::append_range(candidates, llvm::make_first_range(unit.composites));
  } else {
    for (const Scope &scope : frame->scopes)
      llvm::append_range(candidates, llvm::make_first_range(scope));
    for (DType dtype : AllDTypes)
      candidates.emplace_back(nameOf(dtype));
  }
  return spellingAdvice(name, candidates);
}

void Evaluator::refuseUnknown(const Expr &expr, bool isCalled) {
  const llvm::StringRef name = expr.text;
  focus(expr);
  if (const auto expired = frame->expired.find(name); expired != frame->expired.end() && !isCalled)
    emitter->fail(
        ErrorCode::UnknownName, "'", name, "' is local to a run-time loop or branch that has ended",
        Note{frame->declaration.file->pointAt(expired->second), "it was bound here"},
        Fix{"to keep a result, make a buffer beforehand with tensor(shape, dtype) and write into it"});
  if (findHelper(name) || findBuiltin(name))
    emitter->fail(ErrorCode::BadCall, "'", name, "' is an operation, and can only be called",
                  Fix{"write " + name.str() + "(...)"});
  if (unit.kernels.contains(name))
    emitter->fail(ErrorCode::BadCall, "'", name, "' is a kernel, which can only be launched",
                  Fix{"move the shared code into a `def`"});
  emitter->fail(ErrorCode::UnknownName, isCalled ? "there is no operation or helper '" : "there is no name '",
                name, "'", Fix{adviseOn(name, isCalled)});
}

void Evaluator::refuseAttribute(const Expr &attribute, bool isCalled) {
  const std::string name = attribute.text.str();
  const Expr &root = rootOf(&attribute), &base = *attribute.parts[0];
  const bool isOperation = findHelper(name) || findBuiltin(name);
  if (root.is(Expr::Kind::Name) && isPythonModule(root.text) && !frame->find(root.text)) {
    focus(attribute);
    const bool isKnown = isOperation || parseDType(name) || isReserved(name);
    emitter->fail(ErrorCode::UnknownName, "there is no module '", root.text, "': names need no prefix",
                  Fix{isKnown ? "write " + name : adviseOn(name, isCalled)});
  }
  const Object object = evaluateReference(base);
  focus(attribute);
  const std::string receiver = base.is(Expr::Kind::Name) ? base.text.str() : "x";
  std::string fix = foreignNameAdvice(name);
  if (isCalled && isOperation)
    fix = "write " + name + "(" + receiver + ", ...)";
  else if (fix.empty() && !isCalled)
    fix = spellingAdvice(name, {"shape", "valid_shape", "dtype"});
  if (isCalled)
    emitter->fail(ErrorCode::BadCall, "there are no methods, so '", name, "' cannot be called on ",
                  object.describe(), Fix{fix});
  emitter->fail(ErrorCode::UnknownName, object.describe(), " has no attribute '", name, "'",
                Fix{fix.empty() ? "a tensor has shape, valid_shape and dtype" : fix});
}

} // namespace ptoc::frontend
