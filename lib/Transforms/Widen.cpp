// Computes f16 and bf16 kernels in f32.

#include "KernelRewriter.h"
#include "softmax/Transforms/Passes.h"

#include "mlir/IR/Matchers.h"

namespace mlir::softmax {
#define GEN_PASS_DEF_WIDENPASS
#include "softmax/Transforms/Passes.h.inc"
} // namespace mlir::softmax

using namespace mlir;
using namespace mlir::softmax;

static bool isHalf(Type type) { return type.isF16() || type.isBF16(); }

static bool touchesHalf(Operation &op) {
  return llvm::any_of(op.getOperandTypes(), isHalf) ||
         llvm::any_of(op.getResultTypes(), isHalf);
}

/// Whether the result of `op` in f32 is a value of its 16-bit type already.
static bool isExact(Operation &op) {
  return isa<arith::SelectOp, arith::NegFOp, arith::MaximumFOp,
             arith::MinimumFOp, arith::MaxNumFOp, arith::MinNumFOp,
             math::AbsFOp, DetachOp>(op);
}

static bool mayStayUnrounded(Operation *op) {
  auto product = dyn_cast<arith::MulFOp>(op);
  return product && isNarrowTerm(product) &&
         bitEnumContainsAll(product.getFastmath(),
                            arith::FastMathFlags::contract);
}

namespace {
/// Gives each op f32 operands and results. A `truncf` after it stands for the
/// old result, and later ops either extend that or reach past it.
class Widener {
public:
  explicit Widener(KernelOp kernel) : builder(kernel) {}
  void run();

private:
  void widenOp(Operation &op, bool staysWide);
  Value widen(Value half);

  KernelRewriter builder;
  DenseMap<Value, Value> unrounded;
};
} // namespace

Value Widener::widen(Value half) {
  if (Value wide = unrounded.lookup(half))
    return wide;
  FloatAttr constant;
  if (matchPattern(half, m_Constant(&constant)))
    return builder.constant(builder.getF32Type(), constant.getValueAsDouble());
  return builder.convert(half, builder.getF32Type());
}

void Widener::widenOp(Operation &op, bool staysWide) {
  builder.setLoc(op.getLoc());
  builder.setInsertionPoint(&op);
  if (auto extend = dyn_cast<arith::ExtFOp>(op))
    return extend.replaceAllUsesWith(
        builder.convert(widen(extend.getIn()), extend.getType()));

  for (OpOperand &operand : op.getOpOperands())
    if (isHalf(operand.get().getType()))
      operand.set(widen(operand.get()));
  builder.setInsertionPointAfter(&op);
  for (Value result : op.getResults()) {
    Type declared = result.getType();
    if (!isHalf(declared))
      continue;
    result.setType(builder.getF32Type());
    Value rounded = builder.convert(result, declared);
    result.replaceAllUsesExcept(rounded, rounded.getDefiningOp());
    if (staysWide)
      unrounded[rounded] = result;
  }
}

void Widener::run() {
  Block *body = builder.getKernel().getBody();
  SmallVector<Operation *> ops(
      llvm::make_pointer_range(body->without_terminator()));
  DenseSet<Operation *> carried;
  for (Operation *op : ops)
    if (isa<CollectiveOpInterface, math::ExpOp>(op) || mayStayUnrounded(op) ||
        llvm::any_of(op->getOperands(), [&](Value operand) {
          return carried.contains(operand.getDefiningOp());
        }))
      carried.insert(op);
  for (Operation *op : ops)
    if (touchesHalf(*op) &&
        !isa<arith::ConstantOp, arith::TruncFOp, arith::BitcastOp>(op))
      widenOp(*op, carried.contains(op) || isExact(*op));
  builder.tidy();
}

namespace {
struct Widen : softmax::impl::WidenPassBase<Widen> {
  void runOnOperation() override {
    getOperation()->walk([](KernelOp kernel) {
      if (llvm::any_of(*kernel.getBody(), touchesHalf))
        Widener(kernel).run();
    });
  }
};
} // namespace
