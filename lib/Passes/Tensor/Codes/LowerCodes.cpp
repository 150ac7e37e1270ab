// Makes `u8` codes of the types of eight bits and fewer that back ends do not know. What only moves elements
// moves the codes. Anything else decodes its operands, computes, and encodes its result.
//
//   %0 = read %x : f8e4m3[8]           %0 = read %x : u8[8]
//   %1 = neg %0 : f8e4m3[8]     =>     %1 = ... : f32[8]        # Conversions.cpp
//   write %1, %y                       %2 = neg %1 : f32[8]
//                                      %3 = ... : u8[8]
//                                      write %3, %y
//
// A four-bit parameter becomes its pairs (Pairs.h). What is read from it is built in both forms for as long
// as no byte is split, and the form that nothing uses is erased. So only what is used gets unpacked.
#include "Passes/Tensor/Codes/LowerCodes.h"

#include "Passes/Passes.h"
#include "Passes/Rewriting.h"
#include "Passes/Tensor/Codes/Conversions.h"
#include "Passes/Tensor/Codes/NativeProducts.h"
#include "Passes/Tensor/Codes/Pairs.h"
#include "Passes/Tensor/Codes/Products.h"
#include "Passes/Tensor/Expand.h"
#include "Support/Elements.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace ptoc {
namespace {

using namespace codes;
using enum OpKind;

bool holdsCodes(const Value *value) { return value && isCoded(value->type.dtype); }

/// `x`, with the sizes of `type`.
Value *fitted(const Builder &builder, Value *x, const Type &type) {
  const Type wanted = type.withDType(x->type.dtype);
  return x->type == wanted ? x : builder.value(Broadcast, {x}, wanted);
}

Value *bitcast(const Builder &builder, Value *x, const Type &type) {
  return x->type == type ? x : builder.value(Bitcast, {x}, type);
}

uint8_t codeOfConstant(Sym constant, DType dtype) {
  std::byte element[sizeof(int64_t)] = {};
  if (isFloat(dtype))
    storeFloat(element, dtype, wordToFloat(constant.constantWord()));
  else
    storeInteger(element, dtype, constant.constantWord());
  return loadAs<uint8_t>(element);
}

class CodeLowering {
public:
  CodeLowering(Function &kernel, const TargetModel &target)
      : kernel(kernel), target(target), way(target.isDevice() ? Unpacking::Spread : Unpacking::Interleave) {}

  void run() {
    for (Parameter &parameter : kernel.parameters)
      if (holdsCodes(parameter.buffer))
        retype(parameter);
    lower(kernel.body);
    if (!forms.empty())
      eraseDeadCode(kernel);
  }

private:
  /// What stands for a value. A four-bit parameter has only pairs.
  struct Forms {
    Value *plain = nullptr; ///< The codes, or the value itself if its type is not coded.
    Value *pairs = nullptr;
  };

  void retype(Parameter &parameter) {
    Forms &own = forms[parameter.buffer];
    const Type &type = parameter.declared.emplace(parameter.buffer->type);
    const bool isPairs = isPacked(type.dtype);
    parameter.buffer = kernel.newValue(isPairs ? pairsTypeOf(type) : type.withDType(DType::U8), nullptr);
    (isPairs ? own.pairs : own.plain) = parameter.buffer;
  }

  void lower(Region &region) {
    rewriteEach(kernel, region, [&](Op &op, const Builder &builder) {
      for (Value *&operand : op.operands)
        if (!holdsCodes(operand))
          operand = plain(operand);
      enclosing.push_back(&op);
      for (Region &nested : op.regions)
        lower(nested);
      enclosing.pop_back();
      if (!holdsCodes(op.result) && llvm::none_of(op.operands, holdsCodes))
        return false;
      if (op.result) {
        const Forms result = lowerValue(builder, op);
        forms[op.result] = result;
      } else {
        lowerStatement(builder, op);
      }
      return true;
    });
  }

  Value *plain(Value *value) const { return forms.contains(value) ? forms.lookup(value).plain : value; }
  Value *pairsOf(const Value *value) const { return forms.lookup(value).pairs; }

  /// At least the first `length` codes of each row, which is even, as pairs.
  Value *packed(const Builder &builder, Value *value, Sym length) const {
    return pairsOf(value) && value->type.shape.back() != 1 ? pairsOf(value)
                                                           : pack(builder, plain(value), length);
  }

  Value *decoded(const Builder &builder, Value *value) const {
    return holdsCodes(value) ? decode({builder, plain(value)}, value->type.dtype).value : value;
  }

