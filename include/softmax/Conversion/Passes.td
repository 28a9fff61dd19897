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

def BufferizePass : Pass<"softmax-bufferize", "ModuleOp"> {
  let summary = "Turn tensors into memrefs, and results into parameters";
  let description = [{
    A function's results become memrefs that follow its arguments, and kernels write straight into
    them. Arguments are never written. Copies become kernels, so that they run on any target.

    A tensor is dense unless its argument or result has `softmax.layout = strided<[...]>`. A result
    with `softmax.in_place = N` may be the same memory as argument N; it goes through a temporary
    unless one kernel reads each element just where it then writes it. With no number it always does.

    The module keeps the text that it had as the resource `softmax.source`. From that, `softmax-run`
    knows the results of any later stage, and what `--check` should expect of them.
  }];
  let options = [Option<"keepSource", "keep-source", "bool", "true", "Attach `softmax.source`">];
  let dependentDialects = ["bufferization::BufferizationDialect", "memref::MemRefDialect",
                           "SoftmaxDialect"];
}

def ConvertToCPUPass : Pass<"convert-softmax-to-cpu"> {
  let summary = "Supply merges, exp, log and rounding as a CPU's vector code";
  let description = [{
    exp and log become inline polynomials, `softmax.merge` its formula, and conversions of bf16
    integer arithmetic, since LLVM would otherwise call a library for each lane. With AVX-512,
    `softmax.decay` takes a table in two registers. `softmax.dot` becomes the processor's own
    instruction, where that is faster. A rounding to bf16 with `afn` may take a tie either way.
  }];
  let options = [cpuOption];
  let dependentDialects = ["LLVM::LLVMDialect", "scf::SCFDialect", "SoftmaxDialect",
                           "vector::VectorDialect"];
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
