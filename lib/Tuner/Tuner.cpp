// The search goes in rounds. Each pins a few more fields in all their likely
// ways, lets the compiler choose the rest, and keeps the fastest that is legal.

#include "softmax/Tuner/Tuner.h"

#include "softmax/Schedule/Fields.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace llvm;
using namespace mlir::softmax;

/// A challenger must take less than this share of the time, or noise would win.
static constexpr double kMargin = 0.97;

using Choices = std::vector<std::string>;
/// Given every field of the best schedule so far.
using Round = Choices (*)(const PinnedFields &best);

static Choices vary(StringRef field, ArrayRef<int64_t> values) {
  Choices choices;
  for (int64_t value : values)
    if (value > 0 || field == "pace")
      choices.push_back(formatv("{0} = {1}", field, value));
  return choices;
}

static Choices toggle(const std::string &field) {
  return {field + " = false", field + " = true"};
}

/// Multiples of a field's value, in quarters.
static Choices scale(const PinnedFields &best, StringRef field,
                     ArrayRef<int64_t> quarters) {
  return vary(field, map_to_vector(quarters, [&](int64_t count) {
                return best.get<int64_t>(field, 1) * count / 4;
              }));
}

static Choices combine(const Choices &firsts, const Choices &seconds) {
  Choices choices;
  for (const std::string &first : firsts)
    for (const std::string &second : seconds)
      choices.push_back(first + ", " + second);
  return choices;
}

static const Choices kResidencies = {
    "residency = registers", "residency = scratch", "residency = streaming"};

/// Only rows that share their keys have one. Tiles along the keys must be named
/// again, or a pinned size would be taken for one of tiles across the queries.
static Choices varyBundle(const PinnedFields &best) {
  if (best.get<int64_t>("bundle", 1) == 1)
    return {};
  Choices bundles = scale(best, "bundle", {1, 2, 8});
  if (best.get<int64_t>("across", -1) >= 0)
    return bundles;
  append_range(bundles, combine(scale(best, "bundle", {4}),
                                scale(best, "block", {2, 8})));
  return combine({"across = -1"}, bundles);
}

static constexpr Round kCpuRounds[] = {
    [](const PinnedFields &) {
      int64_t threads = softmaxRtGetNumThreads();
      return combine(kResidencies, vary("splits", {1, threads, 2 * threads}));
    },
    [](const PinnedFields &best) {
      return combine(scale(best, "width", {2, 4, 8}),
                     vary("unroll", {1, 2, 4}));
    },
    [](const PinnedFields &) {
      return combine(combine(toggle("nontemporal"), toggle("overlap")),
                     toggle("trailing"));
    },
    // A longer block would give an accumulator more terms than the numerical
    // contract allows, and so would this one with fewer lanes.
    [](const PinnedFields &best) {
      return combine(
          combine(scale(best, "width", {4}), scale(best, "unroll", {4})),
          scale(best, "block", {1, 2}));
    },
    varyBundle};

static constexpr Round kGpuRounds[] = {
    [](const PinnedFields &) {
      Choices choices =
          combine(kResidencies, vary("cluster", {1, 2, 4, 8, 16}));
      append_range(choices, combine({"residency = streaming, cluster = 1"},
                                    vary("splits", {1, 4, 16, 32, 64, 128})));
      return choices;
    },
    [](const PinnedFields &best) {
      return scale(best, "workers", {1, 2, 8, 16});
    },
    [](const PinnedFields &best) { return scale(best, "rows", {2, 8, 16}); },
    [](const PinnedFields &best) { return scale(best, "width", {1, 2}); },
    // In registers the block follows from the row's length.
    [](const PinnedFields &best) {
      return best.get("residency", Residency::Streaming) == Residency::Registers
                 ? Choices()
                 : scale(best, "block", {2, 8});
    },
    varyBundle,
    // More blocks hide more latency, until their registers spill.
    [](const PinnedFields &best) {
      int64_t threads =
          best.get<int64_t>("workers", 1) * best.get<int64_t>("rows", 1);
      return vary("occupancy",
                  map_to_vector(ArrayRef<int64_t>{512, 768, 1024, 1536, 2048},
                                [&](int64_t all) { return all / threads; }));
    }};

/// Without `warps`, `stages` or `pace`, pinned fields could be taken for the
/// lanes'.
static constexpr Round kTensorCoreRounds[] = {
    [](const PinnedFields &) {
      return combine(vary("warps", {1, 2, 4, 8}), vary("unroll", {1, 2}));
    },
    [](const PinnedFields &) {
      return combine(vary("block", {16, 32, 64, 128}),
                     vary("stages", {2, 3, 4}));
    },
    [](const PinnedFields &) { return vary("pace", {0, 8, 16, 32}); },
    [](const PinnedFields &best) {
      return combine(scale(best, "warps", {4}),
                     scale(best, "splits", {1, 2, 8, 16}));
    }};

