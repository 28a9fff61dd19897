// Turns sweeps and strips into loops, and each scalar into its tiles:
//
//   m = strip t in block {          v = for t in first..end step 32 (v = -inf)
//   {
//     max (load X[t]) over t   =>     max v, (load X[t] : vector<32>)
//   }                               }  // then narrower loops, and a masked
//   tile
//                                   m = max over the lanes of v

#include "Support/Combine.h"
#include "Support/Fragments.h"
#include "Support/Slices.h"
#include "Support/Steps.h"
#include "Vectorize/Accumulator.h"
#include "Vectorize/Legality.h"
#include "Vectorize/Offer.h"
#include "softmax/Lowering/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

#include <list>

namespace mlir::softmax {
#define GEN_PASS_DEF_VECTORIZEPASS
#include "softmax/Lowering/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// Builds the new body of a launch after the old one.
class Vectorizer {
public:
  explicit Vectorizer(LaunchOp launch)
      : launch(launch), b(launch.getBody()->getTerminator()), grid(launch),
        evaluator(b, grid, launch) {}
  LogicalResult run();

private:
  /// Gives what the block yields, with the points and lanes of `shapes`.
  Values emitBlock(Block &block, ValueRange shapes = {});
  void emit(Operation *op);
  void emitForEachPoint(Operation *op);
  void emit(RangeOp op);
  void emit(WindowOp op);
  void emit(SweepOp op);
  void emit(StripOp op);
  void emit(ReductionOpInterface op);
  void emit(AllReduceOp op);
  void emit(AnyOp op);
  void emit(OfferOp op);
  void emit(scf::IfOp op);
  void emit(scf::ForOp op);
  void emit(scf::ExecuteRegionOp op);

  Value holdsAnywhere(Value condition, bool isPadded);
  Value hasTerms(StripOp op, ArrayRef<Tile> tiles);
  void emitTiles(StripOp op, ArrayRef<Tile> tiles);
  Values combineBy(AllReduceOp op, ValueRange lhs, ValueRange rhs);
  Values combineParts(AllReduceOp op, Values tuple);
  const Walk &getWalk(Value axis) { return *walks.at(getRange(axis)); }

  LaunchOp launch;
  CodeBuilder b;
  Grid grid;
  Evaluator evaluator;
  DenseMap<Operation *, std::unique_ptr<Walk>> walks;
  /// Those of the strips that are being built.
  DenseMap<Operation *, Accumulator *> accumulators;
};
} // namespace

Values Vectorizer::emitBlock(Block &block, ValueRange shapes) {
  for (Operation &op : block.without_terminator())
    emit(&op);
  Values yielded =
      evaluator.flatten(block.getTerminator()->getOperands(), shapes);
  evaluator.dropLoads();
  return yielded;
}

void Vectorizer::emit(Operation *op) {
  b.setLoc(op->getLoc());
  evaluator.forget(op->getResults());
  if (Evaluator::canDefer(op))
    return evaluator.defer(op);
  if (op->getNumRegions() != 0) {
    evaluator.finishLoads();
    for (Value input : getInputs(op))
      if (!getRange(input))
        evaluator.flatten(input, input);
  }
  TypeSwitch<Operation *>(op)
      .Case([&](StoreOp store) { evaluator.store(store); })
      .Case([&](PrefetchOp prefetch) { evaluator.prefetch(prefetch); })
      .Case<RangeOp, WindowOp, SweepOp, StripOp, ReductionOpInterface,
            AllReduceOp, AnyOp, OfferOp, scf::IfOp, scf::ForOp,
            scf::ExecuteRegionOp>([&](auto known) { emit(known); })
      .Default([&](Operation *) { emitForEachPoint(op); });
}

void Vectorizer::emitForEachPoint(Operation *op) {
  if (!wouldOpBeTriviallyDead(op))
    evaluator.finishLoads();
  for (const Point &point : grid.listPoints(op->getOperands())) {
    Values operands = evaluator.get(op->getOperands(), point);
    OpBuilder::InsertionGuard guard(b);
    // In a loop, the stack would grow at each step.
    if (isa<memref::AllocaOp>(op) && operands.empty())
      b.setInsertionPointToStart(launch.getBody());
    Operation *copy = b.clone(*op);
    copy->setOperands(operands);
    for (auto [result, built] : llvm::zip(op->getResults(), copy->getResults()))
      evaluator.define(result, point, built);
  }
}

