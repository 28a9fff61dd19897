// softmax-run's 16-bit floats, against APFloat.

#include "Elements.h"

#include "llvm/ADT/APFloat.h"

#include <gtest/gtest.h>

#include <cmath>

using llvm::APFloat;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

/// Every value of the type, and each side of every tie between two.
static void checkAllValues(ElementType type,
                           const llvm::fltSemantics &semantics) {
  auto decode = [&](unsigned bits) {
    return APFloat(semantics, llvm::APInt(16, bits)).convertToDouble();
  };
  auto checkEncoding = [&](double value) {
    APFloat expected(value);
    bool losesInfo;
    expected.convert(semantics, APFloat::rmNearestTiesToEven, &losesInfo);
    char element[2];
    storeFloat(type, element, value);
    ASSERT_EQ(loadAs<uint16_t>(element),
              expected.bitcastToAPInt().getZExtValue())
        << value;
  };
  for (unsigned bits = 0; bits <= UINT16_MAX; ++bits) {
    char element[2];
    storeAs<uint16_t>(element, bits);
    double value = loadNumber(type, element);
    if (std::isnan(decode(bits))) {
      ASSERT_TRUE(std::isnan(value) && std::isnan(roundTo(type, value)));
      continue;
    }
    ASSERT_EQ(value, decode(bits));
    checkEncoding(value);
    if (value == 0 || std::isinf(value))
      continue;
    double halfStep = (value - decode(bits - 1)) / 2;
    for (double tie : {value - halfStep, value + halfStep})
      for (double toward : {0.0, tie, 2 * tie})
        checkEncoding(std::nextafter(tie, toward));
  }
  for (double extreme : {1e300, -1e300, 1e-300, 5e-324})
    checkEncoding(extreme);
}

TEST(Elements, F16) { checkAllValues(ElementType::F16, APFloat::IEEEhalf()); }
TEST(Elements, BF16) { checkAllValues(ElementType::BF16, APFloat::BFloat()); }
