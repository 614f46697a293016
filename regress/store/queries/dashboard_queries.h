// What the dashboard reads beyond a timeline.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "regress/judge/alerts/timeline.h"
#include "regress/store/store.h"

namespace pawl::store {

// Returns all values of some of the timeline's tracks, from its run `first_run` on, which is their run 0.
[[nodiscard]] std::vector<judge::ValueGatherer> read_whole_tracks(
    std::span<Store* const> stores, const judge::Timeline& timeline, std::size_t first_run,
    std::span<const judge::SeriesValues> tracks);

// Returns the timeline's runs, cut down so that only each case's last result from each entry, on each
// hardware, is left.
[[nodiscard]] std::vector<Run> read_last_results(Store& store, const judge::Timeline& timeline);

// Returns a text that changes whenever a run or an alert of the project changes.
[[nodiscard]] std::string read_change_mark(Store& store, const std::string& project);

}  // namespace pawl::store
