#include "regress/judge/steps/failures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>
#include <span>

#include "core/text/text.h"
#include "regress/judge/row.h"

namespace pawl::judge {
namespace {

constexpr std::size_t kFlakyCommits = 30;
// A case that fails on more commits in a row than this was broken, and not unlucky.
constexpr std::size_t kLongestFlip = 4;
constexpr std::size_t kCommitsNamed = 5;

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
  const auto found = std::ranges::find_if(runs, [&](const Run& run) {
    return std::ranges::any_of(run.results, [&](const CaseResult& result) {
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
  return std::ranges::any_of(head, [&](const Run& run) {
    return run.hardware.name == row.hardware &&
           std::ranges::any_of(run.results, [&](const CaseResult& result) {
             return result.id == row.id && result.status == Status::ok;
           });
  });
}

// A command that fails on both sides, but prints fewer cases at the head, has not failed at the same place.
void blame_earlier_failure(const CaseResult& command, Verdict& verdict, const std::vector<Rule>& rules) {
  const auto is_lost = [&](const Row& row) { return row.suite == command.suite && row.gap == Gap::lost; };
  if (std::ranges::none_of(verdict.rows, is_lost)) return;
  for (Row& row : verdict.rows) {
    if (row.id != command.id || row.verdict != RowVerdict::broken_trunk) continue;
    row.verdict = RowVerdict::failed;
    add_note(row, "but the base prints more cases before it fails");
    set_blocking(row, rules);
  }
}

struct Tally {
  std::size_t commit = 0;
  std::size_t passes = 0;
  std::size_t failures = 0;
};

// A crash and a hang can be two faces of one fault, but neither excuses a wrong answer.
bool fails_alike(Status one, Status other) {
  return is_failure(one) && (one == Status::inaccurate) == (other == Status::inaccurate);
}

// Counts each commit's passes and failures, the newest commit first.
std::vector<Tally> tally_commits(const CaseHistory& history) {
  std::vector<Tally> tallies;
  for (auto past = history.statuses.rbegin(); past != history.statuses.rend(); ++past) {
    if (past->status != Status::ok && !fails_alike(past->status, history.head)) continue;
    if (tallies.empty() || tallies.back().commit != past->commit) tallies.push_back({past->commit});
    ++(past->status == Status::ok ? tallies.back().passes : tallies.back().failures);
  }
  return tallies;
}

std::size_t leading_failures(std::span<const Tally> tallies) {
  return std::ranges::find_if(tallies, [](const Tally& tally) { return tally.passes > 0; }) - tallies.begin();
}

// A case flips if one commit both passed and failed, or if it has two short spells of failure. One spell is
// not enough, as a bad commit and its revert look the same.
bool flips(std::span<const Tally> tallies) {
  if (leading_failures(tallies) > kLongestFlip) return false;
  std::size_t spells = 0;
  while (!tallies.empty()) {
    if (tallies.front().passes > 0 && tallies.front().failures > 0) return true;
    const std::size_t length = leading_failures(tallies);
    if (length > 0 && length <= kLongestFlip) ++spells;
    tallies = tallies.subspan(std::max<std::size_t>(length, 1));
  }
  return spells >= 2;
}

std::string flip_evidence(std::span<const Tally> tallies, const std::vector<std::string>& commits) {
  Tally total;
  std::vector<std::string> failing;
  for (const Tally& tally : tallies) {
    total.passes += tally.passes;
    total.failures += tally.failures;
    if (tally.failures > 0) failing.push_back(short_commit(commits.at(tally.commit)));
  }
  const std::size_t unnamed = failing.size() - std::min(failing.size(), kCommitsNamed);
  failing.resize(failing.size() - unnamed);
  return fmt::format("it failed in {} of its last {} on the baseline branch, at {}{}", total.failures,
                     count_of(total.passes + total.failures, "run"), join(failing, ", "),
                     unnamed > 0 ? fmt::format(" and {} more", unnamed) : "");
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

void explain_failure(Row& row, const CaseHistory& history, const std::vector<std::string>& commits) {
  const std::vector<Tally> tallies = tally_commits(history);
  const std::span<const Tally> recent(tallies.data(), std::min(tallies.size(), kFlakyCommits));
  if (flips(recent)) {
    add_note(row, flip_evidence(recent, commits));
    if (!row.passed_too) return;
    row.verdict = RowVerdict::flaky;
    row.blocks = false;
    return;
  }
  const std::size_t broken = leading_failures(tallies);
  if (row.verdict != RowVerdict::broken_trunk || broken == 0) return;
  const std::string first = short_commit(commits.at(tallies[broken - 1].commit));
  add_note(row, broken == tallies.size() ? fmt::format("failing since {} or earlier", first)
                                         : fmt::format("failing since {}, and last ok at {}", first,
                                                       short_commit(commits.at(tallies[broken].commit))));
}

}  // namespace pawl::judge
