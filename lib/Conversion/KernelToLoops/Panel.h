// Lets SIMD lanes lie across short rows that are each contiguous.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_PANEL_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_PANEL_H

#include "KernelToLoops/Scope.h"

namespace mlir::softmax {

/// A short row spends its time on horizontal sums and on waiting for them. With
/// a lane for each row there are none, but a tile is then a column. So while
/// this object lives, the kernel's row-major buffers are replaced by transposed
/// copies of the tile's rows, on the stack.
class Panels {
public:
  /// Copies the inputs in, if the schedule calls for panels.
  explicit Panels(Scope &row);
  /// Copies the outputs out.
  ~Panels();
  Panels(const Panels &) = delete;
  Panels &operator=(const Panels &) = delete;

private:
  void copy(const Buffer &from, const Buffer &to, bool fromPanel);

  Scope &row;
  Emission &emission;
  CodeBuilder &b;
  SmallVector<std::pair<unsigned, Buffer>, 2> replaced;
};

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_PANEL_H
