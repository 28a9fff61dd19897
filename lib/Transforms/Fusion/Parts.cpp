// Where an axis runs along a concatenation a ++ b, each part gets its own:
//
//   f(a ++ b)             = f(a) ++ f(b)
//   reduce (a ++ b)       = combine(reduce a, reduce b)
//   (a ++ b)[where a is]  = a
//
// That pays only if no concatenation is left, of inputs or of results.

#include "Parts.h"

#include "../Rules/Matchers.h"
#include "Concatenation.h"
#include "softmax/Dialect/Monoid.h"
#include "softmax/Transforms/KernelDraft.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

#include <list>

using namespace mlir;
using namespace mlir::softmax;

/// Each part has its own copy of the kernel's ops.
static constexpr size_t kMaxJoinedParts = 4;

namespace {
/// One kernel that reads a concatenation, written anew on its parts.
class PartedKernel {
public:
  PartedKernel(OpOperand &use, const Concatenation &whole)
      : kernel(cast<KernelOp>(use.getOwner())), joined(use.get()), whole(whole),
        draft(kernel.getLoc()), builder(kernel), copies(whole.parts.size()) {}

  /// Builds the new kernel in front of the old one, which it leaves as it is.
  LogicalResult build();
  void replaceUses();

private:
  /// What a result of the new kernel replaces: an old one, or a slice of that.
  struct Use {
    OpResult result;
    tensor::ExtractSliceOp slice = nullptr;
    unsigned dimension = 0, part = 0;
  };

  LogicalResult findAxis();
  LogicalResult findUses();
  bool hasOneLongPart();
  bool hasOnlyPlainReductions();
  void addAxes();
  void copyReads();
  void copyOps();
  void write(const Use &use);
  Indices getIndicesIn(unsigned part, unsigned buffer);

  KernelOp kernel, parted;
  Value joined, axis;
  const Concatenation &whole;
  SmallVector<Use> uses;
  KernelDraft draft;
  OpBuilder builder;
  /// For each part, its values. One of length 1 has no axis.
  SmallVector<IRMapping> copies;
};
} // namespace

/// The concatenation must be all that the kernel reads along that axis.
LogicalResult PartedKernel::findAxis() {
  auto inputs = kernel.getInputs();
  const auto found = llvm::find(inputs, joined);
  if (found == inputs.end() || llvm::count(kernel->getOperands(), joined) != 1)
    return failure();
  Index index = getIndices(kernel, found - inputs.begin())[whole.dimension];
  axis = index.axis;
  unsigned reads = 0;
  for (unsigned input = 0; input < inputs.size(); ++input)
    reads += llvm::count_if(getIndices(kernel, input),
                            [&](Index other) { return other.axis == axis; });
  return success(index.isAxis() && reads == 1);
}

/// Of a result that runs along the axis, only whole parts may be needed.
LogicalResult PartedKernel::findUses() {
  for (OpResult result : kernel.getResults()) {
    std::optional<unsigned> dimension =
        kernel.getOutputMap(result.getResultNumber())
            .getResultPosition(builder.getAffineDimExpr(positionOf(axis)));
    if (!dimension) {
      uses.push_back({result});
      continue;
    }
    for (Operation *user : result.getUsers()) {
      auto slice = dyn_cast<tensor::ExtractSliceOp>(user);
      std::optional<unsigned> part =
          slice ? whole.findPart(slice, *dimension) : std::nullopt;
      if (!part)
        return failure();
      uses.push_back({result, slice, *dimension, *part});
    }
  }
  return success();
}

/// A kernel sweeps its rows fast and any other axis slowly. So one part must be
/// the rows, and the others short. One of unknown length is taken to be, if it
/// is dropped while the rows are kept.
bool PartedKernel::hasOneLongPart() {
  constexpr int64_t kShortPart = 32;
  unsigned kept = 0, dropped = 0;
  bool dropsLongPart = false;
  for (unsigned part = 0; part < whole.parts.size(); ++part) {
    const Size &length = whole.parts[part].length;
    if (length == Size(1))
      continue;
    bool isKept = llvm::any_of(
        uses, [&](const Use &use) { return use.slice && use.part == part; });
    ++(isKept ? kept : dropped);
    dropsLongPart |= !isKept && length.getConstant().value_or(0) > kShortPart;
  }
  return kept + dropped <= 1 || (kept == 1 && !dropsLongPart);
}

/// A sum of exponentials with no max stays whole, for the rule shift to find.
bool PartedKernel::hasOnlyPlainReductions() {
  return llvm::all_of(axis.getUsers(), [](Operation *user) {
    auto reduce = dyn_cast<ReduceOp>(user);
    if (!reduce || reduce.getKind() == ReduceKind::ArgMax ||
        reduce.getValue() == reduce.getAxis())
      return false;
    return llvm::none_of(sourcesOf(reduce.getValue()), [](Value source) {
      return isa_and_present<math::ExpOp, math::Exp2Op>(
                 source.getDefiningOp()) &&
             maximaBehind(source).empty();
    });
  });
}

void PartedKernel::addAxes() {
  for (auto [position, extent] : llvm::enumerate(kernel.getExtents())) {
    Value old = kernel.getAxis(position);
    Value shared = old == axis ? nullptr : draft.addAxis(extent);
    for (auto [part, copy] : llvm::zip(whole.parts, copies))
      if (shared)
        copy.map(old, shared);
      else if (part.length != Size(1))
        copy.map(old,
                 draft.addAxis(part.length.build(builder, kernel.getLoc())));
  }
}

