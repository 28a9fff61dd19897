#include "Reshapes.h"

#include "softmax/Dialect/AxisAnalysis.h"
#include "softmax/Transforms/KernelDraft.h"
#include "softmax/Transforms/Size.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// Splits some of a kernel's axes into several.
class AxisSplit {
public:
  /// Follows a reshape between one of the kernel's buffers and `fine`.
  AxisSplit(KernelOp kernel, unsigned buffer, Value fine,
            ArrayRef<ReassociationIndices> groups);

  bool isPossible();
  /// Replaces the kernel by one at the rewriter's position.
  void apply(PatternRewriter &rewriter);

private:
  struct Part {
    Size size;
    bool isStatic;
    Value axis = nullptr;
  };
  struct FineBuffer {
    RankedTensorType type;
    SmallVector<OpFoldResult> sizes;
    SmallVector<ReassociationIndices> groups;
    Indices indices;
  };

  bool fits(unsigned buffer);
  FineBuffer refine(unsigned buffer, const IRMapping &axes, OpBuilder &builder);

  KernelOp kernel;
  DenseMap<Value, SmallVector<Part>> parts;
  bool followsAxes = true;
};
} // namespace

AxisSplit::AxisSplit(KernelOp kernel, unsigned buffer, Value fine,
                     ArrayRef<ReassociationIndices> groups)
    : kernel(kernel) {
  auto type = cast<RankedTensorType>(fine.getType());
  for (auto [index, group] : llvm::zip(getIndices(kernel, buffer), groups)) {
    if (group.size() == 1)
      continue;
    followsAxes &= index.isAxis() && !parts.contains(index.axis);
    for (int64_t dim : group)
      parts[index.axis].push_back(
          {Size::of(fine, dim), !type.isDynamicDim(dim)});
  }
}

bool AxisSplit::fits(unsigned buffer) {
  auto type = cast<RankedTensorType>(kernel.getBuffer(buffer).getType());
  size_t rank = type.getRank();
  for (auto [dim, index] : llvm::enumerate(getIndices(kernel, buffer))) {
    auto found = parts.find(index.axis);
    if (found == parts.end())
      continue;
    rank += found->second.size() - 1;
    bool isStatic = llvm::all_of(
        found->second, [](const Part &part) { return part.isStatic; });
    if (index.divisor || isStatic == type.isDynamicDim(dim))
      return false;
  }
  return rank <= kMaxRank;
}

bool AxisSplit::isPossible() {
  if (!followsAxes || parts.empty() || kernel.getSchedule())
    return false;
  size_t axes = kernel.getNumAxes();
  for (auto &[axis, list] : parts) {
    axes += list.size() - 1;
    if (!axis.use_empty())
      return false;
  }
  return axes <= kMaxAxes &&
         llvm::all_of(llvm::seq(kernel.getNumBuffers()),
                      [&](unsigned buffer) { return fits(buffer); });
}

AxisSplit::FineBuffer AxisSplit::refine(unsigned buffer, const IRMapping &axes,
                                        OpBuilder &builder) {
  Value coarse = kernel.getBuffer(buffer);
  auto type = cast<RankedTensorType>(coarse.getType());
  FineBuffer fine;
  auto append = [&](const Size &size, bool isStatic, Index index) {
    fine.groups.back().push_back(static_cast<int64_t>(fine.sizes.size()));
    fine.sizes.push_back(isStatic ? size.buildOrFold(builder, kernel.getLoc())
                                  : size.build(builder, kernel.getLoc()));
    fine.indices.push_back(index);
  };
  for (auto [dim, index] : llvm::enumerate(getIndices(kernel, buffer))) {
    fine.groups.emplace_back();
    if (parts.contains(index.axis))
      for (const Part &part : parts[index.axis])
        append(part.size, part.isStatic, {part.axis});
    else
      append(Size::of(coarse, static_cast<int64_t>(dim)),
             !type.isDynamicDim(dim),
             {axes.lookupOrNull(index.axis), index.divisor});
  }
  fine.type = type.clone(decomposeMixedValues(fine.sizes).first);
  return fine;
}

