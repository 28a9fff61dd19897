// Reads a user's module within stated limits, and finds its entry function.

#ifndef SOFTMAX_DRIVER_SOURCE_H
#define SOFTMAX_DRIVER_SOURCE_H

#include "softmax/Driver/Options.h"
#include "softmax/Driver/Signature.h"
#include "softmax/Driver/Status.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::softmax {

/// Keeps the first error that a context reports while this object lives, and
/// adds the lesser diagnostics to any `messages`.
class FirstError {
public:
  explicit FirstError(MLIRContext *context, Messages *messages = nullptr);
  llvm::Error take(SoftmaxStatus status);

private:
  std::string message;
  ScopedDiagnosticHandler handler;
};

/// A verified module. Failures are reported to the context.
OwningOpRef<ModuleOp> parseModule(llvm::MemoryBufferRef source,
                                  MLIRContext *context);

/// Leaves one function public: `entry`, or else the only one that was.
LogicalResult selectEntry(ModuleOp module, StringRef entry, StringRef fileName);

func::FuncOp getEntry(ModuleOp module);

FailureOr<Signature> readSignature(func::FuncOp function);

/// Refuses an op on tensors that has not become a kernel, and that upstream
/// cannot put on buffers either.
LogicalResult verifyTensorOps(func::FuncOp function);

} // namespace mlir::softmax

#endif // SOFTMAX_DRIVER_SOURCE_H
