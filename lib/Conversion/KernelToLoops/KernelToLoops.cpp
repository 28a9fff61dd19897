// Replaces each kernel by a choice among its schedules.

#include "KernelToLoops/Bundle.h"
#include "KernelToLoops/Launches.h"
#include "KernelToLoops/Rows.h"
#include "KernelToLoops/TiledProduct.h"
#include "softmax/Conversion/Passes.h"
#include "softmax/Schedule/Legality.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_LOWERKERNELSPASS
#include "softmax/Conversion/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

/// Whether each merged axis steps over exactly the axis that took it.
static Value testMerging(Emission &emission) {
  CodeBuilder &b = emission.b;
  Value holds;
  for (auto [outer, inner] : getMergeableAxes(emission.kernel)) {
    if (!emission.schedule.isMerged(outer))
      continue;
    Value extent = emission.kernel.getExtents()[inner];
    for (const Buffer &buffer : emission.buffers)
      holds = b.both(holds, b.equal(buffer.getStride(b, outer),
                                    b.mul(buffer.getStride(b, inner), extent)));
  }
  return holds;
}

/// Whether the rows of a folded tile fill it, and interleave in every buffer.
static Value testFolding(Emission &emission) {
  CodeBuilder &b = emission.b;
  const Schedule &s = emission.schedule;
  if (s.fold == 1)
    return nullptr;
  Value holds = b.equal(emission.foldedRows, b.index(s.width / s.fold));
  for (const Buffer &buffer : emission.buffers)
    holds =
        b.both(holds, b.equal(buffer.getStride(b, *emission.rowAxis),
                              b.mul(buffer.getStride(b, s.across), s.width)));
  return holds;
}

/// Whether every tile of each aligned buffer starts on a boundary: all rows do,
/// or they miss it by as much as the rows of the buffer that peeling follows.
static Value testAlignment(Emission &emission) {
  CodeBuilder &b = emission.b;
  const Schedule &schedule = emission.schedule;
  if (schedule.alignment == Alignment::None || !emission.rowAxis)
    return nullptr;
  unsigned along = schedule.isAcross() ? schedule.across : *emission.rowAxis;
  std::optional<unsigned> lead;
  if (schedule.alignment == Alignment::Peeled)
    lead = findLeadBuffer(emission);

  Value holds;
  auto requireMultiple = [&](Value value) {
    holds = b.both(
        holds, b.equal(b.rem(value, schedule.getAlignmentUnit()), b.index(0)));
  };
  auto requireWholeTiles = [&](unsigned axis, int64_t width) {
    holds = b.both(holds,
                   b.equal(b.rem(emission.extents[axis], width), b.index(0)));
  };
  if (schedule.alignment == Alignment::Whole)
    requireWholeTiles(along, schedule.isAcross() ? schedule.width
                                                 : schedule.getAlignmentUnit());
  if (emission.product)
    requireWholeTiles(emission.product->axes.depth, schedule.depth);

  for (const Buffer &buffer : emission.buffers) {
    unsigned axis = emission.product && buffer.isContiguousAlong(
                                            emission.product->axes.depth)
                        ? emission.product->axes.depth
                        : along;
    if (!buffer.isAligned() || !buffer.isContiguousAlong(axis))
      continue;
    Values steps = buffer.getAddressAndSteps(b);
    Values followed = lead ? emission.buffers[*lead].getAddressAndSteps(b)
                           : Values(steps.size(), b.index(0));
    for (auto [term, step] : llvm::enumerate(steps)) {
      Value miss = b.sub(step, followed[term]);
      if (term >= emission.extents.size())
        requireMultiple(miss);
      else if (term != axis && !schedule.isMerged(term))
        requireMultiple(b.select(b.less(b.index(1), emission.extents[term]),
                                 miss, b.index(0)));
    }
  }
  return holds;
}

/// Whether the axes that a product holds whole fit the room that they have.
static Value testDepth(Emission &emission) {
  if (!emission.product)
    return nullptr;
  CodeBuilder &b = emission.b;
  const Schedule &schedule = emission.schedule;
  auto fits = [&](unsigned axis, int64_t room) {
    return b.less(emission.extents[axis], b.index(room + 1));
  };
  Value holds =
      fits(emission.product->axes.depth, schedule.depth * schedule.rows);
  holds = b.both(holds, b.negate(fits(emission.product->axes.depth, 0)));
  if (emission.isTiledProduct())
    return b.both(holds, fits(emission.product->axes.value, schedule.depth));
  return schedule.sharesDepth()
             ? b.both(holds,
                      fits(schedule.across, schedule.width * schedule.rows))
             : holds;
}

static Value getRowLength(Emission &emission) {
  return emission.rowAxis ? emission.extents[*emission.rowAxis]
                          : emission.b.index(1);
}

/// Whether this call meets the schedule's conditions. Null if every call does.
static Value testConditions(Emission &emission) {
  CodeBuilder &b = emission.b;
  const Schedule &schedule = emission.schedule;
  Value holds = testMerging(emission);
  holds = b.both(holds, testFolding(emission));
  holds = b.both(holds, testAlignment(emission));
  holds = b.both(holds, testDepth(emission));
  holds = b.both(holds, testBundles(emission));
  if (int64_t longest = schedule.getLongestRow())
    holds = b.both(holds, b.less(getRowLength(emission), b.index(longest + 1)));
  if (schedule.maxRows != 0)
    holds = b.both(
        holds, b.less(countRowTiles(emission), b.index(schedule.maxRows + 1)));
  return holds && matchPattern(holds, m_One()) ? nullptr : holds;
}

