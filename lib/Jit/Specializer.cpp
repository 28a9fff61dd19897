#include "Specializer.h"

#include "TuningKeys.h"
#include "softmax/Conversion/Passes.h"
#include "softmax/Dialect/PlanFields.h"
#include "softmax/Dialect/Reshapes.h"
#include "softmax/Schedule/RowTiling.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::softmax;

void Variant::applyTo(func::FuncOp function) const {
  function.setAllArgAttrs(
      buffers.getValue().take_front(function.getNumArguments()));
  function.setAllResultAttrs(
      buffers.getValue().take_back(function.getNumResults()));
  for (auto [kernel, schedule] :
       llvm::zip(function.getOps<KernelOp>(), schedules))
    kernel.setScheduleAttr(cast<ArrayAttr>(schedule));
}

Specializer::Specializer(func::FuncOp function, const Signature &signature,
                         const Preferences &preferences, StringRef device)
    : function(function), signature(signature), preferences(preferences),
      device(device) {
  for (KernelOp kernel : function.getOps<KernelOp>()) {
    KernelProfile profile(kernel);
    kernels.push_back({kernel, profile,
                       describeKernel(kernel, profile, preferences.blocked)});
  }
}

static DictionaryAttr describeBuffer(Builder &builder,
                                     const BufferLayout &layout, int alias) {
  NamedAttrList attributes;
  if (!layout.isDense) {
    SmallVector<int64_t> strides(layout.strides.size(), ShapedType::kDynamic);
    if (layout.unitDimension >= 0)
      strides[layout.unitDimension] = 1;
    attributes.set(kLayoutAttribute,
                   builder.getAttr<StridedLayoutAttr>(0, strides));
  }
  if (alias != kNoArgument)
    attributes.set(kInPlaceAttribute, alias == kSeveralArguments
                                          ? Attribute(builder.getUnitAttr())
                                          : builder.getI64IntegerAttr(alias));
  return attributes.getDictionary(builder.getContext());
}

/// Has no strides where an index is divided, which hides a size.
static Layout getDenseLayout(AffineMap map, ArrayRef<int64_t> extents,
                             int64_t address) {
  SmallVector<int64_t> sizes;
  for (AffineExpr index : map.getResults()) {
    if (isa<AffineBinaryOpExpr>(index))
      return {};
    auto axis = dyn_cast<AffineDimExpr>(index);
    sizes.push_back(axis ? extents[axis.getPosition()] : 1);
  }
  Layout layout = Layout::dense(sizes);
  layout.address = address;
  return layout;
}

/// A schedule is tuned on one call, but looked up for longer rows too.
static bool holdsRow(const Schedule &schedule, const KernelProfile &profile,
                     const CallShape &call, const Machine &machine) {
  int64_t length = call.extents[*profile.rowAxis];
  if (schedule.getLongestRow() != 0 && length > schedule.getLongestRow())
    return false;
  if (schedule.cluster > machine.largestCluster)
    return false;
  return !machine.isGpu() || schedule.residency != Residency::Scratch ||
         length <= getScratchCapacity(schedule, profile.computeBytes, machine);
}

static bool isValid(const Schedule &schedule, MLIRContext *context) {
  ScopedDiagnosticHandler silence(context, [](Diagnostic &) {});
  return succeeded(
      schedule.verify([&] { return emitError(UnknownLoc::get(context)); }));
}

/// Nothing if there is no entry, or none that serves this call.
static std::optional<Schedule>
findTuned(const TunedSchedules &tuned, const TuningKey &key,
          const KernelProfile &profile, const CallShape &call,
          const Machine &machine, Preferences preferences) {
  auto found = tuned.find(key);
  if (found == tuned.end() ||
      errorToBool(
          PinnedFields::parse(found->second).moveInto(preferences.pinned)))
    return std::nullopt;
  Schedule schedule = chooseSchedule(profile, call, machine, preferences);
  if (!isValid(schedule, profile.buffers.front().map.getContext()) ||
      !(preferences.pinned.empty() ||
        holdsRow(schedule, profile, call, machine)))
    return std::nullopt;
  return schedule;
}

