// The stages of `makeReference`, in their order.

#ifndef SOFTMAX_LIB_REFERENCE_STAGES_H
#define SOFTMAX_LIB_REFERENCE_STAGES_H

#include "LoopBuilder.h"
#include "Precision.h"
#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// Leaves all arithmetic in scalar ops, in regions that say what they mean. An
/// op that has no definition stays.
void replaceByDefinitions(func::FuncOp function);

/// What is known of a result's allowed error before its type is lost.
struct ErrorModel {
  Type elementType;
  /// f32 or f64, in which it is computed.
  Type working;
  ContractForm form;
  /// Of the coarsest rounding to 16 bits on the way, which the oracle skips.
  /// It is 0 if there is none.
  double skippedEpsilon;
  /// The length of a row that is summed in the per-element online form, or 0.
  Value driftingRow;
};
SmallVector<ErrorModel> modelErrors(func::FuncOp function,
                                    const PrecisionAnalysis &analysis,
                                    bool onlineDrift);

/// Notes on each op how `widen` is to round it, in attributes that a copy of
/// the op keeps.
void markRoundings(func::FuncOp function, const PrecisionAnalysis &analysis);

/// Replaces a kernel by loops.
void lowerToPlainLoops(KernelOp kernel);

/// Makes every float but the arguments and constants a packed `Wide`.
void widen(func::FuncOp function);

/// Turns each result into f64 tensors of the expected value and the allowed
/// error.
void returnBounds(func::FuncOp function, ArrayRef<ErrorModel> models);

} // namespace mlir::softmax

#endif // SOFTMAX_LIB_REFERENCE_STAGES_H
