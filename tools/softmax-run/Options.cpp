#include "Options.h"

#include "Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

#include <getopt.h>

#include <cmath>

using namespace llvm;
using namespace mlir::softmax;
using namespace mlir::softmax::runner;

namespace {
struct Option {
  const char *name;
  /// Empty for a flag.
  StringRef valueName;
  StringRef help;
  std::function<Error(StringRef value)> apply;
};
} // namespace

static Option makeFlag(const char *name, bool &flag, StringRef help) {
  return {name, "", help, [&flag](StringRef) {
            flag = true;
            return Error::success();
          }};
}

template <typename Text>
static auto setText(Text &text) {
  return [&text](StringRef value) {
    text = value.str();
    return Error::success();
  };
}

static auto appendText(std::vector<std::string> &texts) {
  return [&texts](StringRef value) {
    texts.push_back(value.str());
    return Error::success();
  };
}

template <typename Integer>
static auto setInteger(Integer &integer, Integer min, Integer max) {
  return [&integer, min, max](StringRef value) -> Error {
    if (value.getAsInteger(10, integer) || integer < min || integer > max)
      return makeError("expected a whole number from {0} to {1}", min, max);
    return Error::success();
  };
}

static auto setTolerance(Options &options, double Tolerance::*part) {
  return [&options, part](StringRef value) -> Error {
    Tolerance tolerance = options.tolerance.value_or(Tolerance());
    if (!to_float(value, tolerance.*part) || !std::isfinite(tolerance.*part) ||
        tolerance.*part < 0)
      return makeError("expected a number that is not negative, such as 1e-5");
    options.tolerance = tolerance;
    return Error::success();
  };
}

static auto setTarget(Options &options) {
  return [&options](StringRef value) -> Error {
    if (!is_contained({"cpu", "cuda", "cuda-sim"}, value))
      return makeError("the targets are cpu, cuda and cuda-sim");
    options.target = value == "cpu"    ? Target::Cpu
                     : value == "cuda" ? Target::Cuda
                                       : Target::CudaSim;
    return Error::success();
  };
}

static auto setChip(std::string &chip) {
  return [&chip](StringRef value) -> Error {
    chip = value.str();
    unsigned number;
    if (!value.consume_front("sm_") || value.consumeInteger(10, number))
      return makeError("expected a chip such as sm_80 or sm_90");
    return Error::success();
  };
}

static auto appendPlacement(std::vector<Placement> &placements) {
  return [&placements](StringRef value) {
    return Placement::parse(value).moveInto(placements.emplace_back());
  };
}

static std::vector<Option> describe(Options &options) {
  ProgramOptions &program = options.program;
  return {
      {"entry", "NAME", "the function to run, if several are public",
       setText(program.entry)},
      {"input", "VALUE",
       "per argument: x.npy, 2xf32=1,2, 8x64xf32=random, f32=0.7",
       appendText(options.inputs)},
      {"output", "FILE.npy", "per result; without it results are printed",
       appendText(options.outputs)},
      {"seed", "N", "for random inputs (default 0)",
       setInteger<uint64_t>(options.seed, 0, UINT64_MAX)},
      {"place", "BUFFER:HOW",
       "lay a buffer out, as in arg1:offset=1,pad=47 or result1:over=arg1",
       appendPlacement(options.placements)},
      {"target", "NAME", "cpu (default), cuda, or cuda-sim, a simulated GPU",
       setTarget(options)},
      {"chip", "sm_NN",
       "the GPU to compile for (default: the device, or sm_90)",
       setChip(program.chip)},
      {"cpu", "NAME", "the CPU to compile for (default: this one)",
       setText(program.cpu)},
      {"threads", "N", "the most CPU threads to use (default: all allowed)",
       setInteger<int32_t>(options.threads, 1, SOFTMAX_RT_MAX_THREADS)},
      {"form", "NAME", "auto (default), safe, online, blocked or as-written",
       setText(program.form)},
      {"block-size", "N", "elements in a block of the blocked form",
       setInteger<int64_t>(program.blockSize, 1, 1 << 30)},
      {"schedule", "FIELDS", "fields of #softmax.plan, as in width=4",
       setText(program.schedule)},
      makeFlag("batch-invariant", program.batchInvariant,
               "make a row's bits depend on nothing but that row"),
      makeFlag("remarks", options.remarks,
               "print what the rewrites did, or why they declined"),
      makeFlag("check", options.check,
               "compare with plain, precise loops; fail past the bound"),
      {"rtol", "X", "a relative bound for --check, in place of the contract's",
       setTolerance(options, &Tolerance::relative)},
      {"atol", "X", "an absolute bound for --check, added to --rtol's",
       setTolerance(options, &Tolerance::absolute)},
      {"stored", "VALUE",
       "per result: what --check judges instead, written as for --input",
       appendText(options.storedResults)},
      makeFlag("bench", options.bench,
               "time the function against a copy of the same bytes"),
      makeFlag("tune", options.tune,
               "time other schedules, and keep the fastest for later runs"),
      {"tuning-file", "FILE", "where tuned schedules are kept, or off",
       setText(program.tuningFile)},
      {"cache-dir", "DIR", "where compiled code is kept, or off",
       setText(program.cacheDir)},
      makeFlag("stats", options.stats,
               "print forms, sweeps and schedules as JSON, not the results"),
      {"emit", "STAGE", "print a pipeline stage, or llvm, asm or ptx, and stop",
       setText(options.emit)},
      makeFlag("help", options.help, "print this"),
      makeFlag("version", options.version, "print the version"),
  };
}

