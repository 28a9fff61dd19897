//===- Addresses.cpp - State spaces and address operands ------------------===//

#include "Ops/Addresses.h"

#include <utility>

using namespace cudasim;

Space cudasim::takeSpace(Decoder &d) {
  if (d.take("global"))
    return Space::Global;
  if (d.take("param") || d.take("param::entry"))
    return Space::Param;
  if (d.take("local"))
    return Space::Local;
  if (d.take("shared") || d.take("shared::cta"))
    return Space::Shared;
  if (!d.take("shared::cluster"))
    return Space::Generic;
  d.requireTarget(90);
  return Space::SharedCluster;
}

Address cudasim::decodeAddress(Decoder &d, size_t index, Space space) {
  Operand operand = d.operand(index);
  if (operand.kind != Operand::Address)
    fail(Result::InvalidPtx, "expected an address in brackets");
  operand.kind = Operand::Scalar;
  uint64_t offset = std::exchange(operand.offset, 0);
  if (d.registerBits(operand) == 32) {
    // The sum wraps at the register's width.
    auto add = [=](uint32_t x) { return x + uint32_t(offset); };
    return {space, d.map(d.temporary<uint64_t>(), add,
                         Reg<uint32_t>{d.sourceRow(operand, 32)})};
  }
  Reg<uint64_t> base{d.sourceRow(operand, 64)};
  if (space == Space::Generic && !operand.isNumber())
    space = d.symbols.lookup(operand.word).space;
  return {space, base, offset};
}
