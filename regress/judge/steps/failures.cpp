#include "regress/judge/steps/failures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include "core/text/text.h"
#include "regress/judge/row.h"

namespace pawl::judge {
namespace {

// Returns a reason's words without what differs between two runs of one fault: paths, lines, addresses,
// times, process ids, and the order of a set. An exit status stays.
std::multiset<std::string> lasting_words(const std::string& reason) {
  std::multiset<std::string> words;
  bool is_status = false;
  for (std::string& word : split(reason, ' ')) {
    const bool lasts = is_status || (word.find_first_of("/0123456789") == npos && word.find("…") == npos);
    is_status = word == "status";
    std::erase_if(word, [](unsigned char letter) { return std::ispunct(letter) != 0; });
    if (lasts && !word.empty()) words.insert(std::move(word));
  }
  return words;
}

// A reason that was cut ("…") may lack words of the other, as a longer path makes the cut come sooner.
bool is_same_reason(const std::string& one, const std::string& other) {
  const std::multiset<std::string> ones = lasting_words(one);
  const std::multiset<std::string> others = lasting_words(other);
  return ones == others || (one.find("…") != npos && std::ranges::includes(others, ones)) ||
         (other.find("…") != npos && std::ranges::includes(ones, others));
}

double error_of(const CaseResult& result) {
  const auto error = result.metrics.find("error");
  return error == result.metrics.end() ? 0 : error->second.value;
}

const Run* run_with(const std::vector<Run>& runs, const CaseResult& failure) {
  const auto found = std::find_if(runs.begin(), runs.end(), [&](const Run& run) {
    return std::any_of(run.results.begin(), run.results.end(), [&](const CaseResult& result) {
      return is_command_failure(failure) ? result.suite == failure.suite : result.id == failure.id;
    });
  });
  return found == runs.end() ? &runs.front() : &*found;
}

Row intermittent_row(const IntermittentFailure& failure, const std::string& hardware) {
  return {
      .id = failure.result.id,
      .suite = failure.result.suite,
      .hardware = hardware,
      .metric = "status",
      .evidence = Evidence::exact,
      .verdict = failure.is_at_base_too ? RowVerdict::flaky : RowVerdict::failed,
      .note = fmt::format("{}; it passed in another run{}", status_text(failure.result),
                          failure.is_at_base_too ? ", and the base fails now and then in the same way" : ""),
      .passed_too = true};
}

// Stored runs of one commit may hold a failure and a pass of the same case.
bool has_passed(const std::vector<Run>& head, const Row& row) {
  return std::any_of(head.begin(), head.end(), [&](const Run& run) {
    return run.hardware.name == row.hardware &&
           std::any_of(run.results.begin(), run.results.end(), [&](const CaseResult& result) {
             return result.id == row.id && result.status == Status::ok;
           });
  });
}

// A command that fails on both sides, but prints fewer cases at the head, has not failed at the same place.
void blame_earlier_failure(const CaseResult& command, Verdict& verdict, const std::vector<Rule>& rules) {
  const auto is_lost = [&](const Row& row) { return row.suite == command.suite && row.gap == Gap::lost; };
  if (std::none_of(verdict.rows.begin(), verdict.rows.end(), is_lost)) return;
  for (Row& row : verdict.rows) {
    if (row.id != command.id || row.verdict != RowVerdict::broken_trunk) continue;
    row.verdict = RowVerdict::failed;
    add_note(row, "but the base prints more cases before it fails");
    set_blocking(row, rules);
  }
}

}  // namespace

std::string status_text(const CaseResult& result) {
  const std::string status = kStatusWords.name(result.status);
  return result.reason.empty() ? status : fmt::format("{}: {}", status, result.reason);
}

bool is_same_failure(const CaseResult& base, const CaseResult& head) {
  constexpr double kMostErrorGrowth = 2;
  if (!is_failure(base.status) || base.status != head.status) return false;
  // Two timeouts always match, as what a hung program printed last depends on when it was stopped.
  if (head.status == Status::timeout) return true;
  if (head.status == Status::inaccurate && !std::isnan(error_of(base)) &&
      !(error_of(head) <= kMostErrorGrowth * error_of(base)))
    return false;
  return is_same_reason(base.reason, head.reason);
}

void apply_failures(Verdict& verdict, const std::vector<Run>& head,
                    const std::vector<IntermittentFailure>& intermittent, const std::vector<Rule>& rules) {
  for (Row& row : verdict.rows) {
    if (row.verdict == RowVerdict::failed && row.metric == "status" && head.size() > 1)
      row.passed_too = has_passed(head, row);
  }
  for (const Run& run : head) {
    for (const CaseResult& result : run.results) {
      if (is_command_failure(result)) blame_earlier_failure(result, verdict, rules);
    }
  }
  for (const IntermittentFailure& failure : intermittent)
    set_blocking(
        verdict.rows.emplace_back(intermittent_row(failure, run_with(head, failure.result)->hardware.name)),
        rules);
}

}  // namespace pawl::judge
