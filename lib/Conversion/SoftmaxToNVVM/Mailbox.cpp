#include "SoftmaxToNVVM/Mailbox.h"

#include "SoftmaxToNVVM/Lowerings.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::softmax;

/// `constraints` ends with a comma, or is empty.
static Value emitPtx(CodeBuilder &b, StringRef text, StringRef constraints,
                     ValueRange operands, Type result = nullptr) {
  return LLVM::InlineAsmOp::create(b, result, operands, text,
                                   (constraints + "~{memory}").str(),
                                   /*has_side_effects=*/true,
                                   /*is_align_stack=*/false,
                                   LLVM::TailCallKind::None, nullptr, nullptr)
      .getRes();
}

static Value toWord(CodeBuilder &b, Value sharedPointer) {
  return LLVM::PtrToIntOp::create(b, b.getI32Type(), sharedPointer);
}

static void onFirstThread(CodeBuilder &b, function_ref<void()> body) {
  b.when(b.equal(getThreadNumber(b), b.integer(0, b.getI32Type())), body);
}

void Mailbox::awaitClusterStart(gpu::GPUFuncOp kernel, Operation *firstUser) {
  Block &entry = kernel.front();
  CodeBuilder b(&entry.front());
  NVVM::ClusterArriveRelaxedOp::create(b, UnitAttr());
  b.setInsertionPoint(entry.findAncestorOpInBlock(*firstUser));
  NVVM::ClusterWaitOp::create(b, UnitAttr());
}

Mailbox::Mailbox(CodeBuilder &b, Operation *user, int64_t slots, int64_t words,
                 int64_t cluster)
    : b(b), kernel(user->getParentOfType<gpu::GPUFuncOp>()),
      isReused(user->getParentOfType<LoopLikeOpInterface>()), slots(slots),
      cluster(cluster), wordsInPiece(words % 2 == 0 ? 2 : 1),
      pieces(words / wordsInPiece),
      pieceType(b.getIntegerType(32 * wordsInPiece)),
      data(allocate(pieceType, slots * pieces)) {
  if (cluster == 1 || isReused)
    return;
  {
    // This precedes the cluster's first barrier, which publishes it.
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(&kernel.front());
    mbarrier = allocate(b.getI64Type(), 1);
    onFirstThread(b, [&] {
      emitPtx(b, "mbarrier.init.shared::cta.b64 [$0], 1;", "r,",
              toWord(b, mbarrier));
      emitPtx(b, "fence.mbarrier_init.release.cluster;", "", {});
    });
  }
  onFirstThread(b, [&] {
    emitPtx(
        b, "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1;", "r,r,",
        {toWord(b, mbarrier), b.integer(4 * words * slots, b.getI32Type())});
  });
}

Value Mailbox::allocate(Type element, int64_t count) {
  // A kernel's mailboxes stand just before it, and are numbered from there.
  unsigned earlier = 0;
  for (Operation *op = kernel->getPrevNode();
       isa_and_nonnull<LLVM::GlobalOp>(op); op = op->getPrevNode())
    ++earlier;
  OpBuilder top(kernel);
  std::string name = (kernel.getName() + "_mailbox" + Twine(earlier)).str();
  return LLVM::AddressOfOp::create(
      b, LLVM::GlobalOp::create(
             top, b.getLoc(), LLVM::LLVMArrayType::get(element, count),
             /*isConstant=*/false, LLVM::Linkage::Internal, name, Attribute(),
             /*alignment=*/16, kSharedSpace));
}

/// Neighbouring slots lie in neighbouring banks.
Value Mailbox::getAddress(Value base, int64_t piece, Value slot) {
  return LLVM::GEPOp::create(b, base.getType(), pieceType, base,
                             b.add(slot, piece * slots));
}

Value Mailbox::inBlock(Value rank, Value address) {
  if (cluster == 1)
    return address;
  return NVVM::MapaOp::create(
      b, LLVM::LLVMPointerType::get(b.getContext(), kClusterSpace), address,
      rank);
}

void Mailbox::send(Value rank, Value slot, const Values &words) {
  Value base = inBlock(rank, data);
  for (int64_t piece = 0; piece < pieces; ++piece) {
    Value value = LLVM::BitcastOp::create(
        b, pieceType,
        vector::FromElementsOp::create(
            b, VectorType::get(wordsInPiece, b.getI32Type()),
            ArrayRef(words).slice(piece * wordsInPiece, wordsInPiece)));
    Value address = getAddress(base, piece, slot);
    if (!mbarrier)
      LLVM::StoreOp::create(b, value, address);
    else
      emitPtx(b,
              "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b" +
                  std::to_string(32 * wordsInPiece) + " [$0], $1, [$2];",
              wordsInPiece == 2 ? "r,l,r," : "r,r,r,",
              {toWord(b, address), value, toWord(b, inBlock(rank, mbarrier))});
  }
}

void Mailbox::barrier() {
  if (cluster == 1) {
    gpu::BarrierOp::create(b);
    return;
  }
  NVVM::ClusterArriveOp::create(b, UnitAttr());
  NVVM::ClusterWaitOp::create(b, UnitAttr());
}

void Mailbox::wait() {
  if (!mbarrier)
    return barrier();
  auto retry =
      scf::WhileOp::create(b, TypeRange(), ValueRange(), nullptr, nullptr);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToEnd(retry.getBeforeBody());
  Value isComplete = emitPtx(
      b,
      "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 $0, [$1], 0;",
      "=b,r,", toWord(b, mbarrier), b.getI1Type());
  scf::ConditionOp::create(b, b.negate(isComplete), ValueRange());
  b.setInsertionPointToEnd(retry.getAfterBody());
  scf::YieldOp::create(b);
}

Values Mailbox::read(Value slot) {
  Values words;
  for (int64_t piece = 0; piece < pieces; ++piece) {
    Value loaded = LLVM::BitcastOp::create(
        b, VectorType::get(wordsInPiece, b.getI32Type()),
        LLVM::LoadOp::create(b, pieceType, getAddress(data, piece, slot)));
    for (int64_t word = 0; word < wordsInPiece; ++word)
      words.push_back(b.lane(loaded, word));
  }
  return words;
}

/// The next turn of a loop would overwrite what a slower warp still reads.
void Mailbox::close() {
  if (isReused)
    barrier();
}
