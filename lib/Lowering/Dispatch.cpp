// Replaces each kernel by a choice among its plans:
//
//   if (the call meets the first plan's conditions)
//     kernel with the first plan
//   else if ...

#include "Support/RowSpace.h"
#include "Support/Steps.h"
#include "Support/StridedView.h"
#include "softmax/Lowering/Passes.h"
#include "softmax/Schedule/Legality.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_DISPATCHPASS
#include "softmax/Lowering/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// Builds the test of one plan's conditions.
class Test {
public:
  Test(CodeBuilder &b, KernelOp kernel, const Schedule &schedule);

  /// Null if every call meets them.
  Value build();
  /// As `max_rows` counts them: workers that share a depth are a row each.
  Value countRows() {
    return b.mul(rows.countUnits(b), s.sharesDepth() ? s.rows : 1);
  }
  Value getRowLength() {
    return rowAxis ? b.ceilDiv(rows.extents[*rowAxis], s.fold) : b.index(1);
  }

private:
  void require(Value condition) { holds = b.both(holds, condition); }
  void requireMultiple(Value value, int64_t unit) {
    require(b.equal(b.rem(value, unit), b.index(0)));
  }
  void requireAtMost(Value value, int64_t most) {
    require(b.less(value, b.index(most + 1)));
  }
  Value getStride(unsigned buffer, unsigned axis);
  /// Requires each step of `outer` to be one over `count` indices of `inner`.
  void requireNested(unsigned outer, unsigned inner, Value count);
  Values listSteps(unsigned buffer);
  void requireAlignment();
  void requireAlignedFactors();
  void requireDepth();
  void requireBundles();

  CodeBuilder &b;
  KernelOp kernel;
  RowSpace rows;
  const Schedule &s;
  std::optional<unsigned> rowAxis;
  SmallVector<StridedView> views;
  Value holds;
};
} // namespace

Test::Test(CodeBuilder &b, KernelOp kernel, const Schedule &schedule)
    : b(b), kernel(kernel), rows(b, kernel, schedule), s(rows.schedule),
      rowAxis(rows.roles.rowAxis) {
  for (unsigned buffer = 0; buffer < kernel.getNumBuffers(); ++buffer)
    views.emplace_back(b, kernel.getBuffer(buffer));
}

Value Test::getStride(unsigned buffer, unsigned axis) {
  Value total = b.index(0);
  for (auto [index, stride] :
       llvm::zip(kernel.getMap(buffer).getResults(), views[buffer].strides))
    if (index.isFunctionOfDim(axis))
      total = b.add(total, stride);
  return total;
}

void Test::requireNested(unsigned outer, unsigned inner, Value count) {
  for (unsigned buffer = 0; buffer < views.size(); ++buffer)
    require(b.equal(getStride(buffer, outer),
                    b.mul(getStride(buffer, inner), count)));
}

/// The stride of each axis, then the address of index 0, and then the stride of
/// each dimension under a `floordiv`.
Values Test::listSteps(unsigned buffer) {
  Values steps;
  for (unsigned axis = 0; axis < kernel.getNumAxes(); ++axis)
    steps.push_back(
        b.mul(getStride(buffer, axis), axis == rowAxis ? s.fold : 1));
  steps.push_back(views[buffer].getAddress(b, {}));
  for (auto [index, stride] :
       llvm::zip(kernel.getMap(buffer).getResults(), views[buffer].strides))
    if (isa<AffineBinaryOpExpr>(index))
      steps.push_back(stride);
  return steps;
}

