// Change points and replays of the gate, over a CSV file or the store.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "flows/project/project.h"
#include "regress/judge/series_values.h"
#include "regress/judge/stats/change_points.h"
#include "regress/judge/stats/noise_check.h"

namespace pawl::flows {

struct SeriesRequest {
  std::vector<std::string> sources;  // One CSV file, or globs on the store.
  std::optional<std::string> hardware;
  std::optional<std::string> metric;
  std::optional<Better> better;  // Only a file takes a direction. By default, lower is better.
};

// A series' values, with how to judge and label them. A file's series has no hardware, metric, unit or runs.
struct Series : judge::SeriesValues {
  Better better = Better::lower;
  double tolerance = 0;
  std::vector<std::int64_t> indexes;                        // A file gives each value an index.
  std::shared_ptr<const std::vector<std::string>> commits;  // The store gives each run a commit.
};

// The project is opened only for the store. Throws InputError.
[[nodiscard]] std::vector<Series> load_series(const SeriesRequest& request,
                                              const std::function<Project()>& open);

struct SeriesChangePoint {
  const Series* series;
  judge::ChangePoint point;
};

[[nodiscard]] std::vector<SeriesChangePoint> find_change_points(const std::vector<Series>& all,
                                                                double min_change);

// One value, judged by the values before it.
struct Replay {
  const Series* series;
  std::size_t position;
  // Where the gate cannot judge, the result is empty and the verdict is inconclusive.
  std::optional<judge::GateResult> result;
  judge::RowVerdict verdict;
};

// Visits the points in order. If `tolerance` is given, it replaces each series' own.
void replay_gate(const std::vector<Series>& all, std::optional<double> tolerance, bool only_last,
                 const std::function<void(const Replay&)>& visit);

}  // namespace pawl::flows
