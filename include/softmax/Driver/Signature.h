// The types of a function's arguments and results, apart from any MLIR context.

#ifndef SOFTMAX_DRIVER_SIGNATURE_H
#define SOFTMAX_DRIVER_SIGNATURE_H

#include "softmax/Runtime.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace mlir::softmax {

/// A warm call with no more arguments and results than this allocates nothing.
constexpr unsigned kUsualBuffers = 16;

/// Sizes below 1 count as 1, so that strides fit the limit too.
bool fitsElementLimit(llvm::ArrayRef<int64_t> sizes);

/// An `i1` takes a byte that is 0 or 1, and an `index` takes eight.
enum class ElementType : uint8_t {
  F16,
  BF16,
  F32,
  F64,
  I1,
  I8,
  I16,
  I32,
  I64,
  Index
};

unsigned getByteSize(ElementType type);
bool isFloat(ElementType type);
/// As MLIR spells it.
llvm::StringRef getName(ElementType type);
std::optional<ElementType> parseElementType(llvm::StringRef name);

struct ValueType {
  static constexpr int64_t kDynamic = -1;

  ElementType element = ElementType::F32;
  bool isTensor = true;
  llvm::SmallVector<int64_t> shape;

  /// Such as "?x50257xf32".
  std::string str() const;
};

struct Signature {
  std::string name;
  std::vector<ValueType> arguments;
  std::vector<ValueType> results;

  /// A call's buffers are its arguments and then its results.
  const ValueType &getBuffer(size_t buffer) const {
    return buffer < arguments.size() ? arguments[buffer]
                                     : results[buffer - arguments.size()];
  }
};

} // namespace mlir::softmax

#endif // SOFTMAX_DRIVER_SIGNATURE_H
