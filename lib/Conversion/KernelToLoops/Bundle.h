// Sweeps neighbouring rows of a product together, so that the keys and values
// that they share are read once.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_BUNDLE_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_BUNDLE_H

#include "KernelToLoops/Reduction.h"

namespace mlir::softmax {

/// Walks the first member's row, and gives each member's partial result.
SmallVector<Values> sweepBundle(RowWalk &walk, const Reductions &members);

/// Whether the rows of each bundle do share them in this call. Null if the
/// schedule has no bundles.
Value testBundles(Emission &emission);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_BUNDLE_H
