// Builds calls of the functions in `softmax/Runtime.h`.

#ifndef SOFTMAX_CONVERSION_HOSTTOLLVM_RUNTIMECALLS_H
#define SOFTMAX_CONVERSION_HOSTTOLLVM_RUNTIMECALLS_H

#include "softmax/Dialect/Ops.h"
#include "softmax/Support/CodeBuilder.h"

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::softmax {

class RuntimeCalls {
public:
  RuntimeCalls(ModuleOp module, const LLVMTypeConverter &converter)
      : module(module), converter(converter), symbols(module) {}

  /// Both come before the conversion to the LLVM dialect.
  void adoptEntrySignature(func::FuncOp function);
  void returnOnFailure(func::FuncOp function);

  /// These come after it, when the values involved have LLVM's types.
  void lowerAllocation(LLVM::CallOp call);
  void lowerLaunch(LaunchOp launch);
  void lowerLaunch(gpu::LaunchFuncOp launch);

private:
  /// Passes the enclosing function's `SoftmaxRtCall` ahead of `arguments`.
  LLVM::CallOp call(CodeBuilder &b, StringRef name, ValueRange arguments,
                    Type result = nullptr);
  Value getString(CodeBuilder &b, StringRef text);
  Value toLLVM(CodeBuilder &b, Value value);
  Value allocateOnStack(CodeBuilder &b, Type type);
  Value describeKernel(CodeBuilder &b, gpu::LaunchFuncOp launch, Value cluster);

  ModuleOp module;
  const LLVMTypeConverter &converter;
  SymbolTable symbols;
  llvm::StringMap<LLVM::LLVMFuncOp> declared;
  llvm::StringMap<LLVM::GlobalOp> strings;
  unsigned tasks = 0;
};

} // namespace mlir::softmax

#endif // SOFTMAX_CONVERSION_HOSTTOLLVM_RUNTIMECALLS_H
