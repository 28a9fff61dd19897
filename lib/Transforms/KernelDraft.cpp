#include "softmax/Transforms/KernelDraft.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::softmax;

Indices softmax::getIndices(KernelOp kernel, unsigned buffer) {
  Indices indices;
  for (AffineExpr expr : kernel.getMap(buffer).getResults()) {
    Index &index = indices.emplace_back();
    if (auto division = dyn_cast<AffineBinaryOpExpr>(expr)) {
      auto symbol = cast<AffineSymbolExpr>(division.getRHS());
      index.divisor = kernel.getDivisors()[symbol.getPosition()];
      expr = division.getLHS();
    }
    if (auto axis = dyn_cast<AffineDimExpr>(expr))
      index.axis = kernel.getAxis(axis.getPosition());
  }
  return indices;
}

Indices softmax::translate(Indices indices, const IRMapping &axes) {
  for (Index &index : indices)
    index.axis = axes.lookupOrDefault(index.axis);
  return indices;
}

KernelDraft::KernelDraft(Location location)
    : builder(location, location.getContext()) {
  builder.setInsertionPointToEnd(&body);
}

Value KernelDraft::addAxis(Value extent) {
  extents.push_back(extent);
  return body.insertArgument(extents.size() - 1, extent.getType(),
                             builder.getLoc());
}

Value KernelDraft::getExtent(Value axis) const {
  return extents[positionOf(axis)];
}

void KernelDraft::setExtent(Value axis, Value extent) {
  extents[positionOf(axis)] = extent;
}

Value KernelDraft::evaluate(Index index) {
  if (!index.axis)
    return arith::ConstantIndexOp::create(builder, 0);
  if (!index.divisor)
    return index.axis;
  return arith::DivUIOp::create(builder, index.axis, index.divisor);
}

Value KernelDraft::read(Value buffer, const Indices &indices) {
  for (const Access &access : reads)
    if (access.buffer == buffer && access.indices == indices)
      return access.element;
  Value element =
      body.addArgument(getElementTypeOrSelf(buffer), builder.getLoc());
  reads.push_back({buffer, indices, element});
  return element;
}

void KernelDraft::write(Value destination, const Indices &indices,
                        Value element) {
  writes.push_back({destination, indices, element});
}

bool KernelDraft::isWithinLimits() {
  return extents.size() <= kMaxAxes &&
         reads.size() + writes.size() <= kMaxKernelBuffers &&
         !llvm::hasNItemsOrMore(body, kMaxKernelOps + 1) &&
         llvm::all_of(llvm::concat<Access>(reads, writes),
                      [](const Access &access) {
                        return access.indices.size() <= kMaxRank;
                      });
}

AffineMap KernelDraft::getMap(const Access &access,
                              ArrayRef<Value> divisors) const {
  MLIRContext *context = builder.getContext();
  SmallVector<AffineExpr> exprs;
  for (Index index : access.indices) {
    AffineExpr expr = index.axis
                          ? getAffineDimExpr(positionOf(index.axis), context)
                          : getAffineConstantExpr(0, context);
    if (index.divisor)
      expr = expr.floorDiv(getAffineSymbolExpr(
          llvm::find(divisors, index.divisor) - divisors.begin(), context));
    exprs.push_back(expr);
  }
  return AffineMap::get(extents.size(), divisors.size(), exprs, context);
}

KernelOp KernelDraft::finish(OpBuilder &outside) {
  YieldOp::create(builder, llvm::map_to_vector(writes, [](const Access &write) {
                    return write.element;
                  }));
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (isOpTriviallyDead(&op))
      op.erase();
  llvm::erase_if(reads,
                 [](const Access &read) { return read.element.use_empty(); });
  if (!isWithinLimits())
    return nullptr;

  SetVector<Value> divisors;
  for (const Access &read : reads)
    for (Index index : read.indices)
      if (index.divisor)
        divisors.insert(index.divisor);
  SmallVector<Value> buffers;
  SmallVector<AffineMap> maps;
  for (const Access &access : llvm::concat<Access>(reads, writes)) {
    buffers.push_back(access.buffer);
    maps.push_back(getMap(access, divisors.getArrayRef()));
  }
  auto kernel = KernelOp::create(outside, builder.getLoc(), extents,
                                 ArrayRef(buffers).take_front(reads.size()),
                                 ArrayRef(buffers).drop_front(reads.size()),
                                 maps, divisors.getArrayRef());
  Block *target = kernel.getBody();
  target->getOperations().splice(target->end(), body.getOperations());
  for (unsigned axis = 0; axis < extents.size(); ++axis)
    body.getArgument(axis).replaceAllUsesWith(kernel.getAxis(axis));
  for (auto [input, read] : llvm::enumerate(reads))
    read.element.replaceAllUsesWith(kernel.getElement(input));
  return kernel;
}

KernelCopy::KernelCopy(KernelOp kernel)
    : KernelCopy(kernel, llvm::to_vector(llvm::seq(kernel.getNumAxes()))) {}

KernelCopy::KernelCopy(KernelOp kernel, ArrayRef<unsigned> order)
    : kernel(kernel), draft(kernel.getLoc()) {
  for (unsigned axis : order)
    values.map(kernel.getAxis(axis), draft.addAxis(kernel.getExtents()[axis]));
  for (auto [input, buffer] : llvm::enumerate(kernel.getInputs()))
    values.map(kernel.getElement(input),
               draft.read(buffer, translate(softmax::getIndices(kernel, input),
                                            values)));
  for (Operation &op : kernel.getBody()->without_terminator())
    draft.getBuilder().clone(op, values);
}

void KernelCopy::writeOutput(unsigned output) {
  draft.write(
      kernel.getOutputs()[output],
      translate(softmax::getIndices(kernel, kernel.getInputs().size() + output),
                values),
      values.lookupOrDefault(kernel.getYielded()[output]));
}

void KernelCopy::writeOutputs() {
  for (unsigned output = 0; output < kernel.getOutputs().size(); ++output)
    writeOutput(output);
}

void KernelCopy::writeNew(OpBuilder &outside, Value value, AxisSet axes) {
  auto sizes = llvm::map_to_vector(axes.list(), [&](unsigned axis) {
    return getAsOpFoldResult(kernel.getExtents()[axis]);
  });
  draft.write(
      tensor::EmptyOp::create(outside, value.getLoc(), sizes, value.getType()),
      getIndices(axes), values.lookup(value));
}

Indices KernelCopy::getIndices(AxisSet axes) {
  return llvm::map_to_vector<4>(axes.list(), [&](unsigned axis) {
    return Index{values.lookup(kernel.getAxis(axis))};
  });
}