static ArrayRef<Round> listRounds(StringRef target, StringRef schedule) {
  if (target != "cuda")
    return kCpuRounds;
  if (cantFail(PinnedFields::parse(schedule)).has("warps"))
    return kTensorCoreRounds;
  return kGpuRounds;
}

/// A field of `newer` takes the place of the same one in `older`.
static std::string mergeFields(StringRef older, StringRef newer) {
  MapVector<StringRef, StringRef> fields;
  for (StringRef text : {older, newer})
    for (StringRef field : split(text, ", "))
      if (!field.empty())
        fields[field.split(' ').first] = field;
  return join(make_second_range(fields), ", ");
}

namespace {
struct Candidate {
  TunedSchedules pins;
  std::unique_ptr<Program> program;
  const Executable *executable = nullptr;

  const KernelSummary &getKernel(const TuningKey &key) const {
    return *find_if(executable->kernels,
                    [&](const auto &kernel) { return kernel.key == key; });
  }
};

class Search {
public:
  Search(MemoryBufferRef source, ProgramOptions options, Bench &bench)
      : source(source), options(std::move(options)), bench(bench) {}

  Expected<Tuning> run();

private:
  Expected<Candidate> compile(TunedSchedules pins);
  Error playRound(const TuningKey &key, Round round);

  MemoryBufferRef source;
  ProgramOptions options;
  Bench &bench;

  Candidate best;
  std::set<std::pair<TuningKey, std::string>> tried;
};
} // namespace

/// Runs it once too, since only a launch shows what a GPU will take.
Expected<Candidate> Search::compile(TunedSchedules pins) {
  options.trial = pins;
  Candidate made{std::move(pins), nullptr};
  if (Error error = Program::create(source, options).moveInto(made.program))
    return error;
  if (Error error = bench.run(*made.program).moveInto(made.executable))
    return error;
  return made;
}

Error Search::playRound(const TuningKey &key, Round round) {
  const std::string &current = best.getKernel(key).schedule;
  tried.insert({key, current});
  std::vector<Candidate> challengers;
  std::vector<Program *> programs{best.program.get()};
  for (const std::string &choice :
       round(cantFail(PinnedFields::parse(current)))) {
    TunedSchedules pins = best.pins;
    pins[key] = mergeFields(pins[key], choice);
    std::optional<Candidate> made = expectedToOptional(compile(pins));
    if (!made || !made->getKernel(key).isTuned ||
        !tried.insert({key, made->getKernel(key).schedule}).second)
      continue;
    programs.push_back(made->program.get());
    challengers.push_back(std::move(*made));
  }
  if (challengers.empty())
    return Error::success();

  Expected<std::vector<double>> seconds = bench.time(programs);
  if (!seconds)
    return seconds.takeError();
  ArrayRef<double> others = ArrayRef(*seconds).drop_front();
  const double *fastest = min_element(others);
  if (*fastest < kMargin * seconds->front())
    best = std::move(challengers[fastest - others.begin()]);
  return Error::success();
}

Expected<Tuning> Search::run() {
  if (Error error = compile({}).moveInto(best))
    return error;
  TunedSchedules unpinned;
  for (const KernelSummary &kernel : best.executable->kernels)
    if (!kernel.key.kernel.empty())
      unpinned[kernel.key] = "";
  if (unpinned.empty())
    return createStringError(
        "there is nothing to tune: no kernel leaves its schedule "
        "to the compiler");
  best.pins = unpinned;
  for (const TuningKey &key : make_first_range(unpinned))
    for (Round round : listRounds(options.target, best.getKernel(key).schedule))
      if (Error error = playRound(key, round))
        return error;

  // The fastest of many is partly the luckiest, so it must win once more.
  Expected<Candidate> untuned = compile(unpinned);
  if (!untuned)
    return untuned.takeError();
  Expected<std::vector<double>> seconds =
      bench.time({untuned->program.get(), best.program.get()});
  if (!seconds)
    return seconds.takeError();
  double before = seconds->front(), after = seconds->back();
  if (best.pins == unpinned || after >= kMargin * before) {
    best = std::move(*untuned);
    after = before;
  }

  Tuning tuning{
      {}, std::move(best.program), static_cast<int64_t>(tried.size())};
  std::string call = tuning.program->getSignature().name + "(" +
                     bench.describeArguments() + ")";
  for (const auto &[key, schedule] : best.pins)
    tuning.entries.push_back({key, schedule, call, std::llround(after * 1e9),
                              std::llround(before * 1e9)});
  return tuning;
}

Expected<Tuning> mlir::softmax::tune(MemoryBufferRef source,
                                     ProgramOptions options, Bench &bench) {
  options.cacheDir = "off";
  return Search(source, std::move(options), bench).run();
}
