// LLVM has no predicated load: it would put a branch around each tile, and
// could sink a tile's arithmetic into it, so that one load waits for another.
// With inline PTX a row's loads stay in one block and are in flight together.

#include "SoftmaxToNVVM/Lowerings.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::softmax;

static constexpr int64_t kWidestAccess = 16;

/// Whether `buffer` is a view of neither shared memory nor the stack.
static bool isGlobal(Value buffer) {
  while (Operation *op = buffer.getDefiningOp()) {
    if (isa<memref::AllocaOp, memref::MemorySpaceCastOp>(op))
      return false;
    if (op->getNumOperands() == 0)
      break;
    buffer = op->getOperand(0);
  }
  return true;
}

Value softmax::getAddress(CodeBuilder &b, Value flat, Value index,
                          unsigned space) {
  Type element = cast<MemRefType>(flat.getType()).getElementType();
  Value start = memref::ExtractStridedMetadataOp::create(b, flat).getOffset();
  Value address = b.add(memref::ExtractAlignedPointerAsIndexOp::create(b, flat),
                        b.mul(start, getByteSize(element)));
  Value generic = LLVM::IntToPtrOp::create(
      b, LLVM::LLVMPointerType::get(b.getContext()),
      arith::IndexCastOp::create(b, b.getI64Type(), address).getResult());
  generic = LLVM::GEPOp::create(
      b, generic.getType(), element.isIndex() ? b.getI64Type() : element,
      generic,
      ValueRange(
          arith::IndexCastOp::create(b, b.getI64Type(), index).getResult()));
  return LLVM::AddrSpaceCastOp::create(
      b, LLVM::LLVMPointerType::get(b.getContext(), space), generic);
}

namespace {
/// One masked access, as a series of instructions that each move `bytes`.
class Access {
public:
  template <typename Op>
  Access(Op op, OpBuilder &builder)
      : b(op.getLoc(), builder), base(op.getBase()),
        index(op.getIndices().front()),
        element(op.getVectorType().getElementType()),
        lanes(op.getVectorType().getNumElements()),
        bytes(std::clamp<int64_t>(
            op.getAlignment().value_or(0), getByteSize(element),
            std::min(kWidestAccess, lanes * getByteSize(element)))),
        wordBytes(std::min(bytes, std::max<int64_t>(4, getByteSize(element)))),
        condition(b.lane(op.getMask(), 0)) {}

  template <typename Op>
  static bool handles(Op op) {
    auto spread = op.getMask().template getDefiningOp<vector::BroadcastOp>();
    return isGlobal(op.getBase()) && op.getIndices().size() == 1 &&
           op.getVectorType().getRank() == 1 &&
           (op.getVectorType().getNumElements() == 1 ||
            (spread && lanesOf(spread.getSource()) == 1));
  }

  Value load() {
    Values words;
    for (int64_t offset = 0; offset < lanes * getByteSize(element);
         offset += bytes) {
      // The destinations are tied to zeros, which a false predicate leaves.
      int64_t count = bytes / wordBytes;
      Values operands{condition, getPointer(offset)};
      operands.append(count, b.integer(0, getRegisterType()));
      SmallVector<std::string> constraints(count, "=" + getConstraint());
      constraints.append({"b", "l"});
      for (int64_t word = 0; word < count; ++word)
        constraints.push_back(std::to_string(word));

      SmallVector<Type> types(count, getRegisterType());
      Value loaded =
          emit(count == 1
                   ? types.front()
                   : LLVM::LLVMStructType::getLiteral(b.getContext(), types),
               operands,
               "@$" + std::to_string(count) + " ld" + getSuffix() +
                   listRegisters(0) + ", [$" + std::to_string(count + 1) + "];",
               constraints)
              .getRes();
      for (int64_t word = 0; word < count; ++word)
        words.push_back(count == 1
                            ? loaded
                            : LLVM::ExtractValueOp::create(b, loaded, word));
    }
    if (wordBytes == 1)
      for (Value &word : words)
        word = arith::TruncIOp::create(b, b.getI8Type(), word);
    Value packed = vector::FromElementsOp::create(b, getWordsType(), words);
    if (element.isIndex())
      return arith::IndexCastOp::create(b, VectorType::get(lanes, element),
                                        packed);
    return b.fold<vector::BitCastOp>(VectorType::get(lanes, element), packed);
  }

