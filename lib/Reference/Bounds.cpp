// The numerical contract, as ops that compute each element's allowed error.

#include "Stages.h"
#include "Wide.h"

#include "softmax/Dialect/AxisAnalysis.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::softmax;

/// The constant in (32 + 2t) * epsilon.
static constexpr double kBaseUnits = 32;
/// The share of the largest result that any other program may be off by.
static constexpr double kShareF32 = 2e-5, kShareF64 = 1e-12;
/// The share of its own size that a `Relative` one may be off by, at the most.
static constexpr double kOwnShare = 1e-3;

/// The most terms that any reduction behind `result` has.
static Value findLongestRow(Value result, LoopBuilder &b) {
  SetVector<Operation *> behind;
  BackwardSliceOptions options;
  options.inclusive = options.omitBlockArguments = true;
  options.omitUsesFromAbove = false;
  if (Operation *op = result.getDefiningOp())
    (void)getBackwardSlice(op, &behind, options);
  Value longest = b.index(0);
  for (Operation *op : behind) {
    if (auto kernel = dyn_cast<KernelOp>(op)) {
      for (auto each : kernel.getBody()->getOps<CollectiveOpInterface>())
        longest = b.make<arith::MaxUIOp>(
            longest, kernel.getExtents()[positionOf(each.getAxis())]);
    } else if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
      SmallVector<Range> loops = structured.createLoopRanges(b, b.getLoc());
      SmallVector<unsigned> reduced;
      structured.getReductionDims(reduced);
      for (unsigned loop : reduced)
        longest = b.make<arith::MaxUIOp>(
            longest,
            getValueOrCreateConstantIndexOp(b, b.getLoc(), loops[loop].size));
    }
  }
  return longest;
}

SmallVector<ErrorModel> softmax::modelErrors(func::FuncOp function,
                                             const PrecisionAnalysis &analysis,
                                             bool onlineDrift) {
  Operation *terminator = function.front().getTerminator();
  LoopBuilder b(terminator->getLoc(), terminator);
  SmallVector<ErrorModel> models;
  for (Value result : terminator->getOperands()) {
    Precision precision = analysis.of(result);
    bool isCoarse = precision.epsilon > kEpsilonF32;
    models.push_back({getElementTypeOrSelf(result),
                      analysis.workingEpsilon(result) < kEpsilonF32
                          ? Type(b.getF64Type())
                          : b.getF32Type(),
                      isCoarse ? ContractForm::Other : precision.form,
                      isCoarse ? precision.epsilon : 0,
                      onlineDrift ? findLongestRow(result, b) : b.index(0)});
  }
  return models;
}

static const llvm::fltSemantics &semanticsOf(Type type) {
  return cast<FloatType>(type).getFloatSemantics();
}

static double smallestNormalOf(Type type) {
  return std::ldexp(1.0, APFloat::semanticsMinExponent(semanticsOf(type)));
}

namespace {
/// Builds one result's expected values and bounds.
class Contract {
public:
  Contract(const ErrorModel &model, LoopBuilder &b)
      : model(model), b(b), wide(b) {}

  Value expect(Value element);
  /// `largest` is the largest finite magnitude in the result.
  Value bound(Value element, Value expected, Value largest);

private:
  Value unitInLastPlace(Value value, Type type);
  Value drift();
  Value tightError(Value growth);
  Value boundProbability(const Wide &number, Value magnitude);
  Value boundRelative(const Wide &number, Value magnitude, Value largest);
  Value boundOther(const Wide &number, Value largest);
  /// A smaller result may be 0.
  Value underflow() { return b.number(2 * smallestNormalOf(model.working)); }

  const ErrorModel &model;
  LoopBuilder &b;
  WideMath wide;
};
} // namespace

/// As an f64, or the infinity that it overflows to in its own type.
Value Contract::expect(Value element) {
  Type type = model.elementType;
  if (!isa<FloatType>(type))
    return b.toF64(element);
  Wide number = wide.unpack(element);
  Value value = wide.toF64(number);
  // A row with +inf is all NaN, though x / inf is 0. Its term is inf / inf.
  if (model.form == ContractForm::Probability)
    value = b.select(b.isNaN(number.term), number.term, value);
  if (type.isF64())
    return value;
  double limit = std::ldexp(2 - epsilonOf(type) / 2,
                            APFloat::semanticsMaxExponent(semanticsOf(type)));
  return b.select(
      b.compare(arith::CmpFPredicate::OGE, b.abs(value), b.number(limit)),
      b.multiply(value, b.number(kInfinity)), value);
}

/// The spacing of the floats of `type` around an f64.
Value Contract::unitInLastPlace(Value value, Type type) {
  Value bits = b.make<arith::BitcastOp>(b.getI64Type(), value);
  Value exponent = b.make<arith::AndIOp>(
      bits, b.make<arith::ConstantIntOp>(int64_t(0x7FF) << 52, 64));
  Value power = b.larger(b.make<arith::BitcastOp>(b.getF64Type(), exponent),
                         b.number(smallestNormalOf(type)));
  return b.finiteOrZero(b.multiply(power, b.number(epsilonOf(type))));
}

