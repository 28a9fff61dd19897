#include "softmax/Driver/SizeProgram.h"

#include "softmax/Dialect/Ops.h"
#include "softmax/Driver/Signature.h"
#include "softmax/Import/Temporaries.h"
#include "softmax/Transforms/Size.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::softmax;

/// A result has its destination's sizes. Upstream would work a linalg op's out
/// from its loops, which is wrong where they do not cover it.
static LogicalResult resolveByDestination(tensor::DimOp dim,
                                          PatternRewriter &rewriter) {
  Value destination = getInitialValue(dim.getSource());
  if (auto op = dim.getSource().getDefiningOp<DestinationStyleOpInterface>())
    destination = op.getTiedOpOperand(cast<OpResult>(dim.getSource()))->get();
  if (destination)
    rewriter.modifyOpInPlace(dim,
                             [&] { dim.getSourceMutable().set(destination); });
  return success(destination != nullptr);
}

/// Whether `run` can evaluate it, given its operands.
static bool isOnSizes(Operation *op) {
  auto isInteger = [](Type type) { return type.isIntOrIndex(); };
  return llvm::all_of(op->getResultTypes(), isInteger) &&
         op->getNumRegions() == 0 &&
         (isa<tensor::DimOp>(op) ||
          llvm::all_of(op->getOperandTypes(), isInteger));
}

/// The compiled code makes every check. Those that stand in a loop or a branch,
/// or need a tensor's elements, are left to it alone.
static bool dropLateChecks(func::FuncOp function) {
  DenseSet<Operation *> late;
  bool dropped = false;
  function.walk([&](Operation *op) {
    if (op->getParentOp() == function && isOnSizes(op) &&
        llvm::none_of(op->getOperands(), [&](Value operand) {
          return late.contains(operand.getDefiningOp());
        }))
      return;
    if (!isa<RequireOp>(op)) {
      late.insert(op);
      return;
    }
    op->erase();
    dropped = true;
  });
  return dropped;
}

/// Rewrites the sizes of computed tensors in terms of the arguments' sizes,
/// which leaves the tensors themselves dead.
static LogicalResult resolveSizes(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  RewritePatternSet patterns(context);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  tensor::DimOp::getCanonicalizationPatterns(patterns, context);
  tensor::EmptyOp::getCanonicalizationPatterns(patterns, context);
  patterns.add(resolveByDestination, /*benefit=*/2);
  FrozenRewritePatternSet frozen(std::move(patterns));
  do
    (void)applyPatternsGreedily(function, frozen);
  while (dropLateChecks(function));

  // The last op is the cause. Those before it may only be its operands.
  for (Operation &op : llvm::reverse(function.front()))
    if (!isOnSizes(&op))
      return op.emitOpError("is not supported here: ")
             << (wouldOpBeTriviallyDead(&op)
                     ? "a size depends on its result, but sizes must follow "
                       "from the arguments' sizes and integer values"
                     : "a function may have no side effects");
  return success();
}

FailureOr<SizeProgram> SizeProgram::create(func::FuncOp source) {
  SizeProgram program;
  program.function = source.clone();
  func::FuncOp function = *program.function;
  checkTemporaries(function);
  Operation *terminator = function.front().getTerminator();
  OpBuilder builder(terminator);

  SmallVector<Value> wanted;
  for (Value result : terminator->getOperands()) {
    int64_t rank = cast<ShapedType>(result.getType()).getRank();
    program.resultRanks.push_back(rank);
    for (int64_t dim = 0; dim < rank; ++dim)
      wanted.push_back(
          tensor::DimOp::create(builder, result.getLoc(), result, dim));
  }
  for (KernelOp kernel : function.getOps<KernelOp>()) {
    program.kernelAxes.push_back(kernel.getNumAxes());
    llvm::append_range(wanted, kernel.getExtents());
  }
  for (KernelOp kernel : function.getOps<KernelOp>()) {
    program.kernelDivisors.push_back(kernel.getDivisors().size());
    llvm::append_range(wanted, kernel.getDivisors());
  }
  terminator->setOperands(wanted);
  function.removeResAttrsAttr();
  function.setType(
      builder.getFunctionType(function.getArgumentTypes(), ValueRange(wanted)));
  if (failed(resolveSizes(function)))
    return failure();

  for (BlockArgument argument : function.getArguments())
    program.scalarsRead.push_back(argument.getType().isIntOrIndex() &&
                                  !argument.use_empty());
  return program;
}

