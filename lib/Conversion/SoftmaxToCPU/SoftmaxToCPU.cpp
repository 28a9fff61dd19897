#include "SoftmaxToCPU/Avx512.h"
#include "Support/MathPatterns.h"
#include "softmax/Conversion/Passes.h"
#include "softmax/Dialect/Ops.h"
#include "softmax/Lowering/Passes.h"
#include "softmax/Schedule/Machine.h"
#include "softmax/Support/CodeBuilder.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_CONVERTTOCPUPASS
#include "softmax/Conversion/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

static Type likeValue(Type element, Value value) {
  return withLanes(element, lanesOf(value));
}

/// A bf16 is the upper half of an f32.
static LogicalResult widenBF16(arith::ExtFOp op, PatternRewriter &rewriter) {
  if (!getElementTypeOrSelf(op.getIn()).isBF16())
    return failure();
  CodeBuilder b(op.getLoc(), rewriter);
  Value bits = arith::ExtUIOp::create(b, likeValue(b.getI32Type(), op),
                                      b.bitcast(op.getIn(), b.getI16Type()));
  Value wide =
      b.bitcast(b.binary<arith::ShLIOp>(bits, b.integer(16, bits.getType())),
                b.getF32Type());
  if (wide.getType() != op.getType())
    wide = arith::ExtFOp::create(b, op.getType(), wide);
  rewriter.replaceOp(op, wide);
  return success();
}

/// Gives bits whose upper half is the nearest bf16.
static Value roundTiesToEven(CodeBuilder &b, Value value) {
  Value bits = b.bitcast(value, b.getI32Type());
  auto number = [&](int64_t constant) {
    return b.integer(constant, bits.getType());
  };
  Value isOdd = b.both(b.binary<arith::ShRUIOp>(bits, number(16)), number(1));
  // Rounding could carry a NaN into the sign.
  return b.select(b.isNaN(value), number(0x7fff0000),
                  b.add(b.add(bits, 0x7fff), isOdd));
}

/// The same in two instructions, where ties do not matter. Adding half a unit
/// in the last place as a float leaves a NaN as it is.
static Value roundTiesAway(CodeBuilder &b, Value value) {
  Value bits = b.bitcast(value, b.getI32Type());
  Value power = b.bitcast(b.both(bits, b.integer(-0x800000, bits.getType())),
                          b.getF32Type());
  return b.bitcast(b.fma(power, b.real(0x1p-8, value.getType()), value),
                   b.getI32Type());
}

/// No instruction takes an f64 to 16 bits.
static LogicalResult narrowByWayOfF32(arith::TruncFOp op,
                                      PatternRewriter &rewriter) {
  Value value = op.getIn();
  if (!getElementTypeOrSelf(value).isF64() ||
      getElementTypeOrSelf(op.getType()).isF32())
    return failure();
  CodeBuilder b(op.getLoc(), rewriter);
  value = arith::TruncFOp::create(b, likeValue(b.getF32Type(), value), value);
  rewriter.replaceOpWithNewOp<arith::TruncFOp>(op, op.getType(), value);
  return success();
}

namespace {
/// `afn` marks a probability, whose ties and subnormal values are left open.
/// Only that can be left to the instruction, which takes those values for 0.
struct NarrowToBF16 : OpRewritePattern<arith::TruncFOp> {
  NarrowToBF16(MLIRContext *context, bool hasInstruction)
      : OpRewritePattern(context), hasInstruction(hasInstruction) {}

  LogicalResult matchAndRewrite(arith::TruncFOp op,
                                PatternRewriter &rewriter) const override {
    bool isProbability = op.getFastmath() == arith::FastMathFlags::afn;
    if (!getElementTypeOrSelf(op.getIn()).isF32() ||
        !getElementTypeOrSelf(op.getType()).isBF16() ||
        (isProbability && hasInstruction))
      return failure();
    CodeBuilder b(op.getLoc(), rewriter);
    Value bits =
        (isProbability ? roundTiesAway : roundTiesToEven)(b, op.getIn());
    Value upper = b.binary<arith::ShRUIOp>(bits, b.integer(16, bits.getType()));
    rewriter.replaceOp(
        op, b.bitcast(arith::TruncIOp::create(b, likeValue(b.getI16Type(), op),
                                              upper),
                      b.getBF16Type()));
    return success();
  }

  bool hasInstruction;
};
} // namespace

/// x86's max and min drop a NaN, and LLVM spends five instructions on putting
/// that and the sign of zero right. A true comparison is all ones, a NaN.
template <typename Op>
static LogicalResult keepNaNCheaply(Op op, PatternRewriter &rewriter) {
  if (!bitEnumContainsAll(op.getFastmath(), arith::FastMathFlags::nsz))
    return failure();
  CodeBuilder b(op.getLoc(), rewriter);
  Value lhs = op.getLhs(), rhs = op.getRhs();
  Type element = getElementTypeOrSelf(lhs);
  Type integer = b.getIntegerType(element.getIntOrFloatBitWidth());
  Value takesLeft = std::is_same_v<Op, arith::MaximumFOp> ? b.less(rhs, lhs)
                                                          : b.less(lhs, rhs);
  Value anyNaN =
      arith::ExtSIOp::create(b, likeValue(integer, lhs),
                             b.compare(arith::CmpFPredicate::UNO, lhs, rhs));
  rewriter.replaceOp(
      op, b.bitcast(b.either(b.bitcast(b.select(takesLeft, lhs, rhs), integer),
                             anyNaN),
                    element));
  return success();
}

