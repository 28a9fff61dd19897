// Shapes of use-def chains that several rules look for.

#ifndef SOFTMAX_LIB_TRANSFORMS_RULES_MATCHERS_H
#define SOFTMAX_LIB_TRANSFORMS_RULES_MATCHERS_H

#include "../KernelRewriter.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::softmax {

/// `value` and every value of its kernel that it is computed from.
SetVector<Value> sourcesOf(Value value);

/// `op`, if it is a `reduce add` of floats.
ReduceOp matchSum(Operation *op);

/// The result of a `reduce max`, or the first one of `online` or `moments`.
struct Max {
  Value result, score, axis;
};

/// The maxima that `value` is computed from.
SmallVector<Max> maximaBehind(Value value);

/// An arithmetic op on one value that varies along an axis and one that does
/// not. The invariant is not the left side of a subtraction or division.
struct InvariantStep {
  Operation *op;
  Value varying, invariant;

  bool isAdditive() const { return isa<arith::AddFOp, arith::SubFOp>(op); }
};
std::optional<InvariantStep> matchInvariantStep(Value value, Value axis,
                                                const KernelRewriter &rewriter);

/// A chain of ops from `input`, each using the one before; the last is first.
struct Chain {
  Value input;
  SmallVector<Operation *> ops;

  /// Builds the same ops on another input.
  Value applyTo(Value other, OpBuilder &builder) const;
};

/// exp(s - r1 - r2 ...), whose shifts are invariant and derive from max s. With
/// `allowsScales`, invariant factors and divisors may stand among them.
struct ShiftedExp {
  Chain chain;
  Max max;
};
std::optional<ShiftedExp> matchShiftedExp(Value value, Value axis,
                                          const KernelRewriter &rewriter,
                                          bool allowsScales = false);

struct Factor {
  Value value;
  bool divides = false;
};

/// A flattened tree of multiplications, divisions and negations.
struct Factors {
  SmallVector<Factor> factors;
  bool negated = false;

  /// Multiplies by `value`, which is taken apart as far as its parts vary along
  /// `axis` and wait for `sweeps` sweeps of it.
  void include(Value value, Value axis, unsigned sweeps,
               const KernelRewriter &rewriter);

  /// Builds `start` times this product. A null `start` stands for 1.
  Value build(Value start, Type type, ScalarBuilder &builder) const;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_TRANSFORMS_RULES_MATCHERS_H
