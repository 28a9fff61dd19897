// A block is *clear* if it is whole and no mask hides any of it. Most are, and
// get a copy of the work that tests nothing:
//
//   if clear:                    the work, with each mask true
//   else if any v is not finite: the work, where hidden terms are left out
//   else:                        the work, where they are 0 times v

#include "Pack/Clear.h"

#include "Pack/QuickDecay.h"
#include "Support/Slices.h"
#include "Support/Steps.h"
#include "softmax/Dialect/Masks.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

/// Lists what follows from the outcome of `condition`, and needs no product.
static void assume(Value condition, bool holds, Facts &facts) {
  Operation *op = condition.getDefiningOp();
  if (isa_and_nonnull<arith::XOrIOp>(op) &&
      matchPattern(op->getOperand(1), m_One()))
    return assume(op->getOperand(0), !holds, facts);
  if (holds ? isa_and_nonnull<arith::AndIOp>(op)
            : isa_and_nonnull<arith::OrIOp>(op)) {
    assume(op->getOperand(0), holds, facts);
    return assume(op->getOperand(1), holds, facts);
  }
  if (!waitsForReduction(condition))
    facts.insert({condition, holds});
}

/// Moves `ops` into the second region of a branch, and a copy into the first.
/// They lead up to `end`, whose operands the branch then gives.
static scf::IfOp
duplicate(ArrayRef<Operation *> ops, Operation *end, Value condition,
          function_ref<void(CodeBuilder &, IRMapping &)> prepare) {
  CodeBuilder b(end);
  Values yielded(end->getOperands());
  auto branch = scf::IfOp::create(b, ValueRange(yielded).getTypes(), condition,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  b.setInsertionPointToStart(branch.thenBlock());
  IRMapping copies;
  prepare(b, copies);
  for (Operation *op : ops)
    if (op->getNumResults() == 0 || !copies.contains(op->getResult(0)))
      b.clone(*op, copies);
  scf::YieldOp::create(b, llvm::map_to_vector(yielded, [&](Value value) {
                         return copies.lookupOrDefault(value);
                       }));
  b.setInsertionPointToStart(branch.elseBlock());
  Operation *yield = scf::YieldOp::create(b, yielded);
  for (Operation *op : ops)
    op->moveBefore(yield);
  end->setOperands(branch.getResults());
  return branch;
}

Facts softmax::listFacts(Block *work) {
  Facts facts;
  for (ContractOp contract : work->getOps<ContractOp>())
    if (contract.getWhere())
      assume(contract.getWhere(), true, facts);
  return facts;
}

static void foldSelects(Block *block) {
  for (Operation &op : llvm::make_early_inc_range(*block)) {
    SmallVector<Value> folded;
    if (isa<arith::SelectOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op) &&
        succeeded(OpBuilder(&op).tryFold(&op, folded)) && !folded.empty()) {
      op.replaceAllUsesWith(folded);
      op.erase();
    }
  }
}

/// A product with zeros is NaN just if its right factor is not all finite.
static void skipZerosIfNeeded(Block *block, ArrayRef<ContractOp> products) {
  if (products.empty())
    return;
  Operation *end = block->getTerminator();
  // Few registers are in use there.
  CodeBuilder b(&block->front());
  auto copyFactor = [](CodeBuilder &b, ContractOp product) {
    IRMapping copies;
    b.clone(*getStagedFactor(product), copies);
    return b.clone(*product.getRhs().getDefiningOp(), copies)->getResult(0);
  };
  Value needed;
  SetVector<Operation *> tail;
  for (ContractOp product : products) {
    Value probe =
        ContractOp::create(b, b.real(0, product.getType()),
                           copyFactor(b, product), product.getAxis(), Value());
    Value any = AnyOp::create(b, b.isNaN(probe));
    needed = needed ? b.either(needed, any) : any;
    CodeBuilder here(product);
    product.getRhsMutable().set(copyFactor(here, product));
    tail.insert(getStagedFactor(product));
  }
  // The sums are used up under the branch, or all would be alive at its end.
  for (size_t next = 0; next < tail.size(); ++next)
    for (Operation *user : tail[next]->getUsers())
      if (user != end)
        tail.insert(block->findAncestorOpInBlock(*user));
  auto ops =
      llvm::filter_to_vector(llvm::make_pointer_range(*block),
                             [&](Operation *op) { return tail.contains(op); });
  // The first branch gets the attribute with its copy.
  for (ContractOp product : products)
    product->setAttr(kSkipsZeros, b.getUnitAttr());
  duplicate(ops, end, needed, [](CodeBuilder &, IRMapping &) {});
  for (ContractOp product : products)
    product->removeAttr(kSkipsZeros);
}

void softmax::separateClearBlocks(SweepOp sweep, scf::IfOp guard,
                                  Value isClear) {
  Block *work = guard.thenBlock();
  Value block = sweep.getAxis();
  RangeOp range = getRange(block);
  Facts facts = listFacts(work);
  for (arith::CmpIOp test : work->getOps<arith::CmpIOp>())
    if (test.getPredicate() == arith::CmpIPredicate::slt &&
        test.getLhs() == block && test.getRhs() == range.getEnd())
      facts.insert({test, true});
  // Their left factors are 0 where they are hidden.
  SmallVector<ContractOp> masked;
  for (ContractOp product : work->getOps<ContractOp>())
    if (product.getWhere() && getStagedFactor(product)) {
      product.getWhereMutable().clear();
      masked.push_back(product);
    }

  auto ops =
      llvm::to_vector(llvm::make_pointer_range(work->without_terminator()));
  scf::IfOp branch = duplicate(
      ops, work->getTerminator(), isClear,
      [&](CodeBuilder &b, IRMapping &copies) {
        Value first = WindowOp::create(b, block).getFirst();
        Value end = b.add(first, getTiling(block).getBlockSpan());
        copies.map(
            block,
            buildBlockRange(b, range, first, end, /*isFull=*/true).getAxis());
        for (auto [fact, holds] : facts)
          copies.map(fact, b.constant(b.getBoolAttr(holds)));
      });
  foldSelects(branch.thenBlock());
  llvm::for_each(llvm::to_vector(branch.thenBlock()->getOps<DecayOp>()),
                 quicken);
  skipZerosIfNeeded(branch.elseBlock(), masked);

  // A clear block is visible too, so its test can come first.
  branch->moveBefore(guard);
  guard.replaceAllUsesWith(branch.getResults());
  Region &other = branch.getElseRegion();
  guard.getThenRegion().takeBody(other);
  CodeBuilder b(guard);
  b.createBlock(&other);
  guard->moveBefore(scf::YieldOp::create(b, guard.getResults()));
}
