#include "Frontend/Semantics/Emitter.h"

#include "Frontend/Syntax/Limits.h"

#include "llvm/ADT/STLExtras.h"

namespace ptoc::frontend {
namespace {

void addIndices(Message &message, llvm::ArrayRef<Trip> trips) {
  for (const Trip &trip : trips) {
    message.add(&trip == trips.data() ? " (" : ", ");
    message.add(trip.name.str() + " = ");
    message.add(trip.index);
  }
  message.add(trips.empty() ? "" : ")");
}

} // namespace

Builder Emitter::control() {
  Builder builder(function, *region);
  builder.location = location();
  builder.label = label;
  return builder;
}

Builder Emitter::build() {
  Builder builder = control();
  builder.hint = vectorHint;
  return builder;
}

const Location *Emitter::locate(Activation &place) {
  if (place.caller && !place.callLocation)
    place.callLocation = locate(*place.caller);
  if (place.isPrelude)
    return place.callLocation;
  const char *written = place.file->lineText(place.at.line).data() + place.at.column - 1;
  const Location *&saved = locations[{written, place.callLocation}];
  if (!saved) {
    Location found = place.file->locate(place.at);
    found.helper = place.helper;
    found.caller = place.callLocation;
    saved = program.save(found);
  }
  return saved;
}

void Emitter::raise(ErrorCode code, const Message &message) {
  constexpr size_t MostCallsShown = 10;
  Diagnostic diagnostic = diagnose(location(), code, message.text());
  if (std::vector<Note> &calls = diagnostic.notes; calls.size() > MostCallsShown) {
    const size_t omitted = calls.size() - MostCallsShown + 1;
    calls.erase(calls.begin() + MostCallsShown - 1, calls.end() - 1);
    calls[MostCallsShown - 2] = {{}, "after " + std::to_string(omitted + 1) + " more calls"};
  }
  diagnostic.notes.insert(diagnostic.notes.begin(), message.notes.begin(), message.notes.end());
  diagnostic.fix = message.fix;
  throw Error(std::move(diagnostic));
}

bool Emitter::isKnown(Sym condition) const {
  return condition == 1 || known.contains({condition.identity(), condition.constantWord()});
}

void Emitter::learn(Sym condition) {
  if (condition.isConstant())
    return;
  if (const SymKey key{condition.identity(), condition.constantWord()}; known.insert(key).second)
    knownInOrder.push_back(key);
}

void Emitter::demand(Sym condition, ErrorCode code, Message message) {
  // Wrong constants are wrong anywhere. A branch may exist just to keep other numbers from getting here.
  const bool isGuarded = llvm::any_of(levels, [](Level level) { return !level.isLoop; });
  if (condition == 0 && !isDead && (message.arguments.empty() || !isGuarded))
    raise(code, message);
  if (!isDead && !isGuarded)
    refuseAtLoopEnds(condition, code, message);
  checkAtRunTime(condition, code, std::move(message));
}

/// Tries `condition` on the first and last trips of the innermost loops, as far out as they are sure to run.
void Emitter::refuseAtLoopEnds(Sym condition, ErrorCode code, const Message &message) {
  constexpr size_t MostLoopsTried = 4;
  llvm::SmallVector<Trip, MostLoopsTried> loops;
  for (const Trip &trip : llvm::reverse(trips)) {
    if (!trip.ends && !trip.index.isConstant())
      break;
    if (trip.ends && loops.size() < MostLoopsTried && mentions(condition, trip.index))
      loops.insert(loops.begin(), trip);
  }
  // Each bit of `corner` picks one end of a loop.
  for (unsigned corner = 0; !loops.empty() && corner < 1U << loops.size(); ++corner) {
    const auto endOf = [&](Sym atom) -> std::optional<Sym> {
      for (auto [bit, loop] : llvm::enumerate(loops))
        if (atom == loop.index)
          return corner >> bit & 1 ? loop.ends->high : loop.ends->low;
      return std::nullopt;
    };
    if (substitute(condition, endOf) != 0)
      continue;
    Message there = message;
    addIndices(there, loops);
    for (Sym &argument : there.arguments)
      argument = substitute(argument, endOf);
    raise(code, there);
  }
}

void Emitter::checkAtRunTime(Sym condition, ErrorCode code, Message message) {
  if (isKnown(condition))
    return;
  addIndices(message, trips);
  message.add(message.fix.empty() ? "" : "; " + message.fix);
  control().check(condition, code, message.pattern, message.arguments);
  learn(condition);
}

void Emitter::step(int64_t cost) {
  effort.steps += cost;
  if (operationCount() > MaxOperations)
    refuseSize();
  if (effort.steps > MaxEvaluationSteps)
    fail(ErrorCode::LimitExceeded, "unrolling and inlining take too long: the limit is 1,000,000 operations",
         Fix{"use `loop` in place of `range`, and fewer nested calls or shorter lists"});
}

void Emitter::refuseSize() {
  fail(ErrorCode::LimitExceeded, "the program has more than 1,000,000 operations after unrolling",
       Fix{"use `loop`, which is not unrolled, in place of `range`"});
}

Sym Emitter::named(Sym scalar) {
  constexpr uint32_t LargestUnnamed = 100;
  if (scalar.treeSize() <= LargestUnnamed)
    return scalar;
  return *control().binder(OpKind::Let, "s", {}, {attr::value(scalar)})->variable;
}

Sym Emitter::wrappedProduct(Sym a, Sym b) const {
  const Sym whole = unwrapped(a) * unwrapped(b);
  limitProducts(whole, parameterShapes);
  return wrapped(whole);
}

void Emitter::noteParameterShape(llvm::ArrayRef<Sym> shape) {
  constexpr size_t MostShapesKept = 64; // Each product is tried against all of them.
  const Sym elements = product(shape);
  const bool isProduct =
      llvm::any_of(termsOf(elements), [](const SymTerm &term) { return term.atom.isApply(ScalarOp::Mul); });
  if (!isProduct || llvm::is_contained(parameterShapes, shape) || parameterShapes.size() == MostShapesKept)
    return;
  parameterShapes.emplace_back(shape);
  for (Sym size : shape)
    limitProducts(size, parameterShapes.back());
  limitProducts(elements, parameterShapes.back());
}

List Emitter::list(std::vector<Object> items) {
  step(ListItemCost * items.size());
  List made(std::move(items));
  if (made.depth() > MaxNesting)
    fail(ErrorCode::LimitExceeded, "lists are nested more than ", MaxNesting, " deep");
  return made;
}

void Emitter::requireAddressable(const Type &type) {
  int64_t bytes = sizeOf(type.dtype);
  for (Sym size : type.shape)
    if (size.constant() > 0 && __builtin_mul_overflow(bytes, *size.constant(), &bytes))
      fail(ErrorCode::InvalidValue, "the size of ", type, " overflows 64 bits");
}

Value *Emitter::value(OpKind kind, Builder::Values operands, Type type, Builder::Attrs attrs) {
  if (type.rank() < 1 || type.rank() > MaxRank)
    fail(ErrorCode::InvalidValue, "'", operation, "' would give a tensor of rank ", type.rank(),
         ", but tensors have rank 1 to ", MaxRank);
  requireAddressable(type);
  for (auto [size, valid] : llvm::zip(type.shape, type.valid)) {
    const bool isWhole = valid == size;
    size = named(size);
    valid = isWhole ? size : named(valid);
  }
  return build().value(kind, operands, std::move(type), std::move(attrs));
}

Value *Emitter::snapshot(Value *x) {
  if (!x->type.isBuffer())
    return x;
  buffers.noteRead(buffers.storageOf(x), levels, [&] { return location(); });
  return contentsOf(x);
}

Value *Emitter::contentsOf(Value *buffer) {
  Value *storage = buffers.storageOf(buffer), *contents = build().read(storage);
  elementReads.noteSnapshot(contents, buffers[storage].role == Parameter::Kind::In);
  if (buffer->type.shape == storage->type.shape)
    return contents;
  return value(OpKind::Reshape, {contents}, Type::whole(buffer->type.dtype, buffer->type.shape));
}

Sym Emitter::readElement(Value *x, llvm::ArrayRef<Sym> index, llvm::StringRef name) {
  return elementReads.findOrRead(x, index, [&] {
    return *control().binder(OpKind::Element, name, {x}, {attr::index(index)})->variable;
  });
}

Value *Emitter::declareBuffer(DType dtype, llvm::ArrayRef<Sym> shape, llvm::StringRef name) {
  Value *buffer = value(OpKind::Alloc, {}, Type::whole(dtype, shape, Memory::GM), {attr::zero(true)});
  if (!name.empty())
    buffer->definer->set(attr::name(name));
  buffers.declare(buffer, {std::nullopt, name.str(), location(), depth()});
  return buffer;
}

Value *Emitter::declareAlias(Value *buffer, llvm::ArrayRef<Sym> shape) {
  Region nowhere;
  Value *alias = control().into(nowhere).alloc(buffer->type.dtype, shape);
  buffers.declare(alias,
                  {.role = {}, .name = {}, .location = location(), .storage = buffers.storageOf(buffer)});
  return alias;
}

Value *Emitter::writable(const Object &target, llvm::StringRef name) {
  const std::string written = name.empty() ? "this" : "'" + name.str() + "'";
  if (!target.tensor())
    fail(ErrorCode::WriteToValue, written, " is ", target.describe(), ", and only a buffer can be written",
         Fix{target.is<List>() ? "lists never change: build a new one with slices and +" : ""});
  Value *buffer = target.buffer();
  if (!buffer)
    fail(ErrorCode::WriteToValue, written,
         " is a value, and values never change: a write would reach no buffer",
         Note{pointOf(target.tensor()->definer->location), "the value comes from here"},
         Fix{"write to the buffer itself, as in `buf[a:b] = x` or assemble(x, offsets, buf); "
             "tensor(shape, dtype) makes one"});
  Value *storage = buffers.storageOf(buffer);
  if (const Buffers::Record &record = buffers[storage]; record.role == Parameter::Kind::In)
    fail(ErrorCode::WriteToValue, "'", record.name, "' is a read-only parameter",
         Note{pointOf(record.location), "it is declared here"},
         Fix{"declare it as `inout " + record.name + "`"});
  buffers.noteWrite(storage, levels);
  elementReads.noteWrite(storage);
  return buffer;
}

llvm::StringRef Emitter::nameOf(const Value *x) const {
  const bool isSnapshot = x->definer && x->definer->kind == OpKind::Read;
  return buffers.nameOf(isSnapshot ? x->definer->operands[0] : x);
}

std::string Emitter::subject(const Value *x) const {
  return nameOf(x).empty() ? "the tensor" : "'" + nameOf(x).str() + "'";
}

void Emitter::splice(const Region &operations) {
  llvm::append_range(*region, operations);
  effort.operations -= operations.size();
}

Emitter::Inside::Inside(Emitter &emitter, Region &body, bool isLoop, Sym entered)
    : emitter(emitter), outer(emitter.region), outerSize(outer->size()),
      knownCount(emitter.knownInOrder.size()), wasDead(emitter.isDead) {
  if (emitter.depth() >= MaxNesting)
    emitter.fail(ErrorCode::LimitExceeded, "loops and branches are nested more than ", MaxNesting, " deep");
  emitter.effort.operations += outerSize;
  emitter.region = &body;
  emitter.levels.push_back({isLoop, emitter.newId()});
  emitter.isDead |= entered == 0;
  emitter.learn(entered);
  readsOutside = emitter.elementReads.enter(isLoop);
}

Emitter::Inside::~Inside() {
  emitter.effort.operations += std::ssize(*emitter.region) - static_cast<int64_t>(outerSize);
  emitter.region = outer;
  emitter.levels.pop_back();
  emitter.isDead = wasDead;
  emitter.elementReads.leave(readsOutside);
  for (const SymKey &key : llvm::drop_begin(emitter.knownInOrder, knownCount))
    emitter.known.erase(key);
  emitter.knownInOrder.resize(knownCount);
}

} // namespace ptoc::frontend
