#include "flows/bisect/comparison_cache.h"

#include <fmt/core.h>
#include <algorithm>
#include <functional>
#include <utility>

#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/compare/baseline.h"
#include "regress/report/wording.h"

namespace pawl::flows {
namespace {

std::vector<std::string> settings_of(const Project& project, const BisectRequest& request) {
  std::vector<std::string> settings{fmt::format("{}", project.budget.count())};
  for (const SeriesId& series : request.series)
    settings.push_back(report::case_text(series.id) + series.metric);
  return settings;
}

// Cuts the plan down to the targets' cases, each measured in the way that gives the target's metric.
void keep_cases_of(const std::vector<judge::Row>& targets, runner::Plan& plan) {
  std::vector<runner::PlannedCase> kept;
  const auto add_once = [&](runner::PlannedCase planned, Measure measure) {
    planned.measure = measure;
    const auto is_same = [&](const runner::PlannedCase& other) {
      return other.empty_result.id == planned.empty_result.id && other.measure == measure;
    };
    if (std::ranges::none_of(kept, is_same)) kept.push_back(std::move(planned));
  };
  for (const runner::PlannedCase& planned : plan.cases) {
    for (const judge::Row& target : targets) {
      if (target.id != planned.empty_result.id) continue;
      add_once(planned, measure_of(target.metric).value_or(planned.measure));
    }
  }
  plan.cases = std::move(kept);
}

void drop_idle_commands(const std::vector<judge::Row>& targets, runner::Plan& plan) {
  const auto comes_from_worker = [&](const judge::Row& target) {
    return std::ranges::any_of(
        plan.cases, [&](const runner::PlannedCase& planned) { return planned.empty_result.id == target.id; });
  };
  std::erase_if(plan.commands, [&](const runner::PlannedCommand& command) {
    return std::ranges::none_of(targets, [&](const judge::Row& target) {
      return target.suite.empty() ? !comes_from_worker(target) : target.suite == command.name;
    });
  });
}

}  // namespace

bool concerns(const judge::Row& row, const judge::Row& target) {
  return row.id == target.id &&
         (row.metric == target.metric || row.metric == "status" || target.metric == "status");
}

ComparisonCache::ComparisonCache(const Project& project, const BisectRequest& request, std::string good,
                                 std::string bad)
    : project_(project),
      options_(request.measuring),
      good_(std::move(good)),
      bad_(std::move(bad)),
      journal_(project, "bisection", "bisect/" + short_commit(good_) + "-" + short_commit(bad_),
               request.measuring, settings_of(project, request), request.restart) {
  options_.request.shard.reset();
  options_.profile_folder.reset();
}

void ComparisonCache::keep_only(const std::vector<std::string>& commits) {
  std::erase_if(built_,
                [&](const auto& entry) { return entry.first != bad_ && !contains(commits, entry.first); });
}

BaseSide ComparisonCache::build(const std::string& commit, const std::string& other) {
  SideRequest request{
      .worktree = {.commit = commit, .wanted_next = other}, .name = "commit", .suite_root = project_.root};
  if (!focus_.empty()) {
    request.narrow = [&](runner::Plan& plan) {
      keep_cases_of(focus_, plan);
      drop_idle_commands(focus_, plan);
    };
  }
  if (commit != bad_) return build_base(project_, *built(bad_, commit)->built, options_, std::move(request));
  // A misspelt name is refused only at the bad end, and only before the search has a focus.
  if (!focus_.empty()) request.on_unknown_name = runner::OnUnknownName::leave_out;
  try {
    return {.commit = commit, .built = build_side(project_, project_.config, options_, request)};
  } catch (const EnvironmentError& error) {
    return {.commit = commit, .problem = error.what()};
  }
}

BaseSide* ComparisonCache::built(const std::string& commit, const std::string& other) {
  if (const auto known = built_.find(commit); known != built_.end()) return &known->second;
  if (!journal_.problem_of(commit)) {
    BaseSide side = build(commit, other);
    if (side.built) return &built_.emplace(commit, std::move(side)).first->second;
    if (commit == good_ || commit == bad_)
      throw EnvironmentError(
          fmt::format("{} is an end of the range, so it must build: {}", short_commit(commit), side.problem));
    inform(fmt::format("skipping {}: {}", short_commit(commit), side.problem));
    journal_.keep_problem(commit, side.problem);
  }
  add_once(unbuilt_, commit);
  return nullptr;
}

std::optional<judge::Verdict> ComparisonCache::compare(const std::string& base, const std::string& head,
                                                       const std::vector<judge::Row>& targets) {
  std::vector<std::string> question{base, head};
  for (const judge::Row& target : targets) question.push_back(report::case_text(target.id) + target.metric);
  if (std::optional<judge::Verdict> kept = journal_.comparison(question)) return kept;
  BaseSide* const head_side = built(head, base);
  BaseSide* const base_side = head_side != nullptr ? built(base, head) : nullptr;
  if (base_side == nullptr) return std::nullopt;
  const auto is_wanted = [&](const judge::Row& row) {
    return targets.empty() ||
           std::ranges::any_of(targets, [&](const judge::Row& target) { return concerns(row, target); });
  };
  CompareRequest request{options_, judge_options(project_), is_wanted};
  if (project_.repository->first_parent(head) != base) request.explained = Explained::none;
  judge::Verdict verdict = compare_commits(project_, *base_side, *head_side->built, request);
  std::erase_if(verdict.rows, std::not_fn(is_wanted));
  journal_.keep_comparison(question, verdict);
  return verdict;
}

}  // namespace pawl::flows
