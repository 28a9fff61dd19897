// A tensor that is others laid end to end, however a front end spells that.

#ifndef SOFTMAX_LIB_TRANSFORMS_FUSION_CONCATENATION_H
#define SOFTMAX_LIB_TRANSFORMS_FUSION_CONCATENATION_H

#include "softmax/Transforms/Size.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::softmax {

struct Concatenation {
  struct Part {
    /// A tensor, or the scalar that fills the part.
    Value source;
    Size length;
  };

  /// Knows `tensor.concat`, a `tensor.pad` of one dimension, and a chain of
  /// `tensor.insert_slice` that fills its tensor from the front.
  static std::optional<Concatenation> match(Value tensor);

  /// The part that `slice` takes of the tensor's dimension `along`, which has
  /// these parts too.
  std::optional<unsigned> findPart(tensor::ExtractSliceOp slice,
                                   unsigned along) const;

  /// Whether two sizes are equal, given that the parts fit together.
  bool areEqual(const Size &first, const Size &second) const;

  unsigned dimension;
  SmallVector<Part> parts;
};

/// Has `dim` ask the parts, so that it does not keep the whole alive.
LogicalResult resolveDimOfConcatenation(tensor::DimOp dim,
                                        PatternRewriter &rewriter);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_FUSION_CONCATENATION_H
