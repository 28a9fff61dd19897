// The numerical contract, as ops that compute each element's allowed error.

#include "Stages.h"

#include "softmax/Dialect/AxisAnalysis.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::softmax;

/// The constant in (32 + 2t) * epsilon.
static constexpr double kBaseUnits = 32;
/// The share of the largest result that any other program may be off by.
static constexpr double kShareF32 = 2e-5, kShareF64 = 1e-12;

static const llvm::fltSemantics &semanticsOf(Type type) {
  return cast<FloatType>(type).getFloatSemantics();
}

static double smallestNormalOf(Type type) {
  return std::ldexp(1.0, APFloat::semanticsMinExponent(semanticsOf(type)));
}

/// The spacing of the floats of `type` around an f64.
static Value unitInLastPlace(Value value, Type type, LoopBuilder &b) {
  Value bits = b.make<arith::BitcastOp>(b.getI64Type(), value);
  Value exponent = b.make<arith::AndIOp>(
      bits, b.make<arith::ConstantIntOp>(int64_t(0x7FF) << 52, 64));
  Value power = b.make<arith::MaximumFOp>(
      b.make<arith::BitcastOp>(b.getF64Type(), exponent),
      b.number(smallestNormalOf(type)));
  return b.finiteOrZero(b.multiply(power, b.number(epsilonOf(type))));
}

/// The bound on `yielded` when it is computed in `working`.
static Value buildBound(Value yielded, const ContractForm &form, Type working,
                        Value baseUnits, LoopBuilder &b) {
  auto allowed = [&](Value growth) {
    return b.multiply(b.add(baseUnits, b.multiply(b.number(2), growth)),
                      b.number(epsilonOf(working)));
  };
  Value magnitude = b.abs(b.toF64(yielded));
  if (form.kind == ContractForm::Kind::Logarithm) {
    Value bound = allowed(magnitude);
    return form.shift
               ? b.add(bound, unitInLastPlace(b.toF64(form.shift), working, b))
               : bound;
  }

  // t = |s - m| is recovered from the result, which a pick may have moved.
  Value exp = magnitude;
  if (form.divisor)
    exp = b.multiply(exp, b.toF64(form.divisor));
  if (form.factor)
    exp = b.make<arith::DivFOp>(exp, b.toF64(form.factor));
  Value t = b.finiteOrZero(b.abs(b.make<math::LogOp>(exp)));
  Value floor = b.number(2 * smallestNormalOf(working));
  return b.select(b.compare(arith::CmpFPredicate::OLT, magnitude, floor), floor,
                  b.multiply(allowed(t), magnitude));
}

/// Replaces `kernel` by one that also writes `value`, indexed like `output`.
static Value addOutput(KernelOp kernel, unsigned output, Value value) {
  LoopBuilder b(kernel.getLoc(), kernel);
  SmallVector<Value> outputs(kernel.getOutputs());
  outputs.push_back(tensor::EmptyOp::create(
      b, tensor::getMixedSizes(b, b.getLoc(), outputs[output]),
      value.getType()));
  SmallVector<AffineMap> maps(
      kernel.getIndexingMaps().getAsValueRange<AffineMapAttr>());
  maps.push_back(kernel.getOutputMap(output));
  auto larger = KernelOp::create(b, kernel.getExtents(), kernel.getInputs(),
                                 outputs, maps, kernel.getDivisors());
  larger.getRegion().takeBody(kernel.getRegion());
  cast<YieldOp>(larger.getBody()->getTerminator())
      .getValuesMutable()
      .append(value);
  kernel->replaceAllUsesWith(larger.getResults().drop_back());
  kernel.erase();
  return larger.getResults().back();
}

/// Has the kernel of `result` compute its bound, if it has a form with one.
static Value attachBound(Value result, bool onlineDrift,
                         const PrecisionAnalysis &analysis) {
  auto kernel = result.getDefiningOp<KernelOp>();
  if (!kernel || epsilonOf(result.getType()) == 0)
    return nullptr;
  unsigned output = cast<OpResult>(result).getResultNumber();
  Value yielded = kernel.getYielded()[output];
  std::optional<ContractForm> form = matchContractForm(yielded, analysis);
  if (!form)
    return nullptr;

  LoopBuilder b(kernel.getLoc(), kernel.getBody()->getTerminator());
  Value units = b.number(kBaseUnits);
  if (onlineDrift) {
    Value length = b.toF64(kernel.getExtents()[positionOf(form->axis)]);
    units = b.add(units, b.multiply(b.number(0.5), length));
  }
  Type working = analysis.workingEpsilon(yielded) < kEpsilonF32
                     ? Type(b.getF64Type())
                     : b.getF32Type();
  return addOutput(kernel, output,
                   buildBound(yielded, *form, working, units, b));
}

