#include "Specializer.h"

#include "softmax/Conversion/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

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

Specializer::Specializer(func::FuncOp function, const Signature &signature)
    : function(function), signature(signature) {
  for (KernelOp kernel : function.getOps<KernelOp>())
    kernels.emplace_back(kernel, KernelProfile(kernel));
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

static Layout getTemporaryLayout(AffineMap map, ArrayRef<int64_t> extents) {
  SmallVector<int64_t> sizes;
  for (AffineExpr index : map.getResults()) {
    auto axis = dyn_cast<AffineDimExpr>(index);
    sizes.push_back(axis ? extents[axis.getPosition()] : 1);
  }
  return Layout::dense(sizes);
}

FailureOr<Variant> Specializer::choose(ArrayRef<SoftmaxRtBuffer> buffers,
                                       ArrayRef<int> aliases,
                                       const SizeProgram::Outcome &sizes,
                                       const Machine &machine,
                                       const Preferences &preferences) const {
  Builder builder(function);
  // Where bufferization will put each tensor. Any other has no known layout.
  DenseMap<Value, Layout> layouts;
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
            cast<DictionaryAttr>(described.back()).get(kInPlaceAttribute)))
      layouts.try_emplace(value, layout);
  }

  for (auto [entry, extents] : llvm::zip(kernels, sizes.kernels)) {
    auto [kernel, profile] =
        std::pair<KernelOp, const KernelProfile &>(entry.first, entry.second);
    CallShape call{llvm::to_vector(extents), {}};
    for (Value input : kernel.getInputs())
      call.layouts.push_back(layouts.lookup(input));
    for (OpResult result : kernel.getResults()) {
      Layout temporary = getTemporaryLayout(
          kernel.getOutputMap(result.getResultNumber()), extents);
      call.layouts.push_back(
          layouts.try_emplace(result, temporary).first->second);
    }
    if (kernel.getSchedule()) {
      schedules.push_back(kernel.getScheduleAttr());
      continue;
    }
    Schedule schedule = chooseSchedule(profile, call, machine, preferences);
    if (failed(schedule.verify([&, location = kernel.getLoc()] {
          return emitError(location, "the kernel cannot take its schedule: ");
        })))
      return failure();
    schedules.push_back(builder.getArrayAttr(
        ScheduleAttr::get(builder.getContext(), schedule)));
  }
  return Variant{builder.getArrayAttr(described),
                 builder.getArrayAttr(schedules)};
}

std::vector<KernelSummary>
Specializer::summarize(const Variant &variant) const {
  std::vector<KernelSummary> summaries;
  for (auto [entry, schedules] :
       llvm::zip(kernels, variant.schedules.getAsRange<ArrayAttr>())) {
    Schedule schedule = cast<ScheduleAttr>(schedules[0]).getFields();
    summaries.push_back({entry.second.getForm(schedule).str(),
                         entry.second.sweeps,
                         describeSchedule(schedule),
                         {},
                         false});
  }
  return summaries;
}
