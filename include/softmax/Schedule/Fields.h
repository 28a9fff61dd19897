// Schedules as users read and type them: "workers = 64, residency = registers".

#ifndef SOFTMAX_SCHEDULE_FIELDS_H
#define SOFTMAX_SCHEDULE_FIELDS_H

#include "softmax/Dialect/Schedule.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace mlir::softmax {

/// Some fields of a schedule, which a choice keeps and works around.
class PinnedFields {
public:
  static llvm::Expected<PinnedFields> parse(StringRef text);

  bool empty() const { return values.empty(); }
  bool has(StringRef name) const { return values.contains(name); }

  /// The pinned value, or else `chosen`.
  template <typename T>
  T get(StringRef name, T chosen) const {
    auto found = values.find(name);
    return found == values.end() ? chosen : static_cast<T>(found->second);
  }

  void applyTo(Schedule &schedule) const;

private:
  llvm::StringMap<int64_t> values;
};

/// The fields that a choice decides. Pinning them all reproduces it.
std::string describeSchedule(const Schedule &schedule);

} // namespace mlir::softmax

#endif // SOFTMAX_SCHEDULE_FIELDS_H
