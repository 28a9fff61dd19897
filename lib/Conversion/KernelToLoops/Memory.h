// Loads and stores of tiles.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_MEMORY_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_MEMORY_H

#include "softmax/Dialect/Ops.h"
#include "softmax/Support/CodeBuilder.h"

namespace mlir::softmax {

/// The indices of one axis that a tile stands on.
struct Position {
  explicit Position(Value index = nullptr, int64_t width = 1)
      : index(index), width(width) {}

  /// The first lane's index, which the other lanes follow. Or a vector that
  /// gives each lane its own.
  Value index;
  int64_t width;
  /// Whether the tile exists at all. Null if it always does.
  Value active;
  /// How many leading lanes exist, at least one. Null if all do.
  Value lanes;
  /// On a folded row, how many leading lanes across rows exist at this index.
  /// Null if all do. A scope makes that the `lanes` of the axis across.
  Value lanesAcross;
  /// Whether a full tile is common enough, despite `lanes`, to test for.
  bool usuallyFull = false;
  /// Whether the tile starts on a boundary of the schedule's aligned buffers.
  bool aligned = false;

  bool isScattered() const { return isa<VectorType>(index.getType()); }
  /// The lanes that exist. Null if all do.
  Value getLaneMask(CodeBuilder &b) const;
  /// A lane past the end repeats the last that exists, so it needs no branch.
  Value getLaneIndex(CodeBuilder &b, int64_t lane) const;
};

/// An array on the stack of each worker of the enclosing launch.
Value allocatePrivate(CodeBuilder &b, Type element, int64_t size);

/// Gives the position of each axis that a buffer is indexed by.
using PositionLookup = function_ref<const Position &(unsigned axis)>;

/// One buffer of a kernel, seen as a flat array. That lets a tile run along any
/// dimension, and lets merged axes run past the end of their inner dimension.
class Buffer {
public:
  /// Builds the view, outside any launch.
  Buffer(CodeBuilder &b, KernelOp kernel, unsigned buffer,
         const Schedule &schedule);

  /// A stand-in on the stack for one tile of rows, of at most `length` elements
  /// each, in which the rows' lanes are neighbours. `start` is where the tile's
  /// rows begin.
  Buffer makePanel(CodeBuilder &b, unsigned rowAxis, int64_t length,
                   unsigned across, PositionLookup start) const;

  /// Has each index of `axis` stand for `factor` of them.
  void widenSteps(CodeBuilder &b, unsigned axis, int64_t factor);
  /// This buffer, for tiles that are known to start on a multiple of `width`.
  Buffer assumeAligned(int64_t width) const;

  Type getElementType() const { return element; }

  AffineMap getMap() const { return map; }
  /// Whether the schedule's alignment covers this buffer.
  bool isAligned() const { return alignment.has_value(); }
  /// Whether neighbouring indices of `axis` are neighbours in memory.
  bool isContiguousAlong(unsigned axis) const;
  /// How many elements apart the indices of `axis` are.
  Value getStride(CodeBuilder &b, unsigned axis) const;
  /// The stride of each axis, then the address of index 0 in elements, and then
  /// the stride of each dimension under a `floordiv`.
  Values getAddressAndSteps(CodeBuilder &b) const;
  /// The address of a tile's first element, counted in elements.
  Value getAddress(CodeBuilder &b, PositionLookup positions) const;

  /// Lanes and tiles that do not exist touch nothing, and load as zero.
  Value load(CodeBuilder &b, PositionLookup positions) const;
  void store(CodeBuilder &b, PositionLookup positions, Value value) const;
  /// The same on values as memory holds them, where an i1 or bf16 is an
  /// integer.
  Value loadBits(CodeBuilder &b, PositionLookup positions) const;
  void storeBits(CodeBuilder &b, PositionLookup positions, Value bits) const;
  Value fromBits(CodeBuilder &b, Value bits) const;
  /// Asks for the cache lines `ahead` elements past a contiguous tile.
  void prefetch(CodeBuilder &b, PositionLookup positions, Value ahead,
                bool forWrite) const;

private:
  struct Access;
  Access describe(CodeBuilder &b, PositionLookup positions) const;
  Value getOffset(CodeBuilder &b, PositionLookup positions, int64_t lane) const;

  AffineMap map;
  Type element;
  /// That of an aligned tile, in bytes.
  llvm::MaybeAlign alignment;
  bool nontemporal;
  /// For a panel, in which even lanes that do not exist have a place: the
  /// memory that it stands for, and how far offsets there are from its own.
  struct Source {
    Value flat, distance;
  };
  std::optional<Source> source;
  Values divisors;
  Values strides;
  /// The flat view, its address in elements, and where index 0 lies in it.
  Value flat, address, origin;
};

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_MEMORY_H