/// Every tile of each aligned buffer must start on a boundary: all rows do, or
/// they miss it by as much as the rows of the buffer that peeling follows.
void Test::requireAlignment() {
  unsigned along = s.isAcross() ? s.across : *rowAxis;
  int64_t unit = s.getAlignmentUnit();
  if (s.alignment == Alignment::Whole && s.fold == 1)
    requireMultiple(rows.extents[along], s.isAcross() ? s.width : unit);
  AxisSet depths = rows.roles.product ? rows.roles.product->depths : AxisSet();
  for (unsigned depth : depths.list())
    requireMultiple(rows.extents[depth], s.depth);

  std::optional<unsigned> lead = rows.findLeadBuffer();
  for (unsigned buffer = 0; buffer < views.size(); ++buffer) {
    unsigned axis = along;
    for (unsigned depth : depths.list())
      axis = rows.isContiguous(buffer, depth) ? depth : axis;
    if (!rows.isAligned(buffer) || !rows.isContiguous(buffer, axis))
      continue;
    Values steps = listSteps(buffer);
    Values followed =
        lead ? listSteps(*lead) : Values(steps.size(), b.index(0));
    for (auto [term, step] : llvm::enumerate(steps)) {
      Value miss = b.sub(step, followed[term]);
      if (term >= rows.extents.size())
        requireMultiple(miss, unit);
      else if (term != axis && !s.isMerged(term))
        requireMultiple(
            b.select(b.less(b.index(1), rows.extents[term]), miss, b.index(0)),
            unit);
    }
  }
}

/// On tensor cores, each row of an aligned buffer starts on a boundary.
void Test::requireAlignedFactors() {
  const ProductAxes &axes = *rows.roles.product;
  for (unsigned axis : axes.getVectorAxes().list())
    requireMultiple(rows.extents[axis], kCopiedElements);
  for (unsigned buffer = 0; buffer < views.size(); ++buffer) {
    if (!rows.isAligned(buffer))
      continue;
    int64_t unit = getAlignedElements(axes, buffer);
    requireMultiple(views[buffer].getAddress(b, {}), unit);
    AxisSet columns = axes.getVectorAxes() | AxisSet::of(axes.swept);
    for (auto [index, stride] :
         llvm::zip(kernel.getMap(buffer).getResults(), views[buffer].strides)) {
      auto axis = dyn_cast<AffineDimExpr>(index);
      if (isa<AffineConstantExpr>(index) ||
          (axis && columns.contains(axis.getPosition()) &&
           rows.isContiguous(buffer, axis.getPosition())))
        continue;
      Value steps =
          axis ? b.less(b.index(1), rows.extents[axis.getPosition()]) : Value();
      requireMultiple(b.select(steps, stride, b.index(0)), unit);
    }
  }
}

/// The axes that a product holds whole must fit the room that they have.
void Test::requireDepth() {
  const ProductAxes &axes = *rows.roles.product;
  for (unsigned axis : axes.depths.list())
    requireAtMost(rows.extents[axis], s.depth * s.rows);
  // An output that lacks `value` is written with its first tile.
  AxisSet filled = axes.depths | axes.indexed;
  if (kernel.getOutputs().size() > 1)
    filled = filled | axes.getVectorAxes();
  for (unsigned axis : filled.list())
    require(b.less(b.index(0), rows.extents[axis]));
  if (axes.value && rows.hasOneTile(*axes.value))
    requireAtMost(rows.extents[*axes.value], rows.getTileSize(*axes.value));
  if (s.usesTensorCores()) {
    requireAtMost(b.mul(rows.extents[*axes.query], rows.group),
                  kMaxFragmentRows);
    requireAtMost(getRowLength(), kMaxFragmentRows);
  }
  if (std::optional<unsigned> axis = rows.getGroupAxis())
    require(b.equal(b.rem(rows.extents[*axis], b.max(rows.group, b.index(1))),
                    b.index(0)));
  if (s.tilesAlong() && s.alignment == Alignment::Whole)
    for (unsigned axis : axes.getVectorAxes().list())
      requireMultiple(rows.extents[axis], countValueLanes(s));
}

