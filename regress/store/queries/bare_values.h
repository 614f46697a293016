// Reads values by the ids of their runs and series. That takes a twentieth of the time of loading whole runs.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "regress/judge/series_values.h"
#include "regress/store/store.h"

namespace pawl::store {

struct NamedSeries {
  SeriesId name;  // The hardware has its alias, and the case is spelt as it was stored.
  int case_id = 0;
};
using SeriesNames = std::unordered_map<int, NamedSeries>;

[[nodiscard]] SeriesNames read_series_names(Store& store, const std::string& project,
                                            const std::optional<std::string>& hardware);

// Says for the id of each wanted series which gatherer takes its values.
using Gatherers = std::unordered_map<int, judge::ValueGatherer*>;

// Gathers the values that may be a baseline, each under its run's place in `runs`. The connections in
// `stores` share the work.
void gather_values(std::span<Store* const> stores, std::span<const int> runs, const Gatherers& gatherers);

// Returns the query's series, with each value's run as a place in `runs`.
[[nodiscard]] std::vector<judge::SeriesValues> read_whole_series(Store& store, const HistoryQuery& query,
                                                                 std::span<const int> runs);

struct BareValue {
  int series = 0;
  double value = 0;
  std::vector<double> samples;
  std::vector<FunctionCost> functions;
};

struct BareRun {
  std::map<std::string, std::vector<BareValue>> values;  // By unit.
  std::map<int, CaseResult> not_ok;                      // By the id of the case. They have no metrics.
};

// Samples and functions are the details.
[[nodiscard]] BareRun read_bare_run(Store& store, int run, bool with_details);

}  // namespace pawl::store
