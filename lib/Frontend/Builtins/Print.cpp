// `print`: what is known now becomes text, and the rest becomes operations that print at run time.
#include "Frontend/Builtins/Builtins.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

class PrintBuilder {
public:
  explicit PrintBuilder(Emitter &emitter) : emitter(emitter) {}

  void addAll(llvm::ArrayRef<Object> items, llvm::StringRef separator) {
    emitter.step(std::ssize(items));
    for (const auto &[i, item] : llvm::enumerate(items)) {
      text.add(i ? separator : "");
      add(item);
    }
  }

  void endLine() {
    text.add("\n");
    flush();
  }

private:
  void add(const Object &item) {
    if (const auto *string = item.as<llvm::StringRef>())
      text.add(*string);
    else if (const Sym *scalar = item.as<Sym>())
      text.add(*scalar);
    else if (const double *number = item.as<double>())
      text.add(spell(*number));
    else if (const DType *dtype = item.as<DType>())
      text.add(*dtype);
    else if (const Truth *truth = item.as<Truth>())
      addTruth(truth->value);
    else if (const List *list = item.as<List>())
      addList(*list);
    else if (item.tensor())
      addTensor(emitter.snapshot(item.tensor()));
    else
      text.add("none");
  }

  void addList(const List &list) {
    text.add("[");
    addAll(list.items(), ", ");
    text.add("]");
  }

  void addTruth(Sym holds) {
    if (holds.isConstant())
      return text.add(holds == 0 ? "false" : "true");
    flush();
    const Builder builder = emitter.control();
    Op *branch = builder.branch(holds);
    emit(builder.into(branch->regions[0]), Message("true"));
    emit(builder.into(branch->regions[1]), Message("false"));
  }

  void addTensor(Value *x) {
    flush();
    emitter.control().op(OpKind::PrintTensor, {x});
  }

  void flush() {
    if (!text.pattern.empty())
      emit(emitter.control(), std::exchange(text, Message()));
  }

  static void emit(const Builder &builder, const Message &message) {
    builder.op(OpKind::Print, {}, {attr::text(message.pattern), attr::args(message.arguments)});
  }

  Emitter &emitter;
  Message text;
};

} // namespace

void addPrint(Library &library) {
  library.add("print(*items=)", [](Invocation &call) {
    PrintBuilder builder(call.emitter);
    builder.addAll(call.list("items"), " ");
    builder.endLine();
    return Object();
  });
}

} // namespace ptoc::frontend
