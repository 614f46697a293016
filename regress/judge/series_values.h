// A series' values by commit: the one form in which the judge, alerts, reports and the dashboard hold them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/results/run.h"
#include "core/results/units.h"
#include "regress/judge/stats/noise.h"

namespace pawl::judge {

// Valid values, oldest first.
struct Readings {
  // Where each value was measured, as a place in its holder's list: Timeline::runs or History::commits.
  std::vector<std::uint32_t> runs;
  std::vector<double> values;
};

struct SeriesValues {
  SeriesId id;
  Metric kind;  // The unit of the values, and what the newest value says of direction and exactness.
  Readings readings;

  // Appends a value in the series' own unit. A value that cannot be converted to that unit is left out.
  void add(std::uint32_t run, double value, const std::string& unit) {
    const std::optional<double> factor = unit == kind.unit ? 1 : conversion_factor(unit, kind.unit);
    if (!factor) return;
    readings.runs.push_back(run);
    readings.values.push_back(value * *factor);
  }
};

// Takes pairs of a run's place and a value, in any order.
[[nodiscard]] Readings sorted_readings(std::vector<std::pair<std::uint32_t, double>> pairs);

// Gathers one series' values, which may come in any order and in several units.
class ValueGatherer {
 public:
  void add(std::uint32_t run, const Metric& kind, double value);

  [[nodiscard]] bool empty() const { return parts_.empty(); }
  // The unit and the declarations of the newest value, and that value's run.
  [[nodiscard]] const Metric& kind() const { return kind_; }
  [[nodiscard]] std::uint32_t newest_run() const { return newest_run_; }
  // Hands the values over. One that cannot be converted to `unit` is left out.
  [[nodiscard]] Readings take(const std::string& unit);

 private:
  std::vector<std::pair<std::string, Readings>> parts_;  // By unit.
  Metric kind_;
  std::uint32_t newest_run_ = 0;
};

// Replaces the values of each commit by their median, which takes the place of the first of them. `commit_of`
// gives a place's commit, unless the places are commits already.
template <typename CommitOf = std::identity>
[[nodiscard]] Readings commit_medians(const Readings& readings, CommitOf commit_of = {}) {
  const std::span<const double> values = readings.values;
  Readings medians;
  medians.runs.reserve(values.size());
  medians.values.reserve(values.size());
  for (std::size_t first = 0, end = 0; first < values.size(); first = end) {
    while (end < values.size() && commit_of(readings.runs[end]) == commit_of(readings.runs[first])) ++end;
    medians.runs.push_back(readings.runs[first]);
    medians.values.push_back(end - first == 1 ? values[first]
                                              : median_of(values.subspan(first, end - first)));
  }
  return medians;
}

}  // namespace pawl::judge
