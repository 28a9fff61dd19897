// Single elements in memory, of a type that is known only at run time.

#ifndef SOFTMAX_RUN_ELEMENTS_H
#define SOFTMAX_RUN_ELEMENTS_H

#include "softmax/Driver/Signature.h"

#include "llvm/ADT/ArrayRef.h"

#include <cstring>

namespace mlir::softmax::runner {

template <typename T>
T loadAs(const char *address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

template <typename T>
void storeAs(char *address, T value) {
  std::memcpy(address, &value, sizeof(T));
}

/// Any element's value. It is exact but for integers past 2^53.
double loadNumber(ElementType type, const char *address);
int64_t loadInteger(ElementType type, const char *address);

/// Rounds to nearest, ties to even, once.
void storeFloat(ElementType type, char *address, double value);
/// The same for a dense array.
void storeFloats(ElementType type, char *address,
                 llvm::ArrayRef<double> values);
/// `value` must be within the type's limits.
void storeInteger(ElementType type, char *address, int64_t value);

/// `value` as a float type holds it.
double roundTo(ElementType type, double value);

/// The limits of an integer type. An `i1` is 0 or 1; the others are signed.
int64_t getMinInteger(ElementType type);
int64_t getMaxInteger(ElementType type);

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_ELEMENTS_H
