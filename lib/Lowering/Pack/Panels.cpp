#include "Pack/Panels.h"

#include "Support/Buffers.h"
#include "Support/Steps.h"
#include "Support/StridedView.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::softmax;

/// All panels of a kernel stay within this much memory.
static constexpr int64_t kMostPanelBytes = 256 << 10;

namespace {
/// The part of a buffer that one tile of rows reads, or writes.
struct Rows {
  Value buffer;
  /// With null in place of the row's axis.
  Values indices;

  bool operator==(const Rows &other) const {
    return buffer == other.buffer && indices == other.indices;
  }
  unsigned getColumnDimension() const {
    return llvm::find(indices, Value()) - indices.begin();
  }
  Values at(Value column) const {
    Values all = indices;
    all[getColumnDimension()] = column;
    return all;
  }
};
} // namespace

/// Nothing unless each lane of `access` walks along a contiguous row.
static std::optional<Rows> findRows(AccessOpInterface access, RangeOp row,
                                    Value across, const Variance &variance) {
  Rows rows{access.getBuffer(), {}};
  for (Value index : access.getIndices()) {
    bool isColumn = getRange(index) == row;
    if (!isColumn && index != across &&
        (!variance.axesOf(index).empty() ||
         (index.getParentBlock() == row->getBlock() && index.getDefiningOp() &&
          row->isBeforeInBlock(index.getDefiningOp()))))
      return std::nullopt;
    rows.indices.push_back(isColumn ? Value() : index);
  }
  if (isPrivate(rows.buffer) || llvm::count(rows.indices, Value()) != 1 ||
      llvm::count(rows.indices, across) != 1 ||
      !hasUnitStride(rows.buffer, rows.getColumnDimension()))
    return std::nullopt;
  return rows;
}

static Value makePanel(LaunchOp launch, RangeOp row, Value across,
                       const Rows &rows) {
  Value panel = allocate(launch, getElementTypeOrSelf(rows.buffer),
                         {getTiling(row).capacity, getTiling(across).lanes});
  CodeBuilder b(row);
  b.setInsertionPointAfter(row);
  Tiling tiling;
  tiling.capacity = getTiling(row).capacity;
  Value columns = RangeOp::create(b, row.getBegin(), row.getEnd(), tiling);
  Value lane = getPlaces(b, across).front();
  auto strip = StripOp::create(b, TypeRange(), columns, 1, kQuad);
  b.setInsertionPointToEnd(strip.getBody());
  Value column = strip.getAxis();
  storePadded(b, LoadOp::create(b, rows.buffer, rows.at(column)), panel,
              {column, lane});
  YieldOp::create(b);
  return panel;
}

/// Takes the rows to be dense, and walks through the next tile of them as fast
/// as the sweep walks through this one.
static void redirect(PrefetchOp prefetch, const Rows &rows, Value across) {
  CodeBuilder b(prefetch);
  int64_t lanes = getTiling(across).lanes;
  Value column = prefetch.getIndices()[rows.getColumnDimension()];
  Value passed = b.mul(b.add(column, 2), lanes);
  Values indices = rows.at(b.add(passed, getPlaces(b, across).front()));
  llvm::replace(indices, across, b.add(getRange(across).getBegin(), lanes));
  prefetch.getIndicesMutable().assign(indices);
}

void softmax::usePanels(LaunchOp launch, RangeOp row) {
  RangeOp across = *row->getBlock()->getOps<RangeOp>().begin();
  if (across == row)
    return;
  Variance variance(launch);
  int64_t room = kMostPanelBytes;
  SmallVector<std::pair<Rows, Value>, 0> panels;
  DenseMap<Value, Rows> transposed;
  for (auto access : listOps<AccessOpInterface>(launch)) {
    std::optional<Rows> rows = findRows(access, row, across, variance);
    if (!rows || isa<PrefetchOp>(*access))
      continue;
    transposed[rows->buffer] = *rows;
    if (isa<StoreOp>(*access))
      continue;
    auto *found = llvm::find_if(
        panels, [&](const auto &panel) { return panel.first == *rows; });
    if (found == panels.end()) {
      int64_t bytes = getTiling(row).capacity * getTiling(across).lanes *
                      getByteSize(getElementTypeOrSelf(rows->buffer));
      if (bytes > room)
        continue;
      room -= bytes;
      found =
          &panels.emplace_back(*rows, makePanel(launch, row, across, *rows));
    }
    CodeBuilder b(access);
    access->replaceAllUsesWith(
        loadPadded(b, found->second,
                   {access.getIndices()[rows->getColumnDimension()],
                    getPlaces(b, across.getAxis()).front()}));
    access->erase();
  }
  for (PrefetchOp prefetch : listOps<PrefetchOp>(launch))
    if (auto rows = transposed.find(prefetch.getBuffer());
        rows != transposed.end())
      redirect(prefetch, rows->second, across);
}
