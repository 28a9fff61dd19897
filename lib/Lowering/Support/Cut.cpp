#include "Support/Cut.h"

#include "Support/Products.h"

#include "Support/Steps.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace mlir::softmax;

/// The buffers that `op` has an `Effect` on, with null for an unnamed one.
template <typename Effect>
static Values listAffected(Operation *op) {
  Values buffers;
  if (isa<scf::ExecuteRegionOp>(op))
    return buffers;
  for (const MemoryEffects::EffectInstance &effect :
       getEffectsRecursively(op).value_or(
           SmallVector<MemoryEffects::EffectInstance>()))
    if (isa<Effect>(effect.getEffect()))
      buffers.push_back(effect.getValue());
  return buffers;
}

static bool writes(Operation *op) {
  return !listAffected<MemoryEffects::Write>(op).empty();
}

namespace {
/// The sinks that are to share a loop.
struct Group {
  SmallVector<Operation *> sinks;
  /// Other ops that need the loop to have ended.
  SmallVector<Operation *> waiting;
  /// What only the loop's end provides: results, and written buffers.
  DenseSet<Value> pending, written;

  bool isAwaitedBy(Operation *op) const {
    return llvm::any_of(getInputs(op),
                        [&](Value input) { return pending.contains(input); }) ||
           (!written.empty() &&
            llvm::any_of(
                listAffected<MemoryEffects::Read>(op),
                [&](Value buffer) { return written.contains(buffer); }));
  }
};

class Cutter {
public:
  Cutter(Value axis, LoopMaker makeLoop)
      : axis(axis), makeLoop(makeLoop), varying(findVarying(axis)) {}

  void cutBlock(Block &block);

  SmallVector<Piece> pieces;

private:
  bool usesAxis(Operation *op) const {
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return varying.contains(operand);
    });
  }
  /// A vote is asked again for the narrower axis.
  bool needsCopy(Value value) const {
    Operation *op = value.getDefiningOp();
    return value != axis &&
           (varying.contains(value) ||
            (isa_and_nonnull<AnyOp, MaybeOp>(op) && usesAxis(op)));
  }
  bool reduces(Operation *op) const;
  /// A product over a depth or over queries fills the registers by itself.
  bool standsAlone(Operation *op) const {
    return isa<ContractOp>(op) && getTiling(axis).products &&
           getTiling(axis).block == 0;
  }
  enum class Kind : uint8_t { Other, Sink, HoldsSinks };
  Kind classify(Operation *op) const;
  void enter(Operation *op);
  void close(Group &group);

  Value axis;
  LoopMaker makeLoop;
  DenseSet<Value> varying;
};
} // namespace

bool Cutter::reduces(Operation *op) const {
  if (auto offer = dyn_cast<OfferOp>(op))
    return offer.getAxis() == axis;
  auto reduction = dyn_cast<ReductionOpInterface>(op);
  return reduction && reduction.getAxis() == axis;
}

/// An op with regions moves into the loop whole, if all that it does varies
/// along the axis. Strips stay outside, as they were cut first.
Cutter::Kind Cutter::classify(Operation *op) const {
  if (op->getNumRegions() == 0)
    return reduces(op) || (usesAxis(op) && writes(op)) ? Kind::Sink
                                                       : Kind::Other;
  bool holdsReduction = false, holdsWrite = false, staysOutside = false;
  op->walk([&](Operation *inner) {
    holdsReduction |= reduces(inner);
    staysOutside |= isa<StripOp>(inner);
    if (inner->getNumRegions() == 0 && writes(inner))
      (usesAxis(inner) ? holdsWrite : staysOutside) = true;
  });
  if (holdsReduction)
    return Kind::HoldsSinks;
  if (!holdsWrite || isa<scf::ExecuteRegionOp>(op))
    return Kind::Other;
  return staysOutside || op->getNumResults() != 0 ? Kind::HoldsSinks
                                                  : Kind::Sink;
}

