// What `detect` and `backtest` print.
#pragma once

#include <string>
#include <vector>

#include "core/text/output_format.h"
#include "flows/history/detect.h"

namespace pawl::flows {

[[nodiscard]] std::string render_change_points(const std::vector<SeriesChangePoint>& points, Format format);

// CSV and JSON hold every point. For people, `only_flagged` keeps those that regressed or improved.
[[nodiscard]] std::string render_replays(const std::vector<Replay>& replays, Format format,
                                         bool only_flagged);

// Returns a line such as "140 points judged, 2 regressed (1.4%), 1 improved (0.7%)".
[[nodiscard]] std::string replay_summary(const std::vector<Replay>& replays);

}  // namespace pawl::flows
