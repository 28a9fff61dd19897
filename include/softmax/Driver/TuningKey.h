// What a tuned schedule is filed under.

#ifndef SOFTMAX_DRIVER_TUNINGKEY_H
#define SOFTMAX_DRIVER_TUNINGKEY_H

#include <map>
#include <string>
#include <tuple>

namespace mlir::softmax {

/// docs/tuning.md defines the three texts, which are part of the file's format.
struct TuningKey {
  std::string kernel, machine, sizes;

  auto tie() const { return std::tie(kernel, machine, sizes); }
  bool operator<(const TuningKey &other) const { return tie() < other.tie(); }
  bool operator==(const TuningKey &other) const { return tie() == other.tie(); }
};

/// The fields to pin, in the syntax of `--schedule`.
using TunedSchedules = std::map<TuningKey, std::string>;

} // namespace mlir::softmax

#endif // SOFTMAX_DRIVER_TUNINGKEY_H
