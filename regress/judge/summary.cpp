#include "regress/judge/summary.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "core/results/units.h"

namespace pawl::judge {
namespace {

bool has_ratio(const Row& row) {
  return row.change && *row.change > -1 && row.base.value_or(0) > 0 && row.head.value_or(0) > 0;
}

}  // namespace

std::vector<SuiteSummary> summarise_suites(const std::vector<Row>& rows) {
  std::map<std::tuple<std::string, std::string, std::string>, std::vector<double>> log_ratios;
  for (const Row& row : rows) {
    if (!has_ratio(row) || row.metric == "error" || is_decibels(row.unit)) continue;
    log_ratios[{row.suite, row.hardware, row.metric}].push_back(std::log1p(*row.change));
  }
  std::vector<SuiteSummary> summaries;
  for (auto& [key, logs] : log_ratios) {
    // The logarithms are sorted, so that the order of the rows cannot move the last digit.
    std::sort(logs.begin(), logs.end());
    const double mean = std::accumulate(logs.begin(), logs.end(), 0.0) / static_cast<double>(logs.size());
    const auto& [suite, hardware, metric] = key;
    summaries.push_back({suite, hardware, metric, logs.size(), std::expm1(mean)});
  }
  return summaries;
}

}  // namespace pawl::judge