  Forms lowerValue(const Builder &builder, const Op &op) const {
    if (op.kind == Bitcast)
      return lowerBitcast(builder, op);
    if (op.kind == Full)
      return lowerFull(builder, op);
    if (op.kind == Cast)
      return {fitted(builder, lowerCast(builder, op), op.result->type)};
    if (op.kind == Matmul || op.kind == ScaledMatmul)
      return {lowerProduct(builder, op)};
    if (op.has(trait::Layout) || llvm::is_contained({Alloc, Read, Concat, Gather, Where}, op.kind))
      return lowerMove(builder, op);
    return {lowerArithmetic(builder, op)};
  }

  Forms lowerMove(const Builder &builder, const Op &op) const {
    if (Value *source = op.operands.empty() ? nullptr : pairsOf(op.operands[0])) {
      if (Value *pairs = moveWholePairs(builder, op, source))
        return {unpack(builder, pairs, op.result->type, way), pairs};
      if (op.kind == View)
        return {unpackWindow(builder, op, source, way)};
    }
    const auto operands = llvm::map_to_vector(op.operands, [&](Value *x) { return plain(x); });
    return {builder.value(op.kind, operands, op.result->type.withDType(DType::U8), op.attrs)};
  }

  Forms lowerBitcast(const Builder &builder, const Op &op) const {
    Value *x = op.operands[0];
    const Type &type = op.result->type;
    const bool fromPairs = isPacked(x->type.dtype), toPairs = isPacked(type.dtype);
    if (fromPairs && toPairs)
      return {fitted(builder, plain(x), type), pairsOf(x)};
    if (toPairs) {
      Value *pairs = bitcast(builder, plain(x), pairsTypeOf(type));
      return {unpack(builder, pairs, type, way), pairs};
    }
    Value *bytes = plain(x);
    if (fromPairs) {
      Type whole = pairsTypeOf(x->type);
      whole.valid.back() = floorDiv(x->type.valid.back(), 2);
      bytes = builder.corner(packed(builder, x, x->type.valid.back()), whole);
    }
    return {bitcast(builder, bytes, isCoded(type.dtype) ? type.withDType(DType::U8) : type)};
  }

  static Forms lowerFull(const Builder &builder, const Op &op) {
    const Type &type = op.result->type;
    const Sym value = FullOp(op).value();
    if (!value.isConstant()) {
      const Formula number(builder, builder.splat(value, decodedType(type.dtype), type.rank()));
      return {fitted(builder, encode(number, type.dtype, nearestIn(type.dtype)).value, type)};
    }
    const int code = codeOfConstant(value, type.dtype);
    return {builder.full(code, type.withDType(DType::U8)),
            isPacked(type.dtype) ? builder.full(code * 0x11, pairsTypeOf(type)) : nullptr};
  }

  Value *lowerCast(const Builder &builder, const Op &op) const {
    const Formula x(builder, decoded(builder, op.operands[0]));
    const DType dtype = op.result->type.dtype;
    const CastOp cast(op);
    if (isCoded(dtype))
      return encode(x, dtype, cast.rounding(), cast.saturate()).value;
    const bool isExact = isInteger(dtype) && holdsAllOf(dtype, op.operands[0]->type.dtype);
    return x.as(dtype, cast.rounding(), cast.saturate() || isExact).value;
  }

  Value *lowerArithmetic(const Builder &builder, const Op &op) const {
    const Type &type = op.result->type;
    const auto operands = llvm::map_to_vector(op.operands, [&](Value *x) { return decoded(builder, x); });
    if (!isCoded(type.dtype))
      return builder.value(op.kind, operands, type, op.attrs);
    const Formula wide(builder,
                       builder.value(op.kind, operands, type.withDType(decodedType(type.dtype)), op.attrs));
    return encode(wide, type.dtype, nearestIn(type.dtype)).value;
  }

  Value *lowerProduct(const Builder &builder, const Op &op) const {
    const auto codesOf = [&](const Value *x) { return forms.lookup(x).plain; };
    const auto multiply = [&](const Builder &at, bool natively) {
      return natively ? multiplyNatively(at, op, codesOf, [&](const Value *x) { return pairsOf(x); })
                      : multiplyDecoded(at, op, codesOf);
    };
    const Sym native = target.multipliesNarrowFloats() ? isNative(op) : 0;
    if (native.isConstant())
      return multiply(builder, native != 0);
    const Type &type = op.result->type;
    Value *home = builder.alloc(type.dtype, type.shape);
    const auto writeProduct = [&](bool natively) {
      return [&, natively](const Builder &at) {
        at.write(multiply(at, natively), home, Syms(type.rank(), 0), type.valid);
      };
    };
    buildEither(builder, native, writeProduct(true), writeProduct(false));
    return readAs(builder, home, type);
  }

