// A tensor in host memory.

#ifndef SOFTMAX_RUN_TENSOR_H
#define SOFTMAX_RUN_TENSOR_H

#include "HostMemory.h"
#include "Layout.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace mlir::softmax::runner {

/// Copies share their memory. Elements are numbered in C order, whatever the
/// layout.
class Tensor {
public:
  /// What memory holds until it is written. An argument's is NaN, which shows
  /// in the results if it is read. A result's differs, so that even a stray
  /// store of that NaN is noticed. Scratch is NaN too.
  enum class Fill : uint8_t { Argument = 0xFF, Result = 0x7F, Scratch = 0xFF };

  /// How many elements to copy at a time.
  static constexpr int64_t kChunk = 1 << 14;

  static llvm::Expected<Tensor> create(const Layout &layout, Fill fill);

  const Layout &getLayout() const { return layout; }
  ElementType getElementType() const { return layout.type.element; }
  int64_t getNumElements() const { return layout.getNumElements(); }
  GuardedMemory &getMemory() const { return *memory; }
  SoftmaxRtBuffer getBuffer() const { return layout.getBuffer(memory->data()); }

  /// The same memory as `other` describes it.
  Tensor getView(const Layout &other) const;
  /// The same elements with the order of the axes reversed.
  Tensor getTransposed() const;

  /// Copy elements [first, first + count) to and from a dense array.
  void read(int64_t first, int64_t count, char *elements) const;
  void write(int64_t first, int64_t count, const char *elements) const;

  /// Whether the memory around and between the elements, none of which may
  /// overlap, still holds its fill.
  bool areGapsIntact() const;

private:
  /// Calls `visit(address, bytes)` on each contiguous part of a range.
  void forEachRun(int64_t first, int64_t count,
                  llvm::function_ref<void(char *, int64_t)> visit) const;

  Layout layout;
  std::shared_ptr<GuardedMemory> memory;
  Fill fill = Fill::Argument;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_TENSOR_H
