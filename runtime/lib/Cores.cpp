#include "Cores.h"

#include "softmax/Runtime.h"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>

static constexpr int64_t kNoLimit = INT64_MAX;

/// The variable is a list, with a count for each level of nesting.
static int64_t readOpenMpCount() {
  const char *text = std::getenv("OMP_NUM_THREADS");
  int64_t count = text ? std::strtoll(text, nullptr, 10) : 0;
  return count > 0 ? count : kNoLimit;
}

static int64_t countAffinity() {
  cpu_set_t cores;
  // The call fails only where there are more cores than a set can hold.
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores)
                                                          : kNoLimit;
}

static bool listsCpu(const std::string &commaSeparated) {
  return ("," + commaSeparated + ",").find(",cpu,") != std::string::npos;
}

/// Each line is "number:controllers:path". Version 2 names no controllers.
static std::optional<std::string> findOwnGroup(const std::string &root,
                                               bool isVersion2) {
  std::ifstream file(root + "/proc/self/cgroup");
  std::string number, controllers, path;
  while (std::getline(file, number, ':') &&
         std::getline(file, controllers, ':') && std::getline(file, path))
    if (isVersion2 ? controllers.empty() : listsCpu(controllers))
      return path;
  return std::nullopt;
}

/// With no quota, version 1 has -1 for it, and version 2 "max".
static int64_t readGroupQuota(const std::string &folder, bool isVersion2) {
  int64_t quota = 0, period = 0;
  if (isVersion2) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : kNoLimit;
}

/// A container often mounts only its own group, `top`, of the whole hierarchy.
static std::string getPathBelow(const std::string &top,
                                const std::string &group) {
  if (top == "/")
    return group;
  return (group + "/").rfind(top + "/", 0) == 0 ? group.substr(top.size()) : "";
}

int64_t softmax::runtime::readCpuQuota(const std::string &root) {
  int64_t least = kNoLimit;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    std::istringstream fields(line);
    std::string skipped, top, mountPoint, type, options;
    fields >> skipped >> skipped >> skipped >> top >> mountPoint;
    while (fields >> skipped && skipped != "-") {
    }
    fields >> type >> skipped >> options;
    bool isVersion2 = type == "cgroup2";
    if (!isVersion2 && !(type == "cgroup" && listsCpu(options)))
      continue;
    std::optional<std::string> group = findOwnGroup(root, isVersion2);
    if (!group)
      continue;
    std::string path = getPathBelow(top, *group) + "/";
    for (size_t end = 0; end != std::string::npos;
         end = path.find('/', end + 1))
      least = std::min(
          least,
          readGroupQuota(root + mountPoint + path.substr(0, end), isVersion2));
  }
  return least;
}

int32_t softmax::runtime::countAllowedCores() {
  return std::min<int64_t>({readOpenMpCount(), countAffinity(),
                            readCpuQuota(""), SOFTMAX_RT_MAX_THREADS});
}