  void store(Value value) {
    Value words = element.isIndex()
                      ? b.fold<arith::IndexCastOp>(getWordsType(), value)
                      : b.fold<vector::BitCastOp>(getWordsType(), value);
    for (int64_t offset = 0; offset < lanes * getByteSize(element);
         offset += bytes) {
      Values operands{condition, getPointer(offset)};
      SmallVector<std::string> constraints{"b", "l"};
      for (int64_t byte = offset; byte < offset + bytes; byte += wordBytes) {
        Value word = b.lane(words, byte / wordBytes);
        operands.push_back(
            wordBytes == 1 ? arith::ExtUIOp::create(b, getRegisterType(), word)
                           : word);
        constraints.push_back(getConstraint());
      }
      emit(nullptr, operands,
           "@$0 st" + getSuffix() + "[$1], " + listRegisters(2) + ";",
           constraints);
    }
  }

private:
  VectorType getWordsType() {
    return VectorType::get(lanes * getByteSize(element) / wordBytes,
                           b.getIntegerType(8 * wordBytes));
  }
  /// No register is narrower than 16 bits.
  Type getRegisterType() {
    return b.getIntegerType(8 * std::max<int64_t>(wordBytes, 2));
  }
  std::string getConstraint() const {
    return wordBytes == 8 ? "l" : wordBytes == 4 ? "r" : "h";
  }

  std::string getSuffix() const {
    std::string vector =
        bytes == wordBytes ? "" : ".v" + std::to_string(bytes / wordBytes);
    return ".global" + vector + ".b" + std::to_string(8 * wordBytes) + " ";
  }

  std::string listRegisters(int64_t first) const {
    SmallVector<std::string> names;
    for (int64_t word = 0; word < bytes / wordBytes; ++word)
      names.push_back("$" + std::to_string(first + word));
    return names.size() == 1 ? names.front()
                             : "{" + llvm::join(names, ", ") + "}";
  }

  Value getPointer(int64_t byteOffset) {
    return getAddress(b, base, b.add(index, byteOffset / getByteSize(element)),
                      kGlobalSpace);
  }

  LLVM::InlineAsmOp emit(Type result, ValueRange operands,
                         const std::string &text,
                         ArrayRef<std::string> constraints) {
    return LLVM::InlineAsmOp::create(
        b, result, operands, text, llvm::join(constraints, ","),
        /*has_side_effects=*/true, /*is_align_stack=*/false,
        LLVM::TailCallKind::None, nullptr, nullptr);
  }

  CodeBuilder b;
  Value base, index;
  Type element;
  int64_t lanes, bytes, wordBytes;
  Value condition;
};
} // namespace

static LogicalResult predicateLoad(vector::MaskedLoadOp op,
                                   PatternRewriter &rewriter) {
  Attribute passed;
  if (!Access::handles(op) ||
      !matchPattern(op.getPassThru(), m_Constant(&passed)) ||
      passed != rewriter.getZeroAttr(op.getType()))
    return failure();
  rewriter.replaceOp(op, Access(op, rewriter).load());
  return success();
}

static LogicalResult predicateStore(vector::MaskedStoreOp op,
                                    PatternRewriter &rewriter) {
  if (!Access::handles(op))
    return failure();
  Access(op, rewriter).store(op.getValueToStore());
  rewriter.eraseOp(op);
  return success();
}

/// A count is narrowed so that each tile's test takes one instruction. LLVM
/// would see that it fits, and compare the 64-bit original instead.
static LogicalResult keepNarrow(arith::IndexCastOp op,
                                PatternRewriter &rewriter) {
  if (!op.getType().isInteger(32) || op->hasOneUse() ||
      !llvm::all_of(op->getUsers(), llvm::IsaPred<arith::CmpIOp>))
    return failure();
  Value wide = arith::IndexCastOp::create(rewriter, op.getLoc(),
                                          rewriter.getI64Type(), op.getIn());
  rewriter.replaceOpWithNewOp<LLVM::InlineAsmOp>(
      op, op.getType(), wide, "cvt.u32.u64 $0, $1;", "=r,l",
      /*has_side_effects=*/false,
      /*is_align_stack=*/false, LLVM::TailCallKind::None, nullptr, nullptr);
  return success();
}

/// Unless it knows how many blocks will share a multiprocessor, ptxas saves
/// registers by holding some loads back until earlier ones have been used.
int64_t softmax::chooseOccupancy(gpu::GPUFuncOp kernel, int64_t threads) {
  constexpr int64_t registersInAll = 65536, granted = 128;
  // Fragments take all the registers that a thread can have.
  if (kernel.walk([](MmaOp) { return WalkResult::interrupt(); })
          .wasInterrupted())
    return 1;
  int64_t loads = 0, words = 0;
  for (auto load : kernel.front().getOps<vector::MaskedLoadOp>()) {
    ++loads;
    words += lanesOf(load) *
             (getByteSize(load.getVectorType().getElementType()) == 8 ? 2 : 1);
  }
  // Fewer loads go out together anyway, in fewer registers than ptxas would
  // then take. More values would spill.
  bool holdsRow = loads >= 16 && words <= 80;
  // With a stack at hand, ptxas spills a few registers to fit one more block.
  bool hasStack = !kernel.front().getOps<memref::AllocaOp>().empty();
  return holdsRow || hasStack ? registersInAll / granted / threads : 0;
}

void softmax::populatePredicatedAccessPatterns(RewritePatternSet &patterns) {
  patterns.add(keepNarrow);
  patterns.add(predicateLoad);
  patterns.add(predicateStore);
}
