#include "softmax/Conversion/Passes.h"
#include "softmax/Dialect/AxisAnalysis.h"
#include "softmax/Dialect/Reshapes.h"
#include "softmax/Lowering/Passes.h"
#include "softmax/Schedule/Choose.h"
#include "softmax/Support/CodeBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/AsmState.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "softmax/Conversion/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

/// Whether `result` can be written over `argument`: its kernel is the only
/// reader, and each element is read just by the worker that then writes it.
static bool canOverwrite(OpResult result, Value argument) {
  auto kernel = cast<KernelOp>(result.getOwner());
  AffineMap map = kernel.getOutputMap(result.getResultNumber());
  for (OpOperand &use : argument.getUses()) {
    if (isa<tensor::DimOp>(use.getOwner()))
      continue;
    if (use.getOwner() != kernel ||
        kernel.getMap(use.getOperandNumber() -
                      kernel.getInputs().getBeginOperandIndex()) != map)
      return false;
  }
  AxisAnalysis analysis(kernel);
  std::optional<unsigned> rowAxis = analysis.getRowAxis();
  return rowAxis &&
         analysis.getBatchAxes(rowAxis).list().size() + 1 ==
             kernel.getNumAxes() &&
         map.isFunctionOfDim(*rowAxis) &&
         analysis.getRowCollectives(*rowAxis).size() ==
             llvm::range_size(
                 kernel.getBody()->getOps<CollectiveOpInterface>());
}

bool softmax::writesResultDirectly(Value value, Attribute inPlace) {
  auto kernel = value.getDefiningOp<KernelOp>();
  if (!kernel || !inPlace)
    return kernel != nullptr;
  auto argument = dyn_cast<IntegerAttr>(inPlace);
  return argument &&
         canOverwrite(cast<OpResult>(value),
                      kernel->getBlock()->getArgument(argument.getInt()));
}

static MemRefType getBufferType(Type type, Attribute layout) {
  auto tensor = cast<RankedTensorType>(type);
  return MemRefType::get(tensor.getShape(), tensor.getElementType(),
                         dyn_cast_or_null<StridedLayoutAttr>(layout));
}

SmallVector<Type> softmax::getParameterTypes(func::FuncOp function) {
  SmallVector<Type> types(function.getArgumentTypes());
  for (auto [number, type] : llvm::enumerate(types))
    if (isa<RankedTensorType>(type))
      type = getBufferType(type, function.getArgAttr(number, kLayoutAttribute));
  for (auto [number, type] : llvm::enumerate(function.getResultTypes()))
    types.push_back(
        getBufferType(type, function.getResultAttr(number, kLayoutAttribute)));
  return types;
}

static void writeInto(OpResult result, Value buffer) {
  auto kernel = cast<KernelOp>(result.getOwner());
  OpBuilder before(kernel);
  kernel.getOutputsMutable()[result.getResultNumber()].set(
      bufferization::ToTensorOp::create(before, kernel.getLoc(),
                                        result.getType(), buffer,
                                        /*restrict=*/true, /*writable=*/true));
}

/// Views the dense `buffer` of `reshaped` in the shape of its `source`.
static Value undoReshape(Value buffer, Value reshaped, OpResult source) {
  auto kernel = cast<KernelOp>(source.getOwner());
  CodeBuilder b(kernel);
  MemRefType type = getBufferType(source.getType(), nullptr);
  if (auto expand = reshaped.getDefiningOp<tensor::ExpandShapeOp>())
    return memref::CollapseShapeOp::create(b, type, buffer,
                                           expand.getReassociationIndices());
  return memref::ExpandShapeOp::create(
      b, type, buffer,
      reshaped.getDefiningOp<tensor::CollapseShapeOp>()
          .getReassociationIndices(),
      tensor::getMixedSizes(b, b.getLoc(),
                            kernel.getOutputs()[source.getResultNumber()]));
}

/// Appends a parameter for each result, and has kernels write into it.
static void bindResults(func::FuncOp function, ArrayRef<Type> types) {
  Block &body = function.front();
  Operation *terminator = body.getTerminator();
  CodeBuilder b(terminator);
  DenseSet<Value> bound;
  SmallVector<std::pair<Value, Value>> copies;
  for (auto [number, value] : llvm::enumerate(terminator->getOperands())) {
    Value buffer = body.addArgument(types[number], function.getLoc());
    auto kernel = value.getDefiningOp<KernelOp>();
    Attribute inPlace = function.getResultAttr(number, kInPlaceAttribute);
    if (OpResult source = getReshapedResult(value);
        source && !inPlace &&
        !function.getResultAttr(number, kLayoutAttribute) &&
        bound.insert(source).second) {
      Value view = undoReshape(buffer, value, source);
      writeInto(source, view);
      copies.emplace_back(source, view);
      continue;
    }
    if (writesResultDirectly(value, inPlace) && bound.insert(value).second) {
      writeInto(cast<OpResult>(value), buffer);
    } else if (!kernel && llvm::any_of(llvm::seq(function.getNumResults()),
                                       [&](unsigned other) {
                                         return function.getResultAttr(
                                             other, kInPlaceAttribute);
                                       })) {
      // It may be a view of an argument that another copy is about to
      // overwrite.
      copies.emplace_back(
          bufferization::AllocTensorOp::create(
              b, cast<RankedTensorType>(value.getType()), ValueRange(), value),
          buffer);
      continue;
    }
    copies.emplace_back(value, buffer);
  }
  for (auto [value, buffer] : copies)
    bufferization::MaterializeInDestinationOp::create(b, Type(), value, buffer,
                                                      /*restrict=*/false,
                                                      /*writable=*/true);
  terminator->setOperands({});
}

