// Evaluates a kernel's scalar program on tiles.

#ifndef SOFTMAX_CONVERSION_KERNELTOLOOPS_SCOPE_H
#define SOFTMAX_CONVERSION_KERNELTOLOOPS_SCOPE_H

#include "KernelToLoops/Memory.h"
#include "softmax/Schedule/Product.h"

namespace mlir::softmax {

/// One kernel on its way to loops under one schedule.
struct Emission {
  /// Builds the buffers' views and the extents, outside any launch.
  Emission(CodeBuilder &b, KernelOp kernel, const Schedule &schedule);

  bool isTiledProduct() const {
    return product && schedule.across == product->axes.query;
  }

  CodeBuilder &b;
  KernelOp kernel;
  Schedule schedule;
  AxisAnalysis analysis;
  std::optional<unsigned> rowAxis;
  AxisSet batchAxes;
  /// Set if the schedule has a `depth`.
  std::optional<Product> product;
  /// A merged axis has extent 1, and the axis that took it the product.
  Values extents;
  std::vector<Buffer> buffers;
  /// With a `fold`, `extents` are those of whole tiles. These are the row's
  /// true length and the number of rows that a tile has.
  Value unfoldedLength, foldedRows;
  /// Collectives that are recomputed inside one another multiply the code, so
  /// they stop being emitted when this runs out.
  int64_t budget = 200000;
};

/// A place in the loop nest, where some axes have a position and the rest have
/// their parent's. A value is computed once, in the outermost scope that fixes
/// all of its axes, and is a vector just if one of them has lanes there.
class Scope {
public:
  /// Both start at the builder's current block.
  explicit Scope(Emission &emission);
  Scope(Scope &parent, unsigned axis, const Position &position);

  Emission &getEmission() const { return emission; }
  void bind(unsigned axis, const Position &position);
  const Position &getPosition(unsigned axis) const;
  /// The lanes of a value that varies along `axes`.
  int64_t getLanes(AxisSet axes) const;

  /// Emits whatever `value` of the kernel's body needs and this scope lacks.
  Value evaluate(Value value);
  /// States what `value` is here, in place of its definition.
  void define(Value value, Value emitted) { known[value] = emitted; }
  /// Takes a product's shared inputs from the same tile of another row.
  void follow(Scope &other) { leader = &other; }
  /// Notes the private buffer that holds a result of `top_k` for every rank.
  void defineRanked(Value value, Value buffer) { ranked[value] = buffer; }

  Value getAddress(unsigned buffer);
  void store(unsigned output, Value value);
  Value loadOutput(unsigned output);
  /// Asks for the buffers that differ in every row, `ahead` elements further
  /// on.
  void prefetch(int64_t ahead);
  /// Asks for the inputs that have lanes here, `steps` indices along the row.
  void prefetchAlongRow(int64_t steps);

private:
  auto getLookup() const {
    return
        [this](unsigned axis) -> const Position & { return getPosition(axis); };
  }
  Scope &getOwner(AxisSet axes);
  void moveBuilderHere();
  Value compute(Value value);
  Value computeAxis(unsigned axis);
  Value computeElementwise(OpResult result);
  Value computeAlongDepth(ReduceOp dot);
  Value computePick(PickOp pick);
  Value computeRanked(OpResult result);

  Emission &emission;
  CodeBuilder &b;
  Scope *parent = nullptr, *leader = nullptr;
  Block *block;
  AxisSet bound;
  SmallVector<std::pair<unsigned, Position>, 1> positions;
  DenseMap<Value, Value> known, ranked;
};

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_KERNELTOLOOPS_SCOPE_H
