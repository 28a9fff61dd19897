// Reverse mode on a function of kernels. The adjoint is appended to a copy of
// the function. What it reads of that copy's kernels is what has to be saved.

#include "../KernelRewriter.h"
#include "Adjoint.h"
#include "Cotangent.h"
#include "softmax/Transforms/KernelDraft.h"
#include "softmax/Transforms/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_GRADIENTPASS
#include "softmax/Transforms/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

static bool holdsFloats(Value value) {
  return isa<FloatType>(getElementTypeOrSelf(value));
}

static SetVector<Value> getInputs(Operation *op) {
  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

/// Asks a kernel's destination, since asking its result would have that saved.
static SmallVector<OpFoldResult> getSizes(OpBuilder &builder, Value value) {
  if (auto kernel = value.getDefiningOp<KernelOp>())
    value = kernel.getTiedOpOperand(cast<OpResult>(value))->get();
  if (!isa<TensorType>(value.getType()))
    return {};
  return tensor::getMixedSizes(builder, value.getLoc(), value);
}

/// Replaces `kernel` by one that also writes the result of each sweep that is
/// no larger than an output. Those that stay unused are dropped again.
static KernelOp offerSweeps(KernelOp kernel) {
  AxisAnalysis analysis(kernel);
  OpBuilder builder(kernel);
  KernelCopy copy(kernel);
  copy.writeOutputs();
  for (auto op : kernel.getBody()->getOps<CollectiveOpInterface>()) {
    auto moments = dyn_cast<MomentsOp>(*op);
    for (Value result :
         op->getResults().drop_back(moments && moments.getRate() ? 1 : 0))
      if (op.needsSweep() &&
          llvm::any_of(llvm::seq<unsigned>(kernel.getNumResults()),
                       [&](unsigned output) {
                         return AxisSet::of(kernel.getOutputMap(output))
                             .contains(analysis.axesOf(result));
                       }))
        copy.writeNew(builder, result, analysis.axesOf(result));
  }
  KernelOp wider = copy.draft.finish(builder);
  if (!wider)
    return kernel;
  kernel->replaceAllUsesWith(
      wider.getResults().take_front(kernel.getNumResults()));
  kernel.erase();
  return wider;
}

namespace {
class Differentiator {
public:
  /// Makes `function` into the backward function.
  Differentiator(func::FuncOp function, ArrayRef<Value> wrt)
      : function(function), body(function.front()), wrt(wrt),
        active(llvm::from_range, wrt), builder(body.getTerminator()) {}

  /// Gives the forward function, which is in no module yet.
  FailureOr<func::FuncOp> run(const GradientPassOptions &options);

private:
  void markActive();
  Value sum(Value like, ArrayRef<Value> parts, Type element, double ifNone = 0);
  Value getCotangent(Value value);
  void pullBackInsert(tensor::InsertSliceOp insert, Value cotangent);
  void pullBackConcat(tensor::ConcatOp concat, Value cotangent);
  LogicalResult pullBack(Operation *op);
  LogicalResult buildGradients(ArrayRef<Operation *> ops,
                               ArrayRef<std::pair<Value, Value>> seeds);
  SetVector<Value> findSaved(const IRMapping &forward);

  func::FuncOp function;
  Block &body;
  ArrayRef<Value> wrt;
  DenseSet<Value> active;
  OpBuilder builder;
  /// For each kernel, how many results it had of its own.
  DenseMap<Operation *, unsigned> firstSaved;
  Contributions contributions;
};
} // namespace

void Differentiator::markActive() {
  for (Operation &each : llvm::make_early_inc_range(body)) {
    Operation *op = &each;
    if (llvm::none_of(getInputs(op),
                      [&](Value input) { return active.contains(input); }))
      continue;
    unsigned count = op->getNumResults();
    if (auto kernel = dyn_cast<KernelOp>(op))
      op = offerSweeps(kernel);
    firstSaved[op] = count;
    active.insert_range(llvm::make_filter_range(
        op->getResults().take_front(count), holdsFloats));
  }
}

/// A tensor with the shape of `like`.
Value Differentiator::sum(Value like, ArrayRef<Value> parts, Type element,
                          double ifNone) {
  auto own = dyn_cast<RankedTensorType>(like.getType());
  auto type = RankedTensorType::get(own ? own.getShape() : ArrayRef<int64_t>(),
                                    element);
  if (parts.size() == 1 && parts.front().getType() == type)
    return parts.front();

  KernelDraft draft(like.getLoc());
  Indices indices;
  SmallVector<Value> dynamicSizes;
  for (auto [dim, size] : llvm::enumerate(getSizes(builder, like))) {
    Value extent =
        getValueOrCreateConstantIndexOp(builder, like.getLoc(), size);
    indices.push_back({draft.addAxis(extent)});
    if (type.isDynamicDim(dim))
      dynamicSizes.push_back(extent);
  }
  ScalarBuilder b(like.getLoc(), draft.getBuilder());
  Type wide = getCotangentType(element);
  Value total;
  for (Value part : parts) {
    Value term = b.convert(draft.read(part, indices), wide);
    total = total ? arith::AddFOp::create(b, total, term) : term;
  }
  draft.write(
      tensor::EmptyOp::create(builder, like.getLoc(), type, dynamicSizes),
      indices, total ? b.convert(total, element) : b.constant(element, ifNone));
  return draft.finish(builder).getResult(0);
}

/// Null if nothing contributes to it.
Value Differentiator::getCotangent(Value value) {
  Values parts = contributions.lookup(value);
  if (parts.empty() || !active.contains(value))
    return nullptr;
  return sum(value, parts,
             parts.size() == 1 ? getElementTypeOrSelf(parts.front())
                               : getCotangentType(getElementTypeOrSelf(value)));
}

void Differentiator::pullBackInsert(tensor::InsertSliceOp insert,
                                    Value cotangent) {
  Type element = getElementTypeOrSelf(cotangent);
  contributions[insert.getSource()].push_back(tensor::ExtractSliceOp::create(
      builder, insert.getLoc(), insert.getSourceType().clone(element),
      cotangent, insert.getMixedOffsets(), insert.getMixedSizes(),
      insert.getMixedStrides()));
  contributions[insert.getDest()].push_back(tensor::InsertSliceOp::create(
      builder, insert.getLoc(), sum(insert.getSource(), {}, element), cotangent,
      insert.getMixedOffsets(), insert.getMixedSizes(),
      insert.getMixedStrides()));
}

void Differentiator::pullBackConcat(tensor::ConcatOp concat, Value cotangent) {
  Location location = concat.getLoc();
  SmallVector<OpFoldResult> offsets(concat.getRank(), builder.getIndexAttr(0));
  SmallVector<OpFoldResult> strides(concat.getRank(), builder.getIndexAttr(1));
  Value start = arith::ConstantIndexOp::create(builder, location, 0);
  for (Value part : concat.getInputs()) {
    SmallVector<OpFoldResult> sizes = getSizes(builder, part);
    offsets[concat.getDim()] = start;
    Value slice = tensor::ExtractSliceOp::create(builder, location, cotangent,
                                                 offsets, sizes, strides);
    contributions[part].push_back(builder.createOrFold<tensor::CastOp>(
        location,
        cast<ShapedType>(part.getType()).clone(getElementTypeOrSelf(slice)),
        slice));
    start =
        arith::AddIOp::create(builder, location, start,
                              getValueOrCreateConstantIndexOp(
                                  builder, location, sizes[concat.getDim()]));
  }
}

LogicalResult Differentiator::pullBack(Operation *op) {
  auto cotangents = llvm::map_to_vector(
      op->getResults(), [&](Value result) { return getCotangent(result); });
  if (llvm::all_of(cotangents, [](Value cotangent) { return !cotangent; }))
    return success();
  if (auto kernel = dyn_cast<KernelOp>(op)) {
    if (failed(buildAdjoint(kernel, firstSaved[op], cotangents, active, builder,
                            contributions)))
      return failure();
  } else if (isa<tensor::CastOp, tensor::CollapseShapeOp,
                 tensor::ExpandShapeOp>(op)) {
    Value source = op->getOperand(0), cotangent = cotangents.front();
    Type type = cast<ShapedType>(source.getType())
                    .clone(getElementTypeOrSelf(cotangent));
    if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op))
      cotangent = tensor::ExpandShapeOp::create(
          builder, op->getLoc(), type, cotangent,
          collapse.getReassociationIndices(), getSizes(builder, source));
    else if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op))
      cotangent = tensor::CollapseShapeOp::create(
          builder, op->getLoc(), type, cotangent,
          expand.getReassociationIndices());
    else
      cotangent =
          tensor::CastOp::create(builder, op->getLoc(), type, cotangent);
    contributions[source].push_back(cotangent);
  } else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    Value zeros =
        sum(slice.getSource(), {}, getElementTypeOrSelf(cotangents.front()));
    contributions[slice.getSource()].push_back(tensor::InsertSliceOp::create(
        builder, op->getLoc(), cotangents.front(), zeros,
        slice.getMixedOffsets(), slice.getMixedSizes(),
        slice.getMixedStrides()));
  } else if (auto insert = dyn_cast<tensor::InsertSliceOp>(op)) {
    pullBackInsert(insert, cotangents.front());
  } else if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
    pullBackConcat(concat, cotangents.front());
  } else {
    return op->emitOpError("has no known derivative; only kernels, reshapes, "
                           "slices and concatenations have one");
  }
  // One kernel can add only so many.
  for (Value input : getInputs(op))
    if (contributions.lookup(input).size() > kMaxKernelBuffers / 4)
      contributions[input] = {getCotangent(input)};
  return success();
}

