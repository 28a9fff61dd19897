// Turns a kernel into a loop over its rows:
//
//   launch rows { for i in first..end {
//     j = range 0 to n
//     m, d = online (load X[i, j]) over j
//     store ..., Y[i, j]
//   } }

#include "Launch/Instance.h"
#include "Launch/Ranges.h"
#include "Support/Steps.h"
#include "Support/StridedView.h"
#include "softmax/Lowering/Passes.h"

#include "mlir/IR/TypeUtilities.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_LAUNCHPASS
#include "softmax/Lowering/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

/// The elements of one unit, from which a target judges its work.
static Value estimateCost(CodeBuilder &b, const RowSpace &rows) {
  const Schedule &s = rows.schedule;
  // Multiply-adds are cheap beside the exp that an element usually stands for.
  if (rows.roles.tilesProducts)
    return b.mul(b.mul(rows.extents[*rows.roles.rowAxis],
                       rows.countTiles(b, rows.listSerialAxes())),
                 rows.getTileSize(*rows.roles.product->query) *
                     (1 + s.depth / 8));
  Value cost = b.index(s.bundle * (s.isAcross() ? s.width : 1));
  for (auto [axis, extent] : llvm::enumerate(rows.extents))
    if (!rows.roles.batchAxes.contains(axis) &&
        !(rows.roles.product &&
          rows.roles.product->getVectorAxes().contains(axis)) &&
        !(rows.roles.product && rows.roles.product->indexed.contains(axis)))
      cost = b.mul(cost, extent);
  return b.div(cost, s.fold);
}

/// A GPU divides by a wider number in a function, whose result ptxas takes to
/// differ from thread to thread. No dividend here reaches this limit.
static Value narrowDivisor(CodeBuilder &b, Value divisor) {
  return b.binary<arith::MinUIOp>(divisor, b.index(int64_t(INT32_MAX) + 1));
}

/// Sets the number of the tile of each of some axes, at one count of them all.
static void locateTiles(CodeBuilder &b, const RowSpace &rows,
                        ArrayRef<unsigned> order, Value unit, Values &numbers) {
  for (unsigned axis : order) {
    Value tiles = rows.countTiles(b, axis);
    if (isConstantIntValue(tiles, 1))
      continue;
    if (rows.schedule.usesTensorCores())
      tiles = narrowDivisor(b, tiles);
    numbers[axis] = unit;
    if (axis == order.back())
      break;
    unit = b.div(unit, tiles);
    numbers[axis] = b.sub(numbers[axis], b.mul(unit, tiles));
  }
}

static Values locateUnit(CodeBuilder &b, const RowSpace &rows, Value unit) {
  Values numbers(rows.extents.size(), b.index(0));
  locateTiles(b, rows, rows.listUnitAxes(), unit, numbers);
  return numbers;
}

/// Zeroes a unit's part of an output that its blocks add to.
static void clearOutput(CodeBuilder &b, const RowSpace &rows, unsigned output,
                        Value unit) {
  Values numbers = locateUnit(b, rows, unit);
  Instance all(b, rows);
  AffineMap map = rows.kernel.getOutputMap(output);
  for (AffineExpr index : map.getResults()) {
    auto dimension = dyn_cast<AffineDimExpr>(index);
    if (!dimension)
      continue;
    unsigned axis = dimension.getPosition();
    Value begin = b.index(0), end = rows.extents[axis];
    if (llvm::is_contained(rows.listUnitAxes(), axis)) {
      begin = b.mul(numbers[axis], rows.getTileSize(axis));
      end = b.min(b.add(begin, rows.getTileSize(axis)), end);
    }
    Tiling tiling;
    if (index == map.getResults().back())
      tiling.lanes = tiling.simd = rows.schedule.simd;
    all.bind(axis, RangeOp::create(b, begin, end, tiling));
  }
  all.store(output,
            b.real(0, getElementTypeOrSelf(rows.kernel.getOutputs()[output])));
}

namespace {
/// Builds the body of one unit.
class UnitBuilder {
public:
  UnitBuilder(CodeBuilder &b, const RowSpace &rows, LaunchOp launch)
      : b(b), rows(rows), roles(rows.roles), kernel(rows.kernel),
        launch(launch), row(b, rows), leader(b, rows) {}

