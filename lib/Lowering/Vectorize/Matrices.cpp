#include "Vectorize/Matrices.h"

#include "Support/Buffers.h"
#include "Vectorize/Staging.h"
#include "softmax/Schedule/Products.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::softmax;

namespace {
/// The product of all rows with 16 columns. A thread's tiles of rows, and those
/// of any columns, go two to a matrix.
class MatrixProduct {
public:
  MatrixProduct(CodeBuilder &b, const Grid &grid, Evaluator &evaluator,
                Operation *op, const Point &point);
  void build();

private:
  Value toWord(Value pair) {
    return b.lane(b.fold<vector::BitCastOp>(VectorType::get(1, word), pair), 0);
  }
  Value gather(ValueRange values) {
    return vector::FromElementsOp::create(
        b, withLanes(values.front().getType(), values.size()), values);
  }
  /// Of the sums with that number.
  Point locate(size_t number, unsigned row) const {
    return {{rows, number / 2 * 2 + row}, {columns, firstTile + number % 2}};
  }
  Values buildStart();
  Value maskPair(Value pair, const Point &at);
  Values splitPair(const Point &at, bool marks);
  SmallVector<Value> buildLeft(unsigned matrix, unsigned step, bool marks);
  Values loadRight(unsigned step);
  Values takeOutNonFinite(Values &words);
  void add(Values &sums, unsigned matrix, Value left, const Values &right);

  CodeBuilder &b;
  const Grid &grid;
  Evaluator &evaluator;
  Operation *op;
  ContractOp contract;
  LoadOp staged;
  Type half, word;
  /// `rows` is null if the left factor is the same for all.
  Value summed, columns, rows;
  unsigned firstTile, matrices = 1;
};
} // namespace

MatrixProduct::MatrixProduct(CodeBuilder &b, const Grid &grid,
                             Evaluator &evaluator, Operation *op,
                             const Point &point)
    : b(b), grid(grid), evaluator(evaluator), op(op),
      contract(getMatrixProduct(op, grid.variance)),
      staged(getStagedFactor(contract)), half(staged.getType()),
      word(b.getI32Type()), summed(contract.getAxis()) {
  for (Value axis : grid.variance.axesOf(contract.getResult()))
    (isRows(axis) ? rows : columns) = axis;
  firstTile = Grid::getNumber(columns, point) / 2 * 2;
  if (rows)
    matrices = grid.getWindow(rows).tiles.size() / 2;
}

/// Terms that do not exist have a right factor of 0, but this one may be NaN.
Value MatrixProduct::maskPair(Value pair, const Point &at) {
  const Tile &tile = grid.getTile(summed, at);
  Value exists = tile.lanes ? tile.getLaneMask(b) : tile.active;
  return b.select(contract->hasAttr(kPadded) ? nullptr : exists,
                  b.spread(pair, 2), b.real(0, getElementTypeOrSelf(pair)));
}

/// A left factor that 16 bits do not hold is the sum of a high and a low half.
/// With `marks`, the last word is 0 only where the factor is.
Values MatrixProduct::splitPair(const Point &at, bool marks) {
  Value lhs = contract.getLhs();
  if (matchPattern(lhs, m_AnyZeroFloat()))
    return {b.integer(0, word)};
  if (Value own = getWidenedHalf(lhs); own && own.getType() == half)
    return {toWord(maskPair(evaluator.get(own, at), at))};
  Value pair = maskPair(evaluator.get(lhs, at), at);
  if (marks)
    pair = arith::UIToFPOp::create(
        b, pair.getType(), b.negate(b.equal(pair, b.real(0, pair.getType()))));
  Value high = b.fold<arith::TruncFOp>(withLanes(half, 2), pair);
  Value rest = b.sub(pair, arith::ExtFOp::create(b, pair.getType(), high));
  return {toWord(b.fold<arith::TruncFOp>(high.getType(), rest)), toWord(high)};
}

/// The fragments of the low halves, if there are any, and then of the high.
SmallVector<Value> MatrixProduct::buildLeft(unsigned matrix, unsigned step,
                                            bool marks) {
  SmallVector<Values> parts;
  for (unsigned tile = 0; tile < 4; ++tile) {
    Values words = splitPair(
        {{rows, 2 * matrix + tile % 2}, {summed, 2 * step + tile / 2}}, marks);
    parts.resize(words.size());
    for (auto [part, each] : llvm::zip(parts, words))
      part.push_back(each);
  }
  return llvm::map_to_vector(parts,
                             [&](const Values &part) { return gather(part); });
}

