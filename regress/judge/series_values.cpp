#include "regress/judge/series_values.h"

#include <algorithm>
#include <tuple>

namespace pawl::judge {

Readings sorted_readings(std::vector<std::pair<std::uint32_t, double>> pairs) {
  std::ranges::sort(pairs);
  Readings readings;
  readings.runs.reserve(pairs.size());
  readings.values.reserve(pairs.size());
  for (const auto& [run, value] : pairs) {
    readings.runs.push_back(run);
    readings.values.push_back(value);
  }
  return readings;
}

void ValueGatherer::add(std::uint32_t run, const Metric& kind, double value) {
  if (empty() || run >= newest_run_) {
    newest_run_ = run;
    if (kind_.unit != kind.unit) kind_.unit = kind.unit;
    std::tie(kind_.better, kind_.exact, kind_.tolerance) = std::tie(kind.better, kind.exact, kind.tolerance);
  }
  auto part = std::ranges::find(parts_, kind.unit, &decltype(parts_)::value_type::first);
  if (part == parts_.end()) part = parts_.emplace(part, kind.unit, Readings());
  part->second.runs.push_back(run);
  part->second.values.push_back(value);
}

Readings ValueGatherer::take(const std::string& unit) {
  auto parts = std::exchange(parts_, {});
  if (parts.size() == 1 && parts[0].first == unit && std::ranges::is_sorted(parts[0].second.runs))
    return std::move(parts[0].second);
  std::vector<std::pair<std::uint32_t, double>> pairs;
  for (const auto& [own_unit, readings] : parts) {
    const std::optional<double> factor = conversion_factor(own_unit, unit);
    for (std::size_t i = 0; factor && i < readings.runs.size(); ++i)
      pairs.emplace_back(readings.runs[i], readings.values[i] * *factor);
  }
  return sorted_readings(std::move(pairs));
}

}  // namespace pawl::judge
