#include "softmax/Reference/Reference.h"

#include "Stages.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_REFERENCEPASS
#include "softmax/Reference/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

static bool isSupportedType(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    type = tensor.getElementType();
  return type.isSignlessIntOrIndex() ||
         isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type);
}

/// Whether `op` means the same when its floats become wider.
static bool canWiden(Operation *op) {
  if (isa<linalg::SoftmaxOp, tensor::BitcastOp, LaunchOp, MergeOp, DecayOp>(op))
    return false;
  return isa<func::ReturnOp>(op) ||
         llvm::is_contained({"affine", "arith", "cf", "linalg", "math", "scf",
                             "softmax", "tensor"},
                            op->getName().getDialectNamespace());
}

static LogicalResult checkSupported(func::FuncOp function) {
  auto checkTypes = [](Operation *op, TypeRange types) -> LogicalResult {
    for (Type type : types)
      if (!isSupportedType(type))
        return emitError(op->getLoc())
               << "the reference is computed on scalars and tensors of "
                  "signless integers, f16, bf16, f32 and f64, not on "
               << type;
    return success();
  };
  if (!function.getBody().hasOneBlock())
    return emitError(function.getLoc(),
                     "the reference needs a function of one block");
  if (failed(checkTypes(function, function.getArgumentTypes())))
    return failure();
  WalkResult walk = function.getBody().walk([&](Operation *op) -> WalkResult {
    if (!canWiden(op))
      return emitError(op->getLoc())
             << "the reference cannot compute '" << op->getName() << "'";
    return checkTypes(op, op->getResultTypes());
  });
  return failure(walk.wasInterrupted());
}

LogicalResult softmax::makeReference(func::FuncOp function, bool onlineDrift) {
  function.getContext()
      ->loadDialect<SoftmaxDialect, arith::ArithDialect, linalg::LinalgDialect,
                    math::MathDialect, scf::SCFDialect, tensor::TensorDialect,
                    vector::VectorDialect>();
  replaceByDefinitions(function);
  if (failed(checkSupported(function)))
    return failure();
  PrecisionAnalysis analysis(function);
  SmallVector<ErrorModel> models = modelErrors(function, analysis, onlineDrift);
  markRoundings(function, analysis);
  function.walk(lowerToPlainLoops);
  widen(function);
  returnBounds(function, models);
  return success();
}

namespace {
struct Reference : softmax::impl::ReferencePassBase<Reference> {
  using Base::Base;

  void runOnOperation() override {
    if (!getOperation().isExternal() &&
        failed(makeReference(getOperation(), onlineDrift)))
      signalPassFailure();
  }
};
} // namespace