/// Each bundle must be whole, and its rows must share their inputs.
void Test::requireBundles() {
  const ProductAxes &axes = *rows.roles.product;
  Value sharers =
      axes.groupDivisor ? kernel.getDivisors()[*axes.groupDivisor] : b.index(1);
  for (unsigned axis : axes.sharing.list())
    sharers = b.mul(sharers, rows.extents[axis]);
  requireMultiple(sharers, s.bundle);
  requireMultiple(rows.countUnits(b), s.bundle);
}

Value Test::build() {
  for (auto [outer, inner] : getMergeableAxes(kernel))
    if (s.isMerged(outer))
      requireNested(outer, inner, kernel.getExtents()[inner]);
  if (s.fold > 1) {
    Value folded = b.index(s.width / s.fold);
    require(b.equal(rows.extents[s.across], folded));
    requireNested(*rowAxis, s.across, folded);
  }
  if (s.alignment != Alignment::None && rowAxis && !s.tilesAlong())
    s.usesTensorCores() ? requireAlignedFactors() : requireAlignment();
  if (rows.roles.product)
    requireDepth();
  if (s.getMembers() > 1)
    requireBundles();
  if (int64_t longest = s.getLongestRow())
    requireAtMost(getRowLength(), longest);
  if (s.maxRows != 0)
    requireAtMost(countRows(), s.maxRows);
  return holds && matchPattern(holds, m_One()) ? nullptr : holds;
}

/// Runs the kernel under the first of `schedules` that a call fits.
static void buildChoice(CodeBuilder &b, KernelOp kernel,
                        ArrayRef<Attribute> schedules) {
  Schedule schedule = getSchedule(schedules.front());
  Test test(b, kernel, schedule);
  Value fits = test.build();
  if (fits && schedules.size() > 1 && matchPattern(fits, m_Zero()))
    return buildChoice(b, kernel, schedules.drop_front());
  auto run = [&] {
    auto copy = cast<KernelOp>(b.clone(*kernel));
    copy.setScheduleAttr(b.getArrayAttr(b.getAttr<PlanAttr>(schedule)));
    copy->setAttr(kDispatched, b.getUnitAttr());
  };
  if (fits && schedules.size() > 1)
    return b.branch(fits, run,
                    [&] { buildChoice(b, kernel, schedules.drop_front()); });
  if (fits)
    RequireOp::create(b, fits,
                      "{0} rows of length {1} do not meet the schedule's "
                      "conditions on size, strides and alignment",
                      test.countRows(), test.getRowLength());
  run();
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
  return any;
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
    if (isa<CollectiveOpInterface, DetachOp, SplitExpOp>(op)) {
      Type type = op.getOperand(0).getType();
      if (type.isF16() || type.isBF16())
        return op.emitOpError("is on 16-bit floats; run --softmax-widen first");
    } else if (!isa<arith::ArithDialect, math::MathDialect>(op.getDialect())) {
      return op.emitOpError("is not supported in a kernel, which may hold the "
                            "ops of softmax, arith and math");
    }
  }
  for (Attribute schedule : kernel.getScheduleAttr())
    if (failed(verifySchedule(kernel, getSchedule(schedule), [&] {
          return kernel.emitOpError("cannot take its schedule: ");
        })))
      return failure();
  return success();
}

namespace {
struct DispatchPass : softmax::impl::DispatchPassBase<DispatchPass> {
  void runOnOperation() override {
    if (failed(verifyExpanded(getOperation())))
      return signalPassFailure();
    SmallVector<KernelOp> kernels = listOps<KernelOp>(getOperation());
    for (KernelOp kernel : kernels) {
      if (failed(verifyLowerable(kernel)))
        return signalPassFailure();
      if (kernel->hasAttr(kDispatched))
        continue;
      CodeBuilder b(kernel);
      b.when(testHasWork(b, kernel), [&] {
        buildChoice(b, kernel, kernel.getScheduleAttr().getValue());
      });
      kernel.erase();
    }
    if (!kernels.empty())
      tidy(getOperation());
  }
};
} // namespace