func::FuncOp SizeProgram::cloneOnBuffers(StringRef name) const {
  func::FuncOp clone = function.get().clone();
  Block &body = clone.front();
  IRRewriter rewriter(clone.getContext());
  for (auto dim : llvm::to_vector(clone.getOps<tensor::DimOp>())) {
    rewriter.setInsertionPoint(dim);
    rewriter.replaceOpWithNewOp<memref::DimOp>(dim, rewriter.getIndexType(),
                                               dim->getOperands());
  }
  for (BlockArgument argument : body.getArguments())
    if (auto type = dyn_cast<RankedTensorType>(argument.getType()))
      argument.setType(MemRefType::get(type.getShape(), type.getElementType()));

  auto count = static_cast<int64_t>(llvm::sum_of(resultRanks));
  Location location = clone.getLoc();
  Value sizes = body.addArgument(
      MemRefType::get({count}, rewriter.getIndexType()), location);
  Operation *terminator = body.getTerminator();
  rewriter.setInsertionPoint(terminator);
  for (int64_t index = 0; index < count; ++index)
    memref::StoreOp::create(
        rewriter, location, terminator->getOperand(index), sizes,
        Value(arith::ConstantIndexOp::create(rewriter, location, index)));
  terminator->setOperands({});
  clone.removeArgAttrsAttr();
  clone.setType(rewriter.getFunctionType(body.getArgumentTypes(), {}));
  clone.setName(name);
  return clone;
}

static IntegerAttr readInteger(Type type, const void *data) {
  APInt value(8 * getByteSize(type), 0);
  llvm::LoadIntFromMemory(value, static_cast<const uint8_t *>(data),
                          getByteSize(type));
  return IntegerAttr::get(type, type.isInteger(1) ? value.trunc(1) : value);
}

static LogicalResult reportUnmet(RequireOp op, int64_t first, int64_t second) {
  SoftmaxRtCall call;
  softmaxRtInitCall(&call, nullptr, nullptr);
  softmaxRtFail(&call, op.getMessage().str().c_str(), first, second);
  return emitError(op.getLoc(), call.error);
}

FailureOr<SizeProgram::Outcome>
SizeProgram::run(ArrayRef<SoftmaxRtBuffer> arguments) const {
  func::FuncOp body = *function;
  DenseMap<Value, Attribute> values;
  auto number = [&](Value value) {
    return cast<IntegerAttr>(values.at(value)).getValue().getSExtValue();
  };
  for (unsigned argument : scalarsRead.set_bits())
    values[body.getArgument(argument)] = readInteger(
        body.getArgument(argument).getType(), arguments[argument].data);

  for (Operation &op : body.front().without_terminator()) {
    if (auto require = dyn_cast<RequireOp>(op)) {
      if (number(require.getCondition()) == 0)
        return reportUnmet(require, number(require.getFirst()),
                           number(require.getSecond()));
    } else if (auto dim = dyn_cast<tensor::DimOp>(op)) {
      int64_t index = number(dim.getIndex());
      if (index < 0 ||
          index >= cast<ShapedType>(dim.getSource().getType()).getRank())
        return dim.emitOpError()
               << "asks for dimension " << index << ", which its tensor lacks";
      values[dim] = IntegerAttr::get(
          dim.getType(),
          arguments[cast<BlockArgument>(dim.getSource()).getArgNumber()]
              .sizes[index]);
    } else {
      auto operands = llvm::map_to_vector(
          op.getOperands(), [&](Value v) { return values.at(v); });
      SmallVector<OpFoldResult> folded;
      (void)op.fold(operands, folded);
      for (auto [result, outcome] : llvm::zip(op.getResults(), folded))
        if (auto value = dyn_cast_or_null<IntegerAttr>(
                isa<Value>(outcome) ? values.lookup(cast<Value>(outcome))
                                    : cast<Attribute>(outcome)))
          values[result] = value;
      if (!llvm::all_of(op.getResults(),
                        [&](Value result) { return values.contains(result); }))
        return op.emitOpError(
            "has no value for these arguments, so a size is undefined");
    }
  }

  auto returned = body.front().getTerminator()->operand_begin();
  auto take = [&](ArrayRef<size_t> counts) {
    SmallVector<Sizes> lists(counts.size());
    for (auto [list, count] : llvm::zip(lists, counts))
      while (list.size() < count)
        list.push_back(number(*returned++));
    return lists;
  };
  Outcome outcome;
  outcome.results = take(resultRanks);
  outcome.extents = take(kernelAxes);
  outcome.divisors = take(kernelDivisors);
  for (const Sizes &sizes : outcome.results)
    if (llvm::any_of(sizes, [](int64_t size) { return size < 0; }) ||
        !fitsElementLimit(sizes))
      return emitError(body.getLoc())
             << "these arguments need a tensor of sizes " << sizes
             << ", which is negative or over the limit of 2^40 elements";
  return outcome;
}
