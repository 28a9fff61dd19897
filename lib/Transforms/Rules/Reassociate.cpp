// Reassociate: s - (m + log d) = (s - m) - log d, and its negation.
//
// A large m absorbs log d in the first, while s - m is exact near the max.

#include "Matchers.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
struct LogSum {
  Value shift, log;
};
} // namespace

/// Matches shift + log d, where the shift and `other` come from one score.
static std::optional<LogSum> matchLogSum(Value value, Value other) {
  auto add = value.getDefiningOp<arith::AddFOp>();
  if (!add)
    return std::nullopt;
  LogSum parts{add.getLhs(), add.getRhs()};
  if (!parts.log.getDefiningOp<math::LogOp>())
    std::swap(parts.shift, parts.log);
  if (!parts.log.getDefiningOp<math::LogOp>())
    return std::nullopt;
  SetVector<Value> sources = sourcesOf(other);
  for (const Max &max : maximaBehind(parts.shift))
    if (sources.contains(max.score))
      return parts;
  return std::nullopt;
}

LogicalResult rules::reassociate(Operation *op, KernelRewriter &rewriter) {
  auto difference = dyn_cast<arith::SubFOp>(op);
  if (!difference)
    return failure();
  auto subtract = [&](Value lhs, Value rhs) -> Value {
    return arith::SubFOp::create(rewriter, lhs, rhs);
  };
  Value lhs = difference.getLhs(), rhs = difference.getRhs();
  if (std::optional<LogSum> sum = matchLogSum(rhs, lhs)) {
    difference.replaceAllUsesWith(
        subtract(subtract(lhs, sum->shift), sum->log));
    return success();
  }
  if (std::optional<LogSum> sum = matchLogSum(lhs, rhs)) {
    difference.replaceAllUsesWith(
        subtract(sum->log, subtract(rhs, sum->shift)));
    return success();
  }
  return failure();
}
