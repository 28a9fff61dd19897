// Brings the left factors of tensor cores into the range of 16 bits.

#ifndef SOFTMAX_LOWERING_DECOMPOSE_HALVES_H
#define SOFTMAX_LOWERING_DECOMPOSE_HALVES_H

#include "Support/Fragments.h"

namespace mlir::softmax {

/// What the exponentials of `op` are multiplied by, since small ones would
/// vanish in f16. Its sums carry that factor until the sweep ends.
double getBoost(OnlineOp op);

/// Whether `source`, which may be null, says `rounds` with that factor's type.
bool mayRound(Operation *source, Value rightFactor);

/// `value`, rounded to the type of the right factor if `source` allows that.
Value roundIfAllowed(CodeBuilder &b, Operation *source, Value value,
                     Value rightFactor);

/// Lets `product` be chained if that loses less than the rounding that `source`
/// allows, and says whether it is.
bool chainIfAllowed(ContractOp product, Operation *source);

/// Puts the right factor of a product on tensor cores last, and makes the left
/// one 0 outside its `where`, and fit for the other's type.
void prepareFactors(ContractOp contract, const Variance &variance);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_DECOMPOSE_HALVES_H
