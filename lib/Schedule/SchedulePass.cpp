// Chooses schedules from the IR alone, by imagining the calls that may come.

#include "softmax/Dialect/Reshapes.h"
#include "softmax/Schedule/Choose.h"
#include "softmax/Schedule/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_SCHEDULEPASS
#include "softmax/Schedule/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

/// What a dynamic extent other than the row's is taken to be. It is odd, so
/// that no schedule counts on its being a multiple of anything.
static constexpr int64_t kUsualExtent = 4097;
/// One short of the longest that the products of a model commonly have.
static constexpr int64_t kUsualDepth = 255;
/// The most rows that a schedule for few rows, or for decoding, is meant for.
static constexpr int64_t kFewRows = 8, kFewQueries = 256;
/// Shorter rows get the same schedule, however few they are.
static constexpr int64_t kShortestSplitRow = 32000;

namespace {
struct Scenario {
  int64_t length = kUsualExtent;
  int64_t rows = kUsualExtent;
  /// The most that its schedule is to serve, or 0 for any.
  int64_t maxRows = 0;
  int64_t depth = kUsualDepth;
};
} // namespace

static bool hasDenseLayout(Value buffer) {
  if (auto memref = dyn_cast<MemRefType>(buffer.getType()))
    return memref.getLayout().isIdentity();
  buffer = lookThroughReshapes(buffer);
  if (buffer.getDefiningOp())
    return isa<KernelOp, tensor::EmptyOp, arith::ConstantOp>(
        buffer.getDefiningOp());
  auto argument = cast<BlockArgument>(buffer);
  auto function = dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp());
  return function &&
         !function.getArgAttr(argument.getArgNumber(), kLayoutAttribute);
}

static CallShape imagineCall(KernelOp kernel, const KernelProfile &profile,
                             const Scenario &scenario) {
  CallShape call;
  call.extents.resize(kernel.getNumAxes());
  // The rows go to the last dynamic axis, which is likely the innermost.
  int64_t rows = scenario.rows;
  for (unsigned axis = kernel.getNumAxes(); axis-- > 0;) {
    const std::optional<ProductAxes> &product = profile.product;
    int64_t &extent = call.extents[axis];
    if (auto known = getConstantIntValue(kernel.getExtents()[axis]))
      extent = std::max<int64_t>(*known, 0);
    else if (axis == profile.rowAxis)
      extent = scenario.length;
    else if (product && product->getVectorAxes().contains(axis))
      extent = scenario.depth;
    else if (product && product->sharing.contains(axis))
      extent =
          axis == product->query && scenario.maxRows == 0 ? kUsualExtent : 1;
    else
      extent = std::exchange(rows, scenario.rows == 1 ? 1 : 3);
  }
  for (Value divisor : kernel.getDivisors())
    call.divisors.push_back(getConstantIntValue(divisor).value_or(1));
  for (auto [number, buffer] : llvm::enumerate(profile.buffers)) {
    SmallVector<int64_t> sizes;
    for (AffineExpr index : buffer.map.getResults()) {
      auto axis = dyn_cast<AffineDimExpr>(index);
      sizes.push_back(axis ? call.extents[axis.getPosition()] : 1);
    }
    call.layouts.push_back(hasDenseLayout(kernel.getBuffer(number))
                               ? Layout::dense(sizes)
                               : Layout());
  }
  return call;
}

/// Fragments take registers and time whether or not the depth fills them, so
/// with `byDepth` the common ones get plans of their own. So do rows of up to
/// `mostChained`.
static SmallVector<Scenario> listProductScenarios(bool mayDecode, bool byDepth,
                                                  int64_t mostChained) {
  SmallVector<Scenario> scenarios;
  for (int64_t depth : {int64_t(64), int64_t(128), kUsualDepth}) {
    if (depth != kUsualDepth && !byDepth)
      continue;
    if (mayDecode)
      scenarios.push_back({kUsualExtent, kFewRows - 1, kFewQueries, depth});
    if (mostChained != 0)
      scenarios.push_back({mostChained - 1, kUsualExtent, 0, depth});
    scenarios.push_back(
        {std::max(kUsualExtent, mostChained + 1), kUsualExtent, 0, depth});
  }
  return scenarios;
}

