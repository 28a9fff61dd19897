#include "KernelToLoops/BlockScores.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::softmax;

/// In simple instructions. A function, a division, a sum or a load lane by lane
/// counts as this many.
static constexpr int64_t kCostly = 3;
/// More would not stay in the first-level cache.
static constexpr int64_t kMostScores = 4096;

static int64_t countLanesAcross(const Emission &emission, Value score) {
  const Schedule &schedule = emission.schedule;
  return schedule.isAcross() && emission.analysis.varies(score, schedule.across)
             ? schedule.width
             : 1;
}

static bool isGathered(Emission &emission, BlockArgument argument) {
  unsigned axes = emission.kernel.getNumAxes();
  unsigned along = emission.schedule.isAcross() ? emission.schedule.across
                                                : *emission.rowAxis;
  return argument.getArgNumber() >= axes &&
         emission.analysis.varies(argument, along) &&
         !emission.buffers[argument.getArgNumber() - axes].isContiguousAlong(
             along);
}

bool BlockScores::isWorthwhile(Emission &emission, Value score) {
  const Schedule &schedule = emission.schedule;
  if (schedule.simd == 1 || schedule.residency == Residency::Registers ||
      schedule.block * countLanesAcross(emission, score) > kMostScores)
    return false;
  SetVector<Value> needed;
  needed.insert(score);
  int64_t cost = 0;
  for (size_t next = 0; next < needed.size() && cost < kCostly; ++next) {
    if (!emission.analysis.varies(needed[next], *emission.rowAxis))
      continue;
    Operation *op = needed[next].getDefiningOp();
    if (!op) {
      cost +=
          isGathered(emission, cast<BlockArgument>(needed[next])) ? kCostly : 0;
      continue;
    }
    bool isCostly = isa<math::MathDialect>(op->getDialect()) ||
                    isa<arith::DivFOp, CollectiveOpInterface>(op);
    cost += isCostly ? kCostly : 1;
    needed.insert_range(op->getOperands());
  }
  return cost >= kCostly;
}

BlockScores::BlockScores(Scope &row, Value score, const RowBlock &block)
    : b(row.getEmission().b), score(score) {
  const Schedule &schedule = row.getEmission().schedule;
  kept.rowStride = countLanesAcross(row.getEmission(), score);
  kept.origin = b.mul(block.range.first, -kept.rowStride);
  // A ragged tile moves all of its lanes.
  kept.memory = allocatePrivate(
      b, score.getType(), schedule.block * kept.rowStride + schedule.simd);
}

void BlockScores::keep(Tile &tile) {
  kept.store(b, tile.position.index, b.index(0), tile.scope.evaluate(score));
}

void BlockScores::recall(Tile &tile) {
  tile.scope.define(score, kept.load(b, tile.position.index, b.index(0),
                                     kept.rowStride * tile.position.width));
}
