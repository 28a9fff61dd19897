//===- TensorCore.cpp - The arithmetic of a matrix instruction ------------===//

#include "Machine/TensorCore.h"

#include "Machine/Registers.h"

#include <algorithm>
#include <cmath>
#include <cstring>

using namespace cudasim;

namespace {

constexpr unsigned width = MatrixProduct::width;
using Halves = uint16_t __attribute__((vector_size(2 * width)));
using Ints = int32_t __attribute__((vector_size(4 * width)));
using Floats = float __attribute__((vector_size(4 * width)));

struct Encoding {
  int exponentBits, fractionBits;

  int bias() const { return (1 << (exponentBits - 1)) - 1; }
};

/// Eight numbers, each significand * 2^exponent. Apart, the two cannot overflow
/// in a product. A subnormal has the least exponent and a significand under 1.
struct Numbers {
  /// So that a zero is never the largest term.
  static constexpr int exponentOfZero = -400;

  /// An infinity or a NaN lies here whole.
  Floats significands;
  Ints exponents;
};

struct Factors {
  Numbers a[MatrixProduct::height][MatrixProduct::maxDepth / width];
  Numbers b[MatrixProduct::maxDepth];
};

struct Adder {
  unsigned groupSize;
  /// What a term keeps after the point.
  int fractionBits;
};

} // namespace

static Ints larger(Ints a, Ints b) { return a > b ? a : b; }

/// Zero below the range of normal floats.
static Floats powerOfTwo(Ints exponents) {
  return bitCast<Floats>(larger(exponents + 127, Ints{}) << 23);
}

static Ints isFinite(Floats x) { return x - x == 0; }

static Floats finiteOrZero(Floats x) { return isFinite(x) ? x : Floats{}; }

static Numbers split(Ints bits, Encoding encoding) {
  auto [exponentBits, fractionBits] = encoding;
  int fullField = (1 << exponentBits) - 1, one = 1 << fractionBits;
  Ints field = (bits >> fractionBits) & fullField, fraction = bits & (one - 1);
  Ints whole = field == 0 ? fraction : fraction + one;
  Floats size = __builtin_convertvector(whole, Floats) * (1 / float(one));
  Floats special = fraction == 0 ? Floats{} + INFINITY : Floats{} + NAN;
  size = field == fullField ? special : size;
  Ints exponents = larger(field, Ints{} + 1) - encoding.bias();
  return {((bits >> (exponentBits + fractionBits)) & 1) != 0 ? -size : size,
          whole == 0 ? Ints{} + Numbers::exponentOfZero : exponents};
}

static Numbers splitHalves(const uint16_t *bits, bool isBFloat) {
  Halves halves;
  std::memcpy(&halves, bits, sizeof halves);
  Ints words = __builtin_convertvector(halves, Ints);
  return isBFloat ? split(words, {8, 7}) : split(words, {5, 10});
}

/// (first + second) * 2^exponent. Past the range of f32 it is infinite.
static float truncateSum(int32_t first, int32_t second, int32_t exponent) {
  double exact = (double(first) + double(second)) *
                 bitCast<double>(uint64_t(exponent + 1023) << 52);
  auto nearest = float(exact);
  bool roundedUp =
      std::fabs(nearest) > std::fabs(exact) && std::fabs(exact) < 0x1p128;
  return bitCast<float>(bitCast<uint32_t>(nearest) - roundedUp);
}

/// Adds the products from `first` on to a row of accumulators. Sixteen terms
/// under 4, with 25 bits after the point, just fit 32 bits.
template <bool AllFinite>
static Floats addGroup(const Factors &factors, unsigned row, unsigned first,
                       Adder adder, Floats accumulators) {
  const Numbers *a = factors.a[row], *b = factors.b;
  Numbers c = split(bitCast<Ints>(accumulators), {8, 23});
  auto exponentsAt = [&](unsigned k) {
    return a[k / width].exponents[k % width] + b[k].exponents;
  };
  unsigned end = first + adder.groupSize;
  Ints largest = c.exponents;
  for (unsigned k = first; k < end; ++k)
    largest = larger(largest, exponentsAt(k));

  Ints unit = largest - adder.fractionBits, products{};
  auto cut = [&](Floats significands, Ints exponents) {
    return __builtin_convertvector(significands * powerOfTwo(exponents - unit),
                                   Ints);
  };
  // Only whether this is finite, and what it is if not, has a meaning.
  Floats special = c.significands;
  for (unsigned k = first; k < end; ++k) {
    Floats product = a[k / width].significands[k % width] * b[k].significands;
    if constexpr (!AllFinite) {
      special += product;
      product = finiteOrZero(product);
    }
    products += cut(product, exponentsAt(k));
  }
  Ints carried = cut(finiteOrZero(c.significands), c.exponents);

  Floats sums;
  for (unsigned column = 0; column < width; ++column)
    sums[column] = truncateSum(products[column], carried[column], unit[column]);
  Floats chipsNaN = bitCast<Floats>(Ints{} + 0x7FFFFFFF);
  return isFinite(special) ? sums : (special == special ? special : chipsNaN);
}

/// Returns whether every factor is finite.
static bool splitFactors(const MatrixProduct &product, Factors &factors) {
  Floats total{};
  auto read = [&](Numbers &numbers, const uint16_t *bits) {
    numbers = splitHalves(bits, product.isBFloat);
    total += numbers.significands;
  };
  for (unsigned row = 0; row < MatrixProduct::height; ++row)
    for (unsigned k = 0; k < product.depth; k += width)
      read(factors.a[row][k / width], &product.a[row][k]);
  for (unsigned k = 0; k < product.depth; ++k)
    read(factors.b[k], product.b[k]);
  for (unsigned column = 0; column < width; ++column)
    if (!std::isfinite(total[column]))
      return false;
  return true;
}

void cudasim::multiplyAndAdd(MatrixProduct &product, int sm) {
  Adder adder = sm < 90 ? Adder{8, 24} : Adder{product.depth, 25};
  Factors factors;
  auto add = splitFactors(product, factors) ? addGroup<true> : addGroup<false>;
  for (unsigned first = 0; first < product.depth; first += adder.groupSize) {
    for (unsigned row = 0; row < MatrixProduct::height; ++row) {
      Floats sums;
      std::memcpy(&sums, product.c[row], sizeof sums);
      sums = add(factors, row, first, adder, sums);
      std::memcpy(product.c[row], &sums, sizeof sums);
    }
  }
}
