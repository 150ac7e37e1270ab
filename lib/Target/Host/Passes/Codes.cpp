// Unpacking can be written in many ways, so no pattern is matched. Each position of a group is followed back
// to the byte that it comes from, and the operations on the way are evaluated for all 256 values of that
// byte.
#include "Target/Host/Passes/Codes.h"

#include "Passes/Nest/Coordinate.h"
#include "Passes/Nest/Nest.h"
#include "Target/Host/Passes/Producers.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

namespace ptoc::host {
namespace {

constexpr int GroupAxis = 0, LineAxis = 1, ByteValues = 256;
constexpr int64_t LargestTracedGroup = 256;

/// One position of every group of every line.
struct Element {
  Value *buffer = nullptr; ///< Null if the element is a constant.
  Coordinate address = {};
  std::array<int64_t, ByteValues> values = {}; ///< For each value of the byte at that address.
};

std::optional<int64_t> evaluate(const Op &op, llvm::ArrayRef<int64_t> x) {
  const DType dtype = op.result->type.dtype;
  const bool isShift = x.size() == 2 && x[1] >= 0 && x[1] < 8 * sizeOf(dtype);
  switch (op.kind) {
  case OpKind::Cast:
    return CastOp(op).saturate() && dtype != DType::Bool
               ? std::clamp(x[0], lowestInteger(dtype), highestInteger(dtype))
               : x[0];
  case OpKind::Add: return x[0] + x[1];
  case OpKind::Sub: return x[0] - x[1];
  case OpKind::Mul: return static_cast<uint32_t>(x[0]) * static_cast<uint32_t>(x[1]);
  case OpKind::And: return x[0] & x[1];
  case OpKind::Or: return x[0] | x[1];
  case OpKind::Xor: return x[0] ^ x[1];
  case OpKind::ShiftLeft: return isShift ? std::optional(x[0] << x[1]) : std::nullopt;
  case OpKind::ShiftRight: return isShift ? std::optional(x[0] >> x[1]) : std::nullopt;
  case OpKind::FloorDiv: return x[0] >= 0 && x[1] > 0 ? std::optional(x[0] / x[1]) : std::nullopt;
  case OpKind::Remainder: return x[0] >= 0 && x[1] > 0 ? std::optional(x[0] % x[1]) : std::nullopt;
  case OpKind::Eq: return x[0] == x[1];
  case OpKind::Lt: return x[0] < x[1];
  case OpKind::Le: return x[0] <= x[1];
  case OpKind::Where: return x[0] ? x[1] : x[2];
  default: return std::nullopt;
  }
}

Coordinate addressOf(const Op &load, const Coordinates &point) {
  Coordinate address{StridedOp(load).offset()};
  for (auto [coordinate, stride, size] : llvm::zip(point, StridedOp(load).strides(), load.result->type.valid))
    if (size != 1)
      address.add(coordinate, stride);
  return address;
}

Sym stepAlong(const Coordinate &address, int axis) {
  Sym step = 0;
  for (const Coordinate::Term &term : address.terms)
    step = step + (term.axis == axis ? term.step : 0);
  return step;
}

class Tracer {
public:
  Tracer(const Region &region, const Op &user, Syms extent)
      : region(region), user(user), extent(std::move(extent)) {}

  /// What `load` of `nest` gives at `point`.
  std::optional<Element> loaded(const Op &load, const Op &nest, const Coordinates &point) {
    const DType dtype = load.result->type.dtype;
    Element element{load.operands[0], addressOf(load, point)};
    if (const std::optional<Element> earlier = produced(element, dtype, nest))
      element = *earlier;
    else if (sizeOf(dtype) == 1 && !isWrittenBetween(element.buffer, region, &nest, &user))
      llvm::copy(llvm::seq(ByteValues), element.values.begin());
    else
      return std::nullopt;
    for (int64_t &value : element.values)
      value = wrappedTo(dtype, value);
    return element;
  }

private:
  using Known = llvm::DenseMap<const Value *, std::optional<Element>>;

  std::optional<Element> produced(const Element &wanted, DType dtype, const Op &reader) {
    for (const auto &[nest, store] :
         producersOf(wanted.buffer, region, llvm::find(region, &reader) - region.begin()))
      if (const std::optional<Coordinates> point = pointThatWrites(store, wanted.address)) {
        Known known;
        return sizeOf(store.dtype) == sizeOf(dtype) ? computed(store.op->operands[0], *nest, *point, known)
                                                    : std::nullopt;
      }
    return std::nullopt;
  }

  std::optional<Coordinates> pointThatWrites(const Access &store, Coordinate rest) const {
    rest.offset = rest.offset - store.offset;
    if (!rest.offset.isConstant() || !llvm::all_of(store.strides, std::mem_fn(&Sym::isConstant)))
      return std::nullopt;
    auto axes = llvm::to_vector(llvm::seq(store.strides.size()));
    llvm::sort(axes,
               [&](size_t a, size_t b) { return store.strides[a].constant() > store.strides[b].constant(); });
    Coordinates point(axes.size());
    for (const size_t axis : axes) {
      const Sym stride = store.strides[axis];
      if (stride == 0)
        continue;
      point[axis].offset = floorDiv(rest.offset, stride);
      rest.offset = floorMod(rest.offset, stride);
      for (const Coordinate::Term &term : std::exchange(rest.terms, {}))
        if (const std::optional<Sym> step = divideExactly(term.step, stride))
          point[axis].terms.push_back({term.axis, *step});
        else
          rest.terms.push_back(term);
      if (!provablyNonNegative(point[axis].offset) ||
          !provablyLessOrEqual(point[axis].offset + point[axis].length(extent), store.extent[axis]))
        return std::nullopt;
    }
    return rest == Coordinate{0} ? std::optional(point) : std::nullopt;
  }

