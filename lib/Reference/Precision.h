// Which values of a function the contract fixes to the bit, and which it only
// bounds.

#ifndef SOFTMAX_LIB_REFERENCE_PRECISION_H
#define SOFTMAX_LIB_REFERENCE_PRECISION_H

#include "ContractForms.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"

namespace mlir::softmax {

constexpr double kEpsilonF32 = std::numeric_limits<float>::epsilon();

/// The distance from 1 to the next value of an element type; 0 for integers.
double epsilonOf(Type type);

struct Precision {
  /// It is, or depends on, a reduction or an exponential. The compiler is free
  /// in how it rounds such a value, so the oracle does not round it.
  bool carried = false;
  /// It depends on a function that is only approximated, such as tanh.
  bool approximate = false;
  /// The coarsest epsilon to which a carried value before it is rounded.
  double epsilon = 0;
  ContractForm form = ContractForm::Score;

  bool isExact() const { return !carried && !approximate; }
  /// Leaves the form as it is.
  void join(const Precision &other);
};

/// Follows values through tensors and regions, so that a score has the same
/// precision whether or not it is computed in the kernel that uses it.
class PrecisionAnalysis {
public:
  explicit PrecisionAnalysis(func::FuncOp function);

  Precision of(Value value) const { return facts.lookup(value); }

  /// The epsilon of the arithmetic that gave `value`: at most that of f32.
  double workingEpsilon(Value value) const;

private:
  void visit(Operation *op);
  void visitStructured(linalg::LinalgOp op);
  void visitBody(Operation *op, ArrayRef<Precision> arguments);
  Precision seenByUser(Value value) const;

  DenseMap<Value, Precision> facts;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_REFERENCE_PRECISION_H