FailureOr<ArrayAttr> Specializer::schedule(const Kernel &kernel,
                                           const CallShape &call,
                                           const Machine &machine,
                                           const TunedSchedules &tuned,
                                           KernelSummary &summary) const {
  if (kernel.op.getSchedule())
    return kernel.op.getScheduleAttr();
  std::optional<Schedule> schedule;
  if (kernel.profile.rowAxis) {
    summary.key = {kernel.description, describeMachine(machine, device),
                   describeSizes(kernel.profile, call)};
    schedule = findTuned(tuned, summary.key, kernel.profile, call, machine,
                         preferences);
  }
  summary.isTuned = schedule.has_value();
  if (!schedule)
    schedule = chooseSchedule(kernel.profile, call, machine,
                              preferences.forKernel(kernel.op));
  if (failed(schedule->verify([&] {
        return emitError(kernel.op.getLoc(),
                         "the kernel cannot take its schedule: ");
      })))
    return failure();
  MLIRContext *context = function.getContext();
  return ArrayAttr::get(context, PlanAttr::get(context, *schedule));
}

static std::string describePlan(Schedule schedule) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream json(stream);
  auto addField = [&](StringRef name, auto field) {
    if constexpr (std::is_enum_v<decltype(field)>)
      json.attribute(name, stringifyEnum(field));
    else
      json.attribute(name, field);
  };
  json.object([&] {
    forEachGroup(schedule, [&](StringRef name, auto &group) {
      json.attributeObject(name, [&] { forEachField(group, addField); });
    });
  });
  return text;
}

FailureOr<Variant> Specializer::choose(ArrayRef<SoftmaxRtBuffer> buffers,
                                       ArrayRef<int> aliases,
                                       const SizeProgram::Outcome &sizes,
                                       const Machine &machine,
                                       const TunedSchedules &tuned) const {
  Builder builder(function);
  // Where bufferization will put each tensor. Any other has no known layout.
  DenseMap<Value, Layout> layouts;
  // Dense tensors, whose reshapes are dense too.
  DenseMap<Value, int64_t> addresses;
  SmallVector<Attribute> described, schedules;
  size_t arguments = function.getNumArguments();
  for (auto [number, buffer] : llvm::enumerate(buffers)) {
    BufferLayout layout(signature.getBuffer(number), buffer);
    int alias = number < arguments ? kNoArgument : aliases[number - arguments];
    described.push_back(describeBuffer(builder, layout, alias));
    Value value =
        number < arguments
            ? function.getArgument(number)
            : function.front().getTerminator()->getOperand(number - arguments);
    if (number < arguments ||
        writesResultDirectly(
            value,
            cast<DictionaryAttr>(described.back()).get(kInPlaceAttribute))) {
      if (layouts.try_emplace(value, layout).second && layout.isDense)
        addresses[value] = layout.address;
    } else if (OpResult source = getReshapedResult(value);
               source && layout.isDense && alias == kNoArgument) {
      addresses.try_emplace(source, layout.address);
    }
  }

  std::vector<KernelSummary> summaries;
  for (auto [entry, extents, divisors] :
       llvm::zip(kernels, sizes.extents, sizes.divisors)) {
    KernelOp kernel = entry.op;
    CallShape call{llvm::to_vector(extents), {}, llvm::to_vector(divisors)};
    for (auto [number, input] : llvm::enumerate(kernel.getInputs())) {
      Value source = lookThroughReshapes(input);
      bool isDense = addresses.contains(source) ||
                     source.getDefiningOp<arith::ConstantOp>();
      call.layouts.push_back(isDense && !layouts.contains(input)
                                 ? getDenseLayout(kernel.getMap(number),
                                                  extents,
                                                  addresses.lookup(source))
                                 : layouts.lookup(input));
    }
    for (OpResult result : kernel.getResults()) {
      if (!layouts.contains(result))
        layouts[result] =
            getDenseLayout(kernel.getOutputMap(result.getResultNumber()),
                           extents, addresses[result]);
      call.layouts.push_back(layouts[result]);
    }
    KernelSummary &summary = summaries.emplace_back();
    FailureOr<ArrayAttr> chosen =
        schedule(entry, call, machine, tuned, summary);
    if (failed(chosen))
      return failure();
    schedules.push_back(*chosen);
    Schedule first = getSchedule((*chosen)[0]);
    summary.form = entry.profile.getForm(first);
    summary.sweeps = entry.profile.sweeps;
    summary.schedule = describeSchedule(first);
    // The flat spelling has no fields for tensor cores.
    llvm::raw_string_ostream(summary.attribute)
        << (first.usesTensorCores()
                ? (*chosen)[0]
                : ScheduleAttr::flatten(kernel.getContext(), first));
    summary.plan = describePlan(first);
  }
  return Variant{builder.getArrayAttr(described),
                 builder.getArrayAttr(schedules), std::move(summaries)};
}
