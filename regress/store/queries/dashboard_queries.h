// What the dashboard reads beyond a timeline.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "regress/judge/alerts/timeline.h"
#include "regress/store/store.h"

namespace pawl::store {

// For each track, all of its values from the timeline's run `first_run` on, in the track's unit.
[[nodiscard]] std::vector<judge::Readings> read_whole_tracks(Store& store, const std::string& project,
                                                             const judge::Timeline& timeline,
                                                             std::size_t first_run,
                                                             std::span<const judge::SeriesValues> tracks);

// The timeline's runs, cut down to the cases of which they hold the last result on their hardware.
[[nodiscard]] std::vector<Run> read_last_results(Store& store, const judge::Timeline& timeline);

// It changes whenever a run or an alert of the project does.
[[nodiscard]] std::string read_change_mark(Store& store, const std::string& project);

}  // namespace pawl::store
