#include "Support/Combine.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::softmax;

Values softmax::foldLanes(CodeBuilder &b, const Monoid &monoid, Values tuple,
                          int64_t lanes) {
  auto take = [&](int64_t first, int64_t count) {
    return llvm::map_to_vector<4>(
        tuple, [&](Value value) { return b.lanes(value, first, count); });
  };
  int64_t width = lanesOf(tuple.front());
  if (int64_t piece = width & -width; width > lanes && piece < width) {
    SmallVector<Values> pieces;
    for (int64_t first = 0; first < width; first += piece)
      pieces.push_back(take(first, piece));
    tuple = monoid.foldAll(b, pieces);
  }
  for (int64_t half = lanesOf(tuple.front()) / 2; half >= lanes; half /= 2) {
    Values low = take(0, half);
    tuple = monoid.combine(b, low, take(half, half));
  }
  return tuple;
}

AllReduceOp softmax::foldWorkers(CodeBuilder &b, const Monoid &monoid,
                                 const Values &tuple, int64_t workers,
                                 int64_t stride) {
  TypeRange types = ValueRange(tuple);
  auto op = AllReduceOp::create(b, types, tuple, workers, stride);
  OpBuilder::InsertionGuard guard(b);
  Block *body = b.createBlock(&op.getRegion());
  SmallVector<Location> locations(types.size(), b.getLoc());
  Values lhs(body->addArguments(types, locations));
  Values rhs(body->addArguments(types, locations));
  YieldOp::create(b, monoid.combine(b, lhs, rhs));
  return op;
}

void softmax::carryInto(CodeBuilder &b, Value &total, Value &pending) {
  Value sum = b.add(total, pending);
  Value dropped = b.sub(pending, b.sub(sum, total));
  // An infinite sum would otherwise turn into NaN at the next term.
  Value size = math::AbsFOp::create(b, sum);
  Value isFinite = b.less(size, b.real(INFINITY, sum.getType()));
  pending = b.select(isFinite, dropped, b.real(0, sum.getType()));
  total = sum;
}

static OperandRange getYielded(Operation *loop) {
  return loop->getRegion(0).front().getTerminator()->getOperands();
}

SmallVector<ReductionOpInterface>
softmax::listYieldedReductions(Operation *loop) {
  SetVector<ReductionOpInterface, SmallVector<ReductionOpInterface>> found;
  for (Value value : getYielded(loop))
    if (auto reduction = value.getDefiningOp<ReductionOpInterface>())
      found.insert(reduction);
  return found.takeVector();
}

Values softmax::getCombinedResults(Operation *loop, Operation *reduction) {
  OperandRange yielded = getYielded(loop);
  return llvm::map_to_vector<4>(reduction->getResults(), [&](Value result) {
    return Value(
        loop->getResult(llvm::find(yielded, result) - yielded.begin()));
  });
}
