// Passes that take a kernel on memrefs down to loops on vectors, in the order that they run.

#ifndef SOFTMAX_LOWERING_PASSES_TD
#define SOFTMAX_LOWERING_PASSES_TD

include "mlir/Pass/PassBase.td"

class LoweringPass<string name> : Pass<"softmax-" # name> {
  let dependentDialects = ["memref::MemRefDialect", "scf::SCFDialect", "vector::VectorDialect"];
}

def DispatchPass : LoweringPass<"dispatch"> {
  let summary = "Choose among a kernel's plans when it is called";
  let description = [{
    A kernel with several plans becomes a chain of branches, each with a test of one plan's
    conditions and a copy of the kernel that has only that plan. If the last plan has conditions, a
    call that misses them fails. A kernel whose outputs are all empty is not run.
  }];
}

def FactorPass : LoweringPass<"factor"> {
  let summary = "Let the exponentials of a sum serve the results too (optional)";
  let description = [{
    A value that is proportional to exp(s) becomes a `softmax.split_exp` of s, times what the value
    would be if s were the base. That factor, with its division, is then computed once for a block.
  }];
}

def LaunchPass : LoweringPass<"launch"> {
  let summary = "Turn each kernel into a loop over its rows";
  let description = [{
    The axes that tell rows apart become the index of a `softmax.launch`, and each other axis a
    `softmax.range` with the tiling that the plan gives it. Elements become loads and stores. The
    program stays scalar and flat.
  }];
}

def SweepsPass : LoweringPass<"sweeps"> {
  let summary = "Cut a row's program into sweeps over its blocks";
  let description = [{
    A new `softmax.sweep` starts wherever the result of a reduction is needed. Values that several
    sweeps need are computed again, or kept in scratch if the range says `keep`. A row in registers
    needs no sweeps.
  }];
}

def DistributePass : LoweringPass<"distribute"> {
  let summary = "Share each row among workers and slices";
  let description = [{
    Each worker reduces its own share of a range, and a `softmax.all_reduce` combines them. A range
    with `splits` gets a launch for each sweep, and those meet in a workspace.
  }];
}

def DecomposePass : LoweringPass<"decompose"> {
  let summary = "Write out the recurrence that takes a sweep from block to block";
  let description = [{
    A blocked `softmax.online` becomes a max, exponentials and sums over one block, and a
    `softmax.merge` into the state that the sweep carries. Sums of floats are compensated. A block
    that a mask may hide goes under a `softmax.maybe`, and a tiled product applies its mask only if
    its sum is NaN.
  }];
}

def OverlapPass : LoweringPass<"overlap"> {
  let summary = "Hide memory traffic behind exponentials (optional)";
  let description = [{
    Adds the prefetches that loads and stores ask for with `ahead`. If a range says `trailing`, each
    row is written during the next one's sweep. A `nontemporal` store with no alignment goes by way
    of the stack, from where whole cache lines are written.
  }];
}

def PackPass : LoweringPass<"pack"> {
  let summary = "Copy operands into buffers that suit their tiles (optional)";
  let description = [{
    The factors of a tiled contraction are copied to scratch, which is where their strides and
    narrow types end. If a range says `pairs`, products of bf16 take two terms at a time. Short rows
    that lie side by side are transposed into panels on the stack.

    On tensor cores the pass is not optional. Each block's right factors are copied to shared memory
    while the blocks before it are computed.
  }];
}

def StripPass : LoweringPass<"strip"> {
  let summary = "Cut blocks into strips that fit the registers";
  let description = [{
    Whatever varies along an axis that is not in registers moves into a `softmax.strip` of it, one
    axis at a time. A cheap value that two strips need is computed twice, and a costly one is stored.
    Contractions get register tiles. Each `softmax.maybe` becomes a test of bounds, a search of the
    mask, or both.
  }];
}

def VectorizePass : LoweringPass<"vectorize"> {
  let summary = "Turn sweeps and strips into loops on vectors";
  let description = [{
    Each value gets a vector or a scalar for each tile of the axes that it varies along. No axis is
    left afterwards.
  }];
  let dependentDialects = ["gpu::GPUDialect", "memref::MemRefDialect", "scf::SCFDialect",
                           "vector::VectorDialect"];
}

#endif // SOFTMAX_LOWERING_PASSES_TD
