// A block is *clear* if it is whole and no mask hides any of it. Most are, and
// get a copy of the work that tests nothing:
//
//   if clear:                    the work, with each mask true
//   else if any v is not finite: the work, where hidden terms are left out
//   else:                        the work, where they are 0 times v

#include "Strip/Clear.h"

#include "Strip/QuickDecay.h"
#include "Support/Slices.h"
#include "Support/Steps.h"
#include "softmax/Dialect/Masks.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::softmax;

using Facts = llvm::MapVector<Value, bool>;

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
  SmallVector<OpOperand *> uses;
  Values yielded;
  for (OpOperand &use : end->getOpOperands())
    if (llvm::is_contained(ops, use.get().getDefiningOp())) {
      uses.push_back(&use);
      yielded.push_back(use.get());
    }
  auto branch = scf::IfOp::create(b, ValueRange(yielded).getTypes(), condition,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  b.setInsertionPointToStart(branch.thenBlock());
  IRMapping copies;
  prepare(b, copies);
  for (Operation *op : ops)
    if (op->getNumResults() == 0 || !copies.contains(op->getResult(0)))
      b.clone(*op, copies);
  scf::YieldOp::create(b, llvm::map_to_vector(yielded, [&](Value value) {
                         return copies.lookup(value);
                       }));
  b.setInsertionPointToStart(branch.elseBlock());
  Operation *yield = scf::YieldOp::create(b, yielded);
  for (Operation *op : ops)
    op->moveBefore(yield);
  for (auto [use, result] : llvm::zip(uses, branch.getResults()))
    use->set(result);
  return branch;
}

static SmallVector<ContractOp> listMaskedProducts(Block *block) {
  return llvm::filter_to_vector(block->getOps<ContractOp>(), [](ContractOp op) {
    return op.getWhere() && getStagedFactor(op);
  });
}

/// Their left factors are 0 where they are hidden.
static void dropMasks(Block *block) {
  for (ContractOp product : listMaskedProducts(block))
    product.getWhereMutable().clear();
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
static void maskOnlyIfNeeded(Block *block) {
  SmallVector<ContractOp> products = listMaskedProducts(block);
  if (products.empty())
    return;
  Operation *end = block->getTerminator();
  CodeBuilder b(end);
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
  dropMasks(duplicate(ops, end, needed, [](CodeBuilder &, IRMapping &) {
            }).elseBlock());
}

static Value buildIsClear(CodeBuilder &b, SweepOp sweep, const Facts &facts) {
  Value block = sweep.getAxis();
  auto window = WindowOp::create(b, block);
  Value first = window.getFirst(), end = b.add(window.getLast(), 1);
  Value isWhole = b.equal(end, b.add(first, getTiling(block).getBlockSpan()));
  if (facts.empty())
    return isWhole;
  DenseSet<Value> varying = findVarying(block);
  return b
      .update(
          isWhole, {isWhole},
          [&] {
            // On an axis of its own, the test shares no registers with the
            // work.
            IRMapping copies;
            copies.map(block, buildBlockRange(b, getRange(block), first, end,
                                              /*isFull=*/true)
                                  .getAxis());
            Value all;
            for (auto [fact, holds] : facts) {
              if (varying.contains(fact) && !copies.contains(fact))
                cloneSlice(b, fact.getDefiningOp(), copies,
                           [&](Value each) { return varying.contains(each); });
              Value copy = copies.lookupOrDefault(fact);
              all = b.both(all, holds ? copy : b.negate(copy));
            }
            return Values{b.negate(MaybeOp::create(b, b.negate(all)))};
          })
      .front();
}

void softmax::separateClearBlocks(SweepOp sweep) {
  auto products =
      llvm::filter_to_vector(listOps<ContractOp>(sweep), getStagedFactor);
  if (products.empty() || !isa<scf::IfOp>(products.front()->getParentOp()) ||
      !llvm::all_of(products, [&](ContractOp product) {
        return product->getBlock() == products.front()->getBlock();
      }))
    return;
  Block *work = products.front()->getBlock();
  Facts facts;
  for (ContractOp product : listMaskedProducts(work))
    assume(product.getWhere(), true, facts);

  // The test may need what is the same for all of the block.
  DenseSet<Value> varying = findVarying(sweep.getAxis());
  SetVector<Operation *> inside;
  for (Operation &op : work->without_terminator())
    if (!isa<WindowOp>(op) && llvm::any_of(getInputs(&op), [&](Value input) {
          return varying.contains(input) ||
                 inside.contains(input.getDefiningOp());
        }))
      inside.insert(&op);
  ArrayRef<Operation *> ops = inside.getArrayRef();
  CodeBuilder b(work->getTerminator());
  Value block = sweep.getAxis(), isClear = buildIsClear(b, sweep, facts);
  scf::IfOp branch = duplicate(
      ops, work->getTerminator(), isClear,
      [&](CodeBuilder &b, IRMapping &copies) {
        auto window = WindowOp::create(b, block);
        copies.map(block,
                   buildBlockRange(b, getRange(block), window.getFirst(),
                                   b.add(window.getLast(), 1), /*isFull=*/true)
                       .getAxis());
        for (auto [fact, holds] : facts)
          copies.map(fact, b.constant(b.getBoolAttr(holds)));
      });
  dropMasks(branch.thenBlock());
  foldSelects(branch.thenBlock());
  llvm::for_each(llvm::to_vector(branch.thenBlock()->getOps<DecayOp>()),
                 quicken);
  maskOnlyIfNeeded(branch.elseBlock());
}
