#include "softmax/Transforms/SizeSum.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::softmax;

/// Whether `lhs < rhs`, if that is the same in every call.
static std::optional<bool> isAlwaysLess(const SizeSum &lhs,
                                        const SizeSum &rhs) {
  if (lhs.isAtLeast(rhs))
    return false;
  return rhs.isAtLeast(lhs + SizeSum(Size(1))) ? std::optional(true)
                                               : std::nullopt;
}

namespace {
/// Follows definitions for a limited number of steps, as that of sizes does.
class SumReader {
public:
  SizeSum read(OpFoldResult value);

private:
  std::optional<SizeSum> readDefinition(Operation *op);
  std::optional<SizeSum> readAffine(AffineExpr expr, affine::AffineApplyOp op);
  std::optional<SizeSum> readSelect(arith::SelectOp op);

  int steps = 256;
};
} // namespace

SizeSum SumReader::read(OpFoldResult value) {
  auto integer = dyn_cast<Value>(value);
  if (Operation *op = integer ? integer.getDefiningOp() : nullptr;
      op && --steps > 0 &&
      (integer.getType().isIndex() || integer.getType().isInteger(64)))
    if (std::optional<SizeSum> sum = readDefinition(op))
      return *sum;
  return SizeSum(Size::of(value));
}

std::optional<SizeSum> SumReader::readDefinition(Operation *op) {
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return readAffine(apply.getAffineMap().getResult(0), apply);
  if (auto select = dyn_cast<arith::SelectOp>(op))
    return readSelect(select);
  if (isa<arith::IndexCastOp>(op))
    return read(op->getOperand(0));
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MinSIOp, arith::MaxSIOp>(op))
    return std::nullopt;
  SizeSum lhs = read(op->getOperand(0)), rhs = read(op->getOperand(1));
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return isa<arith::AddIOp>(op) ? lhs + rhs : lhs - rhs;
  if (rhs.isAtLeast(lhs))
    std::swap(lhs, rhs);
  if (!lhs.isAtLeast(rhs))
    return std::nullopt;
  return isa<arith::MaxSIOp>(op) ? lhs : rhs;
}

std::optional<SizeSum> SumReader::readAffine(AffineExpr expr,
                                             affine::AffineApplyOp op) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return SizeSum(Size(constant.getValue()));
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return read(op.getSymbolOperands()[symbol.getPosition()]);
  if (expr.getKind() != AffineExprKind::Add)
    return std::nullopt;
  auto sum = cast<AffineBinaryOpExpr>(expr);
  std::optional<SizeSum> lhs = readAffine(sum.getLHS(), op);
  std::optional<SizeSum> rhs = readAffine(sum.getRHS(), op);
  return lhs && rhs ? std::optional(*lhs + *rhs) : std::nullopt;
}

/// Front ends count a negative bound from the end with such a select.
std::optional<SizeSum> SumReader::readSelect(arith::SelectOp op) {
  auto test = op.getCondition().getDefiningOp<arith::CmpIOp>();
  if (!test || !llvm::is_contained(
                   {arith::CmpIPredicate::slt, arith::CmpIPredicate::sge},
                   test.getPredicate()))
    return std::nullopt;
  std::optional<bool> isLess =
      isAlwaysLess(read(test.getLhs()), read(test.getRhs()));
  if (!isLess)
    return std::nullopt;
  bool holds = *isLess == (test.getPredicate() == arith::CmpIPredicate::slt);
  return read(holds ? op.getTrueValue() : op.getFalseValue());
}

SizeSum::SizeSum(const Size &size) {
  // A larger constant counts as an unknown, so that no sum overflows.
  constexpr unsigned kConstantBits = 48;
  std::optional<int64_t> value = size.getConstant();
  if (value && llvm::isInt<kConstantBits>(*value))
    constant = *value;
  else
    added.push_back(size);
}

SizeSum SizeSum::of(OpFoldResult value) { return SumReader().read(value); }

/// Adds `terms` to one side of a sum, unless they cancel on the `other`.
static void addTerms(ArrayRef<Size> terms, SmallVectorImpl<Size> &side,
                     SmallVectorImpl<Size> &other) {
  for (const Size &term : terms) {
    if (auto *found = llvm::find(other, term); found != other.end())
      other.erase(found);
    else
      side.push_back(term);
  }
}

SizeSum SizeSum::operator+(const SizeSum &other) const {
  SizeSum sum = *this;
  sum.constant += other.constant;
  addTerms(other.added, sum.added, sum.subtracted);
  addTerms(other.subtracted, sum.subtracted, sum.added);
  return sum;
}

SizeSum SizeSum::operator-(const SizeSum &other) const {
  SizeSum negated = other;
  negated.constant = -other.constant;
  std::swap(negated.added, negated.subtracted);
  return *this + negated;
}

bool SizeSum::operator==(const SizeSum &other) const {
  SizeSum rest = *this - other;
  return rest.constant == 0 && rest.added.empty() && rest.subtracted.empty();
}

bool SizeSum::isAtLeast(const SizeSum &other) const {
  SizeSum rest = *this - other;
  return rest.constant >= 0 && rest.subtracted.empty() &&
         llvm::all_of(rest.added, [](const Size &size) {
           return size.isOfDimensions() && !size.getConstant();
         });
}

std::optional<Size> SizeSum::getSize() const {
  Size size = added.empty() ? Size(constant) : added.front();
  return *this == SizeSum(size) ? std::optional(size) : std::nullopt;
}