/// One short of each bucket's end, shortest first.
static SmallVector<Scenario> listScenarios(KernelOp kernel,
                                           const KernelProfile &profile,
                                           const Machine &machine,
                                           bool batchInvariant) {
  auto isDynamic = [&](unsigned axis) {
    return !getConstantIntValue(kernel.getExtents()[axis]);
  };
  bool rowsMayBeFew =
      !batchInvariant && llvm::any_of(profile.batchAxes.list(), isDynamic);
  if (const std::optional<ProductAxes> &product = profile.product) {
    bool hasMatrices = machine.isGpu() && product->matrices;
    return listProductScenarios(
        product->hasVectorRows() && rowsMayBeFew,
        hasMatrices && llvm::any_of(product->depths.list(), isDynamic),
        hasMatrices && isDynamic(product->swept)
            ? product->matrices->mostChained
            : 0);
  }
  if (!profile.rowAxis)
    return {Scenario()};

  bool isGpu = machine.isGpu();
  SmallVector<int64_t> lengths{1023, 8191, (1 << 20) - 1, (1 << 24) - 1};
  if (auto known = getConstantIntValue(kernel.getExtents()[*profile.rowAxis]))
    lengths = {*known};
  else if (isGpu)
    lengths = {63, 255, 1023, 4095, 16383, 65535, 262143, (1 << 22) - 1};
  SmallVector<Scenario> scenarios;
  for (int64_t length : lengths) {
    if (rowsMayBeFew && length >= kShortestSplitRow)
      scenarios.push_back({length, isGpu ? kFewRows - 1 : 1, kFewRows});
    scenarios.push_back({length});
  }
  return scenarios;
}

namespace {
struct SchedulePass : softmax::impl::SchedulePassBase<SchedulePass> {
  using Base::Base;

  SmallVector<Schedule> choose(KernelOp kernel, const Machine &machine,
                               const Preferences &preferences) {
    KernelProfile profile(kernel);
    SmallVector<Schedule> schedules;
    if (fallbackOnly)
      return {chooseFallback(profile, machine, preferences)};

    // A GPU tiles products only on tensor cores.
    if (profile.product && !profile.product->hasVectorRows() &&
        !profile.product->matrices && machine.isGpu())
      profile.product.reset();
    KernelProfile rows = profile.product ? profile.asProduct() : profile;
    SmallVector<Scenario> scenarios =
        listScenarios(kernel, rows, machine, batchInvariant);
    for (const Scenario &scenario : scenarios) {
      Schedule schedule = chooseSchedule(
          profile, imagineCall(kernel, rows, scenario), machine, preferences);
      if (scenario.maxRows != 0 && schedule.isAcross() && !profile.product)
        continue;
      // Workers that share a depth count as a row each.
      schedule.maxRows =
          scenario.maxRows * (schedule.sharesDepth() ? schedule.rows : 1);
      // A bucket's schedule might serve longer rows, but a later one is better.
      if (!profile.product && scenario.length < scenarios.back().length &&
          (schedule.getLongestRow() == 0 ||
           (!machine.isGpu() && schedule.capacity > scenario.length)))
        schedule.capacity = scenario.length + 1;
      schedules.push_back(schedule);
    }
    bool isStatic = llvm::all_of(kernel.getExtents(), [](Value extent) {
      return getConstantIntValue(extent).has_value();
    });
    if (!isStatic || anyAlignment ||
        !llvm::all_of(kernel.getInputs(), hasDenseLayout))
      schedules.push_back(chooseFallback(profile, machine, preferences));
    return schedules;
  }

  LogicalResult schedule(KernelOp kernel, const Machine &machine,
                         const Preferences &preferences) {
    SetVector<Attribute> attributes;
    for (const Schedule &schedule : choose(kernel, machine, preferences)) {
      if (failed(schedule.verify([&] {
            return kernel.emitOpError("cannot take its schedule: ");
          })))
        return failure();
      attributes.insert(PlanAttr::get(&getContext(), schedule));
    }
    kernel.setScheduleAttr(
        ArrayAttr::get(&getContext(), attributes.getArrayRef()));
    return success();
  }

  void runOnOperation() override {
    llvm::Expected<Machine> machine = Machine::get(target, processor);
    llvm::Expected<PinnedFields> pinned = PinnedFields::parse(fields);
    if (llvm::Error error =
            joinErrors(machine.takeError(), pinned.takeError())) {
      emitError(getOperation()->getLoc(), toString(std::move(error)));
      return signalPassFailure();
    }
    Preferences preferences{blocked, batchInvariant, *pinned};
    getOperation()->walk([&](KernelOp kernel) {
      if (!kernel.getSchedule() &&
          failed(schedule(kernel, *machine, preferences.forKernel(kernel))))
        signalPassFailure();
    });
  }
};
} // namespace
