#include "regress/judge/steps/expected_csv.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/results/units.h"
#include "core/text/text.h"
#include "regress/judge/metrics.h"
#include "regress/judge/row.h"
#include "regress/judge/steps/failures.h"
#include "regress/judge/steps/known_failures.h"

namespace pawl::judge {
namespace {

constexpr std::size_t kMostSuggestions = 20;

// Sorts the parameters in a label such as mm[n=4,m=8], so that a row of the file may give them in any order.
std::string sorted_label(const CaseId& id) {
  std::string label = id.label();
  const std::size_t open = label.find('[');
  if (open == std::string::npos || !label.ends_with(']')) return label;
  std::vector<std::string> parts = split(label.substr(open + 1, label.size() - open - 2), ',');
  if (std::ranges::any_of(parts, [](const std::string& part) { return !glob_match("*=*", part); }))
    return label;
  std::ranges::sort(parts);
  return fmt::format("{}[{}]", label.substr(0, open), join(parts, ","));
}

class ExpectedJudge {
 public:
  ExpectedJudge(const std::vector<Run>& head, const JudgeOptions& options) : head_(head), options_(options) {
    for (const Run& run : head) {
      for (const CaseResult& result : run.results) results_.try_emplace(sorted_label(result.id), &result);
    }
  }

  Row row_for(const ExpectedResult& expected) {
    Row row{.id = expected.id,
            .hardware = head_.front().hardware.name,
            .metric = expected.metric,
            .base = expected.value,
            .tolerance = expected.margin,
            .verdict = RowVerdict::missing};
    const auto found = results_.find(sorted_label(expected.id));
    if (found == results_.end()) {
      std::vector<std::string> labels;
      if (++absent_ <= kMostSuggestions) {
        for (const auto& result : results_) labels.push_back(result.first);
      }
      add_note(row,
               fmt::format("{} has no result; {}", expected.place,
                           suggestion_or(expected.id.label(), labels, "run the case, or remove the row")));
    } else {
      fill(row, expected, *found->second);
    }
    const Action action = row.policy(options_.rules).action.value_or(Action::block);
    row.ignored = action == Action::ignore;
    row.blocks = row.verdict != RowVerdict::unchanged && action == Action::block && !is_excused(row);
    return row;
  }

  // Adds rows for the results that the file does not mention. With no base, the judge calls each value new,
  // and reports each failure.
  void add_other_rows(Verdict& verdict) const {
    Verdict alone =
        judge_runs({}, head_, {.rules = options_.rules, .better = options_.better.value_or(Better::lower)});
    for (Row& row : alone.rows) {
      if ((!judged_.contains({row.id, row.metric}) || row.blocks) && !failed_.contains(row.id))
        verdict.rows.push_back(std::move(row));
    }
  }

 private:
  // No result is due from a case that is skipped on purpose.
  [[nodiscard]] bool is_excused(const Row& row) const {
    return row.verdict == RowVerdict::missing &&
           expected_of(options_.expectations, row.id, row.hardware).skip != nullptr;
  }

  void fill(Row& row, const ExpectedResult& expected, const CaseResult& result) {
    row.id = result.id;
    row.suite = result.suite;
    if (result.status != Status::ok) {
      failed_.insert(result.id);
      if (is_failure(result.status)) row.verdict = RowVerdict::failed;
      return add_note(row, status_text(result));
    }
    auto found = result.metrics.find(expected.metric);
    // PyTorch calls the metric `instructions` by this name.
    if (found == result.metrics.end() && expected.metric == "instruction_count")
      found = result.metrics.find("instructions");
    if (found == result.metrics.end()) {
      std::vector<std::string> names;
      names.reserve(result.metrics.size());
      for (const auto& metric : result.metrics) names.push_back(metric.first);
      return add_note(row, fmt::format("{} has no result: {}", expected.place,
                                       unknown_word("metric", expected.metric, names)));
    }
    const auto& [name, metric] = *found;
    judged_.emplace(result.id, name);
    row.unit = metric.unit;
    row.evidence = is_exact(name, metric) ? Evidence::exact : Evidence::tolerance;
    row.better =
        row.policy(options_.rules)
            .better.value_or(direction_of(name, metric).value_or(options_.better.value_or(Better::lower)));
    // A counter that did not work reports zero, which must not be locked in as a win.
    if (!is_valid(name.ends_with("instruction_count") ? "instructions" : name, metric)) {
      row.verdict = RowVerdict::failed;
      return add_note(row, fmt::format("invalid: the result is {}", metric.value));
    }
    compare_values(row, expected.value, metric.value,
                   expected.margin * (is_decibels(row.unit) ? std::abs(expected.value) : 1));
  }

  const std::vector<Run>& head_;
  const JudgeOptions& options_;
  std::map<std::string, const CaseResult*> results_;  // The key is the sorted label.
  std::set<std::pair<CaseId, std::string>> judged_;
  std::set<CaseId> failed_;  // The cases that already have a row saying that they failed or were skipped.
  std::size_t absent_ = 0;
};

}  // namespace

Verdict judge_expected(const std::vector<ExpectedResult>& expected, const std::vector<Run>& head,
                       const JudgeOptions& options) {
  ExpectedJudge expected_judge(head, options);
  Verdict verdict;
  for (const ExpectedResult& row : expected) verdict.rows.push_back(expected_judge.row_for(row));
  expected_judge.add_other_rows(verdict);
  const std::vector<Row> by_file(verdict.rows.begin(), verdict.rows.begin() + expected.size());
  apply_expectations(verdict, head, options.expectations);
  // A row of the file outranks an expected count in pawl.yml. A row that such a count replaced has no
  // tolerance.
  for (std::size_t row = 0; row < by_file.size(); ++row) {
    if (!verdict.rows[row].tolerance) verdict.rows[row] = by_file[row];
  }
  return verdict;
}

}  // namespace pawl::judge