/// Has the function return the gradients, given cotangents for some values.
LogicalResult
Differentiator::buildGradients(ArrayRef<Operation *> ops,
                               ArrayRef<std::pair<Value, Value>> seeds) {
  contributions.clear();
  for (auto [value, cotangent] : seeds)
    contributions[value].push_back(cotangent);
  for (Operation *op : llvm::reverse(ops))
    if (failed(pullBack(op)))
      return failure();
  body.getTerminator()->setOperands(
      llvm::map_to_vector(wrt, [&](Value argument) {
        return sum(argument, contributions.lookup(argument),
                   getElementTypeOrSelf(argument));
      }));
  return success();
}

SetVector<Value> Differentiator::findSaved(const IRMapping &forward) {
  SetVector<Value> needed = getInputs(body.getTerminator()), saved;
  for (size_t next = 0; next < needed.size(); ++next) {
    Operation *op = needed[next].getDefiningOp();
    if (isa_and_present<KernelOp>(op) && forward.contains(op))
      saved.insert(needed[next]);
    else if (op)
      needed.insert_range(getInputs(op));
  }
  return saved;
}

static void setResults(func::FuncOp function, ValueRange results) {
  Block &body = function.front();
  body.getTerminator()->setOperands(results);
  function.setType(FunctionType::get(function.getContext(),
                                     body.getArgumentTypes(),
                                     body.getTerminator()->getOperandTypes()));
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
}

