// Takes the oracle from tensors to loops on buffers with upstream's passes. The
// compiler's own would have it copy by kernels and use their exp and log.

#include "softmax/Reference/Reference.h"

#include "LoopBuilder.h"
#include "softmax/Dialect/Ops.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace mlir::softmax;

/// Upstream's lowering crashes where a dimension becomes several dynamic ones.
static void copyDynamicExpansion(tensor::ExpandShapeOp expand) {
  RankedTensorType type = expand.getResultType();
  if (type.getNumDynamicDims() < 2)
    return;
  LoopBuilder b(expand.getLoc(), expand);
  SmallVector<OpFoldResult> sizes = expand.getMixedOutputShape();
  Value copy = b.tabulate(sizes, type.getElementType(), [&](ValueRange at) {
    SmallVector<Value> source;
    for (const ReassociationIndices &group : expand.getReassociationIndices()) {
      Value &index = source.emplace_back(b.index(0));
      for (int64_t dim : group) {
        Value size = getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[dim]);
        index =
            b.make<arith::AddIOp>(b.make<arith::MulIOp>(index, size), at[dim]);
      }
    }
    return b.at(expand.getSrc(), source);
  });
  expand.replaceAllUsesWith(b.createOrFold<tensor::CastOp>(type, copy));
  expand.erase();
}

static MemRefType getStridedType(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  SmallVector<int64_t> strides(tensor.getRank(), ShapedType::kDynamic);
  return MemRefType::get(tensor.getShape(), tensor.getElementType(),
                         StridedLayoutAttr::get(type.getContext(), 0, strides));
}

/// Arguments become buffers of any strides, and the results follow them.
static void bindBuffers(func::FuncOp function) {
  Block &body = function.front();
  LoopBuilder b(function.getLoc(), &body.front());
  for (BlockArgument argument : body.getArguments()) {
    Type type = argument.getType();
    if (!isa<TensorType>(type))
      continue;
    argument.setType(getStridedType(type));
    auto tensor = bufferization::ToTensorOp::create(
        b, type, argument, /*restrict=*/true, /*writable=*/false);
    argument.replaceAllUsesExcept(tensor, tensor);
  }
  Operation *terminator = body.getTerminator();
  b.setInsertionPoint(terminator);
  for (Value result : terminator->getOperands()) {
    Value buffer =
        body.addArgument(getStridedType(result.getType()), b.getLoc());
    for (auto [dim, size] : llvm::enumerate(b.sizesOf(result))) {
      Value given = b.make<memref::DimOp>(buffer, int64_t(dim));
      RequireOp::create(
          b, b.compare(arith::CmpIPredicate::eq, given, size),
          "a result has a size of {0}, but of {1} in the reference", given,
          size);
    }
    bufferization::MaterializeInDestinationOp::create(
        b, Type(), result, buffer, /*restrict=*/false, /*writable=*/true);
  }
  terminator->setOperands({});
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  function.setType(b.getFunctionType(body.getArgumentTypes(), {}));
}

static LogicalResult bufferize(func::FuncOp function) {
  // Upstream would take a destination that is not read to be written whole.
  function.walk([](linalg::GenericOp op) {
    OpBuilder body = OpBuilder::atBlockBegin(op.getBody());
    UnrealizedConversionCastOp::create(body, op.getLoc(), body.getIndexType(),
                                       op.getRegionOutputArgs());
  });
  bufferization::OneShotBufferizationOptions options;
  options.allowReturnAllocsFromLoops = true;
  // `memref.copy` would call a library.
  options.memCpyFn = [](OpBuilder &b, Location at, Value from, Value to) {
    if (from != to)
      linalg::makeMemRefCopyOp(b, at, from, to);
    return success();
  };
  bufferization::BufferizationState state;
  return bufferization::runOneShotBufferize(function, options, state);
}

LogicalResult softmax::lowerReferenceToLoops(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  context->loadDialect<bufferization::BufferizationDialect,
                       memref::MemRefDialect>();
  auto module = function->getParentOfType<ModuleOp>();
  module.walk([](ml_program::GlobalOp global) { global.erase(); });
  function.walk(copyDynamicExpansion);
  bindBuffers(function);
  if (failed(bufferize(function)))
    return failure();

  PassManager passes(context);
  bufferization::buildBufferDeallocationPipeline(passes, {});
  // Buffers that leave a branch are freed by a helper function.
  passes.addPass(createInlinerPass(llvm::StringMap<OpPassManager>(),
                                   [](OpPassManager &) {}));
  passes.addPass(createSymbolDCEPass());
  passes.nest<func::FuncOp>().addPass(
      bufferization::createOptimizeAllocationLivenessPass());
  passes.addPass(createConvertLinalgToLoopsPass());
  return passes.run(module);
}
