#include "SoftmaxToCPU/Avx512.h"

#include "Support/MathPatterns.h"
#include "softmax/Dialect/Ops.h"
#include "softmax/Support/CodeBuilder.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;

static constexpr int64_t kLanes = 16;
/// A table in two registers has 2^5 entries.
static constexpr int kTableBits = 5;
/// As the instructions encode them. The first also asks for no exceptions.
static constexpr int kRoundDown = 9, kCurrentRounding = 4;

/// The result has the first operand's type.
static Value callIntrinsic(CodeBuilder &b, StringRef name,
                           ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(b, operands.front().getType(),
                                       b.getStringAttr("llvm.x86." + name),
                                       operands)
      .getResult(0);
}

/// Applies `build` to each register's worth of lanes, and joins the results.
static Value mapRegisters(CodeBuilder &b, ValueRange operands,
                          function_ref<Value(const Values &)> build) {
  Value all = operands.front();
  for (int64_t first = 0; first < lanesOf(all); first += kLanes) {
    Values parts = llvm::map_to_vector<4>(
        operands, [&](Value whole) { return b.lanes(whole, first, kLanes); });
    all = b.fold<vector::InsertStridedSliceOp>(
        build(parts), all, ArrayRef(first), ArrayRef<int64_t>(1));
  }
  return all;
}

/// 2^(j/32), for the 16 values of j from `first` on.
static Value buildPowers(CodeBuilder &b, int first) {
  std::array<float, kLanes> powers{};
  for (int lane = 0; lane < kLanes; ++lane)
    powers[lane] =
        static_cast<float>(std::exp2(std::ldexp(first + lane, -kTableBits)));
  return arith::ConstantOp::create(b, b.getF32VectorAttr(powers));
}

/// With u = n + j/32 + f, each part rounded down,
///
///   2^u = 2^n * 2^(j/32) * 2^f.
///
/// `vreduceps` gives f, which is 0 for an infinite u, and `vscalefps` applies n
/// whatever its size. So u needs no clamp.
static Value raiseTwo(CodeBuilder &b, Value u, uint64_t precision) {
  auto number = [&](double value) { return b.real(value, u.getType()); };
  auto word = [&](int value) { return b.integer(value, b.getI32Type()); };
  Value allLanes = b.integer(-1, b.getI16Type());
  Value f = callIntrinsic(b, "avx512.mask.reduce.ps.512",
                          {u, word(kTableBits << 4 | kRoundDown), u, allLanes,
                           word(kCurrentRounding)});
  // The sum's last place is worth 1/32, which leaves j in its low bits.
  Value j = callIntrinsic(
      b, "avx512.add.ps.512",
      {u, number(std::ldexp(1.5, 23 - kTableBits)), word(kRoundDown)});
  Value power = callIntrinsic(b, "avx512.vpermi2var.ps.512",
                              {buildPowers(b, 0), b.bitcast(j, b.getI32Type()),
                               buildPowers(b, kLanes)});
  // (2^f - 1) / f. These leave 2^f a relative error of 2^-14.6 and 2^-23.8.
  Value slope = precision <= 14
                    ? number(0.699395776)
                    : b.fma(f, number(0.242652699), number(0.693123758));
  power = b.fma(b.mul(power, f), slope, power);
  return callIntrinsic(b, "avx512.mask.scalef.ps.512",
                       {power, u, power, allLanes, word(kCurrentRounding)});
}

/// Narrow tiles are padded, so that a score's exponential is the same in all.
static LogicalResult decayByTable(DecayOp op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getType()).isF32())
    return failure();
  CodeBuilder b(op.getLoc(), rewriter);
  int64_t lanes = lanesOf(op), padded = llvm::alignTo(lanes, kLanes);
  Value u = b.spread(
      b.mul(op.getExponent(), b.real(llvm::numbers::log2e, op.getType())),
      padded);
  if (lanesOf(u) != padded)
    u = b.fold<vector::InsertStridedSliceOp>(
        u, b.real(0, withLanes(b.getF32Type(), padded)),
        ArrayRef<int64_t>(int64_t(0)), ArrayRef<int64_t>(1));
  Value power = mapRegisters(b, u, [&](const Values &part) {
    return raiseTwo(b, part.front(), op.getBits().value_or(64));
  });
  rewriter.replaceOp(
      op, isa<VectorType>(op.getType())
              ? b.fold<vector::ExtractStridedSliceOp>(power, 0, lanes, 1)
              : b.lane(power, 0));
  return success();
}

static LogicalResult useDotInstruction(DotOp op, PatternRewriter &rewriter) {
  if (lanesOf(op) % kLanes != 0)
    return failure();
  CodeBuilder b(op.getLoc(), rewriter);
  auto asPairs = [&](Value bits) -> Value {
    return vector::BitCastOp::create(
        b, VectorType::get(2 * kLanes, b.getBF16Type()), bits);
  };
  rewriter.replaceOp(
      op, mapRegisters(b, {op.getSum(), op.getLhs(), op.getRhs()},
                       [&](const Values &parts) {
                         return callIntrinsic(
                             b, "avx512bf16.dpbf16ps.512",
                             {parts[0], asPairs(parts[1]), asPairs(parts[2])});
                       }));
  return success();
}

void softmax::populateAvx512Patterns(RewritePatternSet &patterns,
                                     const Machine &machine) {
  patterns.add(decayByTable, kTargetBenefit);
  if (machine.gainsFromPairs)
    patterns.add(useDotInstruction, kTargetBenefit);
}
