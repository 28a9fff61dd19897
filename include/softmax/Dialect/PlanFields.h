// The names of a plan's groups and fields.

#ifndef SOFTMAX_DIALECT_PLANFIELDS_H
#define SOFTMAX_DIALECT_PLANFIELDS_H

#include "softmax/Dialect/Schedule.h"

namespace mlir::softmax {

/// Calls `visit(name, group)` for each group of a schedule.
inline constexpr auto forEachGroup = [](Schedule &schedule, auto visit) {
  visit("when", static_cast<Conditions &>(schedule));
  visit("tiles", static_cast<TileChoices &>(schedule));
  visit("workers", static_cast<WorkerChoices &>(schedule));
  visit("memory", static_cast<MemoryChoices &>(schedule));
  visit("form", static_cast<FormChoices &>(schedule));
};

/// Calls `visit(name, field)` for each field of a group, or of a schedule.
inline constexpr auto forEachField = [](auto &s, auto visit) {
  using Fields = std::decay_t<decltype(s)>;
  if constexpr (std::is_base_of_v<Conditions, Fields>) {
    visit("capacity", s.capacity);
    visit("max_rows", s.maxRows);
    visit("merged", s.merged);
    visit("alignment", s.alignment);
    visit("unaligned", s.unaligned);
  }
  if constexpr (std::is_base_of_v<TileChoices, Fields>) {
    visit("across", s.across);
    visit("width", s.width);
    visit("simd", s.simd);
    visit("unroll", s.unroll);
    visit("block", s.block);
    visit("depth", s.depth);
    visit("bundle", s.bundle);
    visit("fold", s.fold);
    visit("order", s.order);
  }
  if constexpr (std::is_base_of_v<WorkerChoices, Fields>) {
    visit("workers", s.workers);
    visit("rows", s.rows);
    visit("cluster", s.cluster);
    visit("splits", s.splits);
    visit("warps", s.warps);
    visit("occupancy", s.occupancy);
  }
  if constexpr (std::is_base_of_v<MemoryChoices, Fields>) {
    visit("residency", s.residency);
    visit("nontemporal", s.nontemporal);
    visit("overlap", s.overlap);
    visit("trailing", s.trailing);
    visit("stages", s.stages);
    visit("pace", s.pace);
  }
  if constexpr (std::is_base_of_v<FormChoices, Fields>) {
    visit("blocked", s.blocked);
    visit("quick_max", s.quickMax);
    visit("skip", s.skip);
    visit("pairs", s.pairs);
  }
};

} // namespace mlir::softmax

#endif // SOFTMAX_DIALECT_PLANFIELDS_H
