#include "Distribute/Lists.h"

#include "Support/Combine.h"
#include "Support/Cut.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::softmax;

/// In each of k rounds the workers offer their best that has not yet won.
void softmax::mergeLists(OfferOp offer) {
  const Tiling &tiling = getTiling(offer.getAxis());
  if (tiling.workers == 1)
    return;
  Operation *whole = getWholeOp(offer, offer.getAxis());
  CodeBuilder b(offer);
  b.setInsertionPointAfter(whole);
  Values lists{offer.getValues(), offer.getIndices()}, winners;
  for (Value list : lists) {
    winners.push_back(b.clone(*list.getDefiningOp())->getResult(0));
    list.replaceUsesWithIf(winners.back(), [&](OpOperand &use) {
      return use.getOwner() != offer;
    });
  }
  Monoid best = Monoid::of(ReduceKind::ArgMax, offer.getValue().getType());
  b.loop(b.index(0), offer.getCount(), b.index(1), b.index(0),
         [&](Value rank, Values next) {
           Values own = llvm::map_to_vector<4>(lists, [&](Value list) {
             return memref::LoadOp::create(b, list, next[0]).getResult();
           });
           ResultRange winner =
               foldWorkers(b, best, own, tiling.workers, tiling.stride)
                   .getResults();
           for (auto [member, list] : llvm::zip(winner, winners))
             memref::StoreOp::create(b, member, list, rank);
           return Values{b.select(b.equal(own[1], winner[1]), b.add(next[0], 1),
                                  next[0])};
         });
}