  /// `step` counts the tiles of the serial axes, if there are any.
  LogicalResult build(Value unit, Value step);

private:
  void bindAxes(Value unit, Value step);
  void bindGroup();
  Value findHead();
  void reduceRow();
  void addScores();
  void addProducts();
  void storeOther(Instance &instance, unsigned output, ArrayRef<unsigned> axes);
  void storeOutputs();

  CodeBuilder &b;
  const RowSpace &rows;
  const Roles &roles;
  KernelOp kernel;
  LaunchOp launch;
  /// `leader` is the first row of a bundle.
  Instance row, leader;
  Values tileNumbers;
};
} // namespace

/// Ranges come in the order in which their loops are to nest.
void UnitBuilder::bindAxes(Value unit, Value step) {
  int64_t bundle = rows.schedule.getMembers();
  Values leading;
  if (bundle > 1) {
    unit = b.mul(unit, bundle);
    leading = locateUnit(b, rows, unit);
    unit = b.add(unit, buildMemberRange(b, rows));
    row.follow(leader);
  }
  tileNumbers = locateUnit(b, rows, unit);
  locateTiles(b, rows, rows.listSerialAxes(), step, tileNumbers);
  auto bind = [&](unsigned axis, Value meaning) {
    row.bind(axis, meaning);
    leader.bind(axis,
                bundle > 1 && !getRange(meaning) ? leading[axis] : meaning);
  };
  for (unsigned axis : roles.batchAxes.list())
    bind(axis, b.index(0));
  for (unsigned axis : rows.listBatchAxes())
    bind(axis, buildBatchTile(b, rows, axis, tileNumbers[axis]));
  if (rows.getGroupAxis())
    bindGroup();
  AxisSet written, depths;
  if (roles.product) {
    written = roles.product->writtenDepths;
    depths = roles.product->depths - written - roles.batchAxes;
  }
  for (unsigned axis : written.list())
    bind(axis, buildDepthRange(b, rows, axis));
  if (roles.rowAxis)
    bind(*roles.rowAxis, buildRowRange(b, rows, findHead()));
  for (unsigned axis : depths.list())
    bind(axis, buildDepthRange(b, rows, axis));
}

/// The rows of a query are neighbours, so a tile has few queries, and a mask by
/// their position hides as many blocks from it as it can.
void UnitBuilder::bindGroup() {
  unsigned query = *roles.product->query, axis = *rows.getGroupAxis();
  Value tile = row.getAxis(query), group = narrowDivisor(b, rows.group);
  Value first = b.fold<arith::MulIOp>(tileNumbers[axis], rows.group,
                                      arith::IntegerOverflowFlags::nuw);
  row.bind(query, b.div(tile, group));
  row.bind(axis, b.add(first, b.rem(tile, group)));
  leader.bind(axis, first);
  row.follow(leader);
}

/// How far the row's first aligned index is from its start.
Value UnitBuilder::findHead() {
  std::optional<unsigned> lead = rows.findLeadBuffer();
  if (!lead)
    return nullptr;
  CodeBuilder outside(launch);
  StridedView view(outside, kernel.getBuffer(*lead));
  Instance start(row, *roles.rowAxis, b.index(0));
  return b.rem(b.sub(b.index(0), view.getAddress(b, start.getIndices(*lead))),
               rows.schedule.getAlignmentUnit());
}

void UnitBuilder::reduceRow() {
  // All loads of a block are then in flight before its first shuffle.
  if (roles.product)
    for (unsigned input : roles.product->sharedInputs)
      row.get(kernel.getElement(input));
  // Those of one sweep stand together. A top-k comes last among them, as it
  // gains from knowing each block's max. So does a matrix product, as it ends
  // the loop that has the scores at hand.
  auto getPlace = [&](Operation *op) {
    return std::pair(
        rows.analysis.sweepsBefore(op->getResult(0), *roles.rowAxis),
        isa<TopKOp>(op) || (roles.product && !(rows.analysis.axesOf(op) &
                                               roles.product->getVectorAxes())
                                                  .empty()));
  };
  SmallVector<CollectiveOpInterface> collectives = roles.rowCollectives;
  llvm::sort(collectives, [&](Operation *lhs, Operation *rhs) {
    return getPlace(lhs) == getPlace(rhs)
               ? lhs != rhs && lhs->isBeforeInBlock(rhs)
               : getPlace(lhs) < getPlace(rhs);
  });
  for (Operation *collective : collectives)
    row.reduce(collective);
}

