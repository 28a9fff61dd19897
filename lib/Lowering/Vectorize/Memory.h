// Loads and stores of tiles.

#ifndef SOFTMAX_LOWERING_VECTORIZE_MEMORY_H
#define SOFTMAX_LOWERING_VECTORIZE_MEMORY_H

#include "Support/StridedView.h"
#include "Vectorize/Tiles.h"

namespace mlir::softmax {

/// The elements of a buffer that one tile names.
struct Place {
  /// Which lanes exist. Its index is not used.
  Tile tile;
  /// One offset if the lanes are neighbours, and otherwise one for each.
  Values offsets;
  llvm::MaybeAlign alignment;

  bool isContiguous() const { return offsets.size() == 1; }
};

/// A buffer as a flat array. A vector of i1 would be packed into bits, and x86
/// handles a vector of bf16 lane by lane, so both move as integers: their
/// *bits*.
class Memory : public StridedView {
public:
  Memory(CodeBuilder &b, Value buffer);

  Value fromBits(CodeBuilder &b, Value bits) const;
  Value toBits(CodeBuilder &b, Value value) const;

  /// Lanes and tiles that do not exist touch nothing, and load as zero.
  Value loadBits(CodeBuilder &b, const Place &place) const;
  void storeBits(CodeBuilder &b, const Place &place, Value bits,
                 bool nontemporal = false) const;
  /// Adds to floats. Lanes that name the same element all count.
  void add(CodeBuilder &b, const Place &place, Value terms) const;
  /// Asks for the cache lines of a contiguous place.
  void prefetch(CodeBuilder &b, const Place &place, bool forWrite) const;

private:
  Type element;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_VECTORIZE_MEMORY_H
