// A function of the dialect that Python calls on arrays.

#ifndef SOFTMAX_PYTHON_KERNEL_H
#define SOFTMAX_PYTHON_KERNEL_H

#include "Tensor.h"

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace softmax::python {

/// `SoftmaxOptions` with texts of its own.
struct Options {
  /// Empty to follow each call's arrays.
  std::string target;
  std::string chip, entry, form, schedule;
  int64_t blockSize = 0;
  bool batchInvariant = false;
};

class Kernel {
public:
  /// Compiles for `device` at once, and for another when a call needs it.
  Kernel(std::string source, Options options, int32_t device);
  Kernel(const Kernel &) = delete;

  /// `out` is None, an array, or a sequence with an array for each result.
  nb::object run(const nb::tuple &arguments, nb::handle out) {
    return runViewed(arguments, out, nullptr);
  }
  /// `first` is null, or the caller's view of the first argument.
  nb::object runViewed(const nb::tuple &arguments, nb::handle out,
                       const DLTensor *first);
  std::string getStats(const nb::tuple &arguments, nb::handle out);
  std::string emit(const std::string &stage, const nb::tuple &arguments);
  /// The "forward" or "backward" function, for `softmaxDifferentiate`'s flags.
  Kernel *differentiate(const std::string &part,
                        const std::vector<uint32_t> &wrt,
                        const std::vector<uint32_t> &unused, bool recompute,
                        bool ofSum);
  const char *getWarnings() const { return softmaxGetWarnings(firstProgram); }
  const char *getRemarks() const { return softmaxGetRemarks(firstProgram); }
  size_t countResults() const { return signature->numResults; }

private:
  class Call;
  using Program = std::unique_ptr<SoftmaxProgram, void (*)(SoftmaxProgram *)>;
  static constexpr int32_t kHost = -1;

  SoftmaxProgram *getProgram(int32_t device);

  std::string source;
  Options options;
  int32_t firstDevice;
  /// By device. The GIL guards it.
  std::map<int32_t, Program> programs;
  /// The most that a call on a GPU has needed. The GIL guards it too.
  int64_t workspaceBytes = 0;
  SoftmaxProgram *firstProgram;
  const SoftmaxSignature *signature;
};

/// Points the host tensors at copies on the simulated device, calls `use`, and
/// copies the results back.
void simulate(SoftmaxProgram *program, DLTensor *arguments, DLTensor *results,
              const std::function<SoftmaxStatus()> &use);

/// Throws the C API's last error.
void check(SoftmaxStatus status);

} // namespace softmax::python

#endif // SOFTMAX_PYTHON_KERNEL_H
