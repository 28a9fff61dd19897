#include "Derivatives.h"

#include "../KernelRewriter.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::softmax;
using Predicate = arith::CmpFPredicate;

bool softmax::isPiecewiseConstant(Operation *op) {
  return isa<DetachOp, math::CeilOp, math::FloorOp, math::RoundOp,
             math::RoundEvenOp, math::TruncOp>(op);
}

namespace {
/// A float under construction, so that a derivative reads as its formula.
struct Real {
  CodeBuilder &b;
  Value value;

  Real of(double number) const { return {b, b.real(number, value.getType())}; }
  template <typename Op, typename... Others>
  Real apply(Others... others) const {
    return {b, b.fold<Op>(value, others.value...)};
  }
  Value is(Predicate predicate, Real other) const {
    return b.compare(predicate, value, other.value);
  }
  Real unless(Value condition, double number) const {
    return {b, b.select(condition, of(number).value, value)};
  }

  Real operator-() const { return apply<arith::NegFOp>(); }
  Real operator+(Real other) const { return apply<arith::AddFOp>(other); }
  Real operator-(Real other) const { return apply<arith::SubFOp>(other); }
  Real operator*(Real other) const { return apply<arith::MulFOp>(other); }
  Real operator/(Real other) const { return apply<arith::DivFOp>(other); }
};
} // namespace

static Real widen(CodeBuilder &b, Value value) {
  return {b, ScalarBuilder(b.getLoc(), b)
                 .convert(value, getCotangentType(value.getType()))};
}

static Real signOf(Real x) {
  return x.of(0)
      .unless(x.is(Predicate::OGT, x.of(0)), 1)
      .unless(x.is(Predicate::OLT, x.of(0)), -1);
}

/// dy/dx for y = op(x), or null.
static Value deriveUnary(Operation *op, Real x, Real y) {
  Real one = x.of(1);
  auto rsqrt = [](Real value) { return value.apply<math::RsqrtOp>(); };
  auto bell = [&] {
    return x.of(2 * llvm::numbers::inv_sqrtpi) *
           (-(x * x)).apply<math::ExpOp>();
  };
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<math::ExpOp, DecayOp>([&](auto) { return y.value; })
      .Case([&](math::Exp2Op) { return (y * x.of(llvm::numbers::ln2)).value; })
      .Case([&](math::ExpM1Op) { return (y + one).value; })
      .Case([&](math::LogOp) { return (one / x).value; })
      .Case(
          [&](math::Log2Op) { return (x.of(llvm::numbers::log2e) / x).value; })
      .Case([&](math::Log10Op) {
        return (x.of(llvm::numbers::log10e) / x).value;
      })
      .Case([&](math::Log1pOp) { return (one / (one + x)).value; })
      .Case([&](math::AbsFOp) { return signOf(x).value; })
      .Case([&](math::SqrtOp) { return (x.of(0.5) / y).value; })
      .Case([&](math::RsqrtOp) { return (x.of(-0.5) * y * y * y).value; })
      .Case([&](math::CbrtOp) { return (one / (x.of(3) * y * y)).value; })
      .Case([&](math::SinOp) { return x.apply<math::CosOp>().value; })
      .Case([&](math::CosOp) { return (-x.apply<math::SinOp>()).value; })
      .Case([&](math::TanOp) { return (one + y * y).value; })
      .Case([&](math::SinhOp) { return x.apply<math::CoshOp>().value; })
      .Case([&](math::CoshOp) { return x.apply<math::SinhOp>().value; })
      .Case([&](math::TanhOp) { return ((one - y) * (one + y)).value; })
      .Case([&](math::AsinOp) { return rsqrt(one - x * x).value; })
      .Case([&](math::AcosOp) { return (-rsqrt(one - x * x)).value; })
      .Case([&](math::AtanOp) { return (one / (one + x * x)).value; })
      .Case([&](math::AsinhOp) { return rsqrt(x * x + one).value; })
      .Case([&](math::AcoshOp) { return rsqrt(x * x - one).value; })
      .Case([&](math::AtanhOp) { return (one / (one - x * x)).value; })
      .Case([&](math::ErfOp) { return bell().value; })
      .Case([&](math::ErfcOp) { return (-bell()).value; })
      .Default(Value());
}

