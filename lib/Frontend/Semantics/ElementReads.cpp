#include "Frontend/Semantics/ElementReads.h"

namespace ptoc::frontend {
namespace {

/// Tensors that take more operations than this are the same only if they are one value.
constexpr int MostOperationsCompared = 16;

void append(llvm::ArrayRef<Sym> scalars, std::vector<int64_t> &key) {
  key.push_back(std::ssize(scalars));
  for (Sym scalar : scalars)
    key.insert(key.end(), {reinterpret_cast<intptr_t>(scalar.identity()), scalar.constantWord()});
}

} // namespace

void ElementReads::noteSnapshot(const Value *contents, bool isReadOnly) {
  // In a loop, a write that comes later in the text may have run on an earlier trip.
  versions[contents] =
      isReadOnly ? 0 : std::max(lastWrites.lookup(contents->definer->operands[0]), loopStart);
}

void ElementReads::describe(const Value *x, Key &key, int &operationsLeft) const {
  const Op &op = *x->definer;
  if (const auto version = versions.find(x); version != versions.end()) {
    key.insert(key.end(), {static_cast<int64_t>(op.kind), op.operands[0]->id, version->second});
    return;
  }
  if (op.kind == OpKind::Read || --operationsLeft < 0) {
    key.insert(key.end(), {-1, x->id});
    return;
  }
  key.insert(key.end(), {static_cast<int64_t>(op.kind), static_cast<int64_t>(x->type.dtype),
                         std::ssize(op.attrs), std::ssize(op.operands)});
  append(x->type.shape, key);
  append(x->type.valid, key);
  for (const Attr &attr : op.attrs) {
    key.insert(key.end(), attr.name.begin(), attr.name.end());
    append(attr.scalars, key);
    key.insert(key.end(), attr.text.begin(), attr.text.end());
  }
  for (const Value *operand : op.operands)
    describe(operand, key, operationsLeft);
}

Sym ElementReads::findOrRead(const Value *x, llvm::ArrayRef<Sym> index, llvm::function_ref<Sym()> read) {
  Key key;
  int operationsLeft = MostOperationsCompared;
  append(index, key);
  describe(x, key, operationsLeft);
  const auto [entry, isNew] = scalars.try_emplace(std::move(key));
  if (isNew) {
    entry->second = read();
    inOrder.push_back(entry);
  }
  return entry->second;
}

ElementReads::Mark ElementReads::enter(bool isLoop) {
  const Mark mark{inOrder.size(), loopStart};
  if (isLoop)
    loopStart = ++clock;
  return mark;
}

void ElementReads::leave(Mark mark) {
  for (; inOrder.size() > mark.readCount; inOrder.pop_back())
    scalars.erase(inOrder.back());
  loopStart = mark.loopStart;
}

} // namespace ptoc::frontend