//===----------------------------------------------------------------------===//
// Axes
//===----------------------------------------------------------------------===//

void Vectorizer::emit(RangeOp op) {
  Values operands = evaluator.get(op->getOperands());
  walks[op] = std::make_unique<Walk>(b, op, RangeOp::Adaptor(operands, op));
  grid.enter(op, getWalk(op).getWhole(b));
}

void Vectorizer::emit(WindowOp op) {
  const Window &window = grid.getWindow(op.getAxis());
  evaluator.unflatten(op.getResults(),
                      {window.number, window.first, window.last});
}

void Vectorizer::emit(SweepOp op) {
  const Walk &walk = getWalk(op.getOuter());
  // Tensor cores leave little time for counting.
  Type counter = getTiling(op.getOuter()).isFragments() ? Type(b.getI32Type())
                                                        : b.getIndexType();
  auto convert = [&](Value value, Type type) {
    return value.getType() == type ? value
                                   : b.fold<arith::IndexCastUIOp>(type, value);
  };
  auto emitStep = [&](Value step, const Values &state) {
    step = convert(step, b.getIndexType());
    if (op.getBackwards())
      step = b.sub(b.add(walk.countBlocks(), -1), step);
    grid.enter(op.getAxis(), walk.getBlock(b, step));
    evaluator.unflatten(op.getBody()->getArguments().drop_front(), state);
    return emitBlock(*op.getBody(), op.getResults());
  };
  Values first = evaluator.flatten(op.getCarried(), op.getResults());
  evaluator.unflatten(op.getResults(),
                      getTiling(op.getOuter()).once && !op.getBackwards()
                          ? emitStep(b.index(0), first)
                          : b.loop(b.integer(0, counter),
                                   convert(walk.countBlocks(), counter),
                                   b.integer(1, counter), first, emitStep));
}

void Vectorizer::emitTiles(StripOp op, ArrayRef<Tile> tiles) {
  // Wide tiles fill the registers one at a time, also across a branch.
  bool goesOneByOne = op.getNumResults() != 0 && op.getLanes() > 1;
  for (size_t count = goesOneByOne ? 1 : tiles.size(); !tiles.empty();
       tiles = tiles.drop_front(count)) {
    grid.enter(op.getAxis(), getWalk(op.getAxis())
                                 .narrow(b, grid.getWindow(op.getOuter()),
                                         tiles.take_front(count)));
    emitBlock(*op.getBody());
  }
}

/// Null unless the strip has only `sparse` reductions, all with one condition.
Value Vectorizer::hasTerms(StripOp op, ArrayRef<Tile> tiles) {
  SetVector<Value> conditions;
  for (Value yielded : op.getYielded()) {
    auto reduce = yielded.getDefiningOp<ReduceOp>();
    auto term = reduce && reduce->hasAttr(ReduceOp::kSparse)
                    ? reduce.getValue().getDefiningOp<arith::SelectOp>()
                    : nullptr;
    conditions.insert(term ? term.getCondition() : Value());
  }
  if (conditions.size() != 1 || !conditions.front() ||
      !llvm::all_of(op.getBody()->without_terminator(), [](Operation &each) {
        return Evaluator::canDefer(&each) || isa<ReduceOp>(each);
      }))
    return nullptr;
  grid.enter(
      op.getAxis(),
      getWalk(op.getAxis()).narrow(b, grid.getWindow(op.getOuter()), tiles));
  for (Operation &each : op.getBody()->without_terminator())
    if (!isa<ReduceOp>(each))
      emit(&each);
  Value any = holdsAnywhere(conditions.front(), /*isPadded=*/true);
  evaluator.dropLoads();
  return any;
}

