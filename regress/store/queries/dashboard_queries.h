// What the dashboard reads beyond a timeline.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "regress/judge/alerts/timeline.h"
#include "regress/store/store.h"

namespace pawl::store {

// Returns all of each track's values from the timeline's run `first_run` on, in the track's unit.
[[nodiscard]] std::vector<judge::Readings> read_whole_tracks(Store& store, const std::string& project,
                                                             const judge::Timeline& timeline,
                                                             std::size_t first_run,
                                                             std::span<const judge::SeriesValues> tracks);

// Returns the timeline's runs, cut down so that only each case's last result from each entry, on each
// hardware, is left.
[[nodiscard]] std::vector<Run> read_last_results(Store& store, const judge::Timeline& timeline);

// Returns a text that changes whenever a run or an alert of the project changes.
[[nodiscard]] std::string read_change_mark(Store& store, const std::string& project);

}  // namespace pawl::store