/// Two words for each of the two tiles of columns.
Values MatrixProduct::loadRight(unsigned step) {
  Value lane = b.rem(contract->getParentOfType<LaunchOp>().getWorker(), kWarp);
  std::array<Value, 2> halves{b.div(lane, 16), b.rem(b.div(lane, 8), 2)};
  std::array<int64_t, 2> squares{firstTile / 2, step};
  bool transposes = staged.getIndices().back() != summed;
  // Each thread's part of the offset is the same for all squares.
  Value buffer = staged.getBuffer();
  Value own =
      locateStaged(b, buffer, evaluator.get(staged.getIndices().front()),
                   b.add(b.mul(halves[transposes], 8), b.rem(lane, 8)),
                   b.mul(halves[!transposes], 8));
  Value square = locateStaged(b, buffer, b.index(0),
                              b.index(squares[transposes] * kMatrixSize),
                              b.index(squares[!transposes] * kMatrixSize));
  Value words = LoadMatricesOp::create(b, evaluator.getMemory(buffer).flat,
                                       b.add(own, square), transposes);
  return {b.lane(words, 0), b.lane(words, 1), b.lane(words, 2),
          b.lane(words, 3)};
}

/// Makes each infinity or NaN 0, and gives words that are 2 there and else 0.
Values MatrixProduct::takeOutNonFinite(Values &words) {
  auto twice = [&](int64_t bits) {
    return b.integer(static_cast<int32_t>(bits * 0x10001), word);
  };
  auto shift = [&](Value value, int64_t bits) {
    return b.binary<arith::ShRUIOp>(value, b.integer(bits, word));
  };
  int64_t unit = half.isF16() ? 0x400 : 0x80;
  Values marks;
  for (Value &each : words) {
    // An exponent of all ones carries into the sign.
    Value signs = b.both(b.add(b.both(each, twice(0x8000 - unit)), twice(unit)),
                         twice(0x8000));
    marks.push_back(shift(signs, 1));
    each = b.both(each, b.binary<arith::XOrIOp>(b.sub(signs, shift(signs, 15)),
                                                twice(0xffff)));
  }
  return marks;
}

void MatrixProduct::add(Values &sums, unsigned matrix, Value left,
                        const Values &right) {
  for (unsigned tile = 0; tile < 2; ++tile) {
    Value &sum = sums[2 * matrix + tile];
    sum = MmaOp::create(
        b, half, left, gather(ArrayRef(right).slice(size_t(2) * tile, 2)), sum);
  }
}

Values MatrixProduct::buildStart() {
  Values sums(size_t(2) * matrices,
              b.real(0, withLanes(contract.getType(), 4)));
  if (op == contract)
    return sums;
  Value start = op->getOperand(op->getOperand(0) == contract ? 1 : 0);
  for (auto [number, sum] : llvm::enumerate(sums)) {
    Values lanes;
    for (unsigned row : {0, 1}) {
      Value pair =
          b.spread(evaluator.get(start, locate(number, rows ? row : 0)), 2);
      lanes.append({b.lane(pair, 0), b.lane(pair, 1)});
    }
    sum = gather(lanes);
  }
  return sums;
}

/// To skip zeros, a second product finds where any other left factor meets a
/// right one that is not finite.
void MatrixProduct::build() {
  bool skipsZeros = contract->hasAttr(kSkipsZeros);
  Value zeros = b.real(0, withLanes(contract.getType(), 4));
  Values sums = buildStart(), hits(sums.size(), zeros);
  for (unsigned step = 0; step < grid.getWindow(summed).tiles.size() / 2;
       ++step) {
    Values right = loadRight(step);
    Values marks = skipsZeros ? takeOutNonFinite(right) : Values();
    for (unsigned matrix = 0; matrix < matrices; ++matrix) {
      for (Value left : buildLeft(matrix, step, /*marks=*/false))
        add(sums, matrix, left, right);
      if (skipsZeros)
        add(hits, matrix,
            b.both(buildLeft(matrix, step, /*marks=*/true).back(),
                   b.integer(0x7fff7fff, word)),
            marks);
    }
  }
  for (auto [number, sum] : llvm::enumerate(sums)) {
    if (skipsZeros)
      sum = b.select(b.less(zeros, hits[number]), b.real(NAN, zeros.getType()),
                     sum);
    for (unsigned row = 0; row < (rows ? 2 : 1); ++row)
      evaluator.define(
          op->getResult(0), locate(number, row),
          gather({b.lane(sum, 2L * row), b.lane(sum, 2L * row + 1)}));
  }
}

