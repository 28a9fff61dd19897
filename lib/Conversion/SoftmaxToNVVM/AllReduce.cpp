// Combines a tuple over a row's workers in up to three steps: a butterfly of
// shuffles within each warp, one exchange of the warps' results through shared
// memory, and a second butterfly over those.

#include "SoftmaxToNVVM/Lowerings.h"
#include "SoftmaxToNVVM/Mailbox.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::softmax;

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
    if (isVote()) {
      op.replaceAllUsesWith(ValueRange(vote()));
      return op.erase();
    }
    Values tuple = reduce({Values(op.getValues())}, inWarp);
    if (inBlock * cluster > inWarp)
      tuple = exchange(tuple);
    op.replaceAllUsesWith(tuple);
    op.erase();
  }

private:
  using Combine = function_ref<Values(const Values &, const Values &)>;

  Value i32(int64_t value) { return b.integer(value, b.getI32Type()); }

  Values applyRegion(const Values &lhs, const Values &rhs) {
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

  /// Whether it asks if any thread of a whole warp or block says so.
  bool isVote() {
    Block &body = op.getRegion().front();
    auto either = dyn_cast<arith::OrIOp>(body.front());
    return either && either.getType().isInteger(1) && op.getNumResults() == 1 &&
           body.getOperations().size() == 2 && cluster == 1 &&
           inWarp == kWarp && (inBlock == kWarp || inBlock == threads);
  }

  Value vote() {
    Value own = op.getValues().front();
    if (inBlock == kWarp)
      return NVVM::VoteSyncOp::create(b, own.getType(), i32(-1), own,
                                      NVVM::VoteSyncKind::any);
    Value any =
        NVVM::BarrierOp::create(
            b, b.getI32Type(), Value(), Value(),
            b.getAttr<NVVM::BarrierReductionAttr>(NVVM::BarrierReduction::OR),
            arith::ExtUIOp::create(b, b.getI32Type(), own))
            .getRes();
    return b.negate(b.equal(any, i32(0)));
  }

  bool isMerge() {
    Block &body = op.getRegion().front();
    auto merge = dyn_cast<MergeOp>(body.front());
    return merge && !merge.getLazy() &&
           llvm::equal(merge.getOperands(), body.getArguments()) &&
           llvm::equal(merge.getResults(), body.getTerminator()->getOperands());
  }

  /// Combines a thread's own tuples, and then those of `workers` in its warp.
  /// Both partners of a shuffle get the same bits, as the operation commutes.
  Values fold(SmallVector<Values> own, int64_t workers, Combine combine) {
    for (size_t size = own.size() / 2; size > 0; size /= 2)
      for (size_t pair = 0; pair < size; ++pair)
        own[pair] = combine(own[pair], own[pair + size]);
    Values tuple = own.front();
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

  /// A merge at every step would be a chain of exponentials. So the max is
  /// found first, each state is merged with an empty one at that max, and what
  /// remains is a plain sum.
  Values foldStates(SmallVector<Values> own, int64_t workers) {
    SmallVector<Values> maxima;
    for (const Values &state : own)
      maxima.push_back({state.front()});
    Values empty =
        fold(maxima, workers, [&](const Values &lhs, const Values &rhs) {
          return Values{arith::MaximumFOp::create(b, lhs[0], rhs[0])};
        });
    empty.resize(own.front().size(), b.real(0, empty.front().getType()));
    for (Values &state : own)
      state = MergeOp::create(b, state, empty).getResults().drop_front();
    Values total = fold(own, workers, [&](Values sums, const Values &rhs) {
      for (auto [sum, term] : llvm::zip(sums, rhs))
        sum = b.add(sum, term);
      return sums;
    });
    total.insert(total.begin(), empty.front());
    return total;
  }

  Values reduce(const SmallVector<Values> &own, int64_t workers) {
    if (isMerge() && own.size() * workers > 2)
      return foldStates(own, workers);
    return fold(own, workers, [&](const Values &lhs, const Values &rhs) {
      return applyRegion(lhs, rhs);
    });
  }

  Values exchange(const Values &partial) {
    int64_t parts = inBlock * cluster / inWarp, rows = threads / inBlock;
    Value thread = getThreadNumber(b);
    Value worker = b.rem(b.div(thread, stride), inBlock);
    Value lane = b.rem(worker, inWarp);
    Value row = b.add(b.rem(thread, stride),
                      b.mul(b.div(thread, stride * inBlock), stride));
    auto slotOf = [&](Value part) { return b.add(b.mul(part, rows), row); };

    Values words = toWords(b, partial);
    Mailbox mailbox(b, op, parts * rows, static_cast<int64_t>(words.size()),
                    cluster);
    Value part = b.div(worker, inWarp);
    if (cluster > 1)
      part = b.add(part, b.mul(NVVM::ClusterId::create(b, b.getI32Type()),
                               inBlock / inWarp));
    for (int64_t first = 0; first < cluster; first += inWarp)
      b.when(b.less(lane, i32(cluster)),
             [&] { mailbox.send(b.add(lane, first), slotOf(part), words); });
    mailbox.wait();

    int64_t readers = std::min(parts, inWarp);
    SmallVector<Values> own;
    for (int64_t first = 0; first < parts; first += readers)
      own.push_back(
          fromWords(b, mailbox.read(slotOf(b.add(b.rem(lane, readers), first))),
                    partial));
    mailbox.close();
    return reduce(own, readers);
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
  if (cluster > 1 && !ops.empty())
    Mailbox::awaitClusterStart(kernel, ops.front());
  for (AllReduceOp op : ops)
    AllReduceLowering(op, threads).lower();
}
