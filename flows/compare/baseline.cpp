#include "flows/compare/baseline.h"

#include <fmt/core.h>
#include <algorithm>
#include <functional>
#include <map>

#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/compare/own_edits.h"
#include "flows/history/history.h"
#include "flows/project/links.h"
#include "regress/judge/environment.h"
#include "regress/judge/metrics.h"
#include "regress/judge/steps/config_changes.h"

namespace pawl::flows {
namespace {

constexpr const char* kFetchRemedy =
    "fetch it (git fetch --unshallow origin, or 'fetch-depth: 0' for actions/checkout)";

[[noreturn]] void fail_for_branch(const Project& project, const std::string& branch) {
  const std::vector<std::string> branches = project.repository->branches();
  const std::optional<std::string> nearest = nearest_spelling(branch, branches);
  if (project.config.baseline == branch && nearest && is_near_miss(branch, *nearest)) {
    throw InputError(project.config.baseline_place, unknown_word("branch", branch, {*nearest}));
  }
  throw EnvironmentError(
      fmt::format("this checkout has no branch '{0}' to compare with; fetch it (git fetch origin "
                  "{0}:refs/remotes/origin/{0}, or "
                  "'fetch-depth: 0' for actions/checkout), or set 'baseline:' in pawl.yml",
                  branch));
}

// Resolves a baseline that the user named. A branch stands for the commit where the head left it, and any
// other revision stands for itself.
Base chosen_base(const Repository& repository, const std::string& head, const std::string& name) {
  // In a name such as "main~2", the branch may exist only as origin/main.
  const std::string start = revision_start(name);
  const std::vector<std::string> start_tips = repository.tips_of(start);
  if (start != name && !start_tips.empty()) {
    if (const auto commit = repository.resolve(start_tips.front() + name.substr(start.size())))
      return {.commit = commit, .branch = name, .is_merge_base = true};
  }
  const std::vector<std::string> tips = repository.tips_of(name);
  std::optional<std::string> commit =
      tips.empty() ? repository.resolve(name) : repository.merge_base(head, tips);
  if (!tips.empty() && (!commit || commit == head)) commit = tips.front();
  if (!commit) {
    throw InputError(fmt::format("the baseline '{}' is no branch, tag or commit of this repository; {}", name,
                                 suggestion_or(name, repository.branches(), "correct it, or leave it out")));
  }
  return {.commit = commit, .branch = commit->starts_with(name) ? "" : name, .is_merge_base = true};
}

// Returns the commit to compare a landed commit with. One push may bring several commits and gets one job, so
// the base is where the branch was before the push.
std::optional<std::string> commit_before(const Project& project, const std::string& commit) {
  const GitHubEvent& event = project.event;
  const bool is_pushed =
      !event.before.empty() && event.before != commit && (event.commit.empty() || event.commit == commit);
  // The commit that a forced push replaced may be gone from the server.
  if (is_pushed && (!event.is_forced || project.repository->resolve(event.before))) return event.before;
  return project.repository->first_parent(commit);
}

std::vector<store::SeriesKey> series_of(const std::vector<Run>& runs, const std::string& hardware) {
  std::vector<store::SeriesKey> series;
  for (const Run& run : runs) {
    if (run.hardware.name != hardware) continue;
    for (const CaseResult& result : run.results) {
      for (const auto& [name, metric] : result.metrics) {
        if (name == "time" || !result.metrics.contains("time") || !judge::is_derived_from_time(name, metric))
          series.push_back({result.id, name});
      }
    }
  }
  return series;
}

// The stored run must report every part of the head's toolchain, as a part that it omits may have been
// anything.
bool has_same_toolchain(const Run& stored, const Run& head) {
  return std::includes(stored.toolchain.begin(), stored.toolchain.end(), head.toolchain.begin(),
                       head.toolchain.end());
}

bool has_values_for(const CaseResult& base, const CaseResult& head) {
  if (head.status == Status::skipped) return true;
  const auto has = [&](const char* name) {
    const auto found = base.metrics.find(name);
    return !head.metrics.contains(name) || (found != base.metrics.end() && is_valid(name, found->second));
  };
  return base.status == Status::ok && has("time") && has("instructions");
}

}  // namespace

Base find_base(const Project& project, const std::string& commit, HeadState head) {
  const std::optional<PullRequest>& pull = project.event.pull_request;
  Base base{.branch = project.base_branch()};
  if (!project.resolve(commit)) return base;
  const Repository& repository = *project.repository;
  if (const std::string& chosen = project.event.baseline; !chosen.empty() && chosen != base.branch)
    return chosen_base(repository, commit, chosen);
  // A test merge's first parent is the base. The base commit in the event can lag behind it, which would
  // blame the branch's later changes on the head.
  if (const std::optional<std::string> tip = project.merged_into(commit))
    return {.commit = tip, .branch = base.branch, .is_merge_base = true};

  std::vector<std::string> tips = repository.tips_of(base.branch);
  if (const auto tip = pull ? repository.resolve(pull->base_commit) : std::nullopt) add_once(tips, *tip);
  // The detached checkout of a push is the branch's tip, whatever the local refs say.
  if (!pull && project.current_branch() == base.branch) {
    if (const auto tip = repository.resolve("HEAD")) add_once(tips, *tip);
  }
  if (tips.empty()) fail_for_branch(project, base.branch);

  base.commit = repository.merge_base(commit, tips);
  if (!base.commit && repository.is_shallow()) {
    throw EnvironmentError(fmt::format("this shallow clone lacks the history that joins {} to '{}'; {}",
                                       short_commit(commit), base.branch, kFetchRemedy));
  }
  base.is_merge_base = base.commit && (base.commit != commit || (head.is_proposed && !head.is_dirty));
  if (base.commit == commit && !head.is_dirty && !head.is_proposed)
    base.commit = commit_before(project, commit);
  return base;
}

StoredBaseline stored_baseline(const Project& project, const std::string& name, store::Store& store,
                               const Base& base, const std::vector<Run>& head) {
  if (!base.commit) return {};
  const std::vector<std::string> mainline = project.repository->mainline(*base.commit);
  store::BaselineQuery query{.project = name, .ancestors = project.repository->ancestors(mainline)};
  std::vector<std::string> hardware_names;
  for (const Run& run : head) {
    query.excluded_runs.push_back(run.id);
    add_once(hardware_names, run.hardware.name);
  }
  StoredBaseline stored{.history = load_history(store, name, mainline, head)};
  for (const std::string& hardware : hardware_names) {
    query.hardware = hardware;
    query.wanted = series_of(head, hardware);
    std::vector<Run> found = store.baseline_runs(query);
    if (found.empty()) {
      std::vector<std::string> others = store.baseline_hardware(name, query.ancestors);
      std::erase_if(others, [&](const std::string& other) { return contains(hardware_names, other); });
      if (!others.empty()) {
        stored.moved_to = hardware;
        stored.notes.push_back(
            fmt::format("There is no baseline on {}; the history is on {}.", hardware, join(others, ", ")));
      }
      if (project.repository->is_shallow()) {
        stored.notes.push_back(fmt::format(
            "This shallow clone hides older history that may have a baseline; {}.", kFetchRemedy));
      }
    }
    std::move(found.begin(), found.end(), std::back_inserter(stored.runs));
  }
  return stored;
}

judge::JudgeOptions judge_options(const Project& project) {
  return {.rules = project.config.rules,
          .proof_margin = project.config.proof_margin,
          .require_baseline = project.config.require_baseline,
          .expectations = project.config.expectations};
}

void describe_change(const Project& project, const Base& base, const Run& head,
                     const std::optional<std::string>& head_commit, judge::Verdict& verdict) {
  add_links(project, verdict);
  verdict.head = {head.commit, head.dirty ? trim(head.branch + " with uncommitted changes") : head.branch};
  for (const std::string& warning : judge::misspelt_rules(project.config.rules, verdict.rows)) warn(warning);
  if (base.commit) note_own_edits(project, *base.commit, head_commit, verdict);
}

void note_stand_ins(const Project& project, const std::string& base, const std::vector<Run>& runs,
                    judge::Verdict& verdict) {
  std::vector<std::string> commits;
  for (const Run& run : runs) add_once(commits, run.commit);
  for (const std::string& commit : commits) {
    if (commit == base) continue;
    const bool is_only_source = commit == commits.front();
    verdict.notes.push_back(
        fmt::format("The base {} has no {}, so {} stands in, {} further back.", short_commit(base),
                    is_only_source ? "run" : "value for some cases", short_commit(commit),
                    count_of(project.repository->commits_between(commit, base), "commit")));
  }
}

bool measures_differently(const Project& project, const std::string& commit) {
  const Config& now = project.config;
  // A pawl.yml that git does not track is taken to have been the same at every commit.
  const Config before = project.config_at(commit).value_or(now);
  const auto suite_changed = [&](const BenchmarkEntry& entry) {
    const std::optional<std::string> text =
        entry.suite.empty() ? std::nullopt : project.file_at(commit, entry.suite);
    return text && fs::exists(project.root / entry.suite) && *text != read_text(project.root / entry.suite);
  };
  return before.build != now.build ||
         !std::equal(before.benchmarks.begin(), before.benchmarks.end(), now.benchmarks.begin(),
                     now.benchmarks.end(), std::mem_fn(&BenchmarkEntry::runs_like)) ||
         std::ranges::any_of(now.benchmarks, suite_changed);
}

bool can_reuse_base(const std::vector<Run>& stored, const std::string& base, const Run& head) {
  std::vector<const Run*> whole;
  std::map<CaseId, const CaseResult*> newest;
  for (const Run& run : stored) {
    if (run.commit != base || !judge::same_hardware(run, head)) continue;
    // Runs come newest first, and a run of another toolchain makes all older runs unusable.
    if (!has_same_toolchain(run, head)) break;
    for (const CaseResult& result : run.results) newest.emplace(result.id, &result);
    if (!run.interrupted && std::ranges::none_of(run.results, is_command_failure)) whole.push_back(&run);
  }
  return std::ranges::all_of(head.results, [&](const CaseResult& result) {
    if (const auto found = newest.find(result.id); found != newest.end())
      return has_values_for(*found->second, result);
    return std::ranges::any_of(whole, [&](const Run* run) { return run->selected(result); });
  });
}

}  // namespace pawl::flows
