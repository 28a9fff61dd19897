#include "Decompose/Recurrence.h"

#include "Decompose/Halves.h"
#include "Support/Combine.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

Recurrence::Recurrence(ReductionOpInterface reduction, const Variance &variance)
    : monoid(reduction.getMonoid()) {
  const Tiling &tiling = getTiling(reduction.getAxis());
  bool hasFewBlocks =
      tiling.capacity != 0 && tiling.capacity <= kMostPlainTerms * tiling.block;
  auto online = dyn_cast<OnlineOp>(*reduction);
  // Registers have no room there for what a compensated sum has pending.
  if (tiling.isFragments()) {
    if (!online)
      return;
    kind = Kind::RunningOnline;
    boost = getBoost(online);
    for (Value weight : online.getWeights())
      hasUnitWeight.push_back(matchPattern(weight, m_OneFloat()));
    return;
  }
  if (online && online.getBlock())
    kind = tiling.products ? Kind::FactoredOnline : Kind::LazyOnline;
  else if (monoid.rounds && !(hasFewBlocks && tiling.products))
    kind = Kind::Compensated;
  else if (monoid.drifts && !hasFewBlocks &&
           tiling.order == Order::Contiguous &&
           monoid.identity.front().getType().isF32())
    kind = Kind::Widened;
  for (Value result : reduction->getResults())
    hasMoreAxes.push_back(variance.axesOf(result).size() >
                          variance.axesOf(reduction->getResult(0)).size());
}

template <typename Cast>
static Values castAll(CodeBuilder &b, Type type, const Values &values) {
  return llvm::map_to_vector<4>(
      values, [&](Value value) { return b.fold<Cast>(type, value); });
}

Values Recurrence::start(CodeBuilder &b) const {
  Values identity = monoid.getIdentity(b), state = identity;
  if (kind == Kind::Widened)
    return castAll<arith::ExtFOp>(b, b.getF64Type(), identity);
  if (kind == Kind::Compensated)
    state.append(identity);
  if (kind == Kind::LazyOnline) {
    state.insert(state.begin(), identity.front());
    llvm::append_range(state, llvm::drop_begin(identity));
  }
  return state;
}

Values Recurrence::extendLazily(CodeBuilder &b, const Values &state,
                                Values partial) const {
  Type type = state.front().getType();
  size_t sums = partial.size() - 1;
  Value max = Monoid::of(ReduceKind::Max, type)
                  .combine(b, {state.front()}, {partial.front()})
                  .front();
  partial.insert(partial.begin() + 1, sums, b.real(0, type));
  Values next(MergeOp::create(b, ArrayRef(state).drop_front(), partial,
                              /*lazy=*/true)
                  .getResults());
  for (size_t total = 1; total <= sums; ++total)
    carryInto(b, next[total], next[total + sums]);
  next.insert(next.begin(), max);
  return next;
}

/// Merging is linear, so sums of (1, 0) and (0, 1) come out as its two factors.
Values Recurrence::extendByFactors(CodeBuilder &b, Values state,
                                   const Values &partial) const {
  Values lhs, rhs;
  for (auto [isApart, before, addend] : llvm::zip(hasMoreAxes, state, partial))
    if (!isApart) {
      lhs.push_back(before);
      rhs.push_back(addend);
    }
  Type type = state.front().getType();
  Value zero = b.real(0, type), one = b.real(1, type);
  lhs.append({one, zero});
  rhs.append({zero, one});
  Values merged = monoid.combine(b, lhs, rhs);
  Value blockFactor = merged.pop_back_val(),
        stateFactor = merged.pop_back_val();
  ArrayRef<Value> together = merged;
  for (auto [isApart, sum, addend] : llvm::zip(hasMoreAxes, state, partial))
    sum = isApart ? b.fma(sum, stateFactor, b.mul(addend, blockFactor))
                  : together.consume_front();
  return state;
}

Values Recurrence::extend(CodeBuilder &b, Values state, Values partial) const {
  switch (kind) {
  case Kind::Plain:
  case Kind::RunningOnline:
    return monoid.combine(b, state, partial);
  case Kind::Widened:
    return monoid.combine(b, state,
                          castAll<arith::ExtFOp>(b, b.getF64Type(), partial));
  case Kind::LazyOnline:
    return extendLazily(b, state, std::move(partial));
  case Kind::FactoredOnline:
    return extendByFactors(b, std::move(state), partial);
  case Kind::Compensated:
    for (auto [total, addend] : llvm::enumerate(partial)) {
      Value &pending = state[total + partial.size()];
      pending = b.add(pending, addend);
      carryInto(b, state[total], pending);
    }
    return state;
  }
  llvm_unreachable("every kind returns");
}

/// Each thread has its own part of a plain sum, which a score of +inf has made
/// NaN.
Values Recurrence::settleRunning(CodeBuilder &b, Values state) const {
  Value max = state.front();
  Type type = max.getType();
  Value isFinite = b.less(max, b.real(INFINITY, type));
  for (auto [sum, isUnit] : llvm::zip(llvm::drop_begin(state), hasUnitWeight)) {
    sum = b.mul(sum, b.real(1 / boost, type));
    if (isUnit)
      sum = b.select(isFinite,
                     foldWorkers(b, Monoid::of(ReduceKind::Add, type), {sum},
                                 kThreadsOfRow, 1)
                         .getResult(0),
                     max);
  }
  return state;
}

Values Recurrence::settle(CodeBuilder &b, const Values &state) const {
  if (kind == Kind::RunningOnline)
    return settleRunning(b, state);
  size_t count = monoid.identity.size();
  if (kind == Kind::Widened)
    return castAll<arith::TruncFOp>(b, b.getF32Type(), state);
  if (kind != Kind::LazyOnline)
    return Values(ArrayRef(state).take_front(count));
  // Merging with an empty state at the true max brings the base up to it.
  Values atMax = monoid.getIdentity(b);
  atMax.front() = state.front();
  return monoid.combine(b, Values(ArrayRef(state).slice(1, count)), atMax);
}
