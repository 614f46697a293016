#include "regress/judge/steps/operators.h"

#include <algorithm>
#include <cmath>

#include "core/results/case_map.h"
#include "core/results/units.h"

namespace pawl::judge {
namespace {

// One side's times.
class Times {
 public:
  explicit Times(const std::vector<Run>& runs) {
    for (const Run& run : runs) {
      for (const CaseResult& result : run.results) {
        const auto time = result.metrics.find("time");
        if (result.status != Status::ok || time == result.metrics.end() || !is_valid("time", time->second))
          continue;
        by_hardware_[result.id].emplace(run.hardware.name, &time->second);
      }
    }
  }

  // Returns the times in the row's unit. A case with one hardware fits any row, as two files are compared
  // whatever their hardware is called.
  [[nodiscard]] OperatorTimes operators_of(const Row& row) const {
    const auto* times = by_hardware_.find(row.id);
    if (times == nullptr) return {};
    const auto found = times->size() == 1 ? times->begin() : times->find(row.hardware);
    if (found == times->end()) return {};
    const std::optional<double> factor = conversion_factor(found->second->unit, row.unit);
    if (!factor) return {};
    OperatorTimes operators = found->second->functions;
    for (FunctionCost& part : operators) part.cost *= *factor;
    return operators;
  }

 private:
  CaseMap<std::map<std::string, const Metric*>> by_hardware_;
};

bool has_operator_times(const Run& run) {
  return std::any_of(run.results.begin(), run.results.end(), [](const CaseResult& result) {
    const auto time = result.metrics.find("time");
    return time != result.metrics.end() && !time->second.functions.empty();
  });
}

}  // namespace

std::vector<FunctionChange> operator_changes(const OperatorTimes& base, const OperatorTimes& head) {
  if (base.empty() || head.empty()) return {};
  std::map<std::string, FunctionChange> by_name;
  for (const FunctionCost& part : base) by_name[part.name].base += part.cost;
  for (const FunctionCost& part : head) by_name[part.name].head += part.cost;
  std::vector<FunctionChange> changes;
  for (const auto& [name, times] : by_name) {
    if (std::isfinite(times.base + times.head))
      changes.push_back({.name = name, .base = times.base, .head = times.head});
  }
  std::stable_sort(changes.begin(), changes.end(),
                   [](const FunctionChange& left, const FunctionChange& right) {
                     return std::abs(left.head - left.base) > std::abs(right.head - right.base);
                   });
  return changes;
}

void compare_operators(Verdict& verdict, const std::vector<Run>& base, const std::vector<Run>& head) {
  if (std::none_of(head.begin(), head.end(), has_operator_times)) return;
  const Times base_times(base);
  const Times head_times(head);
  for (Row& row : verdict.rows) {
    if (row.metric == "time" && row.base && row.head && !row.is_paired())
      row.functions = operator_changes(base_times.operators_of(row), head_times.operators_of(row));
  }
}

}  // namespace pawl::judge