/// Unrolling and access lane by lane multiply, and LLVM's time and memory grow
/// faster than the code, most of all with accesses under a condition. The limit
/// stands for a few seconds, and grows with what the user wrote.
static LogicalResult verifyCodeSize(Emission &emission, LaunchOp launch) {
  constexpr int64_t kBase = 24000, kPerOp = 1000, kPerMaskedAccess = 16;
  KernelOp kernel = emission.kernel;
  int64_t size = 0;
  launch.walk([&](Operation *op) {
    if (isa<vector::MaskedLoadOp, vector::MaskedStoreOp>(op))
      size += kPerMaskedAccess;
    else if (!op->hasTrait<OpTrait::ConstantLike>())
      ++size;
  });
  auto written = static_cast<int64_t>(kernel.getNumBuffers() +
                                      kernel.getBody()->getOperations().size());
  // A product's depth has limits of its own, and cannot be made smaller.
  const Schedule &s = emission.schedule;
  if (size <= kBase + kPerOp * written || s.depth != 0)
    return success();
  bool holdsRow = s.residency == Residency::Registers || s.simd == 1;
  return kernel.emitOpError("cannot take its schedule: ")
         << (holdsRow ? "'block' = " : "'unroll' = ")
         << (holdsRow ? s.block : s.unroll) << " with 'width' = " << s.width
         << " unrolls into too much code for these strides; make either "
            "smaller";
}

/// Emits the first of `schedules` that a call fits.
static LogicalResult emitChoice(CodeBuilder &b, KernelOp kernel,
                                ArrayRef<Attribute> schedules) {
  Emission emission(b, kernel,
                    cast<ScheduleAttr>(schedules.front()).getFields());
  Value fits = testConditions(emission);
  LogicalResult result = success();
  auto emit = [&] {
    Block *block = b.getInsertionBlock();
    Operation *before = b.getInsertionPoint()->getPrevNode();
    emission.isTiledProduct() ? emitTiledProduct(emission)
                              : emitLaunches(emission);
    if (emission.budget < 0)
      result =
          kernel.emitOpError("nests reductions over different axes too deeply; "
                             "split it into several kernels");
    for (Operation &op :
         llvm::make_range(before ? before->getIterator() : block->begin(),
                          b.getInsertionPoint()))
      if (auto launch = dyn_cast<LaunchOp>(op); launch && succeeded(result))
        result = verifyCodeSize(emission, launch);
  };
  if (fits && schedules.size() > 1) {
    b.branch(fits, emit, [&] {
      if (succeeded(result))
        result = emitChoice(b, kernel, schedules.drop_front());
    });
  } else {
    if (fits)
      RequireOp::create(b, fits,
                        "{0} rows of length {1} do not meet the schedule's "
                        "conditions on size, strides and alignment",
                        countRowTiles(emission), getRowLength(emission));
    emit();
  }
  return result;
}

/// Whether any output has an element. Empty rows can be past counting.
static Value testHasWork(CodeBuilder &b, KernelOp kernel) {
  Value any = b.constant(b.getBoolAttr(false));
  for (unsigned output = 0; output < kernel.getOutputs().size(); ++output) {
    Value filled = b.constant(b.getBoolAttr(true));
    for (unsigned axis : AxisSet::of(kernel.getOutputMap(output)).list())
      filled = b.both(filled, b.less(b.index(0), kernel.getExtents()[axis]));
    any = b.either(any, filled);
  }
  return matchPattern(any, m_One()) ? nullptr : any;
}

static LogicalResult verifyLowerable(KernelOp kernel) {
  if (!kernel.hasPureBufferSemantics())
    return kernel.emitOpError("is on tensors; run --softmax-bufferize first");
  if (!kernel.getSchedule())
    return kernel.emitOpError("has no schedule; run --softmax-schedule first");
  for (Value buffer :
       llvm::concat<Value>(kernel.getInputs(), kernel.getOutputs()))
    if (!cast<MemRefType>(buffer.getType()).isStrided())
      return kernel.emitOpError("needs memrefs with strided layouts");
  for (Operation &op : kernel.getBody()->without_terminator()) {
    if (isa<CollectiveOpInterface>(op)) {
      Type type = op.getOperand(0).getType();
      if (type.isF16() || type.isBF16())
        return op.emitOpError("is on 16-bit floats; run --softmax-widen first");
    } else if (!isa<arith::ArithDialect, math::MathDialect>(op.getDialect())) {
      return op.emitOpError("is not supported in a kernel, which may hold the "
                            "ops of softmax, arith and math");
    }
  }
  for (auto schedule : kernel.getScheduleAttr().getAsRange<ScheduleAttr>())
    if (failed(verifySchedule(kernel, schedule.getFields(), [&] {
          return kernel.emitOpError("cannot take its schedule: ");
        })))
      return failure();
  return success();
}

namespace {
struct LowerKernelsPass
    : softmax::impl::LowerKernelsPassBase<LowerKernelsPass> {
  void runOnOperation() override {
    WalkResult result = getOperation()->walk([](KernelOp kernel) {
      CodeBuilder b(kernel);
      LogicalResult emitted = verifyLowerable(kernel);
      if (succeeded(emitted))
        b.when(testHasWork(b, kernel), [&] {
          emitted = emitChoice(b, kernel, kernel.getScheduleAttr().getValue());
        });
      if (failed(emitted))
        return WalkResult::interrupt();
      kernel.erase();
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
