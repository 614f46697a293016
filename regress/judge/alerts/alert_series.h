// A series as the nightly looks at it: with its threshold, and split by toolchain.
#pragma once

#include <vector>

#include "core/config/config.h"
#include "regress/judge/alerts/timeline.h"

namespace pawl::judge {

// A series' runs under one toolchain. Nothing is compared across two, so no commit is blamed for the change.
struct ToolchainSegment : Readings {
  TextMap toolchain;
};

struct AlertSeries {
  const SeriesValues* track = nullptr;
  Better better = Better::lower;
  bool is_exact = false;
  double threshold = 0;
  std::vector<ToolchainSegment> segments;  // The one that ends last comes first.
};

// The rule's under `alerts`, or else the tolerance.
[[nodiscard]] double alert_threshold(const Config& config, const SeriesId& series);

// By id. Leaves out what a rule ignores, what is derived from a time beside it, and `error`, which is
// held to its bound.
[[nodiscard]] std::vector<AlertSeries> watch(const Timeline& timeline, const Config& config);

// The median of each commit's runs, under the first of them.
[[nodiscard]] Readings by_commit(const Readings& readings, const Timeline& timeline);

// As `toolchain_change`.
[[nodiscard]] std::string toolchain_difference(const TextMap& before, const TextMap& after);

}  // namespace pawl::judge
