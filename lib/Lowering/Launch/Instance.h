// Copies a kernel's scalar program into a launch.

#ifndef SOFTMAX_LOWERING_LAUNCH_INSTANCE_H
#define SOFTMAX_LOWERING_LAUNCH_INSTANCE_H

#include "Launch/Rounds.h"
#include "Support/RowSpace.h"

namespace mlir::softmax {

/// A meaning for some axes of the kernel, each an index or a range. The others
/// mean what they do in the parent. A value is copied once, by the outermost
/// instance that gives all of its axes their meaning.
class Instance {
public:
  Instance(CodeBuilder &b, const RowSpace &rows) : b(b), rows(rows) {}
  Instance(Instance &parent, unsigned axis, Value meaning);

  void bind(unsigned axis, Value meaning);
  Value getAxis(unsigned axis) {
    return getOwner(AxisSet::of(axis)).axes[axis];
  }
  /// Reads a product's shared inputs where `other` does.
  void follow(Instance &other) { leader = &other; }

  /// Builds whatever `value` of the kernel's body needs and this one lacks.
  Value get(Value value);
  /// Builds a collective along the range that its axis has here.
  void reduce(Operation *collective);
  Values getIndices(unsigned buffer);
  StoreOp store(unsigned output, Value value);
  /// Nothing unless the addition is a contraction over the tile of queries.
  std::optional<ProductTerm> findProduct(const Addition &addition);
  /// Adds the terms that these instances have to the output.
  void add(const Addition &addition);

  /// Collectives that are recomputed inside one another multiply the code, so
  /// they stop being built at some point.
  bool isExhausted() const { return getRoot().built > kMostValues; }

private:
  static constexpr int64_t kMostValues = 20000;

  const Instance &getRoot() const { return parent ? parent->getRoot() : *this; }
  Instance &getOwner(AxisSet axes);
  Value build(Value value);
  Value load(unsigned input);
  template <typename Access>
  void addHints(Access access, unsigned buffer);
  Value copyElementwise(OpResult result);
  Value contract(const ProductTerm &term, Value axis);
  Values buildReduction(Operation *op, Value only);
  Values buildOnline(OnlineOp op, Value only);
  Value isInRange(unsigned axis, Value index);
  Value buildPick(PickOp pick);
  /// `adapt` may change the operands that each round reads.
  Values runRounds(Value axis, Value key, Value weight,
                   function_ref<Values(const Rounds &)> run,
                   function_ref<void(Weighted &)> adapt = nullptr);
  Values buildRounds(Operation *op);
  Value findFloor(TopKOp op, Value count);
  Values buildLists(TopKOp op);
  Value readRanked(OpResult result);

  CodeBuilder &b;
  const RowSpace &rows;
  Instance *parent = nullptr, *leader = nullptr;
  AxisSet bound;
  std::array<Value, kMaxAxes> axes;
  /// For a pick: whether its axis has any index to read at.
  Value isReadable;
  /// `lists` has the buffer that holds a result of `top_k` for every rank.
  DenseMap<Value, Value> known, lists;
  mutable int64_t built = 0;
};

} // namespace mlir::softmax

#endif // SOFTMAX_LOWERING_LAUNCH_INSTANCE_H
