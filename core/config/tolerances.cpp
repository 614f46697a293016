#include "core/config/tolerances.h"

#include <fmt/core.h>

#include "core/results/gpu_hardware.h"
#include "core/results/units.h"
#include "core/text/text.h"

namespace pawl {
namespace {

// A tolerance of 2% could not catch 2% more work in a kernel.
double default_paired_tolerance(const CaseId& id) { return cuda_index(id) ? 0.01 : 0.02; }

double default_tolerance(const std::string& name, const Metric& metric) {
  if (metric.tolerance) return *metric.tolerance;
  if (is_decibels(metric.unit)) return 1;
  if (name == "instructions") return 0.01;
  if (name.find("memory") != std::string::npos) return 0.02;
  return 0.05;
}

}  // namespace

Tolerance Tolerance::parse(std::string_view text, std::string_view metric, const std::string& place) {
  const std::string written = lower(trim(text));
  // Version 1 of pawl.yml lets the rules of these two metrics leave the unit out.
  if (written.ends_with("db") || metric == "sqnr" || metric == "sqnr_dense")
    return {parse_tolerance(text, "dB", place), Scale::decibels};
  if (parse_number(written).value_or(0) >= 1) {
    throw InputError(
        place,
        fmt::format("the tolerance '{0}' has no unit; write {0}%, or {0} dB for a metric in dB", text));
  }
  return {parse_tolerance(text, "", place), written.ends_with('%') ? Scale::percent : Scale::bare};
}

bool Tolerance::fits(std::string_view glob, std::string_view metric, std::string_view unit) const {
  if (!is_decibels(unit)) return scale != Scale::decibels;
  return scale == Scale::decibels || (scale == Scale::bare && glob == metric);
}

Policy policy_for(const std::vector<Rule>& rules, const CaseId& id, const std::string& name,
                  const Metric& metric) {
  Policy policy;
  std::optional<double> tolerance;
  std::optional<double> paired_tolerance;
  for (const Rule& rule : rules) {
    if (!glob_match(rule.metric, name) || !id.matches(rule.match)) continue;
    if (rule.tolerance && rule.tolerance->fits(rule.metric, name, metric.unit))
      tolerance = rule.tolerance->amount;
    if (rule.paired_tolerance && rule.paired_tolerance->fits(rule.metric, name, metric.unit))
      paired_tolerance = rule.paired_tolerance->amount;
    if (rule.metric == name) policy.has_own_rule = true;
    if (rule.action) policy.action = rule.action;
    if (rule.better) policy.better = rule.better;
  }
  policy.tolerance = tolerance.value_or(default_tolerance(name, metric));
  policy.paired_tolerance = paired_tolerance.value_or(tolerance.value_or(default_paired_tolerance(id)));
  return policy;
}

double parse_tolerance(std::string_view text, std::string_view unit, const std::string& place) {
  std::string amount = replaced(lower(trim(text)), ",", ".");
  const std::string_view suffix = is_decibels(unit) ? "db" : "%";
  const bool has_suffix = amount.ends_with(suffix);
  if (has_suffix) amount.resize(amount.size() - suffix.size());
  const double value = parse_number(trim(amount)).value_or(-1);
  if (value < 0) {
    throw InputError(place, fmt::format("'{}' is not a tolerance; write it as {}", text,
                                        is_decibels(unit) ? "1 dB" : "5%"));
  }
  if (is_decibels(unit)) return value;
  if (!has_suffix && value >= 1) {
    throw InputError(
        place, fmt::format("the tolerance '{0}' could be a percentage or a fraction; write {0}%", text));
  }
  return has_suffix ? value / 100 : value;
}

}  // namespace pawl
