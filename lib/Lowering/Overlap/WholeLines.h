// A store bypasses the cache only as part of a whole cache line, and a line
// that gets both kinds of store costs as much as thousands of elements. So
// misaligned rows are collected on the stack, and leave it a line at a time:
//
//   sweep block in j {                 sweep block in j {
//     store y, Y[i, block]      =>       store y, lines[offset + block - lo]
//   }                                    copy the whole lines to Y, nontemporal
//                                        keep the rest for the next block or
//                                        row
//                                      }

#ifndef SOFTMAX_LOWERING_OVERLAP_WHOLELINES_H
#define SOFTMAX_LOWERING_OVERLAP_WHOLELINES_H

#include "softmax/Dialect/Ops.h"

namespace mlir::softmax {

/// Rewrites each `nontemporal` store that has no alignment, if it runs along a
/// contiguous row.
void writeWholeLines(LaunchOp launch);

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_OVERLAP_WHOLELINES_H