void Cutter::enter(Operation *op) {
  for (Region &region : op->getRegions())
    for (Block &block : region)
      cutBlock(block);
}

void Cutter::cutBlock(Block &block) {
  Group group;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    Kind kind = classify(op);
    if (kind == Kind::Sink) {
      if (group.isAwaitedBy(op) || standsAlone(op))
        close(group);
      group.sinks.push_back(op);
      group.pending.insert_range(op->getResults());
      // A query reads back only what it stored, until a product sums them all.
      if (!(isQueries(axis) && getTiling(axis).products))
        group.written.insert_range(listAffected<MemoryEffects::Write>(op));
      if (standsAlone(op))
        close(group);
    } else if (kind == Kind::HoldsSinks) {
      close(group);
      enter(op);
    } else if (writes(op)) {
      close(group);
    } else if (!group.sinks.empty() && group.isAwaitedBy(op)) {
      group.waiting.push_back(op);
      group.pending.insert_range(op->getResults());
    }
  }
  close(group);
}

void Cutter::close(Group &open) {
  Group group = std::exchange(open, Group());
  if (group.sinks.empty())
    return;
  Operation *last = group.sinks.back();
  // A loop that would hold just a branch goes inside it.
  if (auto branch = dyn_cast<scf::IfOp>(last);
      branch && group.sinks.size() == 1 && !needsCopy(branch.getCondition()))
    return enter(branch);

  Values results;
  for (Operation *sink : group.sinks)
    llvm::append_range(results, sink->getResults());
  SmallVector<Operation *> ops =
      findSlice(group.sinks, [&](Value value) { return needsCopy(value); });
  CodeBuilder b(last);
  Piece &piece = pieces.emplace_back();
  piece.loop = makeLoop(b, ValueRange(results).getTypes(), ops);
  Block &body = piece.loop->getRegion(0).front();
  piece.copies.map(axis, body.getArgument(0));
  b.setInsertionPointToEnd(&body);
  for (Operation *op : ops)
    b.clone(*op, piece.copies);
  YieldOp::create(b, llvm::map_to_vector(results, [&](Value result) {
                    return piece.copies.lookup(result);
                  }));

  for (Operation *op : group.waiting)
    if (op->isBeforeInBlock(last))
      op->moveBefore(last);
  for (auto [result, combined] : llvm::zip(results, piece.loop->getResults()))
    result.replaceAllUsesWith(combined);
  for (Operation *sink : group.sinks)
    sink->erase();
}

SmallVector<Piece> softmax::cut(Value axis, LoopMaker makeLoop) {
  Cutter cutter(axis, makeLoop);
  cutter.cutBlock(*axis.getParentBlock());
  return std::move(cutter.pieces);
}

void softmax::forEachRange(LaunchOp launch, function_ref<void(RangeOp)> visit) {
  for (size_t next = 0;; ++next) {
    SmallVector<RangeOp> ranges = listOps<RangeOp>(launch);
    if (next >= ranges.size())
      return;
    visit(ranges[next]);
  }
}

SmallVector<SweepOp> softmax::listSweeps(RangeOp range) {
  return llvm::filter_to_vector(
      listOps<SweepOp>(range->getParentOp()),
      [&](SweepOp sweep) { return sweep.getOuter() == range; });
}

void softmax::eraseUnused(Value axis) {
  DenseSet<Value> varying = findVarying(axis);
  auto varies = [&](Value value) {
    return value != axis && varying.contains(value);
  };
  // A block's own `walk` takes its ops forwards, whatever the iterator.
  for (Operation &outer :
       llvm::make_early_inc_range(llvm::reverse(*axis.getParentBlock())))
    outer.walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
      if (op->use_empty() && !isa<RangeOp>(op) &&
          (llvm::any_of(op->getResults(), varies) || isa<AnyOp, MaybeOp>(op)))
        op->erase();
    });
}
