#include "regress/judge/steps/explain.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "core/results/case_map.h"
#include "core/results/units.h"
#include "regress/judge/row.h"
#include "regress/judge/summary.h"

namespace pawl::judge {
namespace {

constexpr const char* kInstructions = "instructions";
constexpr std::size_t kMostFunctions = 10;
// A function that moved by less than this share of the largest move is not listed.
constexpr double kLeastShare = 0.01;

// One side's instruction counts.
class Counts {
 public:
  explicit Counts(const std::vector<Run>& runs) {
    for (const Run& run : runs) {
      for (const CaseResult& result : run.results) {
        const auto count = result.metrics.find(kInstructions);
        if (result.status != Status::ok || count == result.metrics.end()) continue;
        by_case_[result.id].emplace_back(&run, &count->second);
      }
    }
  }

  // Returns the count whose value the row has, as the functions of any other would explain a different
  // change.
  [[nodiscard]] const Metric* profile_of(const Row& row, std::optional<double> value) const {
    const auto* counts = by_case_.find(row.id);
    if (counts == nullptr) return nullptr;
    const Metric* elsewhere = nullptr;
    for (const auto& [run, count] : *counts) {
      if (count->value != value || count->functions.empty()) continue;
      if (run->hardware.name == row.hardware) return count;
      if (elsewhere == nullptr) elsewhere = count;
    }
    return elsewhere;
  }

 private:
  CaseMap<std::vector<std::pair<const Run*, const Metric*>>> by_case_;
};

// Returns the most that a function can cost without being listed, which is zero if the list is whole.
double unlisted_ceiling(const Metric& count) {
  double unlisted = count.value;
  double cheapest = count.value;
  for (const FunctionCost& function : count.functions) {
    unlisted -= function.cost;
    cheapest = std::min(cheapest, function.cost);
  }
  return std::max(0.0, std::min(unlisted, cheapest));
}

void add_repeated_names(const Metric& count, std::set<std::string>& repeated) {
  std::set<std::string> seen;
  for (const FunctionCost& function : count.functions) {
    if (!seen.insert(function.name).second) repeated.insert(function.name);
  }
}

// Functions are matched by name, so one that moved to another file stays the same function. The file only
// tells apart functions that share a name.
std::vector<FunctionChange> match_functions(const Metric& base, const Metric& head) {
  std::set<std::string> repeated;
  add_repeated_names(base, repeated);
  add_repeated_names(head, repeated);
  std::map<std::pair<std::string, std::string>, FunctionChange> matched;
  const auto add = [&](const FunctionCost& function, double FunctionChange::*side) {
    FunctionChange& change = matched[{function.name, repeated.contains(function.name) ? function.file : ""}];
    change = {function.name, function.file, function.line, change.base, change.head};
    change.*side += function.cost;
  };
  for (const FunctionCost& function : base.functions) add(function, &FunctionChange::base);
  for (const FunctionCost& function : head.functions) add(function, &FunctionChange::head);
  std::vector<FunctionChange> changes;
  changes.reserve(matched.size());
  for (auto& [key, change] : matched) changes.push_back(std::move(change));
  return changes;
}

double move_of(const FunctionChange& change) { return std::abs(change.head - change.base); }

std::vector<FunctionChange> function_changes(const Metric& base, const Metric& head) {
  std::vector<FunctionChange> changes = match_functions(base, head);
  const double base_ceiling = unlisted_ceiling(base);
  const double head_ceiling = unlisted_ceiling(head);
  // A function that one side's list lacks may lie just below that list's cut, so it is given the most that it
  // could have cost there.
  for (FunctionChange& change : changes) {
    if (change.base == 0) change.base = std::min(base_ceiling, change.head);
    if (change.head == 0) change.head = std::min(head_ceiling, change.base);
  }
  std::stable_sort(changes.begin(), changes.end(),
                   [](const auto& left, const auto& right) { return move_of(left) > move_of(right); });
  const double least = kLeastShare * move_of(changes.front());
  std::erase_if(changes, [&](const FunctionChange& change) { return move_of(change) <= least; });
  if (changes.size() > kMostFunctions) changes.resize(kMostFunctions);
  return changes;
}

void read_together(Row& time, Row& count) {
  if (!time.change || !count.change) return;
  const std::string counted = format_change(*count.change);
  if (time.verdict == RowVerdict::regressed && count.verdict == RowVerdict::regressed) {
    add_note(time, fmt::format("instructions rose too ({}): more work", counted));
  } else if (time.verdict == RowVerdict::regressed &&
             (count.verdict == RowVerdict::unchanged || count.verdict == RowVerdict::improved)) {
    add_note(time, fmt::format("instructions {} ({}): suspect memory, the machine, code placement or noise",
                               count.verdict == RowVerdict::improved ? "fell" : "are unchanged", counted));
  } else if (time.verdict == RowVerdict::unchanged && count.verdict == RowVerdict::regressed) {
    add_note(count, fmt::format("the time is unchanged ({}): more work, too cheap to show on this machine",
                                format_change(*time.change)));
  }
}

}  // namespace

void explain(Verdict& verdict, const std::vector<Run>& base, const std::vector<Run>& head) {
  verdict.summaries = summarise_suites(verdict.rows);
  const auto is_count_row = [](const Row& row) { return row.metric == kInstructions; };
  if (std::none_of(verdict.rows.begin(), verdict.rows.end(), is_count_row)) return;
  const Counts base_counts(base);
  const Counts head_counts(head);
  std::map<SeriesId, Row*> times;
  for (Row& row : verdict.rows) {
    if (row.metric == "time") times.emplace(row.series(), &row);
  }
  for (Row& row : verdict.rows) {
    if (!is_count_row(row)) continue;
    if (const auto time = times.find({row.hardware, row.id, "time"}); time != times.end())
      read_together(*time->second, row);
    if (row.verdict != RowVerdict::regressed && row.verdict != RowVerdict::improved) continue;
    const Metric* before = base_counts.profile_of(row, row.base);
    const Metric* after = head_counts.profile_of(row, row.head);
    if (before != nullptr && after != nullptr) row.functions = function_changes(*before, *after);
  }
}

}  // namespace pawl::judge
