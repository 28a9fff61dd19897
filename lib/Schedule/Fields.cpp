#include "softmax/Schedule/Fields.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::softmax;

/// Calls `visit(name, field)` for each field that a user may pin. The others
/// follow from these and from the call.
template <typename ScheduleT, typename Visit>
static void forEachField(ScheduleT &schedule, Visit visit) {
  visit("residency", schedule.residency);
  visit("workers", schedule.workers);
  visit("rows", schedule.rows);
  visit("cluster", schedule.cluster);
  visit("splits", schedule.splits);
  visit("block", schedule.block);
  visit("across", schedule.across);
  visit("width", schedule.width);
  visit("unroll", schedule.unroll);
  visit("alignment", schedule.alignment);
  visit("nontemporal", schedule.nontemporal);
  visit("overlap", schedule.overlap);
  visit("trailing", schedule.trailing);
  visit("bundle", schedule.bundle);
  visit("pairs", schedule.pairs);
  visit("warps", schedule.warps);
  visit("stages", schedule.stages);
  visit("pace", schedule.pace);
  visit("occupancy", schedule.occupancy);
}

/// The words for a field's values in order, or none for a number.
template <typename T>
static SmallVector<StringRef> getWords() {
  SmallVector<StringRef> words;
  if constexpr (std::is_same_v<T, bool>)
    words = {"false", "true"};
  else if constexpr (std::is_enum_v<T>)
    while (!stringifyEnum(static_cast<T>(words.size())).empty())
      words.push_back(stringifyEnum(static_cast<T>(words.size())));
  return words;
}

llvm::Expected<PinnedFields> PinnedFields::parse(StringRef text) {
  llvm::MapVector<StringRef, SmallVector<StringRef>> known;
  llvm::StringMap<int64_t> defaults;
  Schedule any;
  forEachField(any, [&](StringRef name, auto field) {
    defaults[name] = static_cast<int64_t>(field);
    known[name] = getWords<decltype(field)>();
  });

  PinnedFields pinned;
  for (StringRef item : llvm::split(text, ',')) {
    if (item.trim().empty())
      continue;
    StringRef name = item.split('=').first.trim();
    StringRef value = item.split('=').second.trim();
    if (!known.contains(name))
      return llvm::createStringError(
          "a schedule has no field '" + name + "' to set; the fields are " +
          llvm::join(llvm::make_first_range(known), ", "));
    ArrayRef<StringRef> words = known[name];
    int64_t lowest = std::min<int64_t>(defaults[name], 1);
    int64_t number = llvm::find(words, value) - words.begin();
    if (words.empty() ? value.getAsInteger(10, number) || number < lowest ||
                            number > (1 << 30)
                      : !llvm::is_contained(words, value))
      return llvm::createStringError(
          "the schedule's '" + name + "' must be " +
          (words.empty()
               ? "a number from " + std::to_string(lowest) + " to 2^30"
               : "one of " + llvm::join(words, ", ")) +
          ", but is '" + value + "'");
    pinned.values[name] = number;
  }
  return pinned;
}

void PinnedFields::applyTo(Schedule &schedule) const {
  forEachField(schedule,
               [&](StringRef name, auto &field) { field = get(name, field); });
}

std::string softmax::describeSchedule(const Schedule &schedule) {
  SmallVector<std::string> items;
  forEachField(schedule, [&](StringRef name, auto field) {
    if ((name == "pairs" && !schedule.tilesAlong()) ||
        (name == "occupancy" && schedule.occupancy == 0) ||
        (llvm::is_contained({"warps", "stages", "pace"}, name) &&
         !schedule.usesTensorCores()))
      return;
    SmallVector<StringRef> words = getWords<decltype(field)>();
    auto number = static_cast<int64_t>(field);
    items.push_back(
        name.str() + " = " +
        (words.empty() ? std::to_string(number) : words[number].str()));
  });
  return llvm::join(items, ", ");
}
