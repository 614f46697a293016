#include "regress/judge/metrics.h"

#include "core/results/units.h"
#include "core/text/text.h"

namespace pawl::judge {

bool is_derived_from_time(const std::string& name, const Metric& metric) {
  // A `flops` that is a count is the work itself.
  if (name == "bandwidth" || name == "flops") return is_rate(metric.unit);
  if (name.ends_with("_per_second")) return is_rate(metric.unit);
  if (name == "cpu_time") return is_duration(metric.unit);
  return name == "bandwidth_share" || name.starts_with("speedup");
}

bool is_exact(const std::string& name, const Metric& metric) {
  return metric.exact.value_or(name == "instructions" || (name == "error" && metric.bound) ||
                               is_decibels(metric.unit));
}

bool is_timing(const std::string& name, const Metric& metric) {
  return !is_exact(name, metric) && (name == "time" || is_duration(metric.unit) || is_rate(metric.unit) ||
                                     is_derived_from_time(name, metric));
}

bool is_resident_size(const std::string& name, const Metric& metric) {
  return name == "peak_memory" && !metric.exact.value_or(true);
}

std::optional<Better> direction_of(const std::string& name, const Metric& metric) {
  if (metric.better) return metric.better;
  if (is_rate(metric.unit)) return Better::higher;
  if (is_duration(metric.unit) || is_size(metric.unit)) return Better::lower;
  if (is_derived_from_time(name, metric) || is_rate(name) ||
      contains({"accuracy", "throughput", "bandwidth"}, lower(name)))
    return Better::higher;
  static const std::vector<std::string> kCosts{
      "time",      "*_time",      "*latency*",    "*instruction*", "error",       "*_error", "errors",
      "*memory*",  "rss",         "*_rss",        "maxrss",        "allocations", "allocs*", "*cycles*",
      "*misses*",  "*faults*",    "graph_breaks", "recompiles",    "loss",        "*_loss",  "*mispredict*",
      "code_size", "binary_size", "file_size",    "spill*"};
  if (any_glob_matches(kCosts, lower(name)) || any_glob_matches(kCosts, lower(metric.unit)))
    return Better::lower;
  if (is_decibels(metric.unit)) return Better::higher;
  return std::nullopt;
}

}  // namespace pawl::judge
