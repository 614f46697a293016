#include "flows/nightly/remeasure.h"

#include <fmt/core.h>
#include <algorithm>
#include <functional>
#include <map>

#include "core/results/gpu_hardware.h"
#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/nightly/alert_commands.h"
#include "flows/compare/ab.h"
#include "flows/compare/accepted_file.h"
#include "flows/github/fetch.h"
#include "regress/judge/steps/accepted.h"
#include "regress/report/wording.h"
#include "runner/machine/gpus.h"
#include "runner/machine/hardware.h"

namespace pawl {
namespace {

using Range = std::pair<std::string, std::string>;

// The row may be of other hardware: it was measured here.
const Row* row_for(const LevelChange& move, const std::optional<Verdict>& verdict) {
  if (!verdict) return nullptr;
  const auto found = std::find_if(verdict->rows.begin(), verdict->rows.end(), [&](const Row& row) {
    return row.id == move.series.id && row.metric == move.series.metric;
  });
  return found == verdict->rows.end() ? nullptr : &*found;
}

// The range with the largest loss first, as the budget may not reach the last.
std::vector<std::pair<Range, std::vector<LevelChange>>> by_range(std::vector<LevelChange> moves) {
  std::stable_sort(moves.begin(), moves.end(), [](const LevelChange& one, const LevelChange& other) {
    return one.loss(one.after) > other.loss(other.after);
  });
  std::vector<std::pair<Range, std::vector<LevelChange>>> groups;
  std::map<Range, std::size_t> places;
  for (LevelChange& move : moves) {
    const auto [entry, is_new] = places.emplace(Range{move.good, move.bad}, groups.size());
    if (is_new) groups.emplace_back(entry->first, std::vector<LevelChange>{});
    groups[entry->second].second.push_back(std::move(move));
  }
  return groups;
}

// A comparison with no base proves nothing, and must not pass for a quiet night. Lesser doubts become notes.
Verdict compare_or_throw(const Project& project, const std::string& base, const std::string& head,
                         const MeasureOptions& options) {
  Verdict verdict = compare_revisions(project, base, head, options);
  if (!verdict.has_baseline && !verdict.doubts.empty()) {
    const std::string& cause = verdict.doubts.front().cause;
    throw EnvironmentError(cause.substr(0, cause.size() - 1));
  }
  for (std::string& line : doubt_lines(verdict)) verdict.notes.push_back(std::move(line));
  return verdict;
}

template <typename Action>
void note_failure(const std::string& what, std::vector<std::string>& notes, Action action) {
  try {
    action();
  } catch (const Interrupted&) {
    throw;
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
      measured_hardware_(project.config.hardware_aliases.name_of(this_hardware().name)),
      hardware_(options_.hardware ? project.config.hardware_aliases.name_of(*options_.hardware)
                                  : measured_hardware_) {
  options_.request.shard.reset();
  options_.request.nightly = true;
  for (BenchmarkEntry& source : project_.config.benchmarks) source.only.reset();
}

bool Remeasurer::is_possible() const { return project_.repository && !project_.config.benchmarks.empty(); }

Verdict Remeasurer::compare(const std::string& base, const std::string& head) const {
  return compare_or_throw(original_, base, head, options_);
}

std::optional<Verdict> Remeasurer::compare_cases(const std::string& base, const std::string& head,
                                              const std::vector<LevelChange>& moves) {
  if (!is_possible()) return std::nullopt;
  if (!project_.repository->resolve(base)) fetch_whole_history(project_);
  if (!project_.repository->resolve(base) || !project_.repository->resolve(head)) return std::nullopt;
  if (project_.budget <= Seconds(0)) {
    add_once(notes_, "The 'budget' was spent before every paired run was made.");
    return std::nullopt;
  }
  MeasureOptions options = options_;
  options.request.patterns.clear();
  for (const LevelChange& move : moves) add_once(options.request.patterns, move.series.id.label());
  const Stopwatch watch;
  std::optional<Verdict> verdict;
  note_failure(fmt::format("The paired run of {} and {}", short_commit(base), short_commit(head)), notes_,
               [&] { verdict = compare_or_throw(project_, base, head, options); });
  project_.budget -= watch.elapsed();
  return verdict;
}

bool Remeasurer::reproduces(const LevelChange& move, const std::optional<Verdict>& verdict) const {
  const Row* row = row_for(move, verdict);
  if (row == nullptr || !verdict) return false;
  const std::optional<LevelChange> seen = move_in(*row, *verdict, alert_threshold(project_.config, move.series));
  return seen && seen->loss(seen->after) > 0;
}

std::vector<LevelChange> Remeasurer::confirm(std::vector<LevelChange>& suspects) {
  // Which GPU this is, only a worker can say.
  const auto may_be_here = [&](const LevelChange& move) {
    return move.series.hardware == hardware_ || (cuda_index(move.series.id) && has_gpu());
  };
  const auto elsewhere = std::stable_partition(suspects.begin(), suspects.end(), std::not_fn(may_be_here));
  const std::vector<LevelChange> here(elsewhere, suspects.end());
  suspects.erase(elsewhere, suspects.end());
  std::vector<LevelChange> confirmed;
  for (auto& [range, moves] : by_range(here)) {
    const std::optional<Verdict> verdict = compare_cases(range.first, range.second, moves);
    for (LevelChange& move : moves) {
      const bool is_proved =
          reproduces(move, verdict) && row_for(move, verdict)->hardware == move.series.hardware;
      // The levels stay the stored ones, which later runs are held against.
      if (is_proved) move.evidence = row_for(move, verdict)->evidence;
      (is_proved ? confirmed : suspects).push_back(std::move(move));
    }
  }
  return confirmed;
}

void Remeasurer::check_recovery(Alert& alert, const std::string& tip) {
  std::vector<LevelChange> standing = alert.moves;
  std::erase_if(standing, [](const LevelChange& move) { return !move.recovered_at.empty(); });
  if (standing.empty() || tip == alert.bad) return;
  for (const auto& [range, moves] : by_range(standing)) {
    const std::optional<Verdict> verdict = compare_cases(range.first, tip, moves);
    std::optional<Verdict> at_the_time;
    bool has_looked_back = false;
    for (LevelChange& move : alert.moves) {
      const Row* row = Range{move.good, move.bad} == range ? row_for(move, verdict) : nullptr;
      if (row == nullptr || !move.recovered_at.empty() ||
          !proves_recovery(*row, move, alert_threshold(project_.config, move.series)))
        continue;
      // Another machine can vouch for a fix only if it sees the regression too.
      const bool is_on_gpu = cuda_index(move.series.id) && !options_.hardware;
      const bool is_foreign = move.series.hardware != (is_on_gpu ? row->hardware : measured_hardware_);
      if (is_foreign && !std::exchange(has_looked_back, true))
        at_the_time = compare_cases(range.first, range.second, moves);
      if (!is_foreign || reproduces(move, at_the_time)) move.recovered_at = tip;
    }
  }
}

bool Remeasurer::bisect(Alert& alert) {
  if (alert.state != AlertState::open || !alert.commit.empty() || !alert.bisection.empty()) return false;
  BisectRequest request{.measuring = options_};
  request.measuring.request.patterns.clear();
  note_failure("The bisection of alert " + alert.id, notes_, [&] {
    const Bisection bisection = bisect_alert(original_, alert, request);
    alert.commit = bisection.commit().value_or("");
    alert.bisection = bisection_summary(bisection);
  });
  return !alert.bisection.empty();
}

std::vector<LevelChange> take_accepted(const Project& project, std::vector<LevelChange>& regressions) {
  std::vector<LevelChange> accepted;
  for (auto& [range, moves] : by_range(std::exchange(regressions, {}))) {
    Verdict verdict;
    for (const LevelChange& move : moves) {
      verdict.rows.push_back(move.row());
      verdict.rows.back().blocks = true;
    }
    try {
      if (project.repository && project.repository->resolve(range.second))
        apply_acceptances(verdict, acceptances_between(project, range.first, range.second), false);
    } catch (const InputError& error) {
      warn(fmt::format("nothing counts as accepted at {}: {}", short_commit(range.second), error.what()));
    }
    for (std::size_t i = 0; i < moves.size(); ++i)
      (verdict.rows[i].blocks ? regressions : accepted).push_back(std::move(moves[i]));
  }
  return accepted;
}

}  // namespace pawl