/// n / 2 * epsilon
Value Contract::drift() {
  return b.multiply(b.toF64(model.driftingRow),
                    b.number(epsilonOf(model.working) / 2));
}

/// (32 + 2 * growth) * epsilon
Value Contract::tightError(Value growth) {
  Value units = b.add(b.number(kBaseUnits), b.add(growth, growth));
  return b.add(b.multiply(units, b.number(epsilonOf(model.working))), drift());
}

Value Contract::boundProbability(const Wide &number, Value magnitude) {
  Value share = wide.cancellation(number), one = b.number(1);
  // t = |s - m| is how far a probability is below its row's largest.
  Value t =
      b.abs(b.make<math::LogOp>(b.divide(magnitude, b.smaller(share, one))));
  Value bound = b.multiply(tightError(b.finiteOrZero(t)),
                           b.multiply(magnitude, b.larger(share, one)));
  return b.select(b.compare(arith::CmpFPredicate::OLT, magnitude, underflow()),
                  underflow(), bound);
}

/// The general bound alone would let a peaked row excuse anything in a flat
/// one.
Value Contract::boundRelative(const Wide &number, Value magnitude,
                              Value largest) {
  // Further down, a factor may have underflowed before it was scaled.
  Value own =
      b.larger(b.larger(b.finiteOrZero(wide.termToF64(number)), magnitude),
               b.multiply(largest, b.number(0x1p-40)));
  Value bound = b.multiply(own, b.larger(drift(), b.number(kOwnShare)));
  return b.smaller(b.larger(bound, underflow()), boundOther(number, largest));
}

/// A share of the largest result. Where that is finer than the rounding of the
/// terms that cancelled in an element, no program could keep it.
Value Contract::boundOther(const Wide &number, Value largest) {
  Value share = b.number((model.working.isF64() ? kShareF64 : kShareF32) +
                         2 * model.skippedEpsilon);
  double perTerm =
      std::max(model.skippedEpsilon, kBaseUnits * epsilonOf(model.working));
  Value rounding = b.larger(
      b.multiply(b.number(perTerm), b.finiteOrZero(wide.termToF64(number))),
      b.multiply(drift(), largest));
  if (Type half = b.getF16Type(); model.skippedEpsilon == epsilonOf(half))
    rounding =
        b.add(rounding, b.number(smallestNormalOf(half) * epsilonOf(half)));
  // No more is excused than a result of unit scale is allowed.
  return b.larger(b.multiply(share, largest),
                  b.larger(b.smaller(rounding, share), underflow()));
}

Value Contract::bound(Value element, Value expected, Value largest) {
  if (!isa<FloatType>(model.elementType))
    return b.number(0);
  Wide number = wide.unpack(element);
  Value magnitude = b.abs(expected), bound;
  switch (model.form) {
  case ContractForm::Probability:
    bound = boundProbability(number, magnitude);
    break;
  case ContractForm::LogProbability:
    bound = tightError(magnitude);
    break;
  case ContractForm::LogSum:
  case ContractForm::LogSumExp:
    bound = b.add(tightError(magnitude),
                  unitInLastPlace(wide.termToF64(number), model.working));
    break;
  case ContractForm::Exp:
  case ContractForm::Relative:
    bound = boundRelative(number, magnitude, largest);
    break;
  default:
    bound = boundOther(number, largest);
  }
  bound = b.finiteOrZero(bound);
  if (epsilonOf(model.elementType) <= kEpsilonF32)
    return bound;
  return b.add(bound, unitInLastPlace(expected, model.elementType));
}

static Value findLargestFinite(Value tensor, LoopBuilder &b) {
  return b.fold(
      b.sizesOf(tensor), b.number(0), [&](ValueRange at, ValueRange largest) {
        return SmallVector<Value>{
            b.larger(largest[0], b.finiteOrZero(b.abs(b.at(tensor, at))))};
      })[0];
}

void softmax::returnBounds(func::FuncOp function, ArrayRef<ErrorModel> models) {
  Operation *terminator = function.front().getTerminator();
  LoopBuilder b(terminator->getLoc(), terminator);
  SmallVector<Value> returned;
  for (auto [position, model] : llvm::enumerate(models)) {
    Value result = terminator->getOperand(position);
    if (!isa<TensorType>(result.getType()))
      result = b.make<tensor::FromElementsOp>(
          RankedTensorType::get({}, result.getType()), result);
    Contract contract(model, b);
    Value expected = b.tabulateLike(result, [&](ValueRange at) {
      return contract.expect(b.at(result, at));
    });
    Value largest = findLargestFinite(expected, b);
    Value bounds = b.tabulateLike(result, [&](ValueRange at) {
      return contract.bound(b.at(result, at), b.at(expected, at), largest);
    });
    returned.append({expected, bounds});
  }
  terminator->setOperands(returned);
  function.removeResAttrsAttr();
  function.setType(b.getFunctionType(function.getArgumentTypes(),
                                     terminator->getOperandTypes()));
}
