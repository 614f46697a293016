#include "flows/bisect/comparison_cache.h"

#include <fmt/core.h>
#include <algorithm>
#include <functional>
#include <utility>

#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/compare/baseline.h"
#include "flows/compare/comparison.h"
#include "regress/report/verdict_file.h"
#include "regress/report/wording.h"
#include "runner/machine/hardware.h"

namespace pawl::flows {
namespace {

std::string digest(const std::vector<std::string>& parts) {
  return sha256_hex(join(parts, "\n")).substr(0, 16);
}

// The name depends on every setting that affects a comparison, so that only the same bisection is resumed.
std::string journal_name(const Project& project, const BisectRequest& asked, const std::string& range) {
  const runner::CaseQuery& request = asked.measuring.request;
  std::vector<std::string> parts{
      runner::this_hardware().name,
      fs::exists(project.config_file) ? read_text(project.config_file) : "",
      join(request.patterns, "\n"),
      join(request.tags, "\n"),
      report::params_json({"", request.params}),
      fmt::format("{} {} {} {} {} {}", request.all, request.nightly,
                  request.settings.measure ? kMeasureWords.name(*request.settings.measure) : "",
                  request.settings.timeout.value_or(Seconds(0)).count(),
                  asked.measuring.accuracy.bound.value_or(-1), project.budget.count())};
  if (request.models.engine) parts.push_back(runner::kEngineWords.name(*request.models.engine));
  for (const SeriesId& series : asked.series) parts.push_back(report::case_text(series.id) + series.metric);
  return range + "-" + digest(parts);
}

std::optional<judge::Verdict> read_comparison(const fs::path& file) {
  if (!fs::exists(file)) return std::nullopt;
  try {
    return report::read_verdict_file(JsonValue::parse(read_text(file), shown_path(file)));
  } catch (const InputError& error) {
    warn(fmt::format("measuring again, as a kept comparison cannot be read ({})", error.what()));
    return std::nullopt;
  }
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
      add_once(planned, target.metric == "instructions" ? Measure::instructions
                        : target.metric == "time"       ? Measure::time
                                                        : planned.measure);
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
    : project_(project), options_(request.measuring), good_(std::move(good)), bad_(std::move(bad)) {
  options_.request.shard.reset();
  options_.profile_folder.reset();
  journal_ = project.folder("bisect/" +
                            journal_name(project, request, short_commit(good_) + "-" + short_commit(bad_)));
  lock_ = try_lock_file(journal_ / "lock");
  if (!lock_.is_open()) throw EnvironmentError("another pawl is on this bisection; wait for it, or stop it");
  std::size_t kept = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(journal_)) {
    const fs::path extension = entry.path().extension();
    if (extension != ".json" && extension != ".skipped") continue;
    if (request.restart) fs::remove_all(entry.path());
    ++kept;
  }
  if (kept > 0 && !request.restart)
    inform(fmt::format("resuming after {}; --restart begins anew", count_of(kept, "step")));
}

void ComparisonCache::forget_comparisons() {
  std::error_code ignored;
  fs::remove_all(journal_, ignored);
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
  const fs::path mark = journal_ / (commit + ".skipped");
  if (!fs::exists(mark)) {
    BaseSide side = build(commit, other);
    if (side.built) return &built_.emplace(commit, std::move(side)).first->second;
    if (commit == good_ || commit == bad_)
      throw EnvironmentError(
          fmt::format("{} is an end of the range, so it must build: {}", short_commit(commit), side.problem));
    inform(fmt::format("skipping {}: {}", short_commit(commit), side.problem));
    write_file(mark, side.problem);
  }
  add_once(unbuilt_, commit);
  return nullptr;
}

std::optional<judge::Verdict> ComparisonCache::compare(const std::string& base, const std::string& head,
                                                       const std::vector<judge::Row>& targets) {
  std::vector<std::string> question{base, head};
  for (const judge::Row& target : targets) question.push_back(report::case_text(target.id) + target.metric);
  const fs::path file = journal_ / (digest(question) + ".json");
  if (std::optional<judge::Verdict> kept = read_comparison(file)) return kept;
  BaseSide* const head_side = built(head, base);
  BaseSide* const base_side = head_side != nullptr ? built(base, head) : nullptr;
  if (base_side == nullptr) return std::nullopt;
  const auto is_wanted = [&](const judge::Row& row) {
    return targets.empty() ||
           std::ranges::any_of(targets, [&](const judge::Row& target) { return concerns(row, target); });
  };
  judge::Verdict verdict =
      compare_sides(project_, *base_side, *head_side->built, {options_, judge_options(project_), is_wanted})
          .verdict();
  for (const judge::Doubt& doubt : std::exchange(verdict.doubts, {})) {
    if (doubt.kind == DoubtKind::sides) throw Error(ExitStatus::undecided, doubt.cause + " " + doubt.remedy);
    if (doubt.kind == DoubtKind::budget) verdict.notes.push_back(doubt.cause + " " + doubt.remedy);
  }
  std::erase_if(verdict.rows, std::not_fn(is_wanted));
  verdict.base = {base};
  verdict.head = {head};
  write_file(file, report::verdict_file_text(verdict));
  return verdict;
}

}  // namespace pawl::flows
