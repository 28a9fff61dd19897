// Numbers a kernel's rows, and finds a row's indices from its number.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_ROWS_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_ROWS_H

#include "KernelToLoops/Scope.h"

namespace mlir::softmax {

/// The number of rows, or of tiles of rows where tiles lie across them.
Value countRowTiles(Emission &emission);

/// Gives each batch axis its position in the tile of rows with that number.
void bindBatchAxes(Scope &row, Value rowTile);

/// The tile of `width` lanes that starts at `index` of an axis, and may reach
/// past its end unless the schedule has whole tiles.
Position placeTile(Emission &emission, unsigned axis, Value index,
                   int64_t width);

/// The aligned buffer that peeling follows: an output if there is one.
std::optional<unsigned> findLeadBuffer(const Emission &emission);

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_ROWS_H
