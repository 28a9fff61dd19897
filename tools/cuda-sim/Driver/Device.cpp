//===- Device.cpp - The device and its attributes -------------------------===//

#include "Driver/Driver.h"

#include <charconv>
#include <cstdio>
#include <cstdlib>

using namespace cudasim;

/// Leaves `value` as it is unless the environment asks for less.
static void lowerByEnvironment(const char *name, uint32_t &value) {
  std::string_view text = std::getenv(name) ? std::getenv(name) : "";
  if (text.empty())
    return;
  uint32_t limit = 0;
  auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), limit);
  if (error != std::errc() || end != text.data() + text.size())
    fail(Result::InvalidValue, name, " must be a number, not '", text, "'");
  value = std::min(value, limit);
}

/// A slice of a card, or a virtual one, can do less than its chip.
static Chip configureChip(const std::string &name) {
  Chip chip = Chip::find(name);
  lowerByEnvironment("CUDA_SIM_LARGEST_CLUSTER", chip.maxClusterSize);
  lowerByEnvironment("CUDA_SIM_MEMORY_POOLS", chip.memoryPools);
  return chip;
}

const Chip &Driver::getChip() {
  if (!chip) {
    const char *name = std::getenv("CUDA_SIM_CHIP");
    chip = configureChip(name && *name ? name : "sm_90");
  }
  return *chip;
}

void cudasim::checkDevice(int device) {
  if (device != 0)
    fail(Result::InvalidDevice, "there is no device ", device);
}

CUDA_SIM_API cudaSimSetChip(int sm) {
  return enter(Needs::Nothing, [&](Driver &driver) {
    driver.chip = configureChip(concat("sm_", sm));
  });
}

extern "C" [[gnu::visibility("default")]] void
cudaSimGetCounters(uint64_t counters[3]) {
  enter(Needs::Nothing, [&](Driver &driver) {
    deref(counters) = driver.counters.launches;
    counters[1] = driver.counters.bytesRead;
    counters[2] = driver.counters.bytesWritten;
  });
}

/// Returns the counter's name, or null past the last.
extern "C" [[gnu::visibility("default")]] const char *
cudaSimReadCounter(unsigned index, uint64_t *value) {
  static constexpr std::pair<const char *, uint64_t Counters::*> totals[] = {
      {"launches", &Counters::launches},
      {"global_bytes_read", &Counters::bytesRead},
      {"global_bytes_written", &Counters::bytesWritten},
      {"sectors_read", &Counters::sectorsRead},
      {"sectors_written", &Counters::sectorsWritten},
      {"bank_conflicts", &Counters::bankConflicts}};
  const char *name = nullptr;
  enter(Needs::Nothing, [&](Driver &driver) {
    size_t kind = index - std::size(totals);
    if (index < std::size(totals)) {
      deref(value) = driver.counters.*totals[index].second;
      name = totals[index].first;
    } else if (kind < instructionCounterNames.size()) {
      deref(value) = driver.counters.instructions[kind];
      name = instructionCounterNames[kind];
    }
  });
  return name;
}

CUDA_SIM_API cuInit(unsigned flags) {
  return enter(Needs::Nothing, [&](Driver &driver) {
    if (flags)
      fail(Result::InvalidValue, "the flags of cuInit must be 0");
    driver.getChip();
    driver.isInitialized = true;
  });
}

CUDA_SIM_API cuDriverGetVersion(int *version) {
  return enter(Needs::Nothing, [&](Driver &) { deref(version) = 13000; });
}

CUDA_SIM_API cuDeviceGetCount(int *count) {
  return enter(Needs::Init, [&](Driver &) { deref(count) = 1; });
}

CUDA_SIM_API cuDeviceGet(int *device, int ordinal) {
  return enter(Needs::Init, [&](Driver &) {
    checkDevice(ordinal);
    deref(device) = ordinal;
  });
}

CUDA_SIM_API cuDeviceGetName(char *name, int length, int device) {
  return enter(Needs::Init, [&](Driver &driver) {
    checkDevice(device);
    if (length <= 0)
      fail(Result::InvalidValue, "the name's buffer is empty");
    std::snprintf(&deref(name), length, "Simulated %s", driver.getChip().model);
  });
}

CUDA_SIM_API cuDeviceGetAttribute(int *value, int attribute, int device) {
  return enter(Needs::Init, [&](Driver &driver) {
    checkDevice(device);
    deref(value) = driver.getChip().attribute(attribute);
  });
}

CUDA_SIM_API cuDeviceTotalMem_v2(size_t *bytes, int device) {
  return enter(Needs::Init, [&](Driver &driver) {
    checkDevice(device);
    deref(bytes) = driver.getChip().memoryBytes();
  });
}
