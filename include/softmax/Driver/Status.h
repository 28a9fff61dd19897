// Errors that say which kind of failure they are.

#ifndef SOFTMAX_DRIVER_STATUS_H
#define SOFTMAX_DRIVER_STATUS_H

#include "softmax/Runtime.h"

#include "llvm/Support/Error.h"

namespace mlir::softmax {

/// Any error that is not of this class is an invalid argument.
struct Failure : llvm::ErrorInfo<Failure, llvm::StringError> {
  Failure(SoftmaxStatus status, const llvm::Twine &message)
      : ErrorInfo(message, llvm::inconvertibleErrorCode()), status(status) {}

  static inline char ID; // NOLINT(readability-identifier-naming): LLVM's name
  SoftmaxStatus status;
};

inline llvm::Error makeFailure(SoftmaxStatus status,
                               const llvm::Twine &message) {
  return llvm::make_error<Failure>(status, message);
}

inline llvm::Error getFailure(const SoftmaxRtCall &call) {
  if (!call.failed)
    return llvm::Error::success();
  return makeFailure(static_cast<SoftmaxStatus>(call.failed), call.error);
}

/// From now on, a fatal error of LLVM or a failed allocation within `contain`
/// becomes its result, and does not end the process.
void catchFatalErrors();

/// Runs `work`. If it is cut short, `wasCutShort` is set, and whatever it was
/// changing must never be used or destroyed.
llvm::Error contain(llvm::function_ref<llvm::Error()> work, bool &wasCutShort);

} // namespace mlir::softmax

#endif // SOFTMAX_DRIVER_STATUS_H