/// All that needs the scores comes before the first product that takes them, so
/// that one loop computes them.
void UnitBuilder::addScores() {
  for (const Addition &addition : rows.getAdditions()) {
    std::optional<ProductTerm> term = row.findProduct(addition);
    if (!term) {
      row.add(addition);
      continue;
    }
    for (Value operand : {term->lhs, term->rhs, term->where})
      if (operand)
        row.get(operand);
  }
}

void UnitBuilder::addProducts() {
  for (const Addition &addition : rows.getAdditions())
    if (row.findProduct(addition))
      row.add(addition);
}

void UnitBuilder::storeOther(Instance &instance, unsigned output,
                             ArrayRef<unsigned> axes) {
  if (!axes.empty()) {
    Instance inner(instance, axes.front(),
                   buildSerialRange(b, rows, axes.front(), false));
    return storeOther(inner, output, axes.drop_front());
  }
  Value value = instance.get(kernel.getYielded()[output]), isFirstTile;
  if (std::optional<unsigned> axis =
          roles.product ? roles.product->value : std::nullopt;
      axis && !rows.hasOneTile(*axis) &&
      !kernel.getOutputMap(output).isFunctionOfDim(*axis))
    isFirstTile = b.equal(tileNumbers[*axis], b.index(0));
  b.when(isFirstTile, [&] { instance.store(output, value); });
}

/// An output that fills the row may be an input, so those are written last.
void UnitBuilder::storeOutputs() {
  SmallVector<unsigned> filling;
  for (unsigned output = 0; output < kernel.getOutputs().size(); ++output) {
    AxisSet axes = AxisSet::of(kernel.getOutputMap(output));
    if (roles.product) {
      if (llvm::none_of(rows.getAdditions(), [&](const Addition &each) {
            return each.output == output;
          }))
        storeOther(row, output, {});
    } else if (roles.rowAxis &&
               axes == (roles.batchAxes | AxisSet::of(*roles.rowAxis))) {
      filling.push_back(output);
    } else {
      storeOther(row, output, (axes - roles.batchAxes).list());
    }
  }
  Values values = llvm::map_to_vector<4>(filling, [&](unsigned output) {
    return row.get(kernel.getYielded()[output]);
  });
  for (auto [output, value] : llvm::zip(filling, values))
    row.store(output, value);
}

LogicalResult UnitBuilder::build(Value unit, Value step) {
  bindAxes(unit, step);
  addScores();
  reduceRow();
  addProducts();
  storeOutputs();
  if (row.isExhausted())
    return kernel.emitOpError(
        "nests reductions over different axes too deeply; "
        "split it into several kernels");
  return success();
}

static LogicalResult buildLaunch(KernelOp kernel) {
  CodeBuilder b(kernel);
  RowSpace rows(b, kernel, getSchedule(kernel.getScheduleAttr()[0]));
  Value units = b.div(rows.countUnits(b), rows.schedule.getMembers());
  Value cost = estimateCost(b, rows);
  auto launch = LaunchOp::create(b, units, cost, b.index(0));
  setStep(launch, Step::Launch);
  for (auto [name, value] :
       {std::pair(LaunchOp::kPace, rows.schedule.pace),
        std::pair(LaunchOp::kOccupancy, rows.schedule.occupancy)})
    if (value != 0)
      launch->setAttr(name, b.getI64IntegerAttr(value));
  b.setInsertionPointToStart(launch.getBody());
  LogicalResult result = success();
  b.loop(launch.getFirstUnit(), launch.getEndUnit(), [&](Value unit) {
    auto buildStep = [&](Value step) {
      result = UnitBuilder(b, rows, launch).build(unit, step);
    };
    for (const Addition &addition : rows.getAdditions())
      clearOutput(b, rows, addition.output, unit);
    if (SmallVector<unsigned> serial = rows.listSerialAxes(); serial.empty())
      buildStep(nullptr);
    else
      b.loop(b.index(0), rows.countTiles(b, serial), buildStep);
  });
  if (succeeded(result))
    kernel.erase();
  return result;
}

namespace {
struct LaunchPass : softmax::impl::LaunchPassBase<LaunchPass> {
  void runOnOperation() override {
    if (failed(forEachDispatched(getOperation(), buildLaunch)))
      signalPassFailure();
  }
};
} // namespace
