#include "Frontend/Semantics/Message.h"

#include "Frontend/Semantics/Object.h"

namespace ptoc::frontend {

void Message::add(llvm::StringRef text) {
  for (char c : text)
    pattern.append(c == '{' ? 2 : 1, c);
}

void Message::add(Sym number) {
  if (number.isConstant()) {
    pattern += number.str();
  } else {
    pattern += "{}";
    arguments.push_back(number);
  }
}

void Message::add(llvm::ArrayRef<Sym> list) {
  pattern += "[";
  for (size_t i = 0; i < list.size(); ++i) {
    pattern += i ? ", " : "";
    add(list[i]);
  }
  pattern += "]";
}

void Message::add(const Type &type) {
  add(type.dtype);
  add(type.shape);
}

std::string Message::text() const {
  std::string text;
  const Sym *argument = arguments.begin();
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '{')
      text += pattern[i];
    else
      text += pattern[++i] == '{' ? "{" : spell(*argument++);
  }
  return text;
}

} // namespace ptoc::frontend
