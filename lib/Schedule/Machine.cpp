#include "softmax/Schedule/Machine.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Threading.h"
#include "llvm/TargetParser/AArch64TargetParser.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

#include <unistd.h>

using namespace llvm;
using mlir::softmax::Machine;

namespace {
/// The largest card of each chip. A device that is at hand overrides these.
struct Chip {
  int64_t number, multiprocessors, sharedKiB, largestCluster;
  /// The oldest PTX that has the chip and all that is emitted for it.
  StringLiteral ptx;
};
} // namespace

static constexpr std::array<Chip, 10> kChips = {{{80, 108, 163, 1, "+ptx78"},
                                                 {86, 84, 99, 1, "+ptx78"},
                                                 {87, 16, 163, 1, "+ptx78"},
                                                 {89, 142, 99, 1, "+ptx78"},
                                                 {90, 132, 227, 16, "+ptx81"},
                                                 {100, 148, 227, 16, "+ptx86"},
                                                 {103, 148, 227, 16, "+ptx88"},
                                                 {110, 20, 227, 8, "+ptx90"},
                                                 {120, 170, 99, 8, "+ptx87"},
                                                 {121, 48, 99, 8, "+ptx88"}}};

/// The driver compiles a chip's PTX for any later one, which may have less.
static void keepToLaterChips(Machine &machine) {
  for (const Chip &chip : kChips) {
    if (chip.number < machine.chip)
      continue;
    machine.sharedMemoryBytes =
        std::min(machine.sharedMemoryBytes, chip.sharedKiB << 10);
    machine.largestCluster =
        std::min(machine.largestCluster, chip.largestCluster);
  }
}

static Expected<Machine> describeGpu(StringRef name) {
  bool servesLaterChips = name.consume_back("+");
  SmallVector<std::string> names;
  for (const Chip &chip : kChips) {
    names.push_back("sm_" + std::to_string(chip.number));
    if (name != names.back())
      continue;
    Machine machine;
    machine.triple = "nvptx64-nvidia-cuda";
    machine.processor = name;
    machine.features = chip.ptx;
    machine.chip = chip.number;
    machine.cores = chip.multiprocessors;
    machine.sharedMemoryBytes = chip.sharedKiB << 10;
    machine.largestCluster = chip.largestCluster;
    if (servesLaterChips)
      keepToLaterChips(machine);
    return machine;
  }
  return createStringError("unknown chip '" + name + "'; the chips are " +
                           join(names, ", "));
}

std::string Machine::getNewestChipUpTo(int64_t number) {
  int64_t newest = kChips.front().number;
  for (const Chip &chip : kChips)
    newest = chip.number <= number ? chip.number : newest;
  return "sm_" + std::to_string(newest);
}

bool Machine::canRun(const Machine &other) const {
  if (other.processor == processor && other.features == features)
    return true;
  if (!isX86() || !other.isX86())
    return false;
  SmallVector<StringRef> needed;
  X86::getFeaturesForCPU(other.processor, needed);
  return none_of(split(features, ','), [&](StringRef flag) {
    return flag.consume_front("-") && is_contained(needed, flag);
  });
}

static void describeVectors(Machine &machine, ArrayRef<StringRef> features) {
  if (is_contained(features, "avx512bw") && is_contained(features, "avx512dq"))
    machine.vectorBytes = 64;
  else if (is_contained(features, "avx2"))
    machine.vectorBytes = 32;
  machine.roundsToBF16 =
      machine.vectorBytes == 64 && is_contained(features, "avx512bf16");
  // Intel's cores have the dot instruction too, at a fraction of the rate.
  machine.gainsFromPairs =
      machine.roundsToBF16 && StringRef(machine.processor).starts_with("znver");
}

static Machine describeHost() {
  Machine machine;
  machine.triple = sys::getProcessTriple();
  machine.processor = sys::getHostCPUName();
  StringMap<bool> features = sys::getHostCPUFeatures();
  SmallVector<StringRef> enabled;
  SmallVector<std::string> flags;
  for (const auto &[feature, isOn] : features) {
    flags.push_back(((isOn ? "+" : "-") + feature).str());
    if (isOn)
      enabled.push_back(feature);
  }
  llvm::sort(flags);
  machine.features = join(flags, ",");
  describeVectors(machine, enabled);
  machine.cores = hardware_concurrency().compute_thread_count();
  if (int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
    machine.privateCacheBytes = bytes;
  // Server chips report the sum of slices that one core cannot reach.
  if (int64_t bytes = sysconf(_SC_LEVEL3_CACHE_SIZE); bytes > 0)
    machine.sharedCacheBytes = std::min(bytes, machine.sharedCacheBytes);
  return machine;
}

static Expected<Machine> describeCpu(StringRef name) {
  static const Machine host = describeHost();
  if (name.empty() || name == "native")
    return host;
  Machine machine;
  machine.processor = name;
  machine.cores = host.cores;
  if (X86::parseArchX86(name, /*Only64Bit=*/true) != X86::CK_None) {
    SmallVector<StringRef> features;
    X86::getFeaturesForCPU(name, features);
    machine.triple = "x86_64-unknown-linux-gnu";
    describeVectors(machine, features);
  } else if (AArch64::parseCpu(name)) {
    machine.triple = "aarch64-unknown-linux-gnu";
  } else {
    return createStringError(
        "unknown CPU '" + name +
        "'; use LLVM's name of an x86-64 or AArch64 processor, "
        "such as x86-64-v3, znver4 or neoverse-n1");
  }
  return machine;
}

Expected<Machine> Machine::get(StringRef target, StringRef processor) {
  if (target == "cpu")
    return describeCpu(processor);
  if (target == "cuda")
    return describeGpu(processor.empty() ? "sm_90" : processor);
  return createStringError("unknown target '" + target +
                           "'; the targets are cpu and cuda");
}