ContractOp softmax::getMatrixProduct(Operation *op, const Variance &variance) {
  auto contract = dyn_cast<ContractOp>(op);
  if (isa<arith::AddFOp>(op)) {
    contract = dyn_cast_or_null<ContractOp>(op->getPrevNode());
    if (!contract || !contract->hasAttr(kChained) || !contract->hasOneUse() ||
        *contract->user_begin() != op ||
        variance.axesOf(op->getResult(0)) !=
            variance.axesOf(contract.getResult()))
      return nullptr;
  }
  return contract && getStagedFactor(contract) ? contract : nullptr;
}

void softmax::multiplyMatrices(CodeBuilder &b, const Grid &grid,
                               Evaluator &evaluator, Operation *op,
                               const Point &point) {
  MatrixProduct(b, grid, evaluator, op, point).build();
}

static int64_t countAll(Value axis) {
  const Tiling &tiling = getTiling(axis);
  return tiling.block != 0 ? tiling.getBlockSpan() : countIndices(axis);
}

static LogicalResult verifyProduct(ContractOp contract,
                                   const Variance &variance) {
  auto fits = [&](Value axis) {
    return axis == contract.getAxis() ||
           (isRows(axis) && getTiling(axis).copies % 2 == 0);
  };
  ArrayRef<Value> axes = variance.axesOf(contract.getLhs());
  if (contract.getType().isF32() && !contract.getWhere() &&
      llvm::all_of(axes, fits) && llvm::count_if(axes, isRows) <= 1 &&
      llvm::is_contained(getStagedFactor(contract).getIndices(),
                         contract.getAxis()))
    return success();
  return contract.emitOpError(
      "needs a left factor of f32 with one axis of rows, "
      "a staged one that has the summed axis, and no 'where'");
}

LogicalResult softmax::verifyStaged(Operation *op, const Variance &variance) {
  if (auto contract = dyn_cast<ContractOp>(op))
    return verifyProduct(contract, variance);
  auto access = cast<AccessOpInterface>(op);
  auto type = cast<MemRefType>(access.getBuffer().getType());
  ValueRange indices = access.getIndices();
  bool isLoad = isa<LoadOp>(op);
  auto fits = [&](unsigned dim) {
    Value axis = indices[dim];
    return getRange(axis) && getTiling(axis).isFragments() &&
           isInRegisters(axis) && countAll(axis) <= type.getDimSize(dim) &&
           (isLoad ? isColumns(axis) && countAll(axis) % kMatrixSize == 0
                   : getTiling(axis).block == 0 &&
                         getTiling(axis).lanes ==
                             (dim == 1 ? 1 : kCopiedElements));
  };
  if (!isa<Float16Type, BFloat16Type>(type.getElementType()) ||
      !isPrivate(access.getBuffer()) || type.getRank() != 3 ||
      !type.hasStaticShape() || type.getDimSize(2) % kMatrixSize != 0 ||
      !variance.axesOf(indices[0]).empty() || !fits(1) || !fits(2) ||
      indices[1] == indices[2])
    return op->emitOpError("is staged, so it needs 16-bit floats in scratch, a "
                           "stage, and two axes of fragments that fit there");
  for (Operation *extension : op->getUsers())
    if (!isa<arith::ExtFOp>(extension) ||
        llvm::any_of(extension->getUses(), [&](OpOperand &use) {
          return !isa<ContractOp>(use.getOwner()) ||
                 use.getOperandNumber() != 1 ||
                 use.getOwner()->getBlock() != op->getBlock();
        }))
      return op->emitOpError("is staged, so it can only be the right factor of "
                             "products beside it");
  return success();
}
