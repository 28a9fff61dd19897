#include "softmax/Jit/TuningFile.h"

#include "softmax/Driver/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace mlir::softmax;
namespace fs = sys::fs;

static constexpr StringLiteral kFormat = "softmax-tuning";
static constexpr int64_t kVersion = 1;
static constexpr size_t kMaxBytes = 16 << 20;
static constexpr int64_t kMaxNesting = 64;

std::string mlir::softmax::findTuningFile(StringRef option) {
  return chooseUserPath(option, "SOFTMAX_TUNING_FILE",
                        sys::path::user_config_directory, "tuning.json");
}

static Error refuse(StringRef path, const Twine &reason) {
  return createStringError(
      json::fixUTF8(("the tuning file " + path + " " + reason).str()));
}

/// The parser recurses.
static bool nestsTooDeeply(StringRef text) {
  int64_t depth = 0;
  bool isInString = false;
  for (size_t at = 0; at < text.size() && depth <= kMaxNesting; ++at) {
    char c = text[at];
    isInString ^= c == '"';
    if (isInString)
      at += c == '\\';
    else
      depth += (c == '[' || c == '{') - (c == ']' || c == '}');
  }
  return depth > kMaxNesting;
}

static Expected<json::Value> parseJson(StringRef text) {
  if (hasUTF16ByteOrderMark({text.data(), text.size()}))
    return createStringError("it is UTF-16, not UTF-8");
  if (nestsTooDeeply(text))
    return createStringError("it nests deeper than " + Twine(kMaxNesting));
  return json::parse(text);
}

/// The result has an array of "entries".
static Expected<json::Object> load(StringRef path) {
  std::string contents;
  if (fs::exists(path)) {
    if (!fs::is_regular_file(path))
      return refuse(path, "is not a regular file");
    if (Error error = readFile(path, kMaxBytes).moveInto(contents))
      return refuse(path, "cannot be read: " + toString(std::move(error)));
  }
  StringRef text = contents;
  text.consume_front("\xEF\xBB\xBF");
  if (text.trim().empty())
    return json::Object{
        {"format", kFormat}, {"version", kVersion}, {"entries", json::Array()}};

  auto damaged = [&](const Twine &how) {
    return refuse(path, "is damaged (" + how + "); mend it or move it away");
  };
  Expected<json::Value> value = parseJson(text);
  if (!value)
    return damaged(toString(value.takeError()));
  json::Object *file = value->getAsObject();
  if (!file || file->getString("format") != kFormat)
    return damaged("its \"format\" is not \"" + kFormat + "\"");
  int64_t version = file->getInteger("version").value_or(0);
  if (version > kVersion)
    return refuse(path,
                  formatv("has version {0}, but this softmax-mlir knows "
                          "only version {1}; upgrade, or name another file",
                          version, kVersion));
  if (version < 1 || !file->getArray("entries"))
    return damaged("it needs a \"version\" and a list of \"entries\"");
  return std::move(*file);
}

static std::optional<TuningKey> readKey(const json::Value &entry) {
  TuningKey key;
  json::Path::Root ignored;
  json::ObjectMapper fields(entry, ignored);
  if (fields && fields.map("kernel", key.kernel) &&
      fields.map("machine", key.machine) && fields.map("sizes", key.sizes))
    return key;
  return std::nullopt;
}

Expected<TunedSchedules> mlir::softmax::readTuningFile(StringRef path) {
  Expected<json::Object> file = load(path);
  if (!file)
    return file.takeError();
  TunedSchedules schedules;
  for (const json::Value &entry : *file->getArray("entries"))
    if (std::optional<TuningKey> key = readKey(entry))
      if (auto schedule = entry.getAsObject()->getString("schedule"))
        schedules[*key] = *schedule;
  return schedules;
}

static void merge(json::Array &entries, const TuningEntry &entry) {
  json::Value *found = nullptr;
  for (json::Value &other : entries)
    if (readKey(other) == entry.key)
      found = &other;
  if (!found) {
    entries.push_back(json::Object{{"kernel", entry.key.kernel},
                                   {"machine", entry.key.machine},
                                   {"sizes", entry.key.sizes}});
    found = &entries.back();
  }
  json::Object &fields = *found->getAsObject();
  fields["schedule"] = entry.schedule;
  fields["call"] = json::fixUTF8(entry.call);
  fields["nanoseconds"] = entry.nanoseconds;
  fields["untuned_nanoseconds"] = entry.untunedNanoseconds;
}

Error mlir::softmax::updateTuningFile(StringRef name,
                                      ArrayRef<TuningEntry> entries) {
  auto unwritable = [&](const Twine &cause) {
    return refuse(name, "cannot be written: " + cause);
  };
  (void)fs::create_directories(sys::path::parent_path(name));
  // A link, as a folder of dotfiles has, stays a link.
  SmallString<128> path;
  if (fs::real_path(name, path))
    path = name;
  if (fs::exists(path) && !fs::can_write(path))
    return unwritable("it is read-only");

  // The file itself is replaced, so it cannot hold the writers' lock.
  int lock = -1;
  if (std::error_code failure =
          fs::openFileForWrite(path + ".lock", lock, fs::CD_OpenAlways))
    return unwritable(failure.message());
  scope_exit unlock([&] { (void)fs::closeFile(lock); });
  if (std::error_code failure = fs::lockFile(lock))
    return unwritable(failure.message());

  Expected<json::Object> file = load(path);
  if (!file)
    return file.takeError();
  for (const TuningEntry &entry : entries)
    merge(*file->getArray("entries"), entry);
  std::string text = formatv("{0:2}\n", json::Value(std::move(*file)));
  if (text.size() > kMaxBytes)
    return unwritable("it would pass the limit of 16 MiB");
  if (Error error = replaceFile(path, text, /*isPrecious=*/true))
    return unwritable(toString(std::move(error)));
  return Error::success();
}
