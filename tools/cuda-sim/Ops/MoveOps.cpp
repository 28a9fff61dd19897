//===- MoveOps.cpp - Copying, packing and selecting registers -------------===//

#include "Ops/Ops.h"

using namespace cudasim;

/// mov d, {a, b...}, where `a` takes the lowest bits.
static void decodePack(Decoder &d, unsigned bits) {
  const std::vector<Operand> &parts = d.operand(1).elements;
  unsigned partBits = bits / parts.size();
  Reg<uint64_t> packed{d.symbols.constant(0)};
  for (unsigned i = 0; i < parts.size(); ++i)
    packed = d.map(
        d.temporary<uint64_t>(),
        [=](uint64_t sofar, uint32_t part) {
          uint64_t mask = (uint64_t(1) << partBits) - 1;
          return sofar | (part & mask) << (i * partBits);
        },
        packed, Reg<uint32_t>{d.sourceRow(parts[i], partBits)});
  d.copy(d.resultRow(d.operand(0), bits), packed.row, bits);
}

/// mov {a, b...}, s
static void decodeUnpack(Decoder &d, unsigned bits) {
  const std::vector<Operand> &parts = d.operand(0).elements;
  unsigned partBits = bits / parts.size();
  uint32_t packed = d.sourceRow(d.operand(1), bits);
  for (unsigned i = 0; i < parts.size(); ++i) {
    unsigned start = i * partBits;
    d.map(
        Reg<uint32_t>{d.resultRow(parts[i], partBits)},
        [=](uint32_t word) { return word >> (start % 32); },
        Reg<uint32_t>{packed + start / 32});
  }
}

static bool isPacked(Decoder &d, size_t index) {
  size_t count = d.operand(index).elements.size();
  return d.operand(index).kind == Operand::Vector && (count == 2 || count == 4);
}

static void decodeMove(Decoder &d) {
  unsigned bits = d.takeType().totalBits();
  if (isPacked(d, 1))
    decodePack(d, bits);
  else if (isPacked(d, 0))
    decodeUnpack(d, bits);
  else
    d.copy(d.resultRow(d.operand(0), bits), d.sourceRow(d.operand(1), bits),
           bits);
}

static void decodeSelect(Decoder &d) {
  withBits(d, d.takeType(), [&](auto zero) {
    using T = decltype(zero);
    d.lanewise<T, T, T, bool>([](T a, T b, bool p) { return p ? a : b; });
  });
}

bool cudasim::decodeMoveOp(Decoder &d) {
  if (d.opcode == "mov")
    decodeMove(d);
  else if (d.opcode == "selp")
    decodeSelect(d);
  else
    return false;
  return true;
}
