#include "regress/judge/steps/flaky.h"

#include <fmt/core.h>
#include <algorithm>
#include <span>

#include "core/text/text.h"
#include "regress/judge/row.h"

namespace pawl::judge {
namespace {

constexpr std::size_t kFlakyCommits = 30;
// A case that fails on more commits in a row than this was broken, and not unlucky.
constexpr std::size_t kLongestFlip = 4;
constexpr std::size_t kCommitsNamed = 5;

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
  return std::find_if(tallies.begin(), tallies.end(), [](const Tally& tally) { return tally.passes > 0; }) -
         tallies.begin();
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