FailureOr<func::FuncOp>
Differentiator::run(const GradientPassOptions &options) {
  markActive();
  IRMapping copies;
  OwningOpRef<func::FuncOp> forward =
      cast<func::FuncOp>(function->clone(copies));
  SmallVector<Operation *> ops(
      llvm::make_pointer_range(body.without_terminator()));
  unsigned arguments = body.getNumArguments();
  SmallVector<std::pair<Value, Value>> all, used;
  for (auto [number, result] :
       llvm::enumerate(body.getTerminator()->getOperands())) {
    if (!holdsFloats(result))
      continue;
    if (!isa<RankedTensorType>(result.getType()))
      return function.emitOpError(
          "needs results that are tensors, to have a gradient");
    bool isUsed = !llvm::is_contained(options.unused, number);
    Value cotangent;
    if (options.ofSum)
      cotangent = sum(result, {}, getElementTypeOrSelf(result), 1);
    else if (isUsed)
      cotangent = body.addArgument(result.getType(), result.getLoc());
    else // As opaque as an argument, so that the same values are saved.
      cotangent = UnrealizedConversionCastOp::create(
                      builder, result.getLoc(), result.getType(), ValueRange())
                      .getResult(0);
    all.emplace_back(result, cotangent);
    if (isUsed)
      used.push_back(all.back());
  }
  // One forward function serves whichever results turn out to be used.
  if (failed(buildGradients(ops, all)))
    return failure();
  SetVector<Value> saved =
      options.save ? findSaved(copies) : SetVector<Value>();
  if (used.size() != all.size() && failed(buildGradients(ops, used)))
    return failure();

  SmallVector<Value> results(forward->front().getTerminator()->getOperands());
  for (Value value : saved) {
    results.push_back(copies.lookup(value));
    value.replaceAllUsesWith(
        body.insertArgument(arguments++, value.getType(), value.getLoc()));
  }
  setResults(*forward, results);
  setResults(function, SmallVector<Value>(body.getTerminator()->getOperands()));
  return forward.release();
}

