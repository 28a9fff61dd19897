// Each op is one instruction of sm_80. Upstream's `nvgpu` has such ops too, but
// cannot lower a product of bf16.

#include "SoftmaxToNVVM/Lowerings.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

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
      getAddress(b, op.getBuffer(), op.getOffset(), kSharedSpace), 4,
      op.getTransposed() ? NVVM::MMALayout::col : NVVM::MMALayout::row,
      b.getAttr<NVVM::LdStMatrixShapeAttr>(8, 8), NVVM::LdStMatrixEltType::B16);
  replaceByMembers(op, words, rewriter);
  return success();
}

/// What is staged is read once, so it bypasses the first-level cache.
static LogicalResult lowerCopy(CopyAsyncOp op, PatternRewriter &rewriter) {
  CodeBuilder b(op.getLoc(), rewriter);
  Value target = getAddress(b, op.getTarget(), op.getTo(), kSharedSpace);
  NVVM::CpAsyncOp::create(
      b, target, getAddress(b, op.getSource(), op.getFrom(), kGlobalSpace), 16,
      NVVM::LoadCacheModifierKind::CG, op.getBytes());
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

void softmax::populateTensorCorePatterns(RewritePatternSet &patterns) {
  patterns.add(lowerMma);
  patterns.add(lowerLoad);
  patterns.add(lowerCopy);
  patterns.add(lowerAwait);
}
