#include "regress/judge/steps/known_failures.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/text/text.h"
#include "regress/judge/row.h"

namespace pawl::judge {
namespace {

struct ExpectedCase {
  const CaseResult* result = nullptr;
  Expected expected;
  std::vector<std::size_t> rows;
};

bool tells_of_failure(RowVerdict outcome) {
  return outcome == RowVerdict::failed || outcome == RowVerdict::flaky || outcome == RowVerdict::broken_trunk;
}

class Reviewer {
 public:
  Reviewer(Verdict& verdict, const std::vector<Run>& head, const std::vector<Expectation>& expectations)
      : verdict_(verdict) {
    for (const Run& run : head) {
      for (const CaseResult& result : run.results) {
        ExpectedCase subject{&result, expected_of(expectations, result.id, run.hardware.name)};
        for (const auto& [metric, entry] : subject.expected.counts) {
          if (result.metrics.contains(metric)) reported_.emplace(entry, metric);
        }
        subjects_.try_emplace({run.hardware.name, result.id}, std::move(subject));
      }
    }
    for (std::size_t row = 0; row < verdict.rows.size(); ++row) {
      const auto found = subjects_.find({verdict.rows[row].hardware, verdict.rows[row].id});
      if (found != subjects_.end()) found->second.rows.push_back(row);
    }
  }

  void review() {
    for (const auto& [key, subject] : subjects_) {
      if (subject.expected.skip != nullptr) {
        excuse_skipped(subject);
        continue;
      }
      if (subject.expected.failure != nullptr) review_failure(key.first, subject);
      if (subject.result->status != Status::ok) continue;
      for (const auto& [metric, entry] : subject.expected.counts)
        review_count(key.first, subject, metric, *entry);
    }
    for (const auto& [entry, ids] : passes_) {
      const std::string others = ids.size() == 1 ? "" : " and " + count_of(ids.size() - 1, "other case");
      verdict_.notes.push_back(fmt::format("Unexpected pass: {}{}. Remove or narrow 'fails' at {}.",
                                           ids.front().label(), others, entry));
    }
  }

 private:
  static void excuse(Row& row, const std::string& note) {
    row.blocks = false;
    row.ignored = true;
    row.accept_line.clear();
    add_note(row, note);
  }

  // The results may come from a run that did not skip the case, so its rows are excused here.
  void excuse_skipped(const ExpectedCase& subject) {
    for (const std::size_t row : subject.rows) {
      if (verdict_.rows[row].blocks || verdict_.rows[row].gap != Gap::none)
        excuse(verdict_.rows[row], fmt::format("to be skipped ({})", subject.expected.skip->citation()));
    }
  }

  Row& row_for(const std::string& hardware, const ExpectedCase& subject, const std::string& metric) {
    for (const std::size_t row : subject.rows) {
      if (verdict_.rows[row].metric == metric) return verdict_.rows[row];
    }
    return verdict_.rows.emplace_back(Row{.id = subject.result->id,
                                          .suite = subject.result->suite,
                                          .hardware = hardware,
                                          .metric = metric,
                                          .evidence = Evidence::exact});
  }

  void review_failure(const std::string& hardware, const ExpectedCase& subject) {
    const Expectation& entry = *subject.expected.failure;
    const Status status = subject.result->status;
    bool passed = status == Status::ok;
    for (const std::size_t index : subject.rows) {
      Row& row = verdict_.rows[index];
      if (!tells_of_failure(row.verdict)) continue;
      passed = false;
      // A case that reports itself as ok still fails by an error past its bound, or by an invalid value.
      const Status kind = status != Status::ok    ? status
                          : row.metric == "error" ? Status::inaccurate
                                                  : Status::failed;
      if (subject.expected.allows(kind)) {
        excuse(row, fmt::format("an expected failure ({})", entry.citation()));
      } else {
        add_note(row, fmt::format("{} expects another kind of failure", entry.place));
      }
    }
    if (!passed) return;
    Row& row = row_for(hardware, subject, "status");
    row.verdict = RowVerdict::improved;
    add_note(row, fmt::format("an unexpected pass ({})", entry.citation()));
    passes_[entry.place].push_back(row.id);
  }

  void review_count(const std::string& hardware, const ExpectedCase& subject, const std::string& name,
                    const Expectation& entry) {
    const auto metric = subject.result->metrics.find(name);
    const bool has_value = metric != subject.result->metrics.end() && std::isfinite(metric->second.value);
    const bool has_row = std::any_of(subject.rows.begin(), subject.rows.end(),
                                     [&](std::size_t row) { return verdict_.rows[row].metric == name; });
    // The expectation's glob may match cases that have no such count, and this run may hold only those.
    if (!has_value && !has_row) {
      if (reported_.contains({&entry, name})) return;
      if (entry.match.find_first_of("*?") != std::string::npos) {
        return add_once(verdict_.notes,
                        fmt::format("{} expects a count of '{}', which none of its cases in this run "
                                    "reports.",
                                    entry.place, name));
      }
    }
    const double count = entry.counts.at(name);
    Row& row = row_for(hardware, subject, name);
    row = {.id = row.id,
           .suite = row.suite,
           .hardware = hardware,
           .metric = name,
           .unit = row.unit,
           .better = row.better,
           .base = count,
           .evidence = Evidence::exact,
           .verdict = RowVerdict::missing,
           .ignored = row.ignored};
    if (has_value) compare_values(row, count, metric->second.value, 0);
    row.tolerance.reset();
    if (row.verdict == RowVerdict::unchanged) return;
    row.blocks = !row.ignored;
    const std::string remedy =
        has_value
            ? fmt::format("{}, write '{}: {}' there",
                          row.verdict == RowVerdict::improved ? "to lock the gain in" : "if that is intended",
                          name, *row.head)
            : "the case does not report it, so correct the name or remove the count";
    add_note(row, fmt::format("{} expects {}; {}", entry.place, count, remedy));
  }

  Verdict& verdict_;
  std::map<std::pair<std::string, CaseId>, ExpectedCase> subjects_;  // The key is the hardware and the case.
  std::set<std::pair<const Expectation*, std::string>> reported_;
  std::map<std::string, std::vector<CaseId>> passes_;  // The unexpected passes, by the expectation's place.
};

}  // namespace

void apply_expectations(Verdict& verdict, const std::vector<Run>& head,
                        const std::vector<Expectation>& expectations) {
  if (!expectations.empty()) Reviewer(verdict, head, expectations).review();
}

bool has_unexpected_failure(const Run& run, const std::vector<Expectation>& expectations) {
  return std::any_of(run.results.begin(), run.results.end(), [&](const CaseResult& result) {
    return is_failure(result.status) &&
           !expected_of(expectations, result.id, run.hardware.name).allows(result.status);
  });
}

}  // namespace pawl::judge