static void bindArguments(func::FuncOp function, ArrayRef<Type> types) {
  OpBuilder builder = OpBuilder::atBlockBegin(&function.front());
  for (auto [number, type] : llvm::enumerate(function.getArgumentTypes())) {
    if (!isa<RankedTensorType>(type))
      continue;
    BlockArgument argument = function.getArgument(number);
    argument.setType(types[number]);
    auto tensor = bufferization::ToTensorOp::create(
        builder, argument.getLoc(), type, argument,
        /*restrict=*/true, /*writable=*/false);
    argument.replaceAllUsesExcept(tensor, tensor);
  }
}

/// Upstream takes a destination that the body does not read to be written
/// whole. An idle use keeps the other elements of one that may not be.
static void keepUnwrittenElements(linalg::GenericOp op) {
  OpBuilder body = OpBuilder::atBlockBegin(op.getBody());
  for (OpOperand &destination : op.getDpsInitsMutable())
    if (!op.getMatchingIndexingMap(&destination).isPermutation())
      UnrealizedConversionCastOp::create(
          body, op.getLoc(), body.getIndexType(),
          op.getMatchingBlockArgument(&destination));
}

/// Whether `value` is `carried` after some updates in place.
static bool updates(Value value, Value carried) {
  while (auto result = dyn_cast<OpResult>(value)) {
    if (auto loop = dyn_cast<scf::ForOp>(result.getOwner()))
      value = loop.getTiedLoopInit(result)->get();
    else if (auto op = dyn_cast<DestinationStyleOpInterface>(result.getOwner()))
      value = op.getTiedOpOperand(result)->get();
    else
      break;
  }
  return value == carried;
}

/// A loop's tensors stay in their buffers. A new one is copied there at the end
/// of a turn, by way of a temporary if it might be a view of another.
static void carryInPlace(scf::ForOp loop) {
  CodeBuilder b(loop.getBody()->getTerminator());
  SmallVector<std::pair<OpOperand *, Value>> copies;
  for (BlockArgument carried : loop.getRegionIterArgs()) {
    OpOperand *next = loop.getTiedLoopYieldedValue(carried);
    auto type = dyn_cast<RankedTensorType>(carried.getType());
    if (!type || updates(next->get(), carried))
      continue;
    if (!next->get().getDefiningOp<KernelOp>())
      next->set(bufferization::AllocTensorOp::create(b, type, ValueRange(),
                                                     next->get()));
    copies.emplace_back(next, carried);
  }
  for (auto [next, carried] : copies)
    next->set(bufferization::MaterializeInDestinationOp::create(b, next->get(),
                                                                carried)
                  .getResult());
}

/// CSE leaves one empty tensor for all the ops of a shape, and the analysis
/// would weigh each of its writers against every other.
static void unshareDestinations(func::FuncOp function) {
  for (auto empty : llvm::to_vector(function.getOps<tensor::EmptyOp>())) {
    for (OpOperand &use : llvm::make_early_inc_range(empty->getUses()))
      if (use.getOwner()->getBlock() == empty->getBlock())
        use.set(OpBuilder(use.getOwner()).clone(*empty)->getResult(0));
    if (empty->use_empty())
      empty.erase();
  }
}

static LogicalResult copyByKernel(OpBuilder &builder, Location location,
                                  Value source, Value target) {
  if (source == target)
    return success();
  int64_t rank = cast<MemRefType>(source.getType()).getRank();
  Values extents;
  for (int64_t dim = 0; dim < rank; ++dim)
    extents.push_back(
        builder.createOrFold<memref::DimOp>(location, source, dim));
  AffineMap identity = builder.getMultiDimIdentityMap(rank);
  auto kernel = KernelOp::create(builder, location, extents, source, target,
                                 ArrayRef<AffineMap>{identity, identity});
  OpBuilder body = OpBuilder::atBlockEnd(kernel.getBody());
  YieldOp::create(body, location, kernel.getElement(0));
  return success();
}