  static std::optional<Element> constant(Sym value, DType dtype) {
    if (!value.constant())
      return std::nullopt;
    Element element;
    element.values.fill(wrappedTo(dtype, static_cast<int32_t>(*value.constant())));
    return element;
  }

  std::optional<Element> computed(const Value *value, const Op &nest, const Coordinates &point,
                                  Known &known) {
    if (!known.contains(value)) {
      std::optional<Element> element = compute(*value->definer, nest, point, known);
      known[value] = std::move(element);
    }
    return known[value];
  }

  std::optional<Element> compute(const Op &op, const Op &nest, const Coordinates &point, Known &known) {
    const DType dtype = op.result->type.dtype;
    if (isFloat(dtype) || sizeOf(dtype) > 4)
      return std::nullopt;
    if (op.kind == OpKind::Load)
      return loaded(op, nest, point);
    if (op.kind == OpKind::Full)
      return constant(FullOp(op).value(), dtype);
    if (op.kind == OpKind::Iota && point[IotaOp(op).axis()].terms.empty())
      return constant(IotaOp(op).start() + point[IotaOp(op).axis()].offset, dtype);
    if (!op.has(trait::Elementwise))
      return std::nullopt;

    Element result;
    std::vector<Element> operands;
    for (const Value *operand : op.operands) {
      const std::optional<Element> x = computed(operand, nest, point, known);
      if (!x || (x->buffer && result.buffer && (x->buffer != result.buffer || x->address != result.address)))
        return std::nullopt;
      if (x->buffer)
        std::tie(result.buffer, result.address) = std::pair(x->buffer, x->address);
      operands.push_back(*x);
    }
    for (int byte = 0; byte < ByteValues; ++byte) {
      const std::optional<int64_t> value = evaluate(
          op,
          llvm::to_vector<3>(llvm::map_range(operands, [&](const Element &x) { return x.values[byte]; })));
      if (!value)
        return std::nullopt;
      result.values[byte] = wrappedTo(dtype, *value);
    }
    return result;
  }

  const Region &region;
  const Op &user;
  Syms extent; ///< The groups and the lines.
};

/// Whether position `k` of each group is where `codes` says, and has the value that it says.
bool describes(const Codes &codes, const Element &element, int64_t k, int64_t group) {
  const int64_t span = codes.span;
  if (element.buffer != codes.buffer || stepAlong(element.address, LineAxis) != codes.lineStride ||
      stepAlong(element.address, GroupAxis) != (span ? group / 2 : group) ||
      element.address.offset != codes.start + (span ? k / (2 * span) * span + k % span : k))
    return false;
  return llvm::all_of(llvm::seq(ByteValues), [&](int byte) {
    return element.values[byte] == (span ? ((byte >> k / span % 2 * 4 & 15) ^ codes.flip) - codes.offset
                                         : wrappedTo(DType::I8, byte ^ codes.flip));
  });
}

std::optional<Codes> classify(llvm::ArrayRef<Element> elements) {
  const Element &first = elements.front();
  const int64_t group = std::ssize(elements);
  const auto *partner = llvm::find_if(elements.drop_front(), [&](const Element &other) {
    return other.address.offset == first.address.offset;
  });
  Codes codes{first.buffer, first.address.offset, stepAlong(first.address, LineAxis),
              (partner - elements.begin()) % group};
  // The code that `flip` turns into 0 gives the lowest value, or for bytes 0.
  const auto nibbles = llvm::ArrayRef(first.values).take_front(16);
  codes.offset = codes.span ? -*llvm::min_element(nibbles) : 0;
  codes.flip = llvm::find(first.values, -codes.offset) - first.values.begin();
  const bool hasUsualSpan =
      codes.span <= 1 || (2 * codes.span % GroupedLimits::Block == 0 && group % (2 * codes.span) == 0);
  const bool holds =
      llvm::all_of(llvm::seq(group), [&](int64_t k) { return describes(codes, elements[k], k, group); });
  return first.buffer && hasUsualSpan && holds ? std::optional(codes) : std::nullopt;
}

} // namespace

std::optional<Codes> codesOf(const Op &operand, const Region &region, const Op &product, const Op &user) {
  const Syms &shape = operand.result->type.valid;
  const int64_t group = *shape[1].constant();
  if (operand.operands[0]->definer && group <= LargestTracedGroup) {
    Tracer tracer(region, user, {shape[0], shape[2]});
    std::vector<Element> elements;
    for (int64_t k = 0; k == std::ssize(elements) && k < group; ++k)
      if (const auto element = tracer.loaded(operand, product, {{0, {{GroupAxis}}}, {k}, {0, {{LineAxis}}}}))
        elements.push_back(*element);
    if (const std::optional<Codes> codes = std::ssize(elements) == group ? classify(elements) : std::nullopt)
      return codes;
  }
  const llvm::ArrayRef<Sym> strides = StridedOp(operand).strides();
  if (strides[0] != group || strides[1] != 1 ||
      isWrittenBetween(operand.operands[0], region, &product, &user))
    return std::nullopt;
  return Codes{operand.operands[0], StridedOp(operand).offset(), strides[2]};
}

} // namespace ptoc::host
