// What schedules and code generation need to know of a target.

#ifndef SOFTMAX_SCHEDULE_MACHINE_H
#define SOFTMAX_SCHEDULE_MACHINE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace mlir::softmax {

struct Machine {
  /// `target` is "cpu" or "cuda". `processor` is a CPU by LLVM's name or a chip
  /// such as "sm_90", and may be empty for the host or sm_90. "sm_90+" has
  /// only what every chip from sm_90 on has.
  static llvm::Expected<Machine> get(llvm::StringRef target,
                                     llvm::StringRef processor);

  /// The chip to compile for if a device has compute capability `number`.
  static std::string getNewestChipUpTo(int64_t number);

  /// Whether this host has every instruction of the CPU `other`.
  bool canRun(const Machine &other) const;

  bool isGpu() const { return chip != 0; }
  bool isX86() const { return llvm::StringRef(triple).starts_with("x86_64"); }

  /// The shared memory that a row may take. The rest is for combining workers.
  int64_t getScratchBytes() const { return sharedMemoryBytes - (12 << 10); }

  /// As LLVM spells them.
  std::string triple, processor, features;
  /// Threads of the pool, or multiprocessors.
  int64_t cores = 1;

  int64_t vectorBytes = 16;
  /// Whether its dot instruction multiplies bf16 faster than f32.
  bool gainsFromPairs = false;
  /// Whether an instruction takes f32 to bf16.
  bool roundsToBF16 = false;
  /// A core's second-level cache, and the last level that cores share.
  int64_t privateCacheBytes = 512 << 10;
  int64_t sharedCacheBytes = 32 << 20;

  /// 90 for sm_90, and 0 for a CPU.
  int64_t chip = 0;
  /// The most that a block can have.
  int64_t sharedMemoryBytes = 0;
  int64_t largestCluster = 1;
};

} // namespace mlir::softmax

#endif // SOFTMAX_SCHEDULE_MACHINE_H
