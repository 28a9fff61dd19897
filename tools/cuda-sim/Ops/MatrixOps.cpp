//===- MatrixOps.cpp - mma and ldmatrix -----------------------------------===//
//
// Both see a matrix as tiles of 8 x 8. Lane l holds two neighbours of each:
// those from column 2 (l % 4) on, in row l / 4. Two of 16 bits share a
// register, the first in its low half.
//
//===----------------------------------------------------------------------===//

#include "Machine/Access.h"
#include "Machine/Cluster.h"
#include "Machine/TensorCore.h"
#include "Ops/Addresses.h"
#include "Ops/Ops.h"

#include <cstring>

using namespace cudasim;

namespace {

constexpr unsigned tileSize = 8;

/// A row of registers, seen as the tile of 16-bit elements that it holds.
struct Tile {
  uint16_t elements[tileSize][tileSize];
};

/// The rows of mma's operands.
struct Fragments {
  std::vector<uint32_t> d, a, b, c;
};

} // namespace

static Tile transpose(const Tile &tile) {
  Tile transposed;
  for (unsigned i = 0; i < tileSize; ++i)
    for (unsigned j = 0; j < tileSize; ++j)
      transposed.elements[i][j] = tile.elements[j][i];
  return transposed;
}

/// The tiles of a go down and then across. Those of b are transposed.
static void gatherFactors(MatrixProduct &product, const Row *rows,
                          const Fragments &fragments) {
  for (unsigned i = 0; i < fragments.a.size(); ++i) {
    auto tile = bitCast<Tile>(rows[fragments.a[i]]);
    for (unsigned row = 0; row < tileSize; ++row)
      std::memcpy(&product.a[i % 2 * tileSize + row][i / 2 * tileSize],
                  tile.elements[row], sizeof tile.elements[row]);
  }
  for (unsigned i = 0; i < fragments.b.size(); ++i) {
    Tile tile = transpose(bitCast<Tile>(rows[fragments.b[i]]));
    std::memcpy(&product.b[size_t(i) * tileSize], &tile, sizeof tile);
  }
}

static void multiplyFragments(MatrixProduct &product, Row *rows,
                              const Fragments &fragments, int sm) {
  gatherFactors(product, rows, fragments);
  // Two registers hold a tile of accumulators: its even and its odd columns.
  float tiles[2][warpSize][2];
  for (unsigned i = 0; i < 4; ++i)
    for (unsigned lane = 0; lane < warpSize; ++lane)
      tiles[i / 2][lane][i % 2] =
          readLane(rows, Reg<float>{fragments.c[i]}, lane);
  std::memcpy(product.c, tiles, sizeof tiles);
  multiplyAndAdd(product, sm);
  std::memcpy(tiles, product.c, sizeof tiles);
  for (unsigned i = 0; i < 4; ++i)
    assign(rows, Reg<float>{fragments.d[i]}, allLanes,
           [&](unsigned lane) { return tiles[i / 2][lane][i % 2]; });
}

/// Operand 0 is the result.
static std::vector<uint32_t> decodeFragment(Decoder &d, size_t index,
                                            size_t count) {
  std::vector<uint32_t> rows;
  for (const Operand &element : d.elements(index, count))
    rows.push_back(index ? d.sourceRow(element, 32) : d.resultRow(element, 32));
  return rows;
}

static void decodeMultiplyAdd(Decoder &d) {
  d.requireTarget(80);
  std::string_view shape = d.takeAny({"m16n8k8", "m16n8k16"});
  bool isBFloat = d.takeInOrder({"row", "col", "f32", "bf16", "bf16", "f32"});
  if (shape.empty() ||
      !(isBFloat || d.takeInOrder({"row", "col", "f32", "f16", "f16", "f32"})))
    d.reject();
  unsigned depth = shape == "m16n8k8" ? 8 : 16;
  Fragments fragments{decodeFragment(d, 0, 4), decodeFragment(d, 1, depth / 4),
                      decodeFragment(d, 2, depth / 8), decodeFragment(d, 3, 4)};
  d.emit([=](Warp &warp, Mask) {
    MatrixProduct product;
    product.depth = depth;
    product.isBFloat = isBFloat;
    multiplyFragments(product, warp.rows(), fragments, warp.cluster.launch.sm);
  });
}

/// Lane 8 i + j gives the address of row j of tile i.
static void decodeLoadMatrix(Decoder &d) {
  // On sm_75 the lanes that give no row need valid addresses too.
  d.requireTarget(80);
  d.instruction.kind = InstructionClass::Shared;
  std::string_view count = d.takeAny({"x1", "x2", "x4"});
  bool transposes = d.take("trans");
  Space space = takeSpace(d);
  if (count.empty() || !d.take("m8n8") || !d.take("b16") ||
      (space != Space::Shared && space != Space::Generic))
    d.reject();
  std::vector<uint32_t> results = decodeFragment(d, 0, count[1] - '0');
  Address address = decodeAddress(d, 1, space);
  // A generic address outside the window stays outside every variable.
  uint64_t window =
      address.space == Space::Generic ? windowOf(Space::Shared) : 0;
  Access access{Space::Shared, sizeof(Tile) / tileSize};
  access.isByWholeWarp = true;
  d.emit([=](Warp &warp, Mask) {
    Row *rows = warp.rows();
    Tile tiles[warpSize / tileSize];
    for (unsigned lane = 0; lane < tileSize * results.size(); ++lane) {
      auto &row = tiles[lane / tileSize].elements[lane % tileSize];
      uint64_t start = address.locate(rows, lane) - window;
      std::memcpy(row, load(warp, lane, access, start), sizeof row);
    }
    for (size_t i = 0; i < results.size(); ++i)
      rows[results[i]] =
          bitCast<Row>(transposes ? transpose(tiles[i]) : tiles[i]);
  });
}

bool cudasim::decodeMatrixOp(Decoder &d) {
  if (!d.isAnyOf({"mma", "ldmatrix"}))
    return false;
  if (!d.take("sync") || !d.take("aligned"))
    d.reject();
  d.instruction.flow = Flow::WholeWarp;
  (d.opcode == "mma" ? decodeMultiplyAdd : decodeLoadMatrix)(d);
  return true;
}