void Options::printHelp(raw_ostream &stream) {
  stream << "Compiles a function of the softmax dialect and runs it.\n\n"
            "usage: softmax-run FILE [OPTION]...\n\n"
            "FILE is MLIR text or bytecode, or - for standard input.\n\n";
  Options unused;
  for (const Option &option : describe(unused)) {
    std::string usage = option.name;
    if (!option.valueName.empty())
      usage += "=" + option.valueName.str();
    stream << "  --" << left_justify(usage, 18) << option.help << "\n";
  }
}

/// Why getopt refused `word`.
static Error explainMisuse(StringRef word, ArrayRef<Option> table) {
  StringRef name = word.ltrim('-').split('=').first;
  const Option &nearest = *min_element(table, [&](auto &left, auto &right) {
    return name.edit_distance(left.name) < name.edit_distance(right.name);
  });
  if (name == nearest.name)
    return makeError("--{0} {1}", name,
                     nearest.valueName.empty() ? "takes no value"
                                               : "needs a value");
  if (name.edit_distance(nearest.name) <= 2)
    return makeError("unknown option {0}; did you mean --{1}?", quote(word),
                     nearest.name);
  return makeError("unknown option {0}; --help lists them", quote(word));
}

static Error parseWords(int argc, char **argv, Options &options) {
  // Short of this, getopt's results are characters.
  constexpr int kFirstOption = 256;
  std::vector<Option> table = describe(options);
  std::vector<option> longOptions;
  for (auto [index, entry] : enumerate(table))
    longOptions.push_back(
        {entry.name, entry.valueName.empty() ? no_argument : required_argument,
         nullptr, kFirstOption + int(index)});
  longOptions.push_back({});

  opterr = 0;
  for (int found; (found = getopt_long_only(argc, argv, "", longOptions.data(),
                                            nullptr)) != -1;) {
    if (found < kFirstOption)
      return explainMisuse(argv[optind - 1], table);
    const Option &entry = table[found - kFirstOption];
    StringRef value = optarg;
    if (optarg && value.empty())
      return makeError("--{0} needs a value", entry.name);
    if (Error error = entry.apply(value))
      return about(formatv("--{0}={1}", entry.name, quote(value)),
                   std::move(error));
  }
  if (optind + 1 < argc)
    return makeError("expected one file, but got {0} and {1}; a value with "
                     "spaces needs quotes",
                     quote(argv[optind]), quote(argv[optind + 1]));
  if (optind < argc)
    options.file = argv[optind];
  return Error::success();
}

static Error checkCombination(const Options &options) {
  if (options.file.empty())
    return makeError("no file to run; --help shows the usage");
  if (options.emit && (options.check || options.bench || options.tune ||
                       options.stats || !options.outputs.empty()))
    return makeError("--emit runs nothing, so it does not go with --check, "
                     "--bench, --tune, --stats or --output");
  if (!options.program.cpu.empty() && options.tune)
    return makeError("--tune times this machine's own code, so it does not go "
                     "with --cpu");
  if (options.tolerance && !options.check && !options.tune)
    return makeError("--rtol and --atol need --check");
  if (!options.storedResults.empty() && (!options.check || options.tune))
    return makeError("--stored needs --check, and does not go with --tune");
  if (options.tune &&
      (options.program.batchInvariant || !options.program.schedule.empty()))
    return makeError("--tune does not go with --batch-invariant or --schedule, "
                     "under which tuned schedules are not used");
  return Error::success();
}

Expected<Options> Options::parse(int argc, char **argv) {
  Options options;
  if (Error error = parseWords(argc, argv, options))
    return error;
  if (options.help || options.version)
    return options;
  if (Error error = checkCombination(options))
    return error;

  // No schedule is kept unchecked.
  options.check |= options.tune;
  if (options.emit == "ptx" && options.target == Target::Cpu)
    options.target = Target::Cuda;
  ProgramOptions &program = options.program;
  program.target = options.target == Target::Cpu ? "cpu" : "cuda";
  bool hasRealDevice = options.target == Target::Cuda && !options.emit;
  if (options.target != Target::Cpu && !hasRealDevice && program.chip.empty())
    program.chip = "sm_90";
  return options;
}
