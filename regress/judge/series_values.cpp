#include "regress/judge/series_values.h"

#include <algorithm>

namespace pawl::judge {

Readings sorted_readings(std::vector<std::pair<std::uint32_t, double>> pairs) {
  std::ranges::sort(pairs);
  Readings readings;
  for (const auto& [run, value] : pairs) {
    readings.runs.push_back(run);
    readings.values.push_back(value);
  }
  return readings;
}

std::map<SeriesId, SeriesValues> series_in(const std::vector<Run>& runs, const MetricFilter& is_wanted) {
  std::map<SeriesId, SeriesValues> found;
  // The newest run is read first, as its value gives a series its unit and direction.
  for (std::size_t run = runs.size(); run-- > 0;) {
    for (const CaseResult& result : runs[run].results) {
      for (const auto& [name, metric] : result.metrics) {
        if (!is_wanted(result, name, metric)) continue;
        const auto [entry, is_new] = found.try_emplace(SeriesId{runs[run].hardware.name, result.id, name});
        if (is_new) entry->second = {entry->first, metric};
        entry->second.add(run, metric.value, metric.unit);
      }
    }
  }
  for (auto& [id, series] : found) {
    std::ranges::reverse(series.readings.runs);
    std::ranges::reverse(series.readings.values);
  }
  return found;
}

}  // namespace pawl::judge
