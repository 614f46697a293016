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

// Takes the measured commits in the order of their first runs, and returns the baseline branch's line. The
// timeline leaves out the runs of any other commit.
using LayOutCommits = std::function<judge::OrderedCommits(const std::vector<MeasuredCommit>&)>;

// `hardware` selects the runs and the series, but not the commits of the line.
[[nodiscard]] judge::Timeline read_timeline(Store& store, const std::string& project,
                                            const std::optional<std::string>& hardware,
                                            const LayOutCommits& lay_out);

// Records that a nightly has reported the timeline's runs, so that later timelines do not mark them as news.
void mark_reported(Store& store, const judge::Timeline& timeline);

}  // namespace pawl::store
