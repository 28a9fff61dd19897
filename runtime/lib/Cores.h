// How many cores the process is meant to use.

#ifndef SOFTMAX_RUNTIME_CORES_H
#define SOFTMAX_RUNTIME_CORES_H

#include <cstdint>
#include <string>

namespace softmax::runtime {

/// The least of `OMP_NUM_THREADS`, the cores that the thread may run on, and
/// the CPU quota.
int32_t countAllowedCores();

/// The tightest quota of the process's control groups and their ancestors, in
/// cores and rounded up, or INT64_MAX. /proc and /sys are sought under `root`.
int64_t readCpuQuota(const std::string &root);

} // namespace softmax::runtime

#endif // SOFTMAX_RUNTIME_CORES_H
