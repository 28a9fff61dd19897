// Chooses schedules from the IR alone, by imagining the calls that may come.

#include "softmax/Conversion/Passes.h"
#include "softmax/Conversion/Reshapes.h"
#include "softmax/Schedule/Choose.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_SCHEDULEPASS
#include "softmax/Conversion/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

/// What a dynamic extent other than the row's is taken to be. It is odd, so
/// that no schedule counts on its being a multiple of anything.
static constexpr int64_t kUsualExtent = 4097;
/// One short of the longest that the products of a model commonly have.
static constexpr int64_t kUsualDepth = 255;
/// The most rows that a schedule for few rows is meant for.
static constexpr int64_t kFewRows = 8;

namespace {
struct Scenario {
  int64_t length = kUsualExtent;
  bool hasFewRows = false;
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
  int64_t rows = scenario.hasFewRows ? kFewRows - 1 : kUsualExtent;
  for (auto [axis, extent] : llvm::enumerate(kernel.getExtents())) {
    std::optional<int64_t> known = getConstantIntValue(extent);
    bool isDepth = profile.product && (axis == profile.product->depth ||
                                       axis == profile.product->value);
    call.extents.push_back(known     ? std::max<int64_t>(*known, 0)
                           : isDepth ? kUsualDepth
                           : axis == profile.rowAxis ? scenario.length
                                                     : std::exchange(rows, 3));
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

/// One short of each bucket's end, shortest first.
static SmallVector<Scenario> listScenarios(KernelOp kernel,
                                           const KernelProfile &profile,
                                           const Machine &machine,
                                           bool batchInvariant) {
  auto isDynamic = [&](unsigned axis) {
    return !getConstantIntValue(kernel.getExtents()[axis]);
  };
  SmallVector<int64_t> lengths{kUsualExtent};
  if (profile.rowAxis && isDynamic(*profile.rowAxis) && !profile.product)
    lengths = machine.isGpu()
                  ? SmallVector<int64_t>{64,    256,   1024,   4096,
                                         16384, 65536, 262144, 1 << 22}
                  : SmallVector<int64_t>{1024, 1 << 18, 1 << 24};
  bool rowsMayBeFew = machine.isGpu() && !batchInvariant &&
                      llvm::any_of(profile.batchAxes.list(), isDynamic);
  SmallVector<Scenario> scenarios;
  for (int64_t length : lengths) {
    if (rowsMayBeFew && length >= 65536)
      scenarios.push_back({length - 1, /*hasFewRows=*/true});
    scenarios.push_back({length - 1});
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

    SmallVector<Scenario> scenarios =
        listScenarios(kernel, profile, machine, batchInvariant);
    for (const Scenario &scenario : scenarios) {
      Schedule schedule =
          chooseSchedule(profile, imagineCall(kernel, profile, scenario),
                         machine, preferences);
      schedule.maxRows = scenario.hasFewRows ? kFewRows : 0;
      // A bucket's schedule might serve longer rows, but a later one is better.
      if (scenario.length < scenarios.back().length &&
          schedule.getLongestRow() == 0)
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
      attributes.insert(ScheduleAttr::get(&getContext(), schedule));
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
          failed(schedule(kernel, *machine, preferences)))
        signalPassFailure();
    });
  }
};
} // namespace
