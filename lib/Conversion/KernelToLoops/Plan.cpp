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
    byLevel[after].collectives.push_back(collective);
  }
  llvm::append_range(sweeps, llvm::make_second_range(byLevel));
  peaks = findPeaks(kernel, emission.analysis);
}
