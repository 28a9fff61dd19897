//===- CopyGroups.h - When a warp's asynchronous copies complete ----------===//
//
// cp.async moves its bytes at once, but counts as an access that lasts until
// its thread waits for its group. Whatever touches the bytes before that races
// with it, so no kernel can tell when they moved.
//
//===----------------------------------------------------------------------===//

#ifndef SOFTMAX_CUDA_SIM_MACHINE_COPYGROUPS_H
#define SOFTMAX_CUDA_SIM_MACHINE_COPYGROUPS_H

#include "Machine/Registers.h"

#include <array>
#include <optional>
#include <vector>

namespace cudasim {

/// Each thread numbers its own groups, from 0.
class CopyGroups {
public:
  /// The group that the lane's next copy joins.
  uint32_t getOpenGroup(unsigned lane) const { return committed[lane]; }

  void commit(Mask lanes) {
    forEachLane(lanes, [&](unsigned lane) { ++committed[lane]; });
  }

  /// Completes all committed groups but the `pending` newest.
  void wait(Mask lanes, uint64_t pending, uint32_t time) {
    forEachLane(lanes, [&](unsigned lane) {
      while (committed[lane] - completionTimes[lane].size() > pending)
        completionTimes[lane].push_back(time);
    });
  }

  std::optional<uint32_t> findCompletion(unsigned lane, uint32_t group) const {
    if (group >= completionTimes[lane].size())
      return std::nullopt;
    return completionTimes[lane][group];
  }

  void clear() {
    committed = {};
    for (std::vector<uint32_t> &times : completionTimes)
      times.clear();
  }

private:
  std::array<uint32_t, warpSize> committed{};
  std::array<std::vector<uint32_t>, warpSize> completionTimes;
};

} // namespace cudasim

#endif // SOFTMAX_CUDA_SIM_MACHINE_COPYGROUPS_H
