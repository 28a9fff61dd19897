#include "KernelToLoops/Panel.h"

#include "softmax/Schedule/Legality.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::softmax;

/// Columns move four at a time, as every SIMD unit shuffles fours cheaply.
static constexpr int64_t kQuad = 4;
/// All panels of a kernel stay within this much of the stack.
static constexpr int64_t kMostPanelBytes = 256 << 10;

/// Transposes each square of four lanes in four vectors.
static Values transposeQuads(CodeBuilder &b, const Values &vectors) {
  auto shuffle = [&](Value lhs, Value rhs,
                     std::array<int64_t, kQuad> pattern) -> Value {
    SmallVector<int64_t> mask;
    for (int64_t quad = 0; quad < lanesOf(lhs); quad += kQuad)
      for (int64_t source : pattern)
        mask.push_back(quad + source % kQuad + source / kQuad * lanesOf(lhs));
    return vector::ShuffleOp::create(b, lhs, rhs, mask);
  };
  Values columns;
  for (auto half : {std::array<int64_t, kQuad>{0, 4, 1, 5}, {2, 6, 3, 7}}) {
    Value upper = shuffle(vectors[0], vectors[1], half);
    Value lower = shuffle(vectors[2], vectors[3], half);
    columns.push_back(shuffle(upper, lower, {0, 1, 4, 5}));
    columns.push_back(shuffle(upper, lower, {2, 3, 6, 7}));
  }
  return columns;
}

static Value concatenate(CodeBuilder &b, ArrayRef<Value> vectors) {
  if (vectors.size() == 1)
    return vectors.front();
  Value low = concatenate(b, vectors.take_front(vectors.size() / 2));
  Value high = concatenate(b, vectors.drop_front(vectors.size() / 2));
  return vector::ShuffleOp::create(
      b, low, high, llvm::to_vector(llvm::seq(2 * lanesOf(low))));
}

Panels::Panels(Scope &row)
    : row(row), emission(row.getEmission()), b(emission.b) {
  const Schedule &schedule = emission.schedule;
  int64_t longest = schedule.getLongestRow();
  if (!schedule.isAcross() || schedule.simd < kQuad || longest == 0 ||
      schedule.depth != 0 || schedule.width % schedule.simd != 0 ||
      !Freedom(emission.kernel, emission.analysis).peeling)
    return;

  Position firstColumn(b.index(0));
  auto start = [&](unsigned axis) -> const Position & {
    return axis == *emission.rowAxis ? firstColumn : row.getPosition(axis);
  };
  int64_t room = kMostPanelBytes;
  for (auto [number, buffer] : llvm::enumerate(emission.buffers)) {
    AxisSet axes = AxisSet::of(buffer.getMap());
    int64_t bytes =
        longest * schedule.width * getByteSize(buffer.getElementType());
    if (!buffer.isContiguousAlong(*emission.rowAxis) ||
        !axes.contains(schedule.across) || !hasEvenSteps(buffer.getMap()) ||
        bytes > room ||
        !(emission.batchAxes | AxisSet::of(*emission.rowAxis)).contains(axes))
      continue;
    room -= bytes;
    replaced.emplace_back(number, buffer);
    buffer =
        buffer.makePanel(b, *emission.rowAxis, longest, schedule.across, start);
    if (number < emission.kernel.getInputs().size())
      copy(replaced.back().second, buffer, /*fromPanel=*/false);
  }
}

Panels::~Panels() {
  for (auto &[number, original] : replaced) {
    if (number >= emission.kernel.getInputs().size())
      copy(emission.buffers[number], original, /*fromPanel=*/true);
    emission.buffers[number] = original;
  }
}

/// Takes one vector's worth of rows at a time. The last few columns, and the
/// last few rows, move lane by lane.
void Panels::copy(const Buffer &from, const Buffer &to, bool fromPanel) {
  unsigned across = emission.schedule.across, along = *emission.rowAxis;
  int64_t simd = emission.schedule.simd;
  const Position &tile = row.getPosition(across);
  Value rowsEnd =
      b.add(tile.index, tile.lanes ? tile.lanes : b.index(tile.width));
  Value length = emission.extents[along];

  Position rows, columns;
  auto lookup = [&](unsigned axis) -> const Position & {
    return axis == across  ? rows
           : axis == along ? columns
                           : row.getPosition(axis);
  };
  b.loop(tile.index, rowsEnd, b.index(simd), {},
         [&](Value firstRow, const Values &) {
           Position group(firstRow, simd);
           group.lanes = b.sub(rowsEnd, firstRow);
           Value quadsEnd =
               b.select(b.less(group.lanes, b.index(simd)), b.index(0),
                        b.sub(length, b.rem(length, kQuad)));
           auto atColumn = [&](Value column) {
             rows = group;
             columns = Position(column);
           };
           auto atQuadOfRow = [&](int64_t lane, Value column) {
             rows = Position(b.add(firstRow, lane));
             columns = Position(column, kQuad);
           };

           b.loop(b.index(0), quadsEnd, b.index(kQuad), {},
                  [&](Value column, const Values &) {
                    Values vectors;
                    for (int64_t member = 0; member < kQuad; ++member) {
                      Values pieces;
                      for (int64_t lane = member;
                           lane < (fromPanel ? kQuad : simd); lane += kQuad) {
                        fromPanel ? atColumn(b.add(column, member))
                                  : atQuadOfRow(lane, column);
                        pieces.push_back(from.loadBits(b, lookup));
                      }
                      vectors.push_back(concatenate(b, pieces));
                    }
                    vectors = transposeQuads(b, vectors);
                    for (int64_t lane = 0; lane < (fromPanel ? simd : kQuad);
                         ++lane) {
                      fromPanel ? atQuadOfRow(lane, column)
                                : atColumn(b.add(column, lane));
                      to.storeBits(b, lookup,
                                   fromPanel
                                       ? b.lanes(vectors[lane % kQuad],
                                                 lane / kQuad * kQuad, kQuad)
                                       : vectors[lane]);
                    }
                    return Values();
                  });
           b.loop(quadsEnd, length, [&](Value column) {
             atColumn(column);
             to.storeBits(b, lookup, from.loadBits(b, lookup));
           });
           return Values();
         });
}
