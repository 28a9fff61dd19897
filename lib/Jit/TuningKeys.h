// The three parts of a tuning key. Users' files hold these texts, so a change
// to one silently discards what they have tuned.

#ifndef SOFTMAX_JIT_TUNINGKEYS_H
#define SOFTMAX_JIT_TUNINGKEYS_H

#include "softmax/Schedule/Choose.h"

namespace mlir::softmax {

/// A hash of the kernel's text, less what no schedule depends on: names, sizes,
/// the values of constants, and how many axes count the rows.
std::string describeKernel(KernelOp kernel, const KernelProfile &profile,
                           bool prefersBlocks);

/// `device` is a GPU's name.
std::string describeMachine(const Machine &machine, StringRef device);

/// The kernel must have a row axis.
std::string describeSizes(const KernelProfile &profile, const CallShape &call);

} // namespace mlir::softmax

#endif // SOFTMAX_JIT_TUNINGKEYS_H
