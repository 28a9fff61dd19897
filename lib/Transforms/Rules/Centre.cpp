// Centre: for e = exp(k * (s - m)), an invariant r and any c,
//
//   sum e * (v - r)   = sum e * (v - c) + (c - r) * sum e
//   sum e * (v - r)^2 = sum e * (v - c)^2 + 2 (c - r) sum e * (v - c) + (c -
//   r)^2 sum e.
//
// The sums on the right do not wait for r. Linearity would take c = 0, and they
// would cancel. A `softmax.moments` finds a c near the values as it goes.

#include "Matchers.h"
#include "Rules.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;
using Predicate = arith::CmpFPredicate;

/// Each term of a summand, and each operand of a factor, is looked at anew.
static constexpr unsigned kMaxParts = 32;

namespace {
/// A select of 0 in place of the terms whose exponential is 0.
struct Guard {
  Value kept;
  /// Whether it also gives 0 where the row's probabilities are NaN, and where
  /// all of its scores are -inf.
  bool coversNaN = false, coversEmpty = false;
};

/// An affine function of values, at their centres, and the sum of its linear
/// part. Either may be null, for 0.
struct Split {
  Value atCentres, linear;
};

class Centring {
public:
  Centring(ReduceOp sum, KernelRewriter &rewriter)
      : sum(sum), axis(sum.getAxis()),
        sweeps(rewriter.sweepsBefore(sum.getValue(), axis)), rewriter(rewriter),
        b(rewriter.getLoc(), rewriter) {}

  /// The sum of `summand`, or null.
  Value build(Value summand, const std::optional<Guard> &guard = std::nullopt);
  bool isNeeded() const { return needed; }

private:
  bool isLate(Value value) const {
    return rewriter.sweepsBefore(value, axis) >= sweeps;
  }
  bool varies(Value value) const { return rewriter.varies(value, axis); }
  std::optional<ShiftedExp> takeExp(Factors &factors) const;
  std::optional<Guard> matchGuard(Value value);
  bool isUnderScore(Value tested);
  Value buildProduct(Value summand, const std::optional<Guard> &guard);
  Value buildRate(const ShiftedExp &exp);
  bool findMoments(Value part, Value form, bool isSquared,
                   SmallVectorImpl<Moment> &moments);
  Split split(Value part, function_ref<Split(Value)> ofValue);
  Value buildSum(MomentsOp op, Value form, bool isSquared);

  ReduceOp sum;
  Value axis;
  unsigned sweeps, parts = 0;
  KernelRewriter &rewriter;
  CodeBuilder b;
  /// The score that a guard tests, which must be that of the exponential.
  Value guarded;
  /// Whether rebase and linearity could not have done the same.
  bool needed = false;
};
} // namespace

std::optional<ShiftedExp> Centring::takeExp(Factors &factors) const {
  for (const Factor &factor : factors.factors) {
    std::optional<ShiftedExp> exp =
        matchShiftedExp(factor.value, axis, rewriter, /*allowsScales=*/true);
    if (exp && !factor.divides && !isLate(exp->max.score)) {
      factors.factors.erase(&factor);
      return exp;
    }
  }
  return std::nullopt;
}

/// Whether `tested` is an exponential times invariants, such as a probability.
bool Centring::isUnderScore(Value tested) {
  Factors factors;
  factors.include(tested, axis, 1, rewriter);
  std::optional<ShiftedExp> exp = takeExp(factors);
  if (!exp || factors.negated ||
      llvm::any_of(factors.factors, [&](Factor factor) {
        return varies(factor.value) || !factor.divides;
      }))
    return false;
  guarded = exp->max.score;
  return true;
}

