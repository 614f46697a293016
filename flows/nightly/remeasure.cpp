#include "flows/nightly/remeasure.h"

#include <fmt/core.h>
#include <algorithm>
#include <functional>
#include <map>

#include "core/io/log.h"
#include "core/results/gpu_hardware.h"
#include "core/text/text.h"
#include "flows/compare/ab.h"
#include "flows/compare/own_edits.h"
#include "flows/github/fetch.h"
#include "flows/github/runner_env.h"
#include "flows/nightly/alert_commands.h"
#include "regress/judge/steps/accepted.h"
#include "regress/report/wording.h"
#include "runner/machine/gpus.h"
#include "runner/machine/hardware.h"

namespace pawl::flows {
namespace {

using Range = std::pair<std::string, std::string>;

// Hardware is not compared, as the verdict was measured here and the series may be another machine's.
const judge::Row* row_for(const judge::LevelChange& change, const std::optional<judge::Verdict>& verdict) {
  if (!verdict) return nullptr;
  const auto found = std::ranges::find_if(verdict->rows, [&](const judge::Row& row) {
    return row.id == change.series.id && row.metric == change.series.metric;
  });
  return found == verdict->rows.end() ? nullptr : &*found;
}

// Groups the changes by range. The largest loss comes first, as the budget may run out before the last group.
std::vector<std::pair<Range, std::vector<judge::LevelChange>>> by_range(
    std::vector<judge::LevelChange> changes) {
  std::ranges::stable_sort(changes, [](const judge::LevelChange& one, const judge::LevelChange& other) {
    return one.loss(one.after) > other.loss(other.after);
  });
  std::vector<std::pair<Range, std::vector<judge::LevelChange>>> groups;
  std::map<Range, std::size_t> places;
  for (judge::LevelChange& change : changes) {
    const auto [entry, is_new] = places.emplace(Range{change.good, change.bad}, groups.size());
    if (is_new) groups.emplace_back(entry->first, std::vector<judge::LevelChange>{});
    groups[entry->second].second.push_back(std::move(change));
  }
  return groups;
}

// A comparison with no base proves nothing, and must not pass for a quiet night. Lesser doubts become notes.
judge::Verdict compare_or_throw(const Project& project, const std::string& base, const std::string& head,
                                const MeasureOptions& options) {
  judge::Verdict verdict = compare_revisions(project, base, head, options);
  if (!verdict.has_baseline && !verdict.doubts.empty()) {
    const std::string& cause = verdict.doubts.front().cause;
    throw EnvironmentError(cause.substr(0, cause.size() - 1));
  }
  for (std::string& line : report::doubt_lines(verdict)) verdict.notes.push_back(std::move(line));
  return verdict;
}

template <typename Action>
void note_failure(const std::string& what, std::vector<std::string>& notes, Action action) {
  try {
    action();
  } catch (const Error& error) {
    notes.push_back(fmt::format("{} failed: {}.", what, split(error.what(), '\n').front()));
    warn(notes.back());
  }
}

}  // namespace

Remeasurer::Remeasurer(const Project& project, MeasureOptions options, std::vector<std::string>& notes)
    : project_(project),
      original_(project),
      options_(std::move(options)),
      notes_(notes),
      measured_hardware_(project.config.hardware_aliases.name_of(runner::this_hardware().name)),
      hardware_(options_.hardware ? project.config.hardware_aliases.name_of(*options_.hardware)
                                  : measured_hardware_) {
  options_.request.shard.reset();
  options_.request.nightly = true;
  for (BenchmarkEntry& entry : project_.config.benchmarks) entry.only.reset();
}

bool Remeasurer::is_possible() const { return project_.repository && !project_.config.benchmarks.empty(); }

judge::Verdict Remeasurer::compare(const std::string& base, const std::string& head) const {
  return compare_or_throw(original_, base, head, options_);
}

std::optional<judge::Verdict> Remeasurer::compare_cases(const std::string& base, const std::string& head,
                                                        const std::vector<judge::LevelChange>& changes) {
  if (!is_possible()) return std::nullopt;
  if (!project_.repository->resolve(base)) fetch_whole_history(project_);
  if (!project_.repository->resolve(base) || !project_.repository->resolve(head)) return std::nullopt;
  if (project_.budget <= Seconds(0)) {
    add_once(notes_, "The 'budget' was spent before every paired run was made.");
    return std::nullopt;
  }
  MeasureOptions options = options_;
  options.request.patterns.clear();
  for (const judge::LevelChange& change : changes)
    add_once(options.request.patterns, change.series.id.label());
  const Stopwatch watch;
  std::optional<judge::Verdict> verdict;
  note_failure(fmt::format("The paired run of {} and {}", short_commit(base), short_commit(head)), notes_,
               [&] { verdict = compare_or_throw(project_, base, head, options); });
  project_.budget -= watch.elapsed();
  return verdict;
}

bool Remeasurer::reproduces(const judge::LevelChange& change,
                            const std::optional<judge::Verdict>& verdict) const {
  const judge::Row* row = row_for(change, verdict);
  if (row == nullptr || !verdict) return false;
  const std::optional<judge::LevelChange> seen = judge::level_change_in(
      *row, *verdict, judge::alert_threshold(project_.config, change.series, row->kind()));
  return seen && seen->loss(seen->after) > 0;
}

std::vector<judge::LevelChange> Remeasurer::find_regressions(const std::string& base,
                                                             const std::string& head) {
  std::vector<judge::LevelChange> regressions;
  note_failure("The paired run with " + short_commit(base), notes_, [&] {
    const judge::Verdict verdict = compare(base, head);
    for (const judge::Row& row : verdict.rows) {
      const auto change = judge::level_change_in(
          row, verdict, judge::alert_threshold(project_.config, row.series(), row.kind()));
      if (change && change->loss(change->after) > 0) regressions.push_back(*change);
    }
  });
  return regressions;
}

std::vector<judge::LevelChange> Remeasurer::confirm(std::vector<judge::LevelChange>& suspects) {
  const auto is_of_pool = [&](const judge::LevelChange& change) {
    return runner_kind() == RunnerKind::github_hosted && !cuda_index(change.series.id);
  };
  // Only a worker can name this machine's GPU, so any GPU's series may be this machine's.
  const auto may_be_here = [&](const judge::LevelChange& change) {
    return change.series.hardware == hardware_ || is_of_pool(change) ||
           (cuda_index(change.series.id) && runner::has_gpu());
  };
  const auto elsewhere = std::stable_partition(suspects.begin(), suspects.end(), std::not_fn(may_be_here));
  const std::vector<judge::LevelChange> here(elsewhere, suspects.end());
  suspects.erase(elsewhere, suspects.end());
  std::vector<judge::LevelChange> confirmed;
  for (auto& [range, changes] : by_range(here)) {
    const std::optional<judge::Verdict> verdict = compare_cases(range.first, range.second, changes);
    for (judge::LevelChange& change : changes) {
      const bool is_proved =
          reproduces(change, verdict) &&
          (is_of_pool(change) || row_for(change, verdict)->hardware == change.series.hardware);
      // The change keeps its stored levels, as later stored runs are compared with them.
      if (is_proved) change.evidence = row_for(change, verdict)->evidence;
      (is_proved ? confirmed : suspects).push_back(std::move(change));
    }
  }
  return confirmed;
}

std::vector<judge::LevelChange> Remeasurer::prove_recoveries(const std::vector<judge::Alert>& alerts,
                                                             const std::string& tip) {
  std::vector<judge::LevelChange> recoveries;
  for (const judge::Alert& alert : alerts) {
    // Two commits that are built now share today's toolchain, so they cannot show that one is mended.
    if (!alert.is_closed() && tip != alert.bad && !alert.blames_no_commit())
      add_recoveries(alert, tip, recoveries);
  }
  return recoveries;
}

void Remeasurer::add_recoveries(const judge::Alert& alert, const std::string& tip,
                                std::vector<judge::LevelChange>& recoveries) {
  std::vector<judge::LevelChange> standing = alert.changes;
  std::erase_if(standing, [](const judge::LevelChange& change) { return !change.recovered_at.empty(); });
  for (const auto& [range, changes] : by_range(standing)) {
    const std::optional<judge::Verdict> verdict = compare_cases(range.first, tip, changes);
    std::optional<judge::Verdict> at_the_time;
    bool has_looked_back = false;
    for (const judge::LevelChange& change : changes) {
      const judge::Row* row = row_for(change, verdict);
      if (row == nullptr ||
          !judge::proves_recovery(*row, change,
                                  judge::alert_threshold(project_.config, change.series, row->kind())))
        continue;
      // Another machine can vouch for a fix only if it sees the regression too.
      const bool is_on_gpu = cuda_index(change.series.id) && !options_.hardware;
      const bool is_foreign = change.series.hardware != (is_on_gpu ? row->hardware : measured_hardware_);
      if (is_foreign && !std::exchange(has_looked_back, true))
        at_the_time = compare_cases(range.first, range.second, changes);
      if (!is_foreign || reproduces(change, at_the_time)) recoveries.emplace_back(change).recovered_at = tip;
    }
  }
}

bool Remeasurer::bisect(judge::Alert& alert) {
  if (alert.state != judge::AlertState::open || !alert.commit.empty() || !alert.bisection.empty() ||
      alert.blames_no_commit())
    return false;
  BisectRequest request{.measuring = options_};
  request.measuring.request.patterns.clear();
  note_failure("The bisection of alert " + alert.id, notes_, [&] {
    const Bisection bisection = bisect_alert(original_, alert, request);
    alert.commit = bisection.commit().value_or("");
    alert.bisection = bisection_summary(bisection);
  });
  return !alert.bisection.empty();
}

std::vector<judge::LevelChange> take_accepted(const Project& project,
                                              std::vector<judge::LevelChange>& regressions) {
  std::vector<judge::LevelChange> accepted;
  for (auto& [range, changes] : by_range(std::exchange(regressions, {}))) {
    judge::Verdict verdict;
    for (const judge::LevelChange& change : changes) {
      verdict.rows.push_back(change.row());
      verdict.rows.back().blocks = true;
    }
    try {
      if (project.resolve(range.second))
        judge::apply_acceptances(verdict, acceptances_between(project, range.first, range.second));
    } catch (const InputError& error) {
      warn(fmt::format("nothing counts as accepted at {}: {}", short_commit(range.second), error.what()));
    }
    for (std::size_t i = 0; i < changes.size(); ++i)
      (verdict.rows[i].blocks ? regressions : accepted).push_back(std::move(changes[i]));
  }
  return accepted;
}

}  // namespace pawl::flows
