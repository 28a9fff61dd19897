// Passes that take kernels down to a target.

#ifndef SOFTMAX_CONVERSION_PASSES_TD
#define SOFTMAX_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar cpuOption = Option<"cpu", "cpu", "std::string", "",
                          "The CPU, by LLVM's name; the host by default">;
defvar chipOption = Option<"chip", "chip", "std::string", "\"sm_90\"", "The GPU">;

def CheckShapesPass : Pass<"softmax-check-shapes"> {
  let summary = "Compare a kernel's dynamic sizes with its extents when it runs";
  let description = [{
    Puts a `softmax.require` before each kernel for every size that the verifier could not check.
    Its message names the arguments and dimensions that disagree. It runs before fusion, so that a
    check outlives the kernel that it came from.
  }];
  let dependentDialects = ["memref::MemRefDialect"];
}

def SchedulePass : Pass<"softmax-schedule"> {
  let summary = "Choose how each kernel is laid over lanes, workers and memory";
  let description = [{
    Gives each kernel that has none a list of `#softmax.schedule`, from its sizes, its element types
    and the target. Static sizes get one. Dynamic sizes get one for each of several buckets and a
    last that serves any call, and the compiled code picks among them. The JIT instead attaches the
    one schedule that suits the call at hand.

    Buffers are taken to start on a 64-byte boundary unless `any-alignment` is set.
  }];
  let options = [
    Option<"target", "target", "std::string", "\"cpu\"", "cpu or cuda">,
    Option<"processor", "processor", "std::string", "",
           "A CPU by LLVM's name or a chip such as sm_80; the host or sm_90 by default">,
    Option<"blocked", "blocked", "bool", "true",
           "Give the blocked form to online ops that name no block size">,
    Option<"batchInvariant", "batch-invariant", "bool", "false",
           "Make a row's bits depend on that row alone">,
    Option<"fields", "fields", "std::string", "",
           "Fields to keep, such as \"workers = 64, residency = streaming\"">,
    Option<"anyAlignment", "any-alignment", "bool", "false",
           "Also serve buffers that are aligned only to their elements">,
    Option<"fallbackOnly", "fallback-only", "bool", "false",
           "Give each kernel just the schedule that serves any call">
  ];
}

def BufferizePass : Pass<"softmax-bufferize", "ModuleOp"> {
  let summary = "Turn tensors into memrefs, and results into parameters";
  let description = [{
    A function's results become memrefs that follow its arguments, and kernels write straight into
    them. Arguments are never written. Copies become kernels, so that they run on any target.

    A tensor is dense unless its argument or result has `softmax.layout = strided<[...]>`. A result
    with `softmax.in_place = N` may be the same memory as argument N; it goes through a temporary
    unless one kernel reads each element just where it then writes it. With no number it always does.
  }];
  let dependentDialects = ["bufferization::BufferizationDialect", "memref::MemRefDialect",
                           "SoftmaxDialect"];
}

def LowerKernelsPass : Pass<"softmax-lower-kernels"> {
  let summary = "Apply schedules: turn kernels on memrefs into loops on vectors";
  let description = [{
    The one emitter, for every target. Each kernel becomes a `softmax.launch` for each of its
    schedules, under a test of that schedule's conditions. Within it each sweep evaluates, a tile at
    a time, what its collectives depend on. Reductions over other axes become inner loops.
  }];
  let dependentDialects = ["gpu::GPUDialect", "memref::MemRefDialect", "scf::SCFDialect",
                           "vector::VectorDialect"];
}

def ConvertToCPUPass : Pass<"convert-softmax-to-cpu"> {
  let summary = "Supply merges, exp, log and rounding as a CPU's vector code";
  let description = [{
    exp and log become inline polynomials, `softmax.merge` its formula, and conversions of bf16
    integer arithmetic, since LLVM would otherwise call a library for each lane.
  }];
  let options = [cpuOption];
  let dependentDialects = ["scf::SCFDialect", "vector::VectorDialect"];
}

def ConvertToGPUPass : Pass<"convert-softmax-to-gpu", "ModuleOp"> {
  let summary = "Turn launches into GPU kernels, with shuffles, barriers and ex2";
  let description = [{
    Each `softmax.launch` becomes a `gpu.func` and its `gpu.launch_func`. `softmax.all_reduce`
    becomes shuffles within a warp, shared memory within a block, and distributed shared memory
    within a cluster. A tile under a condition becomes a predicated access, so that a kernel whose
    row is in registers has no branch. Nothing calls libdevice.
  }];
  let options = [chipOption];
  let dependentDialects = ["gpu::GPUDialect", "LLVM::LLVMDialect", "NVVM::NVVMDialect",
                           "memref::MemRefDialect", "scf::SCFDialect", "vector::VectorDialect"];
}

def EmitPTXPass : Pass<"softmax-emit-ptx", "ModuleOp"> {
  let summary = "Compile each `gpu.module` to PTX";
  let description = [{
    Lowers the module to the NVVM and LLVM dialects, and attaches its PTX as `softmax.ptx`. It needs
    neither a GPU nor the CUDA Toolkit.
  }];
  let options = [chipOption];
  let dependentDialects = ["cf::ControlFlowDialect", "LLVM::LLVMDialect", "NVVM::NVVMDialect"];
}

def ConvertHostToLLVMPass : Pass<"convert-softmax-host-to-llvm", "ModuleOp"> {
  let summary = "Lower host code to the LLVM dialect and calls of the runtime";
  let description = [{
    Each function becomes a `SoftmaxRtEntry`. Launches, allocations and failed requirements become
    calls of the runtime, and the function returns at the first that fails.
  }];
  let dependentDialects = ["cf::ControlFlowDialect", "LLVM::LLVMDialect"];
}

#endif // SOFTMAX_CONVERSION_PASSES_TD