/// Frees each temporary as early as its block allows, so that a chain of
/// kernels holds only a few at a time.
static LogicalResult freeAfterLastUse(func::FuncOp function) {
  BufferViewFlowAnalysis aliases(function);
  SmallVector<std::pair<memref::AllocOp, Operation *>> lastUses;
  WalkResult result =
      function.walk([&](memref::AllocOp allocation) -> WalkResult {
        Operation *last = allocation;
        for (Value alias : aliases.resolve(allocation))
          for (Operation *user : alias.getUsers()) {
            user = allocation->getBlock()->findAncestorOpInBlock(*user);
            if (!user || user->hasTrait<OpTrait::IsTerminator>())
              return emitError(allocation.getLoc(),
                               "a new tensor that leaves its loop or branch is "
                               "not supported, unless an scf.for carries it");
            last = last->isBeforeInBlock(user) ? user : last;
          }
        lastUses.emplace_back(allocation, last);
        return success();
      });
  for (auto [allocation, last] : lastUses) {
    OpBuilder builder(last->getBlock(), std::next(last->getIterator()));
    memref::DeallocOp::create(builder, allocation.getLoc(), allocation);
  }
  return failure(result.wasInterrupted());
}

/// Upstream's lowering crashes where a dimension becomes several dynamic ones.
static void lowerDynamicExpansion(memref::ExpandShapeOp expand) {
  MemRefType type = expand.getResultType();
  if (type.getNumDynamicDims() < 2)
    return;
  CodeBuilder b(expand);
  auto source = memref::ExtractStridedMetadataOp::create(b, expand.getSrc());
  auto [knownStrides, knownOffset] = type.getStridesAndOffset();
  auto preferKnown = [&](int64_t known, Value value) -> OpFoldResult {
    if (ShapedType::isDynamic(known))
      return value;
    return b.getIndexAttr(known);
  };
  SmallVector<OpFoldResult> sizes = expand.getMixedOutputShape();
  SmallVector<OpFoldResult> strides(sizes.size());
  for (auto [group, innermost] :
       llvm::zip(expand.getReassociationIndices(), source.getStrides())) {
    Value stride = innermost;
    for (int64_t dim : llvm::reverse(group)) {
      Value size = getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[dim]);
      sizes[dim] = preferKnown(type.getDimSize(dim), size);
      strides[dim] = preferKnown(knownStrides[dim], stride);
      stride = b.mul(stride, size);
    }
  }
  expand->replaceAllUsesWith(memref::ReinterpretCastOp::create(
      b, type, source.getBaseBuffer(),
      preferKnown(knownOffset, source.getOffset()), sizes, strides));
  expand.erase();
}

static LogicalResult verifyBoundary(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return function.emitOpError("must have a body of one block");
  for (auto [number, type] : llvm::enumerate(function.getResultTypes())) {
    if (!isa<RankedTensorType>(type))
      return function.emitOpError() << "must return ranked tensors, but result "
                                    << number + 1 << " is " << type;
    auto inPlace =
        function.getResultAttrOfType<IntegerAttr>(number, kInPlaceAttribute);
    if (inPlace && inPlace.getValue().uge(function.getNumArguments()))
      return function.emitOpError()
             << "has no argument for the " << kInPlaceAttribute << " of result "
             << number + 1;
  }
  return success();
}

static LogicalResult bufferize(func::FuncOp function,
                               bufferization::BufferizationState &state) {
  if (failed(verifyBoundary(function)))
    return failure();
  SmallVector<Type> types = getParameterTypes(function);
  bindResults(function, ArrayRef(types).take_back(function.getNumResults()));
  bindArguments(function, types);
  function.walk(keepUnwrittenElements);
  function.walk(carryInPlace);
  unshareDestinations(function);
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  function.setType(FunctionType::get(function.getContext(), types, {}));

  bufferization::OneShotBufferizationOptions options;
  options.memCpyFn = copyByKernel;
  // What still leaves a loop is refused below, in the user's terms.
  options.allowReturnAllocsFromLoops = true;
  // The runtime aligns every allocation.
  options.bufferAlignment = 0;
  if (failed(bufferization::runOneShotBufferize(function, options, state)))
    return failure();
  return freeAfterLastUse(function);
}

/// A resource is printed after the module, out of a reader's way.
static void attachSource(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module.print(stream, OpPrintingFlags().assumeVerified());
  auto type = MemRefType::get(static_cast<int64_t>(text.size()),
                              IntegerType::get(module.getContext(), 8));
  module->setAttr(kSourceAttribute,
                  DenseResourceElementsAttr::get(
                      type, "source",
                      HeapAsmResourceBlob::allocateAndCopyInferAlign(
                          ArrayRef(text.data(), text.size()))));
}

namespace {
struct BufferizePass : softmax::impl::BufferizePassBase<BufferizePass> {
  using Base::Base;

  void runOnOperation() override {
    WalkResult calls = getOperation().walk([](CallOpInterface call) {
      return WalkResult(call.emitOpError(
          "is not supported: only calls that can be inlined are"));
    });
    if (calls.wasInterrupted() || failed(verifyExpanded(getOperation())))
      return signalPassFailure();
    if (keepSource && !getOperation()->hasAttr(kSourceAttribute))
      attachSource(getOperation());
    bufferization::BufferizationState state;
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (failed(bufferize(function, state)))
        return signalPassFailure();
    getOperation().walk(lowerDynamicExpansion);
    // Schedules count on constants being aligned as temporaries are.
    for (auto global : getOperation().getOps<memref::GlobalOp>())
      global.setAlignment(kLargestAlignment);
  }
};
} // namespace