/// The derivative of z = op(x, y) by x or by y, or null.
static Value deriveBinary(Operation *op, bool byX, Real x, Real y, Real z) {
  Real zero = x.of(0), one = x.of(1);
  if (isa<arith::MulFOp, math::FmaOp>(op))
    return (byX ? y : x).value;
  if (isa<arith::RemFOp>(op))
    return (byX ? one : (z - x) / y).value;
  if (isa<math::CopySignOp>(op))
    return (byX ? signOf(x) * signOf(z) : zero).value;
  if (isa<math::Atan2Op>(op))
    return ((byX ? y : -x) / (x * x + y * y)).value;
  if (!isa<math::PowFOp, math::FPowIOp>(op))
    return nullptr;
  if (byX)
    return (y * x.apply<math::PowFOp>(y - one))
        .unless(y.is(Predicate::OEQ, zero), 0)
        .value;
  return (z * x.apply<math::LogOp>())
      .unless(x.is(Predicate::OEQ, zero), 0)
      .value;
}

/// Of two equal operands each gets half.
static Cotangent pullBackChoice(Operation *op, Real own, Real other,
                                const Cotangent &result) {
  bool isMax = isa<arith::MaximumFOp, arith::MaxNumFOp>(op);
  Real share = own.of(1).unless(own.is(Predicate::OEQ, other), 0.5);
  return result.with(own.b.mul(result.value, share.value))
      .where(own.is(isMax ? Predicate::UGE : Predicate::ULE, other));
}

/// A bound is chosen only where the value lies beyond it.
static Value isChosen(CodeBuilder &b, math::ClampFOp clamp, unsigned operand) {
  Value below = b.less(clamp.getValue(), clamp.getMin()),
        above = b.less(clamp.getMax(), clamp.getValue());
  return operand == 0   ? b.negate(b.either(below, above))
         : operand == 1 ? below
                        : above;
}

/// Cotangents under the same condition must see that it is the same.
static Value negateOnce(CodeBuilder &b, Value condition) {
  for (Operation *user : condition.getUsers())
    if (isa<arith::XOrIOp>(user) &&
        matchPattern(user->getOperand(1), m_One()) &&
        user->getBlock() == b.getInsertionBlock())
      return user->getResult(0);
  return b.negate(condition);
}

std::optional<Cotangent> softmax::pullBack(CodeBuilder &b, OpOperand &operand,
                                           const Cotangent &result) {
  Operation *op = operand.getOwner();
  unsigned number = operand.getOperandNumber();
  Real c{b, result.value};
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return result.with(
        ScalarBuilder(b.getLoc(), b)
            .convert(c.value, getCotangentType(operand.get().getType())));
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return result.where(number == 1 ? select.getCondition()
                                    : negateOnce(b, select.getCondition()));
  if (auto clamp = dyn_cast<math::ClampFOp>(op))
    return result.where(isChosen(b, clamp, number));
  if (isa<arith::AddFOp>(op) || (isa<arith::SubFOp>(op) && number == 0) ||
      (isa<math::FmaOp>(op) && number == 2))
    return result;
  if (isa<arith::SubFOp, arith::NegFOp>(op))
    return result.with((-c).value);

  Real x = widen(b, op->getOperand(0)), z = widen(b, op->getResult(0));
  Value slope;
  if (op->getNumOperands() == 1) {
    slope = deriveUnary(op, x, z);
  } else {
    Value second = op->getOperand(1);
    if (isa<math::FPowIOp>(op))
      second = arith::SIToFPOp::create(b, x.value.getType(), second);
    if (!isa<FloatType>(second.getType()))
      return std::nullopt;
    Real y = widen(b, second);
    if (isa<arith::MaximumFOp, arith::MaxNumFOp, arith::MinimumFOp,
            arith::MinNumFOp>(op))
      return number == 0 ? pullBackChoice(op, x, y, result)
                         : pullBackChoice(op, y, x, result);
    if (isa<arith::DivFOp>(op)) {
      // A row's divisor then costs one division for the row.
      Real inverse = y.of(1) / y, scaled = c * inverse;
      return result.with((number == 0 ? scaled : scaled * x * -inverse).value);
    }
    slope = deriveBinary(op, number == 0, x, y, z);
  }
  if (!slope)
    return std::nullopt;
  Cotangent pulled = result.with(b.mul(c.value, slope));
  // A score of -inf then adds nothing to the gradient of its temperature.
  return isa<math::ExpOp, math::Exp2Op>(op)
             ? pulled.where(z.is(Predicate::UNE, z.of(0)))
             : pulled;
}