std::optional<Guard> Centring::matchGuard(Value value) {
  auto select = value.getDefiningOp<arith::SelectOp>();
  if (!select || !isLate(value) || !varies(select.getCondition()) || guarded)
    return std::nullopt;
  bool dropsIfTrue = matchPattern(select.getTrueValue(), m_AnyZeroFloat());
  if (!dropsIfTrue && !matchPattern(select.getFalseValue(), m_AnyZeroFloat()))
    return std::nullopt;
  Guard guard{dropsIfTrue ? select.getFalseValue() : select.getTrueValue()};

  if (auto test = select.getCondition().getDefiningOp<arith::CmpFOp>()) {
    bool isExact =
        test.getPredicate() == (dropsIfTrue ? Predicate::OEQ : Predicate::UNE);
    guard.coversNaN = !dropsIfTrue && test.getPredicate() == Predicate::OGT;
    if ((isExact || guard.coversNaN) &&
        matchPattern(test.getRhs(), m_AnyZeroFloat()) &&
        isUnderScore(test.getLhs()))
      return guard;
    if (isExact && matchPattern(test.getRhs(), m_NegInfFloat()))
      guarded = test.getLhs();
  }
  // The mask that made the score.
  for (const Max &max : maximaBehind(guard.kept))
    if (auto mask = max.score.getDefiningOp<arith::SelectOp>();
        mask && mask.getCondition() == select.getCondition() &&
        matchPattern(dropsIfTrue ? mask.getTrueValue() : mask.getFalseValue(),
                     m_NegInfFloat()))
      guarded = mask;
  return guarded ? std::optional(Guard{guard.kept, false, true}) : std::nullopt;
}

Value Centring::build(Value summand, const std::optional<Guard> &guard) {
  if (++parts > kMaxParts)
    return nullptr;
  if (std::optional<Guard> own = matchGuard(summand)) {
    Value total = build(own->kept, own);
    guarded = nullptr;
    return total;
  }
  Operation *op = summand.getDefiningOp();
  if (!isa_and_present<arith::AddFOp, arith::SubFOp>(op))
    return buildProduct(summand, guard);
  Value lhs = build(op->getOperand(0), guard);
  Value rhs = lhs ? build(op->getOperand(1), guard) : nullptr;
  return !rhs                     ? nullptr
         : isa<arith::AddFOp>(op) ? b.add(lhs, rhs)
                                  : b.sub(lhs, rhs);
}

Value Centring::buildRate(const ShiftedExp &exp) {
  Factors rate;
  for (Operation *op : llvm::drop_begin(exp.chain.ops))
    if (InvariantStep step =
            *matchInvariantStep(op->getResult(0), axis, rewriter);
        !step.isAdditive())
      rate.factors.push_back({step.invariant, isa<arith::DivFOp>(op)});
  return rate.factors.empty() ? nullptr
                              : rate.build(nullptr, sum.getType(), rewriter);
}

/// Lists the values of which `part` of `form` is an affine function, if it is.
bool Centring::findMoments(Value part, Value form, bool isSquared,
                           SmallVectorImpl<Moment> &moments) {
  if (!varies(part))
    return true;
  if (!isLate(part)) {
    Moment moment{part};
    for (Value source : sourcesOf(form))
      if (auto reduction = source.getDefiningOp<ReductionOpInterface>();
          reduction && llvm::is_contained(sourcesOf(source), part))
        moment.kind = Moment::Kind::Around;
    for (const Max &max : maximaBehind(form))
      if (max.score == part && max.axis == axis)
        moment.kind = Moment::Kind::Below;
    if (isSquared)
      moment.kind = Moment::Kind::Around;
    if (!llvm::is_contained(moments, moment))
      moments.push_back(moment);
    return true;
  }
  Operation *op = part.getDefiningOp();
  return ++parts <= kMaxParts &&
         (isa<arith::AddFOp, arith::SubFOp, arith::NegFOp>(op) ||
          matchInvariantStep(part, axis, rewriter)) &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return findMoments(operand, form, isSquared, moments);
         });
}

/// The function keeps its shape, so c - r is taken before anything is added.
Split Centring::split(Value part, function_ref<Split(Value)> ofValue) {
  if (!varies(part))
    return {part, nullptr};
  if (!isLate(part))
    return ofValue(part);
  Operation *op = part.getDefiningOp();
  bool scales = isa<arith::MulFOp, arith::DivFOp>(op);
  Operation *atCentres = b.clone(*op), *linear = b.clone(*op);
  Value zero = b.real(0, part.getType());
  for (auto [number, operand] : llvm::enumerate(op->getOperands())) {
    Split own = split(operand, ofValue);
    atCentres->setOperand(number, own.atCentres ? own.atCentres : zero);
    linear->setOperand(number, own.linear ? own.linear
                               : scales   ? operand
                                          : zero);
  }
  return {atCentres->getResult(0), linear->getResult(0)};
}

