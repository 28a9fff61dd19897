// Combines a tuple over a row's workers in up to three steps: a butterfly of
// shuffles within each warp, one exchange of the warps' results through shared
// memory, and a second butterfly over those.
//
// In a cluster each warp pushes its result into every block's shared memory.
// Nothing is read remotely, so after the one barrier any block may exit.

#include "SoftmaxToNVVM/Lowerings.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace mlir::softmax;

static constexpr int64_t kWarp = 32;
static constexpr unsigned kSharedSpace = 3, kClusterSpace = 7;

Value softmax::getThreadNumber(CodeBuilder &b) {
  return arith::IndexCastUIOp::create(
      b, b.getI32Type(), gpu::ThreadIdOp::create(b, gpu::Dimension::x));
}

/// Shuffles and the exchange move 32-bit words.
static Values toWords(CodeBuilder &b, ValueRange tuple) {
  Values words;
  for (Value member : tuple)
    for (int64_t lane = 0; lane < lanesOf(member); ++lane) {
      Value value = b.lane(member, lane);
      Type type = value.getType();
      value = type.isIndex()
                  ? b.fold<arith::IndexCastOp>(b.getI64Type(), value)
                  : b.bitcast(value,
                              b.getIntegerType(type.getIntOrFloatBitWidth()));
      if (getByteSize(type) == 8) {
        words.push_back(arith::TruncIOp::create(b, b.getI32Type(), value));
        value = arith::TruncIOp::create(
            b, b.getI32Type(),
            b.binary<arith::ShRUIOp>(value, b.integer(32, value.getType())));
      } else if (getByteSize(type) < 4) {
        value = arith::ExtUIOp::create(b, b.getI32Type(), value);
      }
      words.push_back(value);
    }
  return words;
}

static Values fromWords(CodeBuilder &b, ArrayRef<Value> words,
                        ValueRange like) {
  Values tuple;
  for (Value member : like) {
    Type type = getElementTypeOrSelf(member);
    Values lanes;
    for (int64_t lane = 0; lane < lanesOf(member); ++lane) {
      Value value = words.consume_front();
      if (getByteSize(type) == 8) {
        Value high =
            arith::ExtUIOp::create(b, b.getI64Type(), words.consume_front());
        value = b.either(
            arith::ExtUIOp::create(b, b.getI64Type(), value),
            b.binary<arith::ShLIOp>(high, b.integer(32, high.getType())));
      } else if (getByteSize(type) < 4) {
        value = arith::TruncIOp::create(
            b, b.getIntegerType(type.getIntOrFloatBitWidth()), value);
      }
      lanes.push_back(type.isIndex() ? b.fold<arith::IndexCastOp>(type, value)
                                     : b.bitcast(value, type));
    }
    tuple.push_back(
        isa<VectorType>(member.getType())
            ? vector::FromElementsOp::create(b, member.getType(), lanes)
            : lanes.front());
  }
  return tuple;
}

namespace {
class AllReduceLowering {
public:
  AllReduceLowering(AllReduceOp op, int64_t threads)
      : op(op), b(op), threads(threads), stride(op.getStride()),
        cluster(llvm::divideCeil(op.getWorkers() * stride, threads)),
        inBlock(op.getWorkers() / cluster),
        inWarp(std::clamp<int64_t>(kWarp / stride, 1, inBlock)) {}

  void lower() {
    Values tuple = butterfly(Values(op.getValues()), inWarp);
    if (inBlock * cluster > inWarp)
      tuple = exchange(tuple);
    op.replaceAllUsesWith(tuple);
    op.erase();
  }

private:
  Value i32(int64_t value) { return b.integer(value, b.getI32Type()); }

  Values combine(const Values &lhs, const Values &rhs) {
    Block &body = op.getRegion().front();
    IRMapping mapping;
    mapping.map(body.getArguments().take_front(lhs.size()), lhs);
    mapping.map(body.getArguments().take_back(rhs.size()), rhs);
    for (Operation &inner : body.without_terminator())
      b.clone(inner, mapping);
    return llvm::map_to_vector<4>(
        body.getTerminator()->getOperands(),
        [&](Value value) { return mapping.lookupOrDefault(value); });
  }

  /// Both partners compute the same bits, since the operation commutes.
  Values butterfly(Values tuple, int64_t workers) {
    for (int64_t distance = 1; distance < workers; distance *= 2) {
      Values words = toWords(b, tuple);
      for (Value &word : words)
        word = gpu::ShuffleOp::create(b, word, i32(distance * stride),
                                      i32(std::min(threads, kWarp)),
                                      gpu::ShuffleMode::XOR)
                   .getShuffleResult();
      tuple = combine(tuple, fromWords(b, words, tuple));
    }
    return tuple;
  }