void Vectorizer::emit(StripOp op) {
  const Walk &walk = getWalk(op.getOuter());
  std::list<Accumulator> sums;
  for (ReductionOpInterface reduction : listYieldedReductions(op))
    accumulators[reduction] = &sums.emplace_back(
        b, grid, evaluator, reduction,
        walk.countKeptLanes(static_cast<int64_t>(op.getLanes())));

  for (const TileRun &run :
       walk.getRuns(b, grid.getWindow(op.getOuter()), op)) {
    auto emitStep = [&](Value index, const Values &state) {
      auto tiles = run.getTiles(b, index);
      auto add = [&] {
        ArrayRef<Value> rest = state;
        for (Accumulator &sum : sums)
          sum.startStep(rest);
        emitTiles(op, tiles);
        Values next;
        for (Accumulator &sum : sums)
          next.append(sum.endStep());
        return next;
      };
      Value isNeeded = hasTerms(op, tiles);
      return isNeeded ? b.update(isNeeded, state, add) : add();
    };
    Values state;
    for (Accumulator &sum : sums)
      state.append(sum.startRun(run));
    state = run.longest == 1
                ? b.update(b.less(run.first.index, run.end), state,
                           [&] { return emitStep(run.first.index, state); })
                : b.loop(run.first.index, run.end,
                         b.index(run.step * run.copies), state, emitStep);
    ArrayRef<Value> rest = state;
    for (Accumulator &sum : sums)
      sum.endRun(rest);
  }
  emitTiles(op, walk.getEdges(b, grid.getWindow(op.getOuter())));
  for (Accumulator &sum : sums) {
    sum.finish(getCombinedResults(op, sum.getOp()));
    accumulators.erase(sum.getOp());
  }
}

//===----------------------------------------------------------------------===//
// Collectives
//===----------------------------------------------------------------------===//

void Vectorizer::emit(ReductionOpInterface op) {
  if (Accumulator *ofStrip = accumulators.lookup(op))
    return ofStrip->addTiles();
  int64_t width = grid.getTile(op.getAxis(), {}).width;
  Accumulator own(b, grid, evaluator, op,
                  getWalk(op.getAxis()).countKeptLanes(width));
  own.addTiles();
  own.finish(op->getResults());
}

Values Vectorizer::combineBy(AllReduceOp op, ValueRange lhs, ValueRange rhs) {
  Block &body = op.getRegion().front();
  evaluator.unflatten(body.getArguments().take_front(lhs.size()), lhs);
  evaluator.unflatten(body.getArguments().take_back(rhs.size()), rhs);
  return emitBlock(body, op.getResults());
}

/// Gives each of the equal parts of the lanes the combination of all.
Values Vectorizer::combineParts(AllReduceOp op, Values tuple) {
  auto parts = static_cast<int64_t>(op.getWorkers());
  int64_t width = lanesOf(tuple.front()), size = width / parts;
  for (int64_t distance = 1; size != 0 && distance < parts; distance *= 2) {
    SmallVector<int64_t> partners;
    for (int64_t lane = 0; lane < width; ++lane)
      partners.push_back(((lane / size) ^ distance) * size + lane % size);
    Values others;
    for (Value value : tuple)
      others.push_back(vector::ShuffleOp::create(b, value, value, partners));
    tuple = combineBy(op, tuple, others);
  }
  return tuple;
}

void Vectorizer::emit(AllReduceOp op) {
  for (const Point &point : grid.listPoints(op.getResults())) {
    llvm::SaveAndRestore pin(grid.pinned, point);
    Values own = evaluator.flatten(op.getValues(), op.getResults());
    if (op->hasAttr(AllReduceOp::kInLanes)) {
      evaluator.unflatten(op.getResults(), combineParts(op, own));
      continue;
    }
    Monoid region{{}, [&](CodeBuilder &, const Values &lhs, const Values &rhs) {
                    return combineBy(op, lhs, rhs);
                  }};
    evaluator.unflatten(op.getResults(),
                        foldWorkers(b, region, own,
                                    static_cast<int64_t>(op.getWorkers()),
                                    static_cast<int64_t>(op.getStride()))
                            .getResults());
  }
}

