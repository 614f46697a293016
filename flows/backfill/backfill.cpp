#include "flows/backfill/backfill.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <functional>

#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/backfill/past_commits.h"
#include "flows/backfill/survey.h"
#include "flows/compare/baseline.h"
#include "flows/compare/comparison.h"
#include "flows/compare/journal.h"
#include "regress/report/wording.h"

namespace pawl::flows {
namespace {

constexpr Seconds kLeastPairing{20};
constexpr Seconds kRoughPairing{1};  // This time is for each series.

// Returns the range's line of first parents, oldest first.
std::vector<std::string> commits_of(const Repository& repository, const std::string& range) {
  const std::size_t dots = range.find("..");
  const std::string newer = dots == npos ? "" : range.substr(dots + 2);
  if (dots == 0 || newer.starts_with('.'))
    throw InputError(fmt::format("'{}' is not a range; write it as v1.0..main, or as HEAD~200..HEAD", range));
  const auto [oldest, newest] =
      ends_of_range(repository, range.substr(0, dots), newer.empty() ? "HEAD" : newer);
  std::vector<std::string> commits = repository.mainline_since(oldest, newest);
  commits.push_back(repository.first_parent(commits.back()).value_or(oldest));
  std::ranges::reverse(commits);
  return commits;
}

// Shards that look for moves share their ends, so that no move falls between two of them.
std::vector<std::string> part_of(const std::vector<std::string>& commits, const Shard& shard,
                                 bool shares_ends) {
  const std::ptrdiff_t steps = std::ssize(commits) - (shares_ends ? 1 : 0);
  return {commits.begin() + steps * (shard.index - 1) / shard.count,
          commits.begin() + steps * shard.index / shard.count + (shares_ends ? 1 : 0)};
}

class Backfiller {
 public:
  Backfiller(const Project& project, const BackfillRequest& request, std::vector<std::string> commits,
             const std::string& tip)
      : project_(project),
        request_(request),
        commits_(std::move(commits)),
        past_(project, request.measuring, tip),
        journal_(project, "backfill",
                 fmt::format("backfill/{}-{}", short_commit(commits_.front()), short_commit(commits_.back())),
                 request.measuring, {}, request.restart),
        survey_{commits_.size()} {}

  // A step that the journal holds takes no time, so a resumed backfill goes the same way as far as it had
  // come.
  Backfill run() {
    const Stopwatch watch;
    while (const std::optional<SurveyStep> step = next_step(survey_)) {
      // The ends are always measured, as one commit alone says nothing.
      if (request_.budget && !step->is_end && watch.elapsed() > *request_.budget && !is_kept(*step)) break;
      const std::size_t builds = past_.builds();
      take(*step);
      if (past_.builds() == builds) continue;
      inform(fmt::format("backfill: {} of {} measured, after {} and {}", survey_.measured.size(),
                         count_of(commits_.size(), "commit"), count_of(past_.builds(), "build"),
                         format_duration(watch.elapsed())));
    }
    if (survey_.measured.empty())
      throw EnvironmentError(
          fmt::format("no commit of the range can be measured with today's pawl.yml; {}: {}",
                      short_commit(commits_.back()), journal_.problem_of(commits_.back()).value_or("")));
    return summary();
  }

 private:
  [[nodiscard]] std::vector<std::string> question_of(const SurveyStep& step) const {
    std::vector<std::string> question{commits_[step.commit], step.parent ? "parent" : commits_[newest_]};
    for (const SeriesId& series : step.series)
      question.push_back(report::case_text(series.id) + series.metric);
    return question;
  }

  [[nodiscard]] bool is_kept(const SurveyStep& step) const {
    return journal_.problem_of(commits_[step.commit]) || journal_.comparison(question_of(step));
  }

  // Returns null if the commit cannot be built.
  BaseSide* built(std::size_t place) {
    const std::string& commit = commits_[place];
    if (!journal_.problem_of(commit)) {
      BaseSide& side = past_.side(commit);
      if (side.built) return &side;
      inform(fmt::format("passing over {}: {}", short_commit(commit), side.problem));
      journal_.keep_problem(commit, side.problem);
    }
    survey_.unbuilt.insert(place);
    return nullptr;
  }

