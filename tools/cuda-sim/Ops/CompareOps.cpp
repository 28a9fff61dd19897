//===- CompareOps.cpp - Instructions that set predicates ------------------===//

#include "Ops/FloatFormats.h"
#include "Ops/Ops.h"

#include <cmath>

using namespace cudasim;

/// A comparison is the set of outcomes for which it holds.
enum Outcome : unsigned { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

static unsigned takeComparison(Decoder &d) {
  static const std::pair<std::string_view, unsigned> comparisons[] = {
      {"eq", Equal},
      {"ne", Less | Greater},
      {"lt", Less},
      {"le", Less | Equal},
      {"gt", Greater},
      {"ge", Greater | Equal},
      {"lo", Less},
      {"ls", Less | Equal},
      {"hi", Greater},
      {"hs", Greater | Equal},
      {"equ", Equal | Unordered},
      {"neu", Less | Greater | Unordered},
      {"ltu", Less | Unordered},
      {"leu", Less | Equal | Unordered},
      {"gtu", Greater | Unordered},
      {"geu", Greater | Equal | Unordered},
      {"num", Less | Equal | Greater},
      {"nan", Unordered}};
  for (auto [name, outcomes] : comparisons)
    if (d.take(name))
      return outcomes;
  d.reject();
}

template <typename T>
static void emitCompare(Decoder &d, unsigned outcomes, Reg<bool> result,
                        Reg<T> lhs, Reg<T> rhs) {
  d.map(
      result,
      [=](T a, T b) {
        unsigned rest = a > b ? Greater : Unordered;
        return (outcomes & (a < b ? Less : (a == b ? Equal : rest))) != 0;
      },
      lhs, rhs);
}

template <typename T>
static void emitFloatCompare(Decoder &d, unsigned outcomes, FloatFormat format,
                             Reg<bool> result, unsigned part) {
  auto read = [&](size_t index) {
    uint32_t row = d.sourceRow(d.operand(index), format.type.totalBits());
    return readFloat<T>(d, format, row, part);
  };
  emitCompare(d, outcomes, result, read(1), read(2));
}

static void decodeSetPredicate(Decoder &d) {
  unsigned outcomes = takeComparison(d);
  Type type = d.takeType();
  Reg<bool> result = d.result<bool>();
  if (!type.isFloat()) {
    d.instruction.kind = InstructionClass::Integer;
    return withInteger(d, type, [&](auto zero) {
      using T = decltype(zero);
      emitCompare(d, outcomes, result, d.source<T>(1), d.source<T>(2));
    });
  }

  FloatFormat format{type, d.take("ftz")};
  if (type.bits == 64)
    return emitFloatCompare<double>(d, outcomes, format, result, 0);
  emitFloatCompare<float>(d, outcomes, format, result, 0);
  if (type.count == 2)
    if (std::optional<Reg<bool>> second = d.secondResult())
      emitFloatCompare<float>(d, outcomes, format, *second, 1);
}

template <typename T>
static void decodeTestProperty(Decoder &d) {
  if (d.take("finite"))
    d.lanewise<bool, T>([](T x) { return std::isfinite(x); });
  else if (d.take("infinite"))
    d.lanewise<bool, T>([](T x) { return std::isinf(x); });
  else if (d.take("number"))
    d.lanewise<bool, T>([](T x) { return !std::isnan(x); });
  else if (d.take("notanumber"))
    d.lanewise<bool, T>([](T x) { return std::isnan(x); });
  else if (d.take("normal")) // PTX counts zero as normal.
    d.lanewise<bool, T>([](T x) { return std::isnormal(x) || x == 0; });
  else if (d.take("subnormal"))
    d.lanewise<bool, T>([](T x) { return std::fpclassify(x) == FP_SUBNORMAL; });
  else
    d.reject();
}

bool cudasim::decodeCompareOp(Decoder &d) {
  if (d.opcode == "setp")
    decodeSetPredicate(d);
  else if (d.opcode == "testp" && d.take("f32"))
    decodeTestProperty<float>(d);
  else if (d.opcode == "testp" && d.take("f64"))
    decodeTestProperty<double>(d);
  else
    return false;
  return true;
}
