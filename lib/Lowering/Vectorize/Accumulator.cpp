#include "Vectorize/Accumulator.h"

#include "Support/Combine.h"
#include "Support/Fragments.h"

using namespace mlir;
using namespace mlir::softmax;

Accumulator::Accumulator(CodeBuilder &b, Grid &grid, Evaluator &evaluator,
                         ReductionOpInterface op, int64_t keptLanes)
    : b(b), grid(grid), evaluator(evaluator), op(op), monoid(op.getMonoid()),
      keptLanes(keptLanes) {
  for (const Point &point : grid.listPoints(op->getResults())) {
    Share &share = shares.emplace_back();
    share.point = point;
    for (Value result : op->getResults())
      share.lanes.push_back(grid.countLanes(result, point));
  }
}

Values Accumulator::getIdentity(const Share &share) {
  Values identity;
  for (auto [value, lanes] : llvm::zip(monoid.identity, share.lanes))
    identity.push_back(b.constant(value, std::max(lanes, keptLanes)));
  return identity;
}

Values Accumulator::buildTerms(const Share &share, unsigned number) {
  Point point = Grid::moveTo(share.point, op.getAxis(), number);
  Tile tile = grid.getTile(op.getAxis(), point);
  if (tile.mask && op->hasAttr(kPadded))
    tile.lanes = tile.active = nullptr;
  Values terms = op.buildTerms(b, evaluator.get(op->getOperands(), point));
  for (auto [term, lanes] : llvm::zip(terms, share.lanes))
    term = b.spread(term, std::max(lanes, tile.width));
  // Masking the terms, not the loads, is right whatever lies between them.
  Tile existing =
      tile.partsAcross
          ? grid.intersect(b, grid.variance.axesOf(op->getOperands()), point)
          : tile;
  terms = monoid.mask(b, existing.getLaneMask(b), terms);
  if (tile.width > 1)
    terms = foldLanes(b, monoid, terms, keptLanes);
  return monoid.mask(b, tile.mask ? nullptr : tile.active, terms);
}

static Value addProduct(CodeBuilder &b, ContractOp contract, Value lhs,
                        Value rhs, Value sum) {
  if (!contract->hasAttr(ContractOp::kPairs))
    return b.fma(lhs, rhs, sum);
  int64_t lanes = lanesOf(sum);
  return DotOp::create(b, b.spread(lhs, lanes), b.spread(rhs, lanes), sum);
}

/// Each term is one multiply-add: into the loop's sum in a register tile of a
/// matrix product, and otherwise into the first tile's term.
void Accumulator::addProducts(ContractOp contract, bool isTiled) {
  for (unsigned tile = 0; tile < grid.getWindow(op.getAxis()).tiles.size();
       ++tile)
    for (Share &share : shares) {
      if (!isTiled && tile == 0) {
        share.terms.push_back(buildTerms(share, tile));
        continue;
      }
      Point point = Grid::moveTo(share.point, op.getAxis(), tile);
      Values operands = evaluator.get(op->getOperands(), point);
      ContractOp::Adaptor given(operands, contract);
      Value &sum = (isTiled ? share.running : share.terms.back()).front();
      Value counts =
          b.both(given.getWhere(), grid.getTile(op.getAxis(), point).active);
      sum = b.select(
          counts, addProduct(b, contract, given.getLhs(), given.getRhs(), sum),
          sum);
    }
}

void Accumulator::addTiles() {
  const Window &window = grid.getWindow(op.getAxis());
  const Tiling &tiling = getTiling(op.getAxis());
  if (auto contract = dyn_cast<ContractOp>(*op);
      contract && window.tiles.front().width == 1 && tiling.fold == 1 &&
      window.tiles.size() <= kMostPlainTerms)
    return addProducts(contract, isInLoop && tiling.products);
  for (unsigned tile = 0, count = window.tiles.size(); tile < count; ++tile)
    for (Share &share : shares)
      share.terms.push_back(buildTerms(share, tile));
}

Values Accumulator::startRun(const TileRun &run) {
  bool rounds = monoid.rounds && !getTiling(op.getAxis()).products;
  compensates = rounds && run.longest > kMostPlainTerms;
  Values state;
  for (Share &share : shares) {
    bool goesOn = (!rounds || run.longest == 1) && !share.partials.empty();
    state.append(goesOn ? share.partials.pop_back_val() : getIdentity(share));
    if (compensates)
      state.append(getIdentity(share));
  }
  return state;
}

void Accumulator::startStep(ArrayRef<Value> &state) {
  isInLoop = true;
  size_t size = monoid.identity.size() * (compensates ? 2 : 1);
  for (Share &share : shares) {
    share.running.assign(state.take_front(size));
    state = state.drop_front(size);
  }
}

/// A compensated state is what is pending, and then the totals.
Values Accumulator::endStep() {
  isInLoop = false;
  size_t size = monoid.identity.size();
  Values state;
  for (Share &share : shares) {
    if (!share.terms.empty())
      llvm::copy(
          monoid.combine(b, Values(ArrayRef(share.running).take_front(size)),
                         monoid.foldAll(b, std::exchange(share.terms, {}))),
          share.running.begin());
    for (size_t sum = 0; compensates && sum < size; ++sum)
      carryInto(b, share.running[size + sum], share.running[sum]);
    state.append(share.running);
  }
  return state;
}

void Accumulator::endRun(ArrayRef<Value> &state) {
  startStep(state);
  isInLoop = false;
  for (Share &share : shares)
    share.partials.emplace_back(
        ArrayRef(share.running).take_back(monoid.identity.size()));
}

void Accumulator::finish(ValueRange results) {
  for (Share &share : shares) {
    if (!share.terms.empty())
      share.partials.push_back(monoid.foldAll(b, share.terms));
    Values total = monoid.foldAll(b, share.partials);
    if (auto teams = op->getAttrOfType<IntegerAttr>(ReduceOp::kTeams)) {
      auto lanes =
          static_cast<int64_t>(llvm::bit_ceil<uint64_t>(teams.getInt()));
      Monoid min = Monoid::of(ReduceKind::Min, op->getResult(0).getType());
      total = lanes > keptLanes ? getIdentity(share)
                                : foldLanes(b, monoid, total, lanes);
      total = foldLanes(b, min, total);
    } else if (keptLanes > 1) {
      total = foldLanes(b, monoid, total);
    }
    if (const Tiling &tiling = getTiling(op.getAxis());
        tiling.isFragments() && !op->hasAttr(kOfThread))
      total = foldWorkers(b, monoid, total, tiling.workers, tiling.stride)
                  .getResults();
    for (auto [result, value] : llvm::zip(results, total))
      evaluator.define(result, share.point, value);
  }
}
