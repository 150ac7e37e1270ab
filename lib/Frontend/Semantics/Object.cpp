#include "Frontend/Semantics/Object.h"

#include "Frontend/Semantics/Message.h"
#include "Frontend/Syntax/Source.h"
#include "Support/FloatText.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace ptoc::frontend {

List::List() : List(std::vector<Object>()) {}

List::List(std::vector<Object> items)
    : storage(std::make_shared<std::vector<Object>>(std::move(items))), length(storage->size()) {
  for (const Object &item : *storage)
    if (const List *inner = item.as<List>())
      nesting = std::max(nesting, inner->nesting + 1);
}

llvm::ArrayRef<Object> List::items() const { return {storage->data(), length}; }

bool List::growsInPlace(const List &tail) const {
  // Storage that came to hold a list as deep as its own could end up holding itself.
  return storage->size() == length && storage != tail.storage && tail.nesting <= nesting;
}

List List::plus(const List &tail) const {
  List joined = growsInPlace(tail) ? *this : List(items().vec());
  llvm::append_range(*joined.storage, tail.items());
  joined.length += tail.length;
  joined.nesting = std::max(nesting, tail.nesting);
  return joined;
}

std::optional<Sym> Object::integer() const {
  if (const Truth *truth = as<Truth>())
    return truth->value;
  return is<Sym>() && !isFloat() ? std::optional(*as<Sym>()) : std::nullopt;
}

std::optional<double> Object::constantNumber() const {
  if (is<double>())
    return *as<double>();
  return integer() ? integer()->constant() : std::nullopt;
}

Sym Object::runTimeFloat() const {
  if (is<double>())
    return Sym::ofFloat(static_cast<float>(*as<double>()));
  return toFloat(is<Sym>() ? *as<Sym>() : as<Truth>()->value);
}

std::string Object::describe() const {
  if (const Truth *truth = as<Truth>())
    return !truth->isStatic ? "a run-time condition" : truth->value == 1 ? "true" : "false";
  if (const Sym *scalar = as<Sym>())
    return std::string(scalar->isConstant() ? "the " : "the run-time ") +
           (isFloat() ? "float " : "integer ") + spell(*scalar);
  if (is<double>())
    return "the float " + spell(*as<double>());
  if (is<DType>())
    return "the element type " + std::string(nameOf(*as<DType>()));
  if (is<llvm::StringRef>())
    return "a string";
  if (is<List>())
    return "a list of " + std::to_string(as<List>()->size());
  return tensor() ? Message("a tensor ", tensor()->type).text() : "none";
}

std::string spell(Sym scalar) {
  // Graph text marks a variable with `$`, and tells namesakes apart with `.N`.
  const std::string graphText = scalar.str();
  std::string text;
  for (llvm::StringRef rest = graphText; !rest.empty();) {
    const auto [before, variable] = rest.split('$');
    const llvm::StringRef name = variable.take_while(continuesName);
    text += before.str() + name.str();
    rest = variable.drop_front(name.size());
    if (rest.consume_front("."))
      rest = rest.drop_while(llvm::isDigit);
  }
  return text;
}

std::string spell(double number) { return floatText(number); }

} // namespace ptoc::frontend