  Value allocateShared(int64_t words) {
    auto module = op->getParentOfType<gpu::GPUModuleOp>();
    OpBuilder top = OpBuilder::atBlockBegin(module.getBody());
    std::string name =
        "partials" + std::to_string(module.getBody()->getOperations().size());
    return LLVM::AddressOfOp::create(
        b,
        LLVM::GlobalOp::create(
            top, op.getLoc(), LLVM::LLVMArrayType::get(b.getI32Type(), words),
            /*isConstant=*/false, LLVM::Linkage::Internal, name, Attribute(),
            /*alignment=*/16, kSharedSpace));
  }

  void barrier() {
    if (cluster == 1) {
      gpu::BarrierOp::create(b);
      return;
    }
    NVVM::ClusterArriveOp::create(b, UnitAttr());
    NVVM::ClusterWaitOp::create(b, UnitAttr());
  }

  Values exchange(const Values &partial) {
    int64_t parts = inBlock * cluster / inWarp, rows = threads / inBlock;
    Value thread = getThreadNumber(b);
    Value worker = b.rem(b.div(thread, stride), inBlock);
    Value lane = b.rem(worker, inWarp);
    Value row = b.add(b.rem(thread, stride),
                      b.mul(b.div(thread, stride * inBlock), stride));

    Values words = toWords(b, partial);
    auto count = static_cast<int64_t>(words.size());
    Value shared = allocateShared(count * parts * rows);
    auto address = [&](Value base, int64_t word, Value part) {
      Value slot = b.add(b.mul(b.add(part, word * parts), rows), row);
      return LLVM::GEPOp::create(b, base.getType(), b.getI32Type(), base, slot);
    };

    Value part = b.div(worker, inWarp);
    if (cluster > 1)
      part = b.add(part, b.mul(NVVM::ClusterId::create(b, b.getI32Type()),
                               inBlock / inWarp));
    for (int64_t first = 0; first < cluster; first += inWarp)
      b.when(b.less(lane, i32(cluster)), [&] {
        Value target = shared;
        if (cluster > 1)
          target = NVVM::MapaOp::create(
              b, LLVM::LLVMPointerType::get(b.getContext(), kClusterSpace),
              shared, b.add(lane, first));
        for (auto [number, word] : llvm::enumerate(words))
          LLVM::StoreOp::create(
              b, word, address(target, static_cast<int64_t>(number), part));
      });
    barrier();

    int64_t readers = std::min(parts, inWarp);
    SmallVector<Values> share;
    for (int64_t first = 0; first < parts; first += readers) {
      for (int64_t word = 0; word < count; ++word)
        words[word] = LLVM::LoadOp::create(
            b, b.getI32Type(),
            address(shared, word, b.add(b.rem(lane, readers), first)));
      share.push_back(fromWords(b, words, partial));
    }
    // The next turn of a loop would overwrite what a slower warp still reads.
    if (op->getParentOfType<LoopLikeOpInterface>())
      barrier();
    for (size_t size = share.size() / 2; size > 0; size /= 2)
      for (size_t pair = 0; pair < size; ++pair)
        share[pair] = combine(share[pair], share[pair + size]);
    return butterfly(share.front(), readers);
  }

  AllReduceOp op;
  CodeBuilder b;
  int64_t threads, stride, cluster;
  /// The workers of one row that share a block, and a warp.
  int64_t inBlock, inWarp;
};
} // namespace

void softmax::lowerAllReduces(gpu::GPUFuncOp kernel, int64_t threads,
                              int64_t cluster) {
  SmallVector<AllReduceOp> ops;
  kernel.walk([&](AllReduceOp op) { ops.push_back(op); });

  // A block's shared memory exists only once it has started. The wait for that
  // stands as late as it can, so that the row's loads hide it.
  if (cluster > 1 && !ops.empty()) {
    Block &entry = kernel.front();
    CodeBuilder b(&entry.front());
    NVVM::ClusterArriveRelaxedOp::create(b, UnitAttr());
    b.setInsertionPoint(entry.findAncestorOpInBlock(*ops.front()));
    NVVM::ClusterWaitOp::create(b, UnitAttr());
  }
  for (AllReduceOp op : ops)
    AllReduceLowering(op, threads).lower();
}
