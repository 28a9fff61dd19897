// Shared memory through which the warps of a block or a cluster swap words.

#ifndef SOFTMAX_CONVERSION_SOFTMAXTONVVM_MAILBOX_H
#define SOFTMAX_CONVERSION_SOFTMAXTONVVM_MAILBOX_H

#include "softmax/Support/CodeBuilder.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::softmax {

/// Each block has a copy, and every slot of every copy is sent exactly once.
/// Nothing is read remotely, so a block that has waited may exit.
///
/// A cluster barrier that publishes stores is a fence over the whole device. So
/// a cluster's mailbox takes asynchronous stores, whose bytes an mbarrier
/// counts, unless it is used again and again in a loop.
class Mailbox {
public:
  /// A block's shared memory exists only once it has started. The wait for that
  /// stands just before `firstUser`, so that the row's loads hide it.
  static void awaitClusterStart(gpu::GPUFuncOp kernel, Operation *firstUser);

  /// Each of `slots` holds `words` i32.
  Mailbox(CodeBuilder &b, Operation *user, int64_t slots, int64_t words,
          int64_t cluster);

  void send(Value rank, Value slot, const Values &words);
  /// All threads wait, read what they need, and close.
  void wait();
  Values read(Value slot);
  void close();

private:
  Value allocate(Type element, int64_t count);
  Value getAddress(Value base, int64_t piece, Value slot);
  Value inBlock(Value rank, Value address);
  void barrier();

  CodeBuilder &b;
  gpu::GPUFuncOp kernel;
  bool isReused;
  int64_t slots, cluster;
  /// A slot is moved in pieces of one or two words.
  int64_t wordsInPiece, pieces;
  Type pieceType;
  /// `mbarrier` is null where plain stores are used.
  Value data, mbarrier;
};

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_SOFTMAXTONVVM_MAILBOX_H
