#include "ContractForms.h"

#include "softmax/Dialect/Ops.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

using Form = ContractForm;

static bool isAny(Form form, std::initializer_list<Form> forms) {
  return llvm::is_contained(forms, form);
}

static bool isConstant(Form form) {
  return isAny(form, {Form::Constant, Form::One, Form::Start});
}

static bool isScore(Form form) {
  return isAny(form, {Form::Score, Form::Constant, Form::One});
}

static bool isExponent(Form form) {
  return isScore(form) || form == Form::Shifted;
}

static bool isLogarithm(Form form) {
  return isAny(form, {Form::LogSum, Form::LogSumExp});
}

/// The form of a value that has one form here and the other there.
static Form eitherOf(Form first, Form second) {
  if (first == second)
    return first;
  if (isConstant(first))
    return isConstant(second) ? Form::Constant : second;
  return isConstant(second) ? first : Form::Other;
}

/// The next two give `Other` for operands that should be the other way round.
static Form formOfSum(Form x, Form y) {
  if (isAny(x, {Form::Sum, Form::Start}) &&
      (isAny(y, {Form::Exp, Form::Sum}) || (x == Form::Sum && isConstant(y))))
    return Form::Sum;
  if (x == Form::LogSum && isScore(y))
    return Form::LogSumExp;
  return isScore(x) && isScore(y) ? Form::Shifted : Form::Other;
}

static Form formOfProduct(Form x, Form y) {
  if (x == Form::Exp && y == Form::Inverse)
    return Form::Probability;
  // A sum that is moved from one max to another.
  return x == Form::Exp && y == Form::Sum ? Form::Sum : Form::Other;
}

static Form formOfDifference(arith::SubFOp op, Form x, Form y) {
  if (isExponent(x) && isScore(y))
    return Form::Shifted;
  bool negates =
      y == Form::LogProbability && matchPattern(op.getLhs(), m_AnyZeroFloat());
  return negates || (isExponent(x) && isLogarithm(y)) ||
                 (isLogarithm(x) && isExponent(y))
             ? Form::LogProbability
             : Form::Other;
}

static Form formOfQuotient(Form x, Form y) {
  if (y == Form::Sum && x == Form::Exp)
    return Form::Probability;
  return y == Form::Sum && x == Form::One ? Form::Inverse : Form::Other;
}

static Form formOfExp(Form x) {
  if (x == Form::LogProbability)
    return Form::Probability;
  return isExponent(x) ? Form::Exp : Form::Other;
}

static Form formOfLog(Form x) {
  if (x == Form::Probability)
    return Form::LogProbability;
  return x == Form::Sum ? Form::LogSum : Form::Other;
}

static Form formOfOnline(OpResult result, ArrayRef<Form> sources) {
  if (!isScore(sources.front()))
    return Form::Other;
  if (result.getResultNumber() == 0)
    return Form::Score;
  return sources[result.getResultNumber()] == Form::One ? Form::Sum
                                                        : Form::Other;
}

/// Whether each element of the result is one of the sources' elements.
static bool onlyChooses(Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  return (reduce && reduce.getKind() != ReduceKind::Add) ||
         isa<tensor::TensorDialect>(op->getDialect()) ||
         isa<arith::SelectOp, arith::ExtFOp, arith::MaximumFOp,
             arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp, PickOp,
             TopKOp, scf::IfOp>(op);
}

static Form findForm(OpResult result, ArrayRef<Form> sources, bool isExact) {
  Operation *op = result.getOwner();
  if (isa<arith::ConstantOp, tensor::EmptyOp>(op))
    return matchPattern(result, m_OneFloat()) ? Form::One : Form::Constant;
  bool roundsConstant = isa<arith::TruncFOp>(op) && isConstant(sources.front());
  if (sources.empty() || (isExact && !onlyChooses(op) && !roundsConstant))
    return isExact ? Form::Score : Form::Other;
  Form x = sources.front(), y = sources.back();
  auto inEitherOrder = [&](Form (*rule)(Form, Form)) {
    return rule(x, y) != Form::Other ? rule(x, y) : rule(y, x);
  };
  auto keepIf = [&](bool keeps) { return keeps ? x : Form::Other; };
  if (onlyChooses(op))
    return llvm::accumulate(sources, x, eitherOf);
  if (isa<arith::AddFOp>(op))
    return inEitherOrder(formOfSum);
  if (isa<arith::MulFOp>(op))
    return inEitherOrder(formOfProduct);
  if (auto subtract = dyn_cast<arith::SubFOp>(op))
    return formOfDifference(subtract, x, y);
  if (isa<arith::DivFOp>(op))
    return formOfQuotient(x, y);
  if (isa<math::ExpOp>(op))
    return formOfExp(x);
  if (isa<math::LogOp>(op))
    return formOfLog(x);
  if (isa<ReduceOp>(op))
    return formOfSum(Form::Start, x);
  if (isa<OnlineOp>(op))
    return formOfOnline(result, sources);
  if (isa<arith::NegFOp>(op))
    return keepIf(isAny(x, {Form::Score, Form::LogProbability}));
  if (isa<math::AbsFOp>(op))
    return keepIf(isAny(x, {Form::Score, Form::Sum}));
  // A max that is rounded is no longer one of the scores.
  return keepIf(isa<arith::TruncFOp>(op) && x != Form::Score);
}

static bool isRelative(Form form) {
  return isScore(form) || isAny(form, {Form::Exp, Form::Sum, Form::Inverse,
                                       Form::Probability, Form::Relative});
}

/// Near its zeros, a difference or a function such as cos may have any relative
/// error. That is harmless only in an exponent, and a divisor has no zeros.
static bool staysRelative(Operation *op, ArrayRef<Form> sources) {
  if (isa<arith::AddFOp, arith::MulFOp>(op) || onlyChooses(op))
    return !sources.empty() && llvm::all_of(sources, isRelative);
  if (isa<arith::DivFOp>(op))
    return isRelative(sources.front());
  return isa<math::ExpOp, math::Exp2Op>(op);
}

Form softmax::deriveForm(OpResult result, ArrayRef<Form> sources,
                         bool isExact) {
  Form form = findForm(result, sources, isExact);
  return form == Form::Other && staysRelative(result.getOwner(), sources)
             ? Form::Relative
             : form;
}