Value Centring::buildSum(MomentsOp op, Value form, bool isSquared) {
  SmallVector<Moment> moments = op.getMoments();
  auto ofValue = [&](Value value) -> Split {
    Moment moment = *llvm::find_if(
        moments, [&](Moment each) { return each.value == value; });
    ResultRange results = op.getResultsOf(moment);
    return moment.hasCentre() ? Split{results[0], results[1]}
                              : Split{nullptr, results[0]};
  };
  Split whole = split(form, ofValue);
  if (!whole.atCentres)
    return whole.linear;
  Value total = b.add(whole.linear, b.mul(whole.atCentres, op.getSum()));
  if (!isSquared)
    return total;
  Type type = form.getType();
  Value slope = split(form, [&](Value) {
                  return Split{nullptr, b.real(1, type)};
                }).linear;
  Value squares =
      b.mul(b.mul(slope, slope), op.getResultsOf(moments.front()).back());
  total = b.add(squares, b.mul(whole.atCentres, b.add(whole.linear, total)));
  // Rounding must not make a variance negative.
  return b.binary<arith::MaximumFOp>(total, b.real(0, type));
}

Value Centring::buildProduct(Value summand, const std::optional<Guard> &guard) {
  Factors all, outside, weight;
  all.include(summand, axis, sweeps, rewriter);
  std::optional<ShiftedExp> exp = takeExp(all);
  if (!exp)
    return nullptr;
  outside.negated = all.negated;
  Values forms;
  for (Factor factor : all.factors) {
    if (!varies(factor.value))
      outside.factors.push_back(factor);
    else if (!isLate(factor.value))
      weight.factors.push_back(factor);
    else if (factor.divides)
      return nullptr;
    else
      forms.push_back(
          matchGuard(factor.value).value_or(Guard{factor.value}).kept);
  }
  Value score = exp->max.score;
  Value tested = guard ? guarded : std::exchange(guarded, nullptr);
  bool isSquared = forms.size() == 2 && forms[0] == forms[1];
  if ((tested && tested != score) ||
      (!isSquared && forms.size() + !weight.factors.empty() > 1) ||
      (isSquared && !weight.factors.empty()))
    return nullptr;

  SmallVector<Moment> moments;
  if (!weight.factors.empty())
    moments.push_back({weight.build(nullptr, sum.getType(), rewriter)});
  else if (!forms.empty() &&
           (!findMoments(forms[0], forms[0], isSquared, moments) ||
            (isSquared && moments.size() != 1)))
    return nullptr;
  AxisSet axes = rewriter.getAnalysis().axesOf(score);
  Value rate = buildRate(*exp);
  if (!axes.contains(rewriter.getAnalysis().axesOf(summand)) ||
      llvm::any_of(llvm::drop_begin(exp->chain.ops), [&](Operation *op) {
        InvariantStep step =
            *matchInvariantStep(op->getResult(0), axis, rewriter);
        return !step.isAdditive() && isLate(step.invariant);
      }))
    return nullptr;
  needed |= rate || tested || !forms.empty();

  auto op = MomentsOp::create(b, score, rate, moments, axis, tested != nullptr);
  Value total = !forms.empty()    ? buildSum(op, forms[0], isSquared)
                : moments.empty() ? op.getSum()
                                  : op.getOthers().front();
  // As in rebase, this factor is what makes a row with an infinite max NaN.
  Value factor = exp->chain.applyTo(op.getMax(), b);
  total = outside.build(b.mul(factor, total), sum.getType(), rewriter);
  if (!tested)
    return total;
  Value isDropped =
      b.compare(guard && guard->coversNaN ? Predicate::UEQ : Predicate::OEQ,
                b.mul(factor, op.getSum()), b.real(0, sum.getType()));
  if (guard && guard->coversEmpty)
    isDropped = b.either(isDropped, rewriter.isMinusInfinity(op.getMax()));
  return rewriter.replaceWhere(isDropped, 0, total);
}

LogicalResult rules::centre(Operation *op, KernelRewriter &rewriter) {
  ReduceOp sum = matchSum(op);
  if (!sum || rewriter.sweepsBefore(sum.getValue(), sum.getAxis()) == 0)
    return failure();
  Centring centring(sum, rewriter);
  Value replacement = centring.build(sum.getValue());
  if (!replacement || !centring.isNeeded())
    return failure();
  rewriter.replaceSum(sum, replacement);
  return success();
}