namespace {
struct Gradient : softmax::impl::GradientPassBase<Gradient> {
  using Base::Base;

  FailureOr<SmallVector<Value>> selectArguments(func::FuncOp function) {
    SmallVector<Value> selected;
    for (unsigned position : wrt) {
      if (position >= function.getNumArguments() ||
          !holdsFloats(function.getArgument(position)))
        return function.emitOpError()
               << "has no argument of floats at position " << position;
      selected.push_back(function.getArgument(position));
    }
    if (wrt.empty())
      llvm::copy_if(function.getArguments(), std::back_inserter(selected),
                    holdsFloats);
    if (selected.empty())
      return function.emitOpError("has no argument of floats, so no gradient");
    return selected;
  }

  LogicalResult differentiate(func::FuncOp function, SymbolTable &symbols) {
    if (!function.getBody().hasOneBlock() ||
        !llvm::all_of(function.getArgumentTypes(), [](Type type) {
          return isa<RankedTensorType>(type) || isScalar(type);
        }))
      return function.emitOpError(
          "needs one block, on ranked tensors and scalars, to have a gradient");
    std::string name = function.getName().str();
    for (StringRef suffix : {"_forward", "_backward"})
      if (symbols.lookup(name + suffix.str()))
        return function.emitOpError() << "cannot get its gradient, as '" << name
                                      << suffix << "' exists";
    if (failed(selectArguments(function)))
      return failure();

    func::FuncOp backward = function.clone();
    backward.setName(name + "_backward");
    symbols.insert(backward, std::next(function->getIterator()));
    OpPassManager preparation, cleanup;
    preparation.addPass(createExpandPass());
    preparation.addPass(createWidenPass());
    for (OpPassManager *passes : {&preparation, &cleanup}) {
      passes->addPass(createCanonicalizerPass());
      passes->addPass(createCSEPass());
    }
    if (failed(runPipeline(preparation, backward)))
      return failure();
    // A max that is read from memory would no longer be known for one.
    backward->setAttr(kStableAttribute, UnitAttr::get(&getContext()));
    FailureOr<func::FuncOp> forward =
        Differentiator(backward, *selectArguments(backward))
            .run({{}, llvm::to_vector(unused), save, ofSum});
    if (failed(forward))
      return failure();
    forward->setName(name + "_forward");
    symbols.insert(*forward, backward->getIterator());
    return failure(failed(runPipeline(cleanup, *forward)) ||
                   failed(runPipeline(cleanup, backward)));
  }

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (func::FuncOp function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (function.isPublic() && failed(differentiate(function, symbols)))
        return signalPassFailure();
  }
};
} // namespace
