// Each op is one instruction of sm_80. Upstream's `nvgpu` has such ops too, but
// cannot lower a product of bf16.

#include "SoftmaxToNVVM/Lowerings.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::softmax;

static Values listLanes(CodeBuilder &b, Value vector) {
  Values lanes;
  for (int64_t lane = 0; lane < lanesOf(vector); ++lane)
    lanes.push_back(b.lane(vector, lane));
  return lanes;
}

/// NVVM gives four registers as a struct.
static Type getStructFor(Operation *op) {
  return LLVM::LLVMStructType::getLiteral(
      op->getContext(),
      SmallVector<Type>(4, getElementTypeOrSelf(op->getResult(0))));
}

static void replaceByMembers(Operation *op, Value registers,
                             PatternRewriter &rewriter) {
  Values lanes;
  for (int64_t lane = 0; lane < 4; ++lane)
    lanes.push_back(
        LLVM::ExtractValueOp::create(rewriter, op->getLoc(), registers, lane));
  rewriter.replaceOpWithNewOp<vector::FromElementsOp>(
      op, op->getResult(0).getType(), lanes);
}

/// Adds `count` times `bytes` to a pointer, term by term. LLVM can then hoist
/// the terms and factors that stay the same, and put a constant in the
/// instruction.
static Value advance(CodeBuilder &b, Value pointer, Value count, Value bytes) {
  if (auto sum = count.getDefiningOp<arith::AddIOp>())
    return advance(b, advance(b, pointer, sum.getLhs(), bytes), sum.getRhs(),
                   bytes);
  if (auto product = count.getDefiningOp<arith::MulIOp>())
    return advance(b, pointer, product.getLhs(),
                   b.mul(product.getRhs(), bytes));
  return LLVM::GEPOp::create(b, pointer.getType(), b.getI8Type(), pointer,
                             ValueRange(b.fold<arith::IndexCastOp>(
                                 b.getI64Type(), b.mul(count, bytes))));
}

static Value locate(CodeBuilder &b, Value flat, Value offset, unsigned space) {
  return advance(b, getAddress(b, flat, b.index(0), space), offset, b.index(2));
}

static LogicalResult lowerMma(MmaOp op, PatternRewriter &rewriter) {
  CodeBuilder b(op.getLoc(), rewriter);
  bool isF16 = op.getElement().isF16();
  auto listFactor = [&](Value words) {
    Values lanes = listLanes(b, words);
    for (Value &lane : lanes)
      if (isF16)
        lane = LLVM::BitcastOp::create(b, withLanes(op.getElement(), 2), lane);
    return lanes;
  };
  Values lhs = listFactor(op.getLhs()), rhs = listFactor(op.getRhs());
  NVVM::MMATypes type = isF16 ? NVVM::MMATypes::f16 : NVVM::MMATypes::bf16;
  Value sums = NVVM::MmaOp::create(
      b, getStructFor(op), lhs, rhs, listLanes(b, op.getSums()), {16, 8, 16},
      std::nullopt, std::nullopt, std::array{type, type},
      std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
  replaceByMembers(op, sums, rewriter);
  return success();
}

static LogicalResult lowerLoad(LoadMatricesOp op, PatternRewriter &rewriter) {
  CodeBuilder b(op.getLoc(), rewriter);
  Value words = NVVM::LdMatrixOp::create(
      b, getStructFor(op),
      locate(b, op.getBuffer(), op.getOffset(), kSharedSpace), 4,
      op.getTransposed() ? NVVM::MMALayout::col : NVVM::MMALayout::row,
      b.getAttr<NVVM::LdStMatrixShapeAttr>(8, 8), NVVM::LdStMatrixEltType::B16);
  replaceByMembers(op, words, rewriter);
  return success();
}

/// What is staged is read once, so it bypasses the first-level cache.
static LogicalResult lowerCopy(CopyAsyncOp op, PatternRewriter &rewriter) {
  CodeBuilder b(op.getLoc(), rewriter);
  Value target = locate(b, op.getTarget(), op.getTo(), kSharedSpace);
  NVVM::CpAsyncOp::create(b, target,
                          locate(b, op.getSource(), op.getFrom(), kGlobalSpace),
                          16, NVVM::LoadCacheModifierKind::CG, op.getBytes());
  rewriter.eraseOp(op);
  return success();
}

static LogicalResult lowerAwait(AwaitOp op, PatternRewriter &rewriter) {
  CodeBuilder b(op.getLoc(), rewriter);
  NVVM::CpAsyncCommitGroupOp::create(b);
  NVVM::CpAsyncWaitGroupOp::create(b, op.getPending());
  rewriter.replaceOpWithNewOp<gpu::BarrierOp>(op);
  return success();
}

/// LLVM would take a select before it apart, and round each lane by itself.
static LogicalResult roundPair(arith::TruncFOp op, PatternRewriter &rewriter) {
  if (op.getIn().getType() != withLanes(rewriter.getF32Type(), 2) ||
      !getElementTypeOrSelf(op.getType()).isBF16() || op.getRoundingmode())
    return failure();
  CodeBuilder b(op.getLoc(), rewriter);
  Values lanes = listLanes(b, op.getIn());
  rewriter.replaceOpWithNewOp<NVVM::ConvertF32x2ToBF16x2Op>(
      op, op.getType(), lanes[1], lanes[0], Value(), NVVM::FPRoundingMode::RN);
  return success();
}

/// LLVM would give each use of a sweep's counter a 64-bit counter of its own,
/// even where that use is rare.
static LogicalResult hideCounter(arith::IndexCastUIOp op,
                                 PatternRewriter &rewriter) {
  if (!scf::getForInductionVarOwner(op.getIn()) ||
      !op.getIn().getType().isInteger(32))
    return failure();
  Value hidden = LLVM::InlineAsmOp::create(
                     rewriter, op.getLoc(), op.getIn().getType(), op.getIn(),
                     "mov.b32 $0, $1;", "=r,r",
                     /*has_side_effects=*/false, /*is_align_stack=*/false,
                     LLVM::TailCallKind::None, nullptr, nullptr)
                     .getRes();
  rewriter.modifyOpInPlace(op, [&] { op.getInMutable().set(hidden); });
  return success();
}

void softmax::populateTensorCorePatterns(RewritePatternSet &patterns) {
  patterns.add(hideCounter);
  patterns.add(roundPair);
  patterns.add(lowerMma);
  patterns.add(lowerLoad);
  patterns.add(lowerCopy);
  patterns.add(lowerAwait);
}

/// ptxas starts loads, and the products that they feed, until it runs out of
/// registers, and then spills a few. It moves nothing across a `pmevent`, which
/// only a profiler notices.
void softmax::paceMatrixLoads(gpu::GPUFuncOp kernel, uint64_t pace) {
  kernel.walk([&](Block *block) {
    for (auto [number, load] : llvm::enumerate(block->getOps<LoadMatricesOp>()))
      if (CodeBuilder b(load); number > 0 && number % pace == 0)
        NVVM::PMEventOp::create(b, nullptr, b.getI32IntegerAttr(0));
  });
}
