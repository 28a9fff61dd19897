//===- MemoryOps.cpp - Loads, stores and address conversions --------------===//

#include "Machine/Access.h"
#include "Machine/Cluster.h"
#include "Ops/Addresses.h"
#include "Ops/Ops.h"

#include <cstring>

using namespace cudasim;

namespace {

/// The operands of ld or st.
struct Transfer {
  Access access;
  Address address;
  /// The data's rows, in the order of memory.
  std::vector<uint32_t> rows;
};

} // namespace

static void skipCacheHints(Decoder &d) {
  d.takeAny({"weak", "volatile"});
  d.takeAny({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  d.takeAny({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first",
             "L1::evict_last", "L1::no_allocate"});
  d.takeAny({"L2::evict_normal", "L2::evict_first", "L2::evict_last"});
  d.takeAny({"L2::64B", "L2::128B", "L2::256B"});
}

/// Reads a 32- or 64-bit register, a constant or the address of a variable.
static Reg<uint64_t> readAddress(Decoder &d, const Operand &operand) {
  if (d.registerBits(operand) != 32)
    return {d.sourceRow(operand, 64)};
  return d.map(
      d.temporary<uint64_t>(), [](uint32_t x) { return x; },
      Reg<uint32_t>{d.sourceRow(operand, 32)});
}

/// `Piece` is what one row takes from memory.
template <typename Piece>
static void emitLoad(Decoder &d, const Transfer &t, bool isUniform) {
  d.emit([=](Warp &warp, Mask lanes) {
    Row *rows = warp.rows();
    auto piece = [](const uint8_t *bytes, size_t index) {
      Piece value;
      std::memcpy(&value, bytes + index * sizeof(Piece), sizeof(Piece));
      return uint32_t(value);
    };
    auto locate = [&](unsigned lane) {
      return load(warp, lane, t.access, t.address.locate(rows, lane));
    };
    if (isUniform) {
      const uint8_t *bytes = locate(firstLane(lanes));
      for (size_t i = 0; i < t.rows.size(); ++i)
        assign(rows, Reg<uint32_t>{t.rows[i]}, lanes,
               [value = piece(bytes, i)](unsigned) { return value; });
      return;
    }
    forEachLane(lanes, [&](unsigned lane) {
      const uint8_t *bytes = locate(lane);
      for (size_t i = 0; i < t.rows.size(); ++i)
        rows[t.rows[i]].lanes[lane] = piece(bytes, i);
    });
  });
}

template <typename Piece>
static void emitStore(Decoder &d, const Transfer &t) {
  d.emit([=](Warp &warp, Mask lanes) {
    const Row *rows = warp.rows();
    forEachLane(lanes, [&](unsigned lane) {
      Piece pieces[Access::maxSize / sizeof(Piece)];
      for (size_t i = 0; i < t.rows.size(); ++i)
        pieces[i] = Piece(rows[t.rows[i]].lanes[lane]);
      store(warp, lane, t.access, t.address.locate(rows, lane), pieces);
    });
  });
}

/// Calls `fn` with a zero of the type that one row of `type` has in memory.
template <typename Fn>
static void withPiece(Type type, Fn fn) {
  if (type.totalBits() == 8)
    return type.isSigned() ? fn(static_cast<int8_t>(0))
                           : fn(static_cast<uint8_t>(0));
  if (type.totalBits() == 16)
    return type.isSigned() ? fn(static_cast<int16_t>(0))
                           : fn(static_cast<uint16_t>(0));
  fn(static_cast<uint32_t>(0));
}

/// Fills the upper rows of 64-bit registers that received narrower values.
static void extendLoaded(Decoder &d, Type type,
                         const std::vector<Operand> &data) {
  for (const Operand &element : data) {
    if (type.totalBits() == 64 || d.registerBits(element) != 64)
      continue;
    uint32_t row = d.resultRow(element, 64);
    d.map(
        Reg<int32_t>{row + 1},
        [=](int32_t low) { return type.isSigned() ? low >> 31 : 0; },
        Reg<int32_t>{row});
  }
}

static InstructionClass classifyTransfer(Space space) {
  if (space == Space::Param)
    return InstructionClass::Move;
  if (space == Space::Local)
    return InstructionClass::Local;
  if (space == Space::Shared || space == Space::SharedCluster)
    return InstructionClass::Shared;
  return InstructionClass::Global;
}

static void decodeTransfer(Decoder &d, bool isLoad) {
  Transfer t;
  size_t addressIndex = isLoad ? 1 : 0;
  t.address = decodeAddress(d, addressIndex, takeSpace(d));
  t.access.space = t.address.space;
  d.instruction.kind = classifyTransfer(t.access.space);
  t.access.isNonCoherent = isLoad && d.take("nc");
  skipCacheHints(d);
  std::string_view vector = d.takeAny({"v2", "v4", "v8"});
  unsigned count = vector.empty() ? 1 : vector[1] - '0';
  Type type = d.takeType();
  unsigned bits = type.totalBits();
  t.access.size = count * bits / 8;
  if (bits == 1 || t.access.size > Access::maxSize ||
      (!isLoad && t.access.space == Space::Param))
    d.reject();
  if (t.access.size == Access::maxSize)
    d.requireTarget(100);

  std::vector<Operand> data = d.elements(isLoad ? 0 : 1, count);
  for (const Operand &element : data) {
    uint32_t row = isLoad ? d.resultRow(element, bits, Fit::OrWider)
                          : d.sourceRow(element, bits, Fit::OrWider);
    t.rows.push_back(row);
    if (bits == 64)
      t.rows.push_back(row + 1);
  }
  if (!isLoad)
    return withPiece(type, [&](auto zero) { emitStore<decltype(zero)>(d, t); });
  bool isUniform = t.access.space == Space::Param &&
                   !d.registerBits(d.operand(addressIndex));
  withPiece(type,
            [&](auto zero) { emitLoad<decltype(zero)>(d, t, isUniform); });
  extendLoaded(d, type, data);
}

static void decodeConvertAddress(Decoder &d) {
  bool isToSpace = d.take("to");
  Space space = takeSpace(d);
  if (space == Space::Generic || space == Space::Param || !d.take("u64"))
    d.reject();
  uint64_t shift = isToSpace ? -windowOf(space) : windowOf(space);
  d.lanewise<uint64_t, uint64_t>([=](uint64_t x) { return x + shift; });
}

static void decodeMapAddress(Decoder &d) {
  d.requireTarget(90);
  d.take("shared::cluster");
  unsigned bits = d.takeType().bits;
  Reg<uint32_t> rank = d.source<uint32_t>(2);
  Reg<uint64_t> mapped = d.map(
      d.temporary<uint64_t>(),
      [](uint64_t address, uint32_t peer) { return inBlock(address, peer); },
      readAddress(d, d.operand(1)), rank);
  d.copy(d.resultRow(d.operand(0), bits), mapped.row, bits);
}

static void decodeAsyncStore(Decoder &d) {
  d.requireTarget(90);
  d.take("weak");
  unsigned size = d.takeType().totalBits() / 8;
  if (!d.take("shared::cluster") || !d.take("mbarrier::complete_tx::bytes") ||
      size < 4)
    d.reject();
  d.instruction.kind = InstructionClass::Shared;
  Address to = decodeAddress(d, 0, Space::Shared);
  Address barrier = decodeAddress(d, 2, Space::Shared);
  uint32_t row = d.sourceRow(d.operand(1), 8 * size);
  d.emit([=](Warp &warp, Mask lanes) {
    const Row *rows = warp.rows();
    forEachLane(lanes, [&](unsigned lane) {
      uint64_t value = size == 8 ? readLane(rows, Reg<uint64_t>{row}, lane)
                                 : rows[row].lanes[lane];
      warp.cluster.mbarriers.store(warp, lane, to.locate(rows, lane), &value,
                                   size, barrier.locate(rows, lane));
    });
  });
}

/// It waits until it can give true, as the manual allows.
static void decodeTryWait(Decoder &d) {
  const Operand &address = d.operand(1);
  if (!d.take("parity") || !d.take("acquire") || !d.take("cluster") ||
      address.kind != Operand::Address || d.immediate(2) != 0)
    d.reject();
  Operand base{Operand::Scalar, address.word, false, 0, {}};
  d.instruction.flow = Flow::MBarrierWait;
  d.instruction.mbarrier = {
      d.sourceRow(base, d.registerBits(base) == 32 ? 32 : 64)};
  d.instruction.target = address.offset;
  d.map(
      d.result<bool>(), [](uint32_t) { return true; }, d.instruction.mbarrier);
}

static void decodeMBarrier(Decoder &d) {
  d.requireTarget(90);
  d.instruction.kind = InstructionClass::Barrier;
  if (takeSpace(d) != Space::Shared || !d.take("b64"))
    d.reject();
  if (d.take("try_wait"))
    return decodeTryWait(d);
  bool arrives = d.take("arrive");
  if (arrives ? !d.take("expect_tx") || d.operand(0).word != "_"
              : !d.take("init"))
    d.reject();
  Address barrier = decodeAddress(d, arrives ? 1 : 0, Space::Shared);
  Reg<uint32_t> count = d.source<uint32_t>(arrives ? 2 : 1);
  auto act = arrives ? &MBarriers::arrive : &MBarriers::initialise;
  d.emit([=](Warp &warp, Mask lanes) {
    const Row *rows = warp.rows();
    forEachLane(lanes, [&](unsigned lane) {
      (warp.cluster.mbarriers.*act)(warp, lane, barrier.locate(rows, lane),
                                    readLane(rows, count, lane));
    });
  });
}

static void decodeFence(Decoder &d) {
  d.requireTarget(90);
  d.instruction.kind = InstructionClass::Barrier;
  if (!d.take("mbarrier_init") || !d.take("release") || !d.take("cluster"))
    d.reject();
  d.emit([](Warp &warp, Mask lanes) {
    warp.cluster.mbarriers.fence(warp, lanes);
  });
}

/// A policy is a hint, whose bits mean nothing to a kernel.
static void decodeCreatePolicy(Decoder &d) {
  d.requireTarget(80);
  if (!d.take("fractional") || !d.take("b64") ||
      d.takeAny({"L2::evict_last", "L2::evict_normal", "L2::evict_first",
                 "L2::evict_unchanged"})
          .empty())
    d.reject();
  if (d.operandCount() > 1)
    d.operand(1);
  d.copy(d.result<uint64_t>().row, d.symbols.constant(0), 64);
}

bool cudasim::decodeMemoryOp(Decoder &d) {
  if (d.opcode == "st" && d.take("async"))
    decodeAsyncStore(d);
  else if (d.opcode == "mbarrier")
    decodeMBarrier(d);
  else if (d.opcode == "fence")
    decodeFence(d);
  else if (d.isAnyOf({"ld", "st"}))
    decodeTransfer(d, d.opcode == "ld");
  else if (d.opcode == "cvta")
    decodeConvertAddress(d);
  else if (d.opcode == "mapa")
    decodeMapAddress(d);
  else if (d.opcode == "createpolicy")
    decodeCreatePolicy(d);
  else
    return false;
  return true;
}
