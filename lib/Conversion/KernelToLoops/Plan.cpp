#include "KernelToLoops/Plan.h"

#include <map>

using namespace mlir;
using namespace mlir::softmax;

Plan::Plan(Emission &emission) {
  KernelOp kernel = emission.kernel;
  for (unsigned output = 0; output < kernel.getOutputs().size(); ++output) {
    bool fillsRow = emission.rowAxis &&
                    AxisSet::of(kernel.getOutputMap(output)) ==
                        (emission.batchAxes | AxisSet::of(*emission.rowAxis));
    (fillsRow ? rowOutputs : otherOutputs).push_back(output);
  }
  if (!emission.rowAxis)
    return;

  std::map<unsigned, Sweep> byLevel;
  for (Operation *collective :
       emission.analysis.getRowCollectives(*emission.rowAxis)) {
    unsigned after = emission.analysis.sweepsBefore(collective->getResult(0),
                                                    *emission.rowAxis) -
                     1;
    byLevel[after].after = after;
    // A top-k comes last, as it gains from knowing each block's max.
    auto &collectives = byLevel[after].collectives;
    collectives.insert(isa<TopKOp>(collective)
                           ? collectives.end()
                           : llvm::find_if(collectives, llvm::IsaPred<TopKOp>),
                       collective);
  }
  llvm::append_range(sweeps, llvm::make_second_range(byLevel));
  peaks = findPeaks(kernel, emission.analysis);

  const Schedule &s = emission.schedule;
  if (sweeps.size() != 1 || sweeps.front().after != 0 ||
      sweeps.front().collectives.size() != 1 || peaks.empty() ||
      peaks.front().proportional.empty() || rowOutputs.empty())
    return;
  auto online = dyn_cast<OnlineOp>(sweeps.front().collectives.front());
  isPlainlyBlocked = online && (online.getBlock() || s.blocked) && s.simd > 1 &&
                     !s.isAcross() && s.residency == Residency::Scratch;
  // A block's ragged end would overwrite what the last row keeps of the next
  // block.
  trails =
      isPlainlyBlocked && s.trailing && s.splits == 1 && s.block % s.simd == 0;
  // The output may be the input, so nothing else may need the scores again.
  keepsInOutput =
      isPlainlyBlocked && !s.nontemporal && !trails &&
      (s.capacity == 0 || s.capacity > s.block) &&
      online.getWeights().size() == 1 &&
      llvm::equal(kernel.getYielded(), peaks.front().proportional) &&
      kernel.getOutputs().size() == 1 &&
      emission.buffers.back().isContiguousAlong(*emission.rowAxis);
}
