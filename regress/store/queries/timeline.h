// Reading the baseline branch's recent values, at a cost that does not grow with the history behind them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "regress/judge/alerts/timeline.h"
#include "regress/store/store.h"

namespace pawl::store {

// A commit that has a run which may be a baseline.
struct MeasuredCommit {
  std::string commit;
  std::vector<std::string> branches;
};

// Given those, in the order of their first runs: the baseline branch's line. Runs off it are left out.
using LayOutCommits = std::function<judge::OrderedCommits(const std::vector<MeasuredCommit>&)>;

// The line does not depend on `hardware`.
[[nodiscard]] judge::Timeline read_timeline(Store& store, const std::string& project,
                                            const std::optional<std::string>& hardware,
                                            const LayOutCommits& lay_out);

// Its runs are no news from now on.
void mark_reported(Store& store, const judge::Timeline& timeline);

}  // namespace pawl::store
