#include "LoopBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::softmax;

Value LoopBuilder::number(double value, Type type) {
  return make<arith::ConstantOp>(getFloatAttr(type, value));
}

Value LoopBuilder::missing(Type type) {
  return isa<FloatType>(type) ? number(NAN, type)
                              : make<arith::ConstantOp>(getZeroAttr(type));
}

Value LoopBuilder::finiteOrZero(Value a) {
  return select(compare(arith::CmpFPredicate::OLT, abs(a), number(kInfinity)),
                a, number(0));
}

Value LoopBuilder::toF64(Value scalar) {
  Type type = scalar.getType(), f64 = getF64Type();
  if (isa<FloatType>(type))
    return type == f64 ? scalar : make<arith::ExtFOp>(f64, scalar);
  if (type.isInteger(1))
    return make<arith::UIToFPOp>(f64, scalar);
  if (type.isIndex())
    scalar = make<arith::IndexCastOp>(getI64Type(), scalar);
  return make<arith::SIToFPOp>(f64, scalar);
}

Value LoopBuilder::narrow(Value wide, Type type) {
  if (wide.getType() == type)
    return wide;
  // 16-bit arithmetic is defined as f32 arithmetic that is then rounded.
  Value single = make<arith::TruncFOp>(getF32Type(), wide);
  return type.isF32() ? single : make<arith::TruncFOp>(type, single);
}

SmallVector<Value> LoopBuilder::sizesOf(Value tensor) {
  return getValueOrCreateConstantIndexOp(
      *this, getLoc(), tensor::getMixedSizes(*this, getLoc(), tensor));
}

Value LoopBuilder::tabulate(ArrayRef<OpFoldResult> sizes, Type type,
                            function_ref<Value(ValueRange)> element) {
  auto [shape, dynamicSizes] = decomposeMixedValues(sizes);
  return tensor::GenerateOp::create(
      *this, RankedTensorType::get(shape, type), dynamicSizes,
      [&](OpBuilder &, Location, ValueRange indices) {
        tensor::YieldOp::create(*this, element(indices));
      });
}

Value LoopBuilder::tabulateLike(Value tensor,
                                function_ref<Value(ValueRange)> element) {
  return tabulate(tensor::getMixedSizes(*this, getLoc(), tensor), getF64Type(),
                  element);
}

SmallVector<Value>
LoopBuilder::unless(Value condition, ValueRange values,
                    function_ref<SmallVector<Value>()> compute) {
  return scf::IfOp::create(
             *this, condition,
             [&](OpBuilder &, Location) {
               scf::YieldOp::create(*this, values);
             },
             [&](OpBuilder &, Location) {
               scf::YieldOp::create(*this, compute());
             })
      .getResults();
}

SmallVector<Value> LoopBuilder::fold(ValueRange extents, ValueRange state,
                                     Step step) {
  SmallVector<Value> zeros(extents.size(), index(0));
  SmallVector<Value> ones(extents.size(), index(1));
  if (extents.empty())
    return step({}, state);
  return scf::buildLoopNest(
             *this, getLoc(), zeros, extents, ones, state,
             [&](OpBuilder &, Location, ValueRange indices,
                 ValueRange current) { return step(indices, current); })
      .results;
}