Value Vectorizer::holdsAnywhere(Value condition, bool isPadded) {
  ArrayRef<Value> axes = grid.variance.axesOf(condition);
  Value any;
  for (const Point &point : grid.listPoints(condition)) {
    Value holds = evaluator.get(condition, point);
    if (!isPadded)
      holds = b.both(holds, grid.intersect(b, axes, point).active);
    if (any && lanesOf(any) != lanesOf(holds))
      any = b.anyLane(any);
    any = any ? b.either(any, holds) : holds;
  }
  return b.anyLane(any);
}

void Vectorizer::emit(AnyOp op) {
  ArrayRef<Value> axes = grid.variance.axesOf(op.getCondition());
  Value any = holdsAnywhere(op.getCondition(), op->hasAttr(kPadded));
  if (!axes.empty() && getTiling(axes.front()).isFragments())
    any = foldWorkers(
              b, Monoid::of(ReduceKind::Or, any.getType()), {any},
              op->hasAttr(kOfGroup) ? getTiling(axes.front()).group : kWarp, 1)
              .getResult(0);
  evaluator.define(op, {}, any);
}

void Vectorizer::emit(OfferOp op) {
  evaluator.flatten(op.getValue(), op.getValue());
  for (const Point &point : grid.listPoints(op->getOperands())) {
    Values operands = evaluator.get(op->getOperands(), point);
    offerTile(b, OfferOp::Adaptor(operands, op),
              grid.getTile(op.getAxis(), point));
  }
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void Vectorizer::emit(scf::IfOp op) {
  SmallVector<Type> types;
  for (Value result : op.getResults())
    for (const Point &point : grid.listPoints(result))
      types.push_back(
          withLanes(result.getType(), grid.countLanes(result, point)));
  auto branch =
      scf::IfOp::create(b, types, evaluator.get(op.getCondition()),
                        /*addThenBlock=*/false, /*addElseBlock=*/false);
  for (auto [from, to] : llvm::zip(op->getRegions(), branch->getRegions())) {
    if (from.empty())
      continue;
    OpBuilder::InsertionGuard guard(b);
    b.createBlock(&to);
    scf::YieldOp::create(b, emitBlock(from.front(), op.getResults()));
  }
  evaluator.unflatten(op.getResults(), branch.getResults());
}

void Vectorizer::emit(scf::ForOp op) {
  Values bounds = evaluator.get(op->getOperands().take_front(3));
  evaluator.unflatten(
      op.getResults(),
      b.loop(bounds[0], bounds[1], bounds[2],
             evaluator.flatten(op.getInitArgs(), op.getResults()),
             [&](Value index, const Values &state) {
               evaluator.define(op.getInductionVar(), {}, index);
               evaluator.unflatten(op.getRegionIterArgs(), state);
               return emitBlock(*op.getBody(), op.getResults());
             }));
}

/// Each point gets a copy of the region, and so memory of its own.
void Vectorizer::emit(scf::ExecuteRegionOp op) {
  for (const Point &point : grid.listPoints(op.getResults())) {
    llvm::SaveAndRestore pin(grid.pinned, point);
    evaluator.unflatten(op.getResults(),
                        emitBlock(op.getRegion().front(), op.getResults()));
  }
}

LogicalResult Vectorizer::run() {
  if (failed(verifyVectorizable(launch, grid.variance)))
    return failure();
  CodeSizeLimit limit(launch);
  auto old = llvm::to_vector(
      llvm::make_pointer_range(launch.getBody()->without_terminator()));
  for (Operation *op : old)
    emit(op);
  for (Operation *op : llvm::reverse(old))
    op->erase();
  return limit.verify(launch);
}

namespace {
struct VectorizePass : softmax::impl::VectorizePassBase<VectorizePass> {
  void runOnOperation() override {
    if (failed(advanceLaunches(
            getOperation(), Step::Strip, Step::Vectorize,
            [](LaunchOp launch) { return Vectorizer(launch).run(); })))
      signalPassFailure();
  }
};
} // namespace
