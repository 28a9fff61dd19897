// softmax-run's command line.

#ifndef SOFTMAX_RUN_OPTIONS_H
#define SOFTMAX_RUN_OPTIONS_H

#include "Placement.h"

#include "softmax/Jit/Program.h"

namespace mlir::softmax::runner {

enum class Target : uint8_t { Cpu, Cuda, CudaSim };

/// Replaces the numerical contract's bound with absolute + relative * |value|.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

struct Options {
  std::string file;
  Target target = Target::Cpu;
  /// All but the device.
  ProgramOptions program;
  /// 0 for all cores.
  int32_t threads = 0;

  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<Placement> placements;
  uint64_t seed = 0;

  std::optional<std::string> emit;
  bool check = false;
  std::optional<Tolerance> tolerance;
  /// Values that are checked in place of the function's own results.
  std::vector<std::string> storedResults;
  bool bench = false;
  bool tune = false;
  bool stats = false;
  bool remarks = false;
  bool help = false;
  bool version = false;

  static llvm::Expected<Options> parse(int argc, char **argv);
  static void printHelp(llvm::raw_ostream &stream);
};

} // namespace mlir::softmax::runner

#endif // SOFTMAX_RUN_OPTIONS_H