  std::optional<judge::Verdict> compare(const SurveyStep& step) {
    if (std::optional<judge::Verdict> kept = journal_.comparison(question_of(step))) return kept;
    const std::size_t older = step.parent.value_or(step.commit);
    const std::size_t newer = step.parent ? step.commit : newest_;
    BaseSide* const head = built(newer);
    BaseSide* const base = head != nullptr ? built(older) : nullptr;
    if (base == nullptr) return std::nullopt;
    CompareRequest request{request_.measuring, judge_options(project_)};
    request.wanted = [&](const judge::Row& row) {
      return step.series.empty() || std::ranges::count(step.series, row.series()) > 0;
    };
    request.explained = step.parent ? Explained::changes : Explained::none;
    Project project = project_;
    // No one comparison may take the time that the search needs.
    const Seconds share = std::max(kLeastPairing, request_.budget.value_or(Seconds()) / 10);
    project.budget =
        std::min(project.budget, step.is_rough ? kRoughPairing * std::ssize(step.series) : share);
    judge::Verdict verdict = compare_commits(project, *base, *head->built, request);
    for (judge::Row& row : verdict.rows) {
      if (row.is_noisy && !row.is_paired()) row.verdict = judge::RowVerdict::inconclusive;
    }
    if (step.parent) past_.store_verdict(verdict);
    std::erase_if(verdict.rows, std::not_fn(request.wanted));
    journal_.keep_comparison(question_of(step), verdict);
    return verdict;
  }

  void take(const SurveyStep& step) {
    if (survey_.measured.empty()) newest_ = step.commit;
    if (survey_.measured.empty() || !request_.budget) {
      if (past_.stored_run(commits_[step.commit]) || built(step.commit) != nullptr)
        survey_.measured.insert(step.commit);
      return;
    }
    const std::optional<judge::Verdict> verdict = compare(step);
    if (step.parent) {
      survey_.examined.insert(step.commit);
      if (verdict) add_change(step, *verdict);
      return;
    }
    for (const SeriesId& series : step.series) survey_.asked.emplace(step.commit, series);
    if (!verdict) {
      survey_.unbuilt.insert(step.commit);
      return;
    }
    survey_.add(step.commit, newest_, verdict->rows);
    survey_.measured.insert(step.commit);
  }

  FoundChange& change_between(std::size_t from, std::size_t to) {
    FoundChange& change = changes_[{to, from}];
    if (change.to.empty())
      change = {commits_[from], commits_[to], to - from, project_.repository->subject(commits_[to])};
    return change;
  }

  void add_change(const SurveyStep& step, const judge::Verdict& verdict) {
    for (const judge::Row* row : report::worst_first(verdict)) {
      // The search has seen a large move too, so it is reported even if these rounds were too few to prove
      // it.
      const bool is_large = row->is_paired() && std::abs(std::log1p(row->change.value_or(0))) >= kLargeMove;
      if (row->verdict != judge::RowVerdict::regressed && row->verdict != judge::RowVerdict::improved &&
          !is_large)
        continue;
      FoundChange& change = change_between(step.parent.value_or(0), step.commit);
      if (change.rows.empty()) inform(fmt::format("backfill: found a change at {}", short_commit(change.to)));
      change.rows.push_back(*row);
    }
  }

  Backfill summary() {
    for (const Move& move : open_moves(survey_)) {
      change_between(move.from, move.to)
          .rows.push_back({.id = move.series.id,
                           .hardware = move.series.hardware,
                           .metric = move.series.metric,
                           .change = std::expm1(move.size)});
    }
    Backfill found{commits_.size(), survey_.measured.size(), past_.builds()};
    for (const std::size_t place : survey_.unbuilt) found.unbuilt.push_back(commits_[place]);
    for (auto& [places, change] : changes_) found.changes.push_back(std::move(change));
    return found;
  }

  const Project& project_;
  const BackfillRequest& request_;
  std::vector<std::string> commits_;
  PastCommits past_;
  Journal journal_;
  Survey survey_;
  std::size_t newest_ = 0;  // Every level is relative to this commit.
  std::map<std::pair<std::size_t, std::size_t>, FoundChange> changes_;
};

}  // namespace

Backfill backfill(const Project& project, const BackfillRequest& request) {
  require_history_to_measure(project);
  const std::vector<std::string> all = commits_of(*project.repository, request.range);
  std::vector<std::string> own =
      part_of(all, request.measuring.request.shard.value_or(Shard()), request.budget.has_value());
  if (own.empty()) return {};
  return Backfiller(project, request, std::move(own), all.back()).run();
}

}  // namespace pawl::flows