void AxisSplit::apply(PatternRewriter &rewriter) {
  Location location = kernel.getLoc();
  KernelDraft draft(location);
  IRMapping mapping;
  for (auto [position, extent] : llvm::enumerate(kernel.getExtents())) {
    Value axis = kernel.getAxis(position);
    if (parts.contains(axis))
      for (Part &part : parts[axis])
        part.axis = draft.addAxis(part.size.build(rewriter, location));
    else
      mapping.map(axis, draft.addAxis(extent));
  }
  for (auto [input, buffer] : llvm::enumerate(kernel.getInputs())) {
    FineBuffer fine = refine(input, mapping, rewriter);
    Value view =
        fine.type == buffer.getType()
            ? buffer
            : tensor::ExpandShapeOp::create(rewriter, location, fine.type,
                                            buffer, fine.groups, fine.sizes);
    mapping.map(kernel.getElement(input), draft.read(view, fine.indices));
  }
  for (Operation &op : kernel.getBody()->without_terminator())
    draft.getBuilder().clone(op, mapping);

  SmallVector<FineBuffer> outputs;
  for (auto [output, value] : llvm::enumerate(kernel.getYielded())) {
    const FineBuffer &fine = outputs.emplace_back(
        refine(kernel.getInputs().size() + output, mapping, rewriter));
    draft.write(tensor::EmptyOp::create(rewriter, location, fine.sizes,
                                        fine.type.getElementType()),
                fine.indices, mapping.lookupOrDefault(value));
  }
  SmallVector<Value> results(draft.finish(rewriter).getResults());
  for (auto [result, type, fine] :
       llvm::zip(results, kernel.getResultTypes(), outputs))
    if (fine.type != type)
      result = tensor::CollapseShapeOp::create(rewriter, location, type, result,
                                               fine.groups);
  rewriter.replaceOp(kernel, results);
}

static LogicalResult splitForInput(KernelOp kernel, PatternRewriter &rewriter) {
  for (auto [input, buffer] : llvm::enumerate(kernel.getInputs())) {
    auto collapse = buffer.getDefiningOp<tensor::CollapseShapeOp>();
    if (!collapse || !collapse.getSrc().getDefiningOp<KernelOp>())
      continue;
    AxisSplit split(kernel, input, collapse.getSrc(),
                    collapse.getReassociationIndices());
    if (split.isPossible()) {
      split.apply(rewriter);
      return success();
    }
  }
  return failure();
}

static LogicalResult splitForResult(tensor::ExpandShapeOp expand,
                                    PatternRewriter &rewriter) {
  auto kernel = expand.getSrc().getDefiningOp<KernelOp>();
  if (!kernel || kernel.getNumResults() != 1 || !kernel->hasOneUse() ||
      kernel->getBlock() != expand->getBlock())
    return failure();
  AxisSplit split(kernel, kernel.getInputs().size(), expand,
                  expand.getReassociationIndices());
  if (!split.isPossible())
    return failure();
  split.apply(rewriter);
  return success();
}

/// Upstream gives up on this where a group has several dynamic sizes.
static LogicalResult cancelReshapes(tensor::ExpandShapeOp expand,
                                    PatternRewriter &rewriter) {
  auto collapse = expand.getSrc().getDefiningOp<tensor::CollapseShapeOp>();
  if (!collapse || collapse.getSrcType() != expand.getType() ||
      collapse.getReassociation() != expand.getReassociation())
    return failure();
  for (const ReassociationIndices &group : expand.getReassociationIndices())
    for (int64_t dim : ArrayRef(group).drop_back())
      if (Size::of(collapse.getSrc(), dim) != Size::of(expand, dim))
        return failure();
  rewriter.replaceOp(expand, collapse.getSrc());
  return success();
}

/// A check of sizes would otherwise keep a reshape, and its source, alive.
static LogicalResult resolveDim(tensor::DimOp dim, PatternRewriter &rewriter) {
  if (!isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
          dim.getSource().getDefiningOp()))
    return failure();
  Size size = Size::of(dim.getResult());
  std::optional<int64_t> dimension = dim.getConstantIndex();
  if (!dimension || size.isDimension(dim.getSource(), *dimension))
    return failure();
  rewriter.replaceOp(dim, size.build(rewriter, dim.getLoc()));
  return success();
}

void softmax::populateReshapePatterns(RewritePatternSet &patterns) {
  patterns.add(resolveDim);
  patterns.add(splitForInput);
  patterns.add(splitForResult);
  patterns.add(cancelReshapes, /*benefit=*/2);
  tensor::CollapseShapeOp::getCanonicalizationPatterns(patterns,
                                                       patterns.getContext());
  tensor::ExpandShapeOp::getCanonicalizationPatterns(patterns,
                                                     patterns.getContext());
}