  void lowerStatement(const Builder &builder, Op &op) {
    if (op.kind == Element)
      lowerElement(builder, op);
    else if (op.kind == PrintTensor)
      lowerPrint(builder, op);
    else if (op.kind == Scatter)
      lowerScatter(builder, op);
    else if (op.kind == Write)
      lowerWrite(builder, op);
    else if (op.kind == Exchange &&
             llvm::none_of(op.operands, [&](Value *buffer) { return pairsOf(buffer); }))
      builder.op(Exchange, llvm::map_to_vector(op.operands, [&](Value *buffer) { return plain(buffer); }),
                 op.attrs);
    else
      throw Error(diagnose(op.location, ErrorCode::InvalidGraph,
                           "'" + op.info().spelling.str() + "' takes no type of 8-bit floats or of 4 bits"));
  }

  /// The variable stays, as a `let` of the byte that is read.
  void lowerElement(const Builder &builder, Op &op) const {
    Value *x = op.operands[0], *pairs = pairsOf(x);
    Syms index(ElementOp(op).index());
    const Sym shift = pairs ? 4 * floorMod(index.back(), 2) : Sym(0);
    if (pairs)
      index.back() = floorDiv(index.back(), 2);
    const Sym byte =
        *builder.binder(Element, "byte", {pairs ? pairs : plain(x)}, {attr::index(index)})->variable;
    const int64_t lowest = lowestInteger(x->type.dtype);
    const Sym value = floorMod(apply(ScalarOp::ShiftRight, byte, shift) - lowest, 16) + lowest;
    builder.op(Let, {}, {attr::value(value)})->variable = op.variable;
  }

  void lowerPrint(const Builder &builder, const Op &op) const {
    const Type &type = op.operands[0]->type;
    builder.op(PrintMemory, {bufferHolding(builder, plain(op.operands[0]), type)},
               {attr::offset(0), attr::strides(contiguousStrides(type.shape)), attr::shape(type.shape),
                attr::extent(type.valid), attr::dtype(type.dtype)});
  }

  /// Trips that keep to their own elements may still share a byte.
  void orderEnclosingLoops() {
    for (Op *op : enclosing)
      op->unset(attr::independent);
  }

  void lowerWrite(const Builder &builder, const Op &op) {
    const WriteOp write(op);
    Value *x = write.source(), *buffer = pairsOf(write.buffer());
    if (!buffer) {
      builder.op(Write, {plain(x), plain(write.buffer())}, op.attrs);
      return;
    }
    const Sym isWhole = writesWholePairs(op);
    if (isWhole != 1 && !write.offsets().back().isConstant())
      orderEnclosingLoops();
    buildEither(
        builder, isWhole,
        [&](const Builder &at) { writePairs(at, op, packed(at, x, write.extent().back()), buffer); },
        [&](const Builder &at) { writeAmongPairs(at, op, plain(x), buffer, way); });
  }

  void lowerScatter(const Builder &builder, const Op &op) {
    const ScatterOp scatter(op);
    const Type &type = scatter.buffer()->type;
    Value *pairs = pairsOf(scatter.buffer());
    if (pairs && scattersWholePairs(op))
      return scatterPairs(builder, op, packed(builder, scatter.source(), scatter.extent().back()), pairs);
    Value *buffer = pairs ? bufferHolding(builder, unpack(builder, builder.read(pairs), type, way), type)
                          : plain(scatter.buffer());
    builder.op(Scatter, {plain(scatter.source()), op.operands[1], buffer}, op.attrs);
    const Syms origin(type.rank(), 0);
    // The sums wrap at eight bits, and should at four.
    if (scatter.add())
      builder.write((Formula(builder, builder.read(buffer)) & 15).value, buffer, origin, type.shape);
    if (pairs) {
      Value *after = pack(builder, builder.read(buffer), type.shape.back());
      builder.write(after, pairs, origin, after->type.shape);
      orderEnclosingLoops();
    }
  }

  Function &kernel;
  const TargetModel &target;
  Unpacking way;
  llvm::DenseMap<const Value *, Forms> forms;
  std::vector<Op *> enclosing;
};

} // namespace

void lowerCodedTypes(Function &kernel, const TargetModel &target) { CodeLowering(kernel, target).run(); }

} // namespace ptoc
