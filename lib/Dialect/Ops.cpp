// The generated ops, and the verifiers of those on tensors and in loops.

#include "softmax/Dialect/Axes.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::softmax;

using Operands = ArrayRef<OpAsmParser::UnresolvedOperand>;

/// `online` spells only its score's type, which all other values share.
static ParseResult parseTypeOfEach(OpAsmParser &, Type score, Operands weights,
                                   SmallVectorImpl<Type> &weightTypes,
                                   Type &max, SmallVectorImpl<Type> &sums) {
  max = score;
  weightTypes.assign(weights.size(), score);
  sums.assign(weights.size(), score);
  return success();
}

static void printTypeOfEach(OpAsmPrinter &, Operation *, Type, ValueRange,
                            TypeRange, Type, TypeRange) {}

static ParseResult parseStateType(OpAsmParser &parser, Operands state,
                                  SmallVectorImpl<Type> &lhs,
                                  SmallVectorImpl<Type> &rhs,
                                  SmallVectorImpl<Type> &merged) {
  if (parser.parseTypeList(lhs))
    return failure();
  if (lhs.size() == 1)
    lhs.assign(state.size(), Type(lhs.front()));
  rhs.assign(lhs.begin(), lhs.end());
  merged.assign(lhs.begin(), lhs.end());
  return success();
}

static void printStateType(OpAsmPrinter &printer, Operation *, ValueRange,
                           TypeRange lhs, TypeRange, TypeRange) {
  llvm::interleaveComma(llvm::all_equal(lhs) ? lhs.take_front(1) : lhs,
                        printer);
}

/// `offer` spells only the types of its lists.
static ParseResult
parseElementTypes(OpAsmParser &, Type list,
                  std::optional<OpAsmParser::UnresolvedOperand> given,
                  Type &value, Type &floor) {
  value = getElementTypeOrSelf(list);
  floor = given ? value : nullptr;
  return success();
}

static void printElementTypes(OpAsmPrinter &, Operation *, Type, Value, Type,
                              Type) {}

#define GET_OP_CLASSES
#include "softmax/Dialect/Ops.cpp.inc"

//===----------------------------------------------------------------------===//
// Ops on tensors
//===----------------------------------------------------------------------===//

template <typename Op>
static LogicalResult verifyOneLineOp(Op op) {
  int64_t rank = op.getType().getRank();
  if (rank < 1 || rank > kMaxRank)
    return op.emitOpError() << "needs a tensor of rank 1 to " << kMaxRank
                            << ", but the rank is " << rank;
  if (op.getAxis() < -rank || op.getAxis() >= rank)
    return op.emitOpError()
           << "has axis " << op.getAxis() << ", but a tensor of rank " << rank
           << " has axes " << -rank << " to " << rank - 1;
  return success();
}

template <typename Op>
static unsigned dimensionOf(Op op) {
  return op.getAxis() + (op.getAxis() < 0 ? op.getType().getRank() : 0);
}

LogicalResult SoftmaxOp::verify() { return verifyOneLineOp(*this); }
LogicalResult LogSoftmaxOp::verify() { return verifyOneLineOp(*this); }
unsigned SoftmaxOp::getDimension() { return dimensionOf(*this); }
unsigned LogSoftmaxOp::getDimension() { return dimensionOf(*this); }

LogicalResult RequireOp::canonicalize(RequireOp op, PatternRewriter &rewriter) {
  if (!matchPattern(op.getCondition(), m_One()))
    return failure();
  rewriter.eraseOp(op);
  return success();
}

//===----------------------------------------------------------------------===//
// Ops in loops
//===----------------------------------------------------------------------===//

static SmallVector<Type> getLaunchArgumentTypes(MLIRContext *context) {
  Type index = IndexType::get(context);
  return {index, index, index,
          MemRefType::get(ShapedType::kDynamic, IntegerType::get(context, 8))};
}

void LaunchOp::build(OpBuilder &builder, OperationState &state, Value units,
                     Value cost, Value scratch, int64_t threads,
                     int64_t cluster) {
  state.addOperands({units, cost, scratch});
  auto &properties = state.getOrAddProperties<Properties>();
  properties.threads = builder.getI64IntegerAttr(threads);
  properties.cluster = builder.getI64IntegerAttr(cluster);

  OpBuilder::InsertionGuard guard(builder);
  SmallVector<Type> types = getLaunchArgumentTypes(builder.getContext());
  builder.createBlock(state.addRegion(), {}, types,
                      SmallVector<Location>(types.size(), state.location));
  YieldOp::create(builder, state.location);
}

LogicalResult LaunchOp::verifyRegions() {
  SmallVector<Type> types = getLaunchArgumentTypes(getContext());
  if (!llvm::equal(getBody()->getArgumentTypes(), types))
    return emitOpError() << "needs a body whose arguments are " << types;
  if ((*this)->getParentOfType<LaunchOp>())
    return emitOpError("cannot stand inside another launch");
  bool hasProducts = false;
  getRegion().walk([&](RangeOp range) {
    hasProducts |= getTiling(range).products && getTiling(range).block != 0;
  });
  WalkResult result = getRegion().walk([&](Operation *op) -> WalkResult {
    Value axis = getDefinedAxis(op);
    if (isa<RangeOp>(op) && hasProducts && getTiling(axis).block == 0 &&
        getTiling(axis).capacity == 0 && !getTiling(axis).unrolled &&
        findVarying(axis).size() > 1)
      return op->emitOpError("needs a 'block' or a 'capacity', as tiled "
                             "products keep a value for each index");
    return axis ? verifyUsesOfAxis(axis) : success();
  });
  return failure(result.wasInterrupted());
}

void LaunchOp::getAsmBlockArgumentNames(Region &region,
                                        OpAsmSetValueNameFn setName) {
  for (auto [argument, name] :
       llvm::zip(region.getArguments(),
                 std::array<StringRef, 4>{"first", "end", "worker", "scratch"}))
    setName(argument, name);
}

LogicalResult MergeOp::verify() {
  if (getLhs().size() < 2 || getLhs().size() * 2 != getNumOperands() ||
      getLhs().size() != getNumResults())
    return emitOpError("needs states of equal size: a base and at least one "
                       "sum");
  Type base = getLhs().front().getType();
  auto suitsBase = [&](Type type) {
    return type == base || getElementTypeOrSelf(type) == base;
  };
  if (!llvm::all_of(getResultTypes(), suitsBase) ||
      !llvm::equal(getLhs().getTypes(), getResultTypes()) ||
      !llvm::equal(getRhs().getTypes(), getResultTypes()))
    return emitOpError("needs one type for all operands and results, but for "
                       "sums that are vectors of a scalar base's type");
  return success();
}

LogicalResult AllReduceOp::verifyRegions() {
  SmallVector<Type> twoTuples(getResultTypes());
  llvm::append_range(twoTuples, getResultTypes());
  Block &body = getRegion().front();
  auto yield = dyn_cast<YieldOp>(body.getTerminator());
  if (!yield || !llvm::equal(body.getArgumentTypes(), twoTuples) ||
      !llvm::equal(yield.getOperandTypes(), getResultTypes()))
    return emitOpError() << "needs a region from two tuples to one, each of "
                         << getResultTypes();
  auto launch = (*this)->getParentOfType<LaunchOp>();
  if (!launch)
    return emitOpError("must stand inside a 'softmax.launch'");
  uint64_t available = launch.getThreads() * launch.getCluster();
  if (getWorkers() > available / getStride() && !(*this)->hasAttr(kInLanes))
    return emitOpError() << "spans more workers than the " << available
                         << " of its launch";
  return success();
}
