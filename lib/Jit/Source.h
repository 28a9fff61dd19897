// Reads a user's module within stated limits, and finds its entry function.

#ifndef SOFTMAX_JIT_SOURCE_H
#define SOFTMAX_JIT_SOURCE_H

#include "softmax/Jit/Signature.h"
#include "softmax/Jit/Status.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::softmax {

/// Keeps the first error that a context reports while this object lives.
class FirstError {
public:
  explicit FirstError(MLIRContext *context, bool printRemarks = false);
  llvm::Error take(SoftmaxStatus status);

private:
  std::string message;
  ScopedDiagnosticHandler handler;
};

/// A verified module whose one public function is `entry`, or else the only
/// public function that it had. Failures are reported to the context.
OwningOpRef<ModuleOp> parseProgram(llvm::MemoryBufferRef source,
                                   StringRef entry, MLIRContext *context);

func::FuncOp getEntry(ModuleOp module);

FailureOr<Signature> readSignature(func::FuncOp function);

/// Refuses an op on tensors that has not become a kernel, and that upstream
/// cannot put on buffers either.
LogicalResult verifyTensorOps(func::FuncOp function);

} // namespace mlir::softmax

#endif // SOFTMAX_JIT_SOURCE_H
