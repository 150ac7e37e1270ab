#pragma once

#include "Frontend/Semantics/Emitter.h"
#include "Frontend/Syntax/Operator.h"

namespace ptoc::frontend {

struct Formal {
  llvm::StringRef name;
  bool isOptional = false;
};

/// The parameters of a built-in operation or a helper.
struct Formals {
  /// Such as "view(x, shape, offsets=, *, valid_shape=)". `=` marks an optional parameter, those after `*`
  /// need their keyword, and `*name` gathers all arguments in a list.
  static Formals parse(llvm::StringRef signature);
  std::string text() const;

  llvm::StringRef callee;
  llvm::SmallVector<Formal, 6> parameters;
  size_t positionalCount = 0;
  bool isVariadic = false;
};

/// Which parameter each argument is for, given its keyword or "" for none; throws `BadCall`.
llvm::SmallVector<size_t, 6> matchArguments(Emitter &emitter, const Formals &formals,
                                            llvm::ArrayRef<llvm::StringRef> keywords);

struct Builtin;

/// The arguments of a built-in operation. Each accessor refuses the wrong kind of argument.
class Invocation {
public:
  struct Argument {
    Object object;
    llvm::StringRef variable = {}; ///< If it was written as a bare name.
  };

  Invocation(Emitter &emitter, const Builtin &builtin)
      : emitter(emitter), builtin(builtin), arguments(builtinFormals().parameters.size()) {}

  /// An argument that is `none` counts as left out.
  bool has(llvm::StringRef name) const { return !(*this)[name].is<None>(); }
  const Object &operator[](llvm::StringRef name) const { return find(name).object; }

  Value *tensor(llvm::StringRef name);
  Value *writable(llvm::StringRef name) { return emitter.writable((*this)[name], find(name).variable); }
  /// A tensor or a scalar.
  Object operand(llvm::StringRef name);
  Sym integer(llvm::StringRef name) { return integer((*this)[name], name); }
  int64_t constant(llvm::StringRef name) { return constant((*this)[name], name); }
  /// False if left out.
  bool flag(llvm::StringRef name);
  DType dtype(llvm::StringRef name);
  llvm::StringRef text(llvm::StringRef name);
  llvm::ArrayRef<Object> list(llvm::StringRef name);
  Syms integers(llvm::StringRef name);
  llvm::SmallVector<int64_t> constants(llvm::StringRef name);
  /// One integer for each axis of `type`.
  Syms perAxis(llvm::StringRef name, const Type &type);
  /// 1 to 6 sizes, checked not to be negative.
  Syms shape(llvm::StringRef name);
  /// Narrows `extents` to `valid_shape`, if that is given, and gives whether it has an empty axis.
  Sym narrowToValidShape(const Type &type, Syms &extents);
  /// The scalars `[start,] stop[, step]`.
  std::array<Object, 3> bounds();
  /// Negative ones count from the end.
  int axis(llvm::StringRef name, int rank) { return normalAxis(constant(name), rank); }
  int normalAxis(int64_t axis, int rank);

  [[noreturn]] void refuse(llvm::StringRef name, llvm::StringRef wanted) {
    refuse((*this)[name], name, wanted);
  }
  [[noreturn]] void refuse(const Object &given, llvm::StringRef name, llvm::StringRef wanted);

  Emitter &emitter;
  const Builtin &builtin;
  llvm::SmallVector<Argument, 6> arguments; ///< One for each parameter.

private:
  const Formals &builtinFormals() const;
  const Argument &find(llvm::StringRef name) const;
  Sym integer(const Object &given, llvm::StringRef name);
  int64_t constant(const Object &given, llvm::StringRef name);
};

/// A parameter that is named `buf` takes a buffer by reference.
struct Builtin {
  Formals formals;
  std::function<Object(Invocation &)> run;
};

/// The built-in operations by name.
class Library {
public:
  Library();

  void add(llvm::StringRef signature, std::function<Object(Invocation &)> run);
  /// For a family of operations that share their parameters, such as "(x, dim)".
  void add(llvm::StringRef name, llvm::StringRef parameters, std::function<Object(Invocation &)> run);
  const Builtin *find(llvm::StringRef name) const;
  auto names() const { return builtins.keys(); }

private:
  llvm::StringMap<Builtin> builtins;
};

// Each file of operations adds its own.
void addCreation(Library &library);
void addDirectives(Library &library);
void addElementwise(Library &library);
void addIndexing(Library &library);
void addLayout(Library &library);
void addMatmul(Library &library);
void addPreludeSupport(Library &library);
void addPrint(Library &library);
void addReductions(Library &library);
void addReshape(Library &library);
void addScalarFunctions(Library &library);
void addWindows(Library &library);
/// After the reductions, which it uses.
void addCollectives(Library &library);

/// The fix for a tensor that stands where a scalar should, if one element of it would do.
llvm::StringRef scalarAdvice(const Object &given);

} // namespace ptoc::frontend