static double shareOf(Value result, const PrecisionAnalysis &analysis) {
  if (epsilonOf(result.getType()) == 0)
    return 0;
  // The oracle skips any rounding to 16 bits on the way.
  double coarsest = analysis.of(result).epsilon;
  if (coarsest > kEpsilonF32)
    return kShareF32 + 2 * coarsest;
  return analysis.workingEpsilon(result) < kEpsilonF32 ? kShareF64 : kShareF32;
}

SmallVector<ErrorModel> softmax::attachBounds(func::FuncOp function,
                                              bool onlineDrift) {
  PrecisionAnalysis analysis(function);
  Operation *terminator = function.front().getTerminator();
  SmallVector<ErrorModel> models;
  for (Value result : terminator->getOperands())
    models.push_back({getElementTypeOrSelf(result), shareOf(result, analysis)});

  // Operands of the return follow the kernels that are replaced meanwhile.
  for (auto [position, model] : llvm::enumerate(models)) {
    Value bound = attachBound(terminator->getOperand(2 * position), onlineDrift,
                              analysis);
    if (bound)
      model.share.reset();
    terminator->insertOperands(
        2 * position + 1, bound ? bound : terminator->getOperand(2 * position));
  }
  return models;
}

/// `value` as an f64, or the infinity that it overflows to in `type`.
static Value expect(Value value, Type type, LoopBuilder &b) {
  value = b.toF64(value);
  if (!isa<FloatType>(type) || type.isF64())
    return value;
  double limit = std::ldexp(2 - epsilonOf(type) / 2,
                            APFloat::semanticsMaxExponent(semanticsOf(type)));
  return b.select(
      b.compare(arith::CmpFPredicate::OGE, b.abs(value), b.number(limit)),
      b.multiply(value, b.number(kInfinity)), value);
}

/// max(1, the largest finite magnitude)
static Value findScale(Value tensor, LoopBuilder &b) {
  SmallVector<Value> sizes;
  for (int64_t dim = 0; dim < cast<ShapedType>(tensor.getType()).getRank();
       ++dim)
    sizes.push_back(b.make<tensor::DimOp>(tensor, dim));
  return b.fold(sizes, b.number(1), [&](ValueRange at, ValueRange largest) {
    return SmallVector<Value>{b.make<arith::MaximumFOp>(
        largest[0], b.finiteOrZero(b.abs(b.at(tensor, at))))};
  })[0];
}

void softmax::finishBounds(func::FuncOp function, ArrayRef<ErrorModel> models) {
  Operation *terminator = function.front().getTerminator();
  LoopBuilder b(terminator->getLoc(), terminator);
  for (unsigned position = 0; position < models.size(); ++position) {
    Type type = models[position].elementType;
    std::optional<double> share = models[position].share;
    Value result = terminator->getOperand(2 * position);
    Value bounds = terminator->getOperand(2 * position + 1);
    if (!isa<TensorType>(result.getType()))
      result = b.make<tensor::FromElementsOp>(
          RankedTensorType::get({}, result.getType()), result);

    Value expected = b.tabulateLike(result, [&](ValueRange at) {
      return expect(b.at(result, at), type, b);
    });
    Value uniform =
        share ? b.multiply(b.number(*share), findScale(expected, b)) : nullptr;
    Value allowed = b.tabulateLike(result, [&](ValueRange at) {
      Value bound = uniform ? uniform : b.finiteOrZero(b.at(bounds, at));
      if (epsilonOf(type) <= kEpsilonF32)
        return bound;
      return b.add(bound, unitInLastPlace(b.at(expected, at), type, b));
    });
    terminator->setOperands(2 * position, 2, {expected, allowed});
  }
  function.removeResAttrsAttr();
  function.setType(b.getFunctionType(function.getArgumentTypes(),
                                     terminator->getOperandTypes()));
}
