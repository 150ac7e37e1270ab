#pragma once

#include "IR/Graph.h"

namespace ptoc::frontend {

/// The part of a message that says what to do. It borrows its text.
struct Fix {
  llvm::StringRef text;
};

/// Text with symbolic numbers in it. At compile time they are spelt out; in a run-time check they become
/// arguments, so one wording serves both.
class Message {
public:
  template <class... Parts>
  explicit Message(const Parts &...parts) {
    (add(parts), ...);
  }

  void add(llvm::StringRef text);
  void add(Sym number);
  void add(llvm::ArrayRef<Sym> list);
  void add(DType dtype) { add(nameOf(dtype)); }
  /// The element type and the shape.
  void add(const Type &type);
  void add(Fix advice) { fix = advice.text; }
  void add(const Note &note) { notes.push_back(note); }

  std::string text() const;

  std::string pattern; ///< As `check` takes it.
  Syms arguments;
  std::string fix;
  std::vector<Note> notes;
};

} // namespace ptoc::frontend