/// Splits a mask into a condition on the whole tile, if it has one, and the
/// rest.
static std::pair<Value, Value> splitMask(Value mask) {
  auto getUniform = [](Value value) -> Value {
    auto spread = value.getDefiningOp<vector::BroadcastOp>();
    return spread && !isa<VectorType>(spread.getSourceType())
               ? spread.getSource()
               : nullptr;
  };
  if (auto both = mask.getDefiningOp<arith::AndIOp>())
    return {getUniform(both.getRhs()), both.getLhs()};
  return {getUniform(mask), nullptr};
}

/// A tile that may not exist is a branch. x86 builds such a mask lane by lane.
template <typename Op>
static LogicalResult branchOnUniformMask(Op op, PatternRewriter &rewriter) {
  Value condition, lanes;
  std::tie(condition, lanes) = splitMask(op.getMask());
  if (!condition)
    return failure();
  CodeBuilder b(op.getLoc(), rewriter);
  auto access = [&]() -> Operation * {
    if (!lanes) {
      if constexpr (std::is_same_v<Op, vector::MaskedLoadOp>)
        return vector::LoadOp::create(b, op.getType(), op.getBase(),
                                      op.getIndices());
      else
        return vector::StoreOp::create(b, op.getValueToStore(), op.getBase(),
                                       op.getIndices());
    }
    auto copy = cast<Op>(b.clone(*op));
    copy.getMaskMutable().assign(lanes);
    return copy;
  };
  if constexpr (std::is_same_v<Op, vector::MaskedLoadOp>) {
    rewriter.replaceOp(
        op, b.choose(
                condition, [&]() -> Value { return access()->getResult(0); },
                [&]() -> Value { return op.getPassThru(); }));
  } else {
    b.when(condition, access);
    rewriter.eraseOp(op);
  }
  return success();
}

/// Before AVX-512 a masked store is slow or missing. A row's tail has the same
/// length each time, so a branch for each bit of that length is well predicted.
static LogicalResult storeTailInPieces(vector::MaskedStoreOp op,
                                       PatternRewriter &rewriter) {
  auto mask = op.getMask().getDefiningOp<vector::CreateMaskOp>();
  Value rest = op.getValueToStore();
  int64_t lanes = lanesOf(rest);
  if (!mask || op.getIndices().size() != 1 || lanes == 1 ||
      !llvm::isPowerOf2_64(lanes))
    return failure();
  CodeBuilder b(op.getLoc(), rewriter);
  Value count = b.max(b.min(mask.getOperand(0), b.index(lanes)), b.index(0));
  Value offset = op.getIndices().front();
  for (int64_t piece = lanes; piece > 0; piece /= 2) {
    Value taken = b.binary<arith::AndIOp>(count, b.index(piece));
    Value stores = b.less(b.index(0), taken);
    Value low = vector::ExtractStridedSliceOp::create(b, rest, 0, piece, 1);
    b.when(stores,
           [&] { vector::StoreOp::create(b, low, op.getBase(), offset); });
    if (piece < lanes)
      rest = b.select(
          stores,
          vector::ExtractStridedSliceOp::create(b, rest, piece, piece, 1), low);
    offset = b.add(offset, taken);
  }
  rewriter.eraseOp(op);
  return success();
}

namespace {
struct ConvertToCPUPass
    : softmax::impl::ConvertToCPUPassBase<ConvertToCPUPass> {
  using Base::Base;

  void runOnOperation() override {
    llvm::Expected<Machine> machine = Machine::get("cpu", cpu);
    if (!machine) {
      emitError(getOperation()->getLoc(), toString(machine.takeError()));
      return signalPassFailure();
    }
    if (failed(verifyVectorized(getOperation())))
      return signalPassFailure();
    WalkResult launches =
        getOperation()->walk([](LaunchOp launch) -> WalkResult {
          if (launch.getThreads() * launch.getCluster() == 1)
            return success();
          return emitError(launch.getLoc(),
                           "a CPU needs a schedule whose 'workers', "
                           "'rows' and 'cluster' are 1");
        });

    RewritePatternSet patterns(&getContext());
    populateMathPatterns(patterns);
    patterns.add(branchOnUniformMask<vector::MaskedLoadOp>);
    patterns.add(branchOnUniformMask<vector::MaskedStoreOp>);
    if (machine->vectorBytes < 64)
      patterns.add(storeTailInPieces);
    else
      populateAvx512Patterns(patterns, *machine);
    patterns.add(widenBF16);
    patterns.add(narrowByWayOfF32);
    patterns.add<NarrowToBF16>(&getContext(), machine->roundsToBF16);
    if (machine->isX86()) {
      patterns.add(keepNaNCheaply<arith::MaximumFOp>);
      patterns.add(keepNaNCheaply<arith::MinimumFOp>);
    }
    if (launches.wasInterrupted() ||
        failed(applyPatternsGreedily(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};
} // namespace
