#include "core/config/tolerances.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/text/text.h"

namespace pawl {
namespace {

constexpr double kDefaultPairedTolerance = 0.02;

double default_tolerance(const std::string& metric) {
  if (is_in_decibels(metric)) return 1;
  if (metric == "instructions" || metric == "perplexity") return 0.01;
  if (metric.find("memory") != std::string::npos) return 0.02;
  return 0.05;
}

}  // namespace

bool is_in_decibels(std::string_view metric) { return metric == "sqnr" || metric == "sqnr_dense"; }

Policy policy_for(const std::vector<Rule>& rules, const CaseId& id, const std::string& metric) {
  Policy policy;
  std::optional<double> tolerance;
  std::optional<double> paired_tolerance;
  for (const Rule& rule : rules) {
    if (!glob_match(rule.metric, metric) || !id.matches(rule.match)) continue;
    // A percentage meant for every metric is not a number of decibels.
    if (rule.tolerance && is_in_decibels(rule.metric) == is_in_decibels(metric)) tolerance = rule.tolerance;
    if (rule.paired_tolerance) paired_tolerance = rule.paired_tolerance;
    if (rule.action) policy.action = rule.action;
    if (rule.better) policy.better = rule.better;
  }
  policy.tolerance = tolerance.value_or(default_tolerance(metric));
  policy.paired_tolerance = paired_tolerance.value_or(tolerance.value_or(kDefaultPairedTolerance));
  return policy;
}

double parse_tolerance(std::string_view text, std::string_view metric, const std::string& place) {
  std::string amount = lower(trim(text));
  std::replace(amount.begin(), amount.end(), ',', '.');
  const std::string_view unit = is_in_decibels(metric) ? "db" : "%";
  const bool has_unit = amount.ends_with(unit);
  if (has_unit) amount.resize(amount.size() - unit.size());
  const double value = parse_number(trim(amount)).value_or(-1);
  if (value < 0) {
    throw InputError(place, fmt::format("'{}' is not a tolerance; write it as {}", text,
                                        is_in_decibels(metric) ? "1 dB" : "5%"));
  }
  if (is_in_decibels(metric)) return value;
  if (!has_unit && value >= 1) {
    throw InputError(
        place, fmt::format("the tolerance '{0}' could be a percentage or a fraction; write {0}%", text));
  }
  return has_unit ? value / 100 : value;
}

}  // namespace pawl
