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
  float aSignificands[MatrixProduct::height][MatrixProduct::maxDepth];
  int32_t aExponents[MatrixProduct::height][MatrixProduct::maxDepth];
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

static Ints isFinite(Floats x) { return x * 0 == 0; }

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

/// (first + second) * 2^exponents. Past the range of f32 it is infinite.
static Floats truncateSums(Ints first, Ints second, Ints exponents) {
  using Longs = int64_t __attribute__((vector_size(8 * width)));
  using Doubles = double __attribute__((vector_size(8 * width)));
  Longs units = __builtin_convertvector(exponents + 1023, Longs) << 52;
  Doubles exact = (__builtin_convertvector(first, Doubles) +
                   __builtin_convertvector(second, Doubles)) *
                  __builtin_bit_cast(Doubles, units);
  Floats nearest = __builtin_convertvector(exact, Floats);
  Doubles widened = __builtin_convertvector(nearest, Doubles);
  Longs roundedUp = ((widened - exact) * exact > 0) & (exact * exact < 0x1p256);
  // True is -1.
  return bitCast<Floats>(bitCast<Ints>(nearest) +
                         __builtin_convertvector(roundedUp, Ints));
}

/// Adds the products from `first` on to a row of accumulators. Sixteen terms
/// under 4, with 25 bits after the point, just fit 32 bits.
template <bool AllFinite>
static Floats addGroup(const Factors &factors, unsigned row, unsigned first,
                       Adder adder, Floats accumulators) {
  const Numbers *b = factors.b;
  Numbers c = split(bitCast<Ints>(accumulators), {8, 23});
  auto exponentsAt = [&](unsigned k) {
    return factors.aExponents[row][k] + b[k].exponents;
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
    Floats product = factors.aSignificands[row][k] * b[k].significands;
    if constexpr (!AllFinite) {
      special += product;
      product = finiteOrZero(product);
    }
    products += cut(product, exponentsAt(k));
  }
  Ints carried = cut(finiteOrZero(c.significands), c.exponents);

  Floats sums = truncateSums(products, carried, unit);
  Floats chipsNaN = bitCast<Floats>(Ints{} + 0x7FFFFFFF);
  return isFinite(special) ? sums : (special == special ? special : chipsNaN);
}

/// Returns whether every factor is finite.
static bool splitFactors(const MatrixProduct &product, Factors &factors) {
  Floats total{};
  auto read = [&](const uint16_t *bits) {
    Numbers numbers = splitHalves(bits, product.isBFloat);
    total += numbers.significands;
    return numbers;
  };
  for (unsigned row = 0; row < MatrixProduct::height; ++row)
    for (unsigned k = 0; k < product.depth; k += width) {
      auto [significands, exponents] = read(&product.a[row][k]);
      std::memcpy(&factors.aSignificands[row][k], &significands,
                  sizeof(Floats));
      std::memcpy(&factors.aExponents[row][k], &exponents, sizeof(Ints));
    }
  for (unsigned k = 0; k < product.depth; ++k)
    factors.b[k] = read(product.b[k]);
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
