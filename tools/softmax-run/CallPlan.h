// The shape and place of every buffer of a call, before any is allocated.

#ifndef SOFTMAX_RUN_CALLPLAN_H
#define SOFTMAX_RUN_CALLPLAN_H

#include "Input.h"
#include "Options.h"

namespace mlir::softmax::runner {

/// A call's arguments and results in host memory.
struct HostCall {
  std::vector<Tensor> arguments;
  std::vector<Tensor> results;

  /// The arguments and then the results.
  std::vector<Tensor> getTensors() const;
  std::vector<SoftmaxRtBuffer> getBuffers() const;
  /// Whether a result lies in this argument's memory.
  bool isOverwritten(const Tensor &argument) const;
  /// Refuses a call that has written outside its results' elements.
  llvm::Error checkGaps() const;
};

class CallPlan {
public:
  /// Reads scalars, since results' sizes may depend on them, but no tensor.
  static llvm::Expected<CallPlan> create(Program &program,
                                         const Options &options);

  /// Views in which a tensor's address has only the right alignment.
  std::vector<SoftmaxRtBuffer> describeArguments() const;
  /// Of the memory for all buffers.
  double getBytes() const;
  double getNumResultElements() const;

  /// Allocates the buffers and reads the inputs, once.
  llvm::Expected<HostCall> load();

  /// What the user should know about the inputs that have been read.
  llvm::ArrayRef<std::string> getNotes() const { return notes; }

private:
  struct Argument {
    std::string name;
    Input input;
    Layout layout;
    std::optional<Tensor> tensor;
  };
  struct Result {
    Layout layout;
    /// The argument whose memory it takes.
    std::optional<unsigned> over;
  };

  llvm::Error planArguments(const Signature &signature, const Options &options);
  llvm::Error planResults(Program &program, const Options &options);
  llvm::Error loadArgument(unsigned index);

  std::vector<Argument> arguments;
  std::vector<Result> results;
  uint64_t seed = 0;
  std::vector<std::string> notes;
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_CALLPLAN_H