Indices PartedKernel::getIndicesIn(unsigned part, unsigned buffer) {
  Indices indices = getIndices(kernel, buffer);
  for (Index &index : indices)
    index.axis = copies[part].lookupOrNull(index.axis);
  return indices;
}

void PartedKernel::copyReads() {
  for (auto [input, buffer] : llvm::enumerate(kernel.getInputs()))
    for (auto [part, copy] : llvm::enumerate(copies)) {
      Value source = buffer == joined ? whole.parts[part].source : buffer;
      // JAX pads with the element of a tensor.
      if (auto extract = source.getDefiningOp<tensor::ExtractOp>();
          extract && extract.getIndices().empty())
        source = draft.read(extract.getTensor(), {});
      else if (isa<TensorType>(source.getType()))
        source = draft.read(source, getIndicesIn(part, input));
      copy.map(kernel.getElement(input), source);
    }
}

/// The copies of an op that does not vary along the axis are merged later.
void PartedKernel::copyOps() {
  CodeBuilder b(kernel.getLoc(), draft.getBuilder());
  for (Operation &op : kernel.getBody()->without_terminator()) {
    auto reduce = dyn_cast<ReduceOp>(op);
    if (!reduce || reduce.getAxis() != axis) {
      for (IRMapping &copy : copies)
        b.clone(op, copy);
      continue;
    }
    SmallVector<Values> partial;
    for (IRMapping &copy : copies)
      partial.push_back({copy.contains(axis)
                             ? b.clone(op, copy)->getResult(0)
                             : copy.lookupOrDefault(reduce.getValue())});
    Value combined = reduce.getMonoid().foldAll(b, partial).front();
    for (IRMapping &copy : copies)
      copy.map(reduce.getResult(), combined);
  }
}

void PartedKernel::write(const Use &use) {
  unsigned output = use.result.getResultNumber();
  Value destination = kernel.getOutputs()[output];
  if (use.slice) {
    SmallVector<OpFoldResult> sizes =
        tensor::getMixedSizes(builder, kernel.getLoc(), destination);
    sizes[use.dimension] =
        whole.parts[use.part].length.buildOrFold(builder, kernel.getLoc());
    destination = tensor::EmptyOp::create(
        builder, kernel.getLoc(), sizes, kernel.getYielded()[output].getType());
  }
  draft.write(destination,
              getIndicesIn(use.part, kernel.getInputs().size() + output),
              copies[use.part].lookupOrDefault(kernel.getYielded()[output]));
}

LogicalResult PartedKernel::build() {
  if (!kernel.hasPureTensorSemantics() || kernel.getSchedule() ||
      failed(findAxis()) || failed(findUses()) || !hasOneLongPart() ||
      !hasOnlyPlainReductions())
    return failure();
  addAxes();
  copyReads();
  copyOps();
  for (const Use &use : uses)
    write(use);
  parted = draft.finish(builder);
  if (!parted)
    return failure();
  IRRewriter rewriter(builder);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, parted);
  return success();
}

/// Has `slice` take from `part` what it took from that part of its source.
static void sliceOfPart(tensor::ExtractSliceOp slice, unsigned dimension,
                        Value part, const Concatenation &whole) {
  OpBuilder builder(slice);
  SmallVector<OpFoldResult> offsets = slice.getMixedOffsets();
  offsets[dimension] = builder.getIndexAttr(0);
  bool takesAll =
      part.getType() == slice.getType() &&
      llvm::all_of(llvm::enumerate(slice.getMixedSizes()), [&](auto size) {
        return size.index() == dimension ||
               whole.areEqual(Size::of(size.value()),
                              Size::of(part, size.index()));
      });
  if (!takesAll || !slice.hasUnitStride())
    part = tensor::ExtractSliceOp::create(
        builder, slice.getLoc(), slice.getType(), part, offsets,
        slice.getMixedSizes(), slice.getMixedStrides());
  slice.replaceAllUsesWith(part);
}

void PartedKernel::replaceUses() {
  for (auto [use, result] : llvm::zip(uses, parted.getResults()))
    if (use.slice)
      sliceOfPart(use.slice, use.dimension, result, whole);
    else
      use.result.replaceAllUsesWith(result);
}

/// Changes all users of `joined`, or none.
static bool readParts(Value joined) {
  if (joined.use_empty() ||
      !llvm::all_of(joined.getUsers(),
                    llvm::IsaPred<KernelOp, tensor::ExtractSliceOp>))
    return false;
  std::optional<Concatenation> whole = Concatenation::match(joined);
  if (!whole || whole->parts.size() > kMaxJoinedParts)
    return false;
  std::list<PartedKernel> kernels;
  SmallVector<std::pair<tensor::ExtractSliceOp, Value>> slices;
  for (OpOperand &use : joined.getUses()) {
    if (auto slice = dyn_cast<tensor::ExtractSliceOp>(use.getOwner())) {
      std::optional<unsigned> part = whole->findPart(slice, whole->dimension);
      if (!part || !isa<TensorType>(whole->parts[*part].source.getType()))
        return false;
      slices.emplace_back(slice, whole->parts[*part].source);
    } else if (failed(kernels.emplace_back(use, *whole).build())) {
      return false;
    }
  }
  for (PartedKernel &kernel : kernels)
    kernel.replaceUses();
  for (auto [slice, part] : slices)
    sliceOfPart(slice, whole->dimension, part, *whole);
  return true;
}

bool softmax::readPartsOfConcatenations(Operation *root) {
  SmallVector<Value> candidates;
  root->walk([&](Operation *op) {
    if (isa<tensor::ConcatOp, tensor::PadOp, tensor::InsertSliceOp>(op))
      candidates.push_back(op->getResult(0));
  });
  return llvm::count_if(candidates, readParts) != 0;
}
