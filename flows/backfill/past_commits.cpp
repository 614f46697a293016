#include "flows/backfill/past_commits.h"

#include <algorithm>

#include "core/process/secrets.h"
#include "core/results/result_file.h"
#include "core/text/text.h"
#include "flows/history/commit_order.h"
#include "regress/report/verdict_file.h"

namespace pawl::flows {

namespace {

// Whether `run` was asked for all that `wanted` has. An older commit may lack some of the cases.
bool covers(const Run& run, const Run& wanted) {
  std::map<CaseId, const CaseResult*> own;
  for (const CaseResult& result : run.results) own[result.id] = &result;
  const auto is_covered = [&](const CaseResult& result) {
    const auto found = own.find(result.id);
    if (found == own.end()) return run.selected(result);
    return found->second->status != Status::ok ||
           std::ranges::all_of(result.metrics, [&](const auto& metric) {
             return !measure_of(metric.first) || found->second->metrics.contains(metric.first);
           });
  };
  return run.hardware.key() == wanted.hardware.key() && std::ranges::all_of(wanted.results, is_covered);
}

}  // namespace

PastCommits::PastCommits(const Project& project, MeasureOptions options, const std::string& tip)
    : project_(project), options_(std::move(options)), branch_(project.baseline_branch()) {
  options_.request.shard.reset();
  options_.profile_folder.reset();
  if (contains(baseline_commits(project), tip)) return;
  branch_.clear();
  for (const std::string& branch : project.repository->branches()) {
    if (project.repository->resolve(branch) == tip) branch_ = branch;
  }
}

std::optional<std::string> PastCommits::stored_run(const std::string& commit) {
  if (!newest_ || !project_.has_store()) return std::nullopt;
  for (const Run& run :
       store::Store(project_.store_location()).runs_of(project_.name, commit, std::nullopt)) {
    if (!run.pr && !run.dirty && !run.interrupted && !run.shard && covers(run, *newest_)) return run.id;
  }
  return std::nullopt;
}

BaseSide PastCommits::build(const std::string& commit, const Overlay& lent, FirstReading reading) {
  BaseSide side{.commit = commit, .own_entries = project_.config.benchmarks};
  // Only the newest commit must have every name of the selection.
  const auto on_unknown_name = newest_ ? runner::OnUnknownName::leave_out : runner::OnUnknownName::refuse;
  ++builds_;
  try {
    side.built = build_side(project_, project_.config, options_,
                            {{commit, lent}, "commit", reading, on_unknown_name, project_.root});
  } catch (const EnvironmentError& error) {
    side.problem = masked(split(error.what(), '\n').front());
    return side;
  }
  const std::vector<CaseResult>& results = side.built->run().results;
  if (std::ranges::count(results, Status::ok, &CaseResult::status) > 0) return side;
  side.problem = results.empty() ? "it has none of the cases" : results.front().reason;
  side.built.reset();
  return side;
}

BaseSide& PastCommits::side(const std::string& commit) {
  // A search comes back to its last few commits, and each holds a worktree.
  constexpr std::size_t kMostKept = 6;
  if (const auto known = std::ranges::find(sides_, commit, &BaseSide::commit); known != sides_.end()) {
    sides_.splice(sides_.begin(), sides_, known);
    return sides_.front();
  }
  if (sides_.size() == kMostKept) sides_.pop_back();
  const FirstReading reading = stored_run(commit) ? FirstReading::brief : FirstReading::full;
  const Overlay lent = new_benchmark_files(project_, {.root = project_.root}, commit);
  BaseSide& side = sides_.emplace_front(build(commit, lent, reading));
  // A newer benchmark may use code that the commit lacks, and so break the others.
  if (!side.built && !lent.files.empty()) {
    if (BaseSide plain = build(commit, {}, reading); plain.built) side = std::move(plain);
  }
  if (side.built && !newest_) newest_ = side.built->run();
  if (!side.built || stored_run(commit)) return side;
  Run run = side.built->run();
  run.branch = branch_;
  run.time = project_.repository->commit_time(commit).value_or(now());
  run.id = run_id(run);
  store::Store(project_.store_location()).record({run});
  return side;
}

void PastCommits::store_verdict(const judge::Verdict& verdict) {
  if (const std::optional<std::string> run = stored_run(verdict.head.commit))
    store::Store(project_.store_location())
        .record_verdict(project_.name, *run, report::verdict_file_text(verdict));
}

}  // namespace pawl::flows
