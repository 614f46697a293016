// The nightly of a project that has no history, which finds level changes by one paired run.
#include <fmt/core.h>
#include <tuple>

#include "core/text/text.h"
#include "flows/history/commit_order.h"
#include "flows/nightly/issue_memory.h"
#include "flows/nightly/life_cycle.h"
#include "flows/nightly/nights.h"

namespace pawl::flows {
namespace {

class PairedNight {
 public:
  PairedNight(const Project& project, const NightlyOptions& options, Announcer& announcer)
      : project_(project),
        options_(options),
        announcer_(announcer),
        remeasurer_(project, options.measuring, night_.notes) {}

  report::NightlyReport run(const std::string& why) {
    night_ = {.project = project_.name, .has_history = false, .notes = {why}};
    tip_ = project_.resolve("HEAD").value_or("");
    night_.commits[remeasurer_.hardware()] = tip_;
    if (tip_.empty() || !remeasurer_.is_possible()) {
      night_.notes.emplace_back(
          "Nothing could be paired: that takes a git checkout, and 'benchmarks' in pawl.yml.");
      return night_;
    }
    const std::vector<std::string> mainline = project_.repository->mainline(tip_);
    IssueMemory memory(remeasurer_.hardware(), announcer_, night_.notes);
    const std::optional<std::string> marked = memory.marked_commit(mainline);
    const bool may_mark = pair_with_previous(marked);
    if (marked != tip_) {
      if (may_mark) memory.mark_once_announced(tip_);
      findings_.recoveries = remeasurer_.prove_recoveries(memory.alerts(), tip_);
    }
    // Hosted runners differ from night to night, so each open alert's hardware gets a report too.
    for (const judge::Alert& alert : memory.alerts()) {
      if (alert.is_closed()) continue;
      for (const judge::LevelChange& change : alert.changes)
        night_.commits.emplace(change.series.hardware, tip_);
    }
    judge::OrderedCommits line;
    add_mainline(line, mainline);
    // An IssueMemory takes every update.
    std::ignore = advance_alerts(memory, findings_, line, options_.bisect ? &remeasurer_ : nullptr, night_);
    return night_;
  }

 private:
  // Returns false if every paired run failed. A marked commit that no longer builds must not stop every later
  // night, so the last commit that is a day old is tried next.
  bool pair_with_previous(const std::optional<std::string>& marked) {
    std::vector<std::string> candidates;
    if (marked) candidates.push_back(*marked);
    if (const auto old = project_.repository->last_commit_before(tip_, now() - std::chrono::days(1));
        old && (!marked || old != tip_))
      add_once(candidates, *old);
    if (candidates.empty() || candidates.front() == tip_) {
      night_.notes.emplace_back(candidates.empty() ? "There is no earlier night's commit to pair with."
                                                   : "No commit has landed since the previous night.");
      return true;
    }
    for (const std::string& previous : candidates) {
      try {
        read_verdict(remeasurer_.compare(previous, tip_));
        return true;
      } catch (const EnvironmentError& error) {
        night_.notes.push_back(fmt::format("The paired run with {} failed: {}.", short_commit(previous),
                                           split(error.what(), '\n').front()));
        if (previous == candidates.back()) announcer_.fail(error.what());
      }
    }
    return false;
  }

  void read_verdict(const judge::Verdict& verdict) {
    const std::string& previous = verdict.base.commit;
    night_.notes.push_back(
        fmt::format("It is paired with the previous night's commit, {}.", short_commit(previous)));
    night_.notes.insert(night_.notes.end(), verdict.notes.begin(), verdict.notes.end());
    for (judge::Row row : verdict.rows) {
      row.hardware = remeasurer_.hardware();
      const SeriesId whole_case{row.hardware, row.id};
      if (row.verdict == judge::RowVerdict::failed || row.verdict == judge::RowVerdict::broken_trunk)
        night_.health.failing.push_back({whole_case, row.note});
      if (row.verdict == judge::RowVerdict::missing)
        night_.health.stopped.push_back({row.series(), "it is missing", previous});
      if (const auto change = judge::level_change_in(
              row, verdict, judge::alert_threshold(project_.config, row.series(), row.kind())))
        (change->loss(change->after) > 0 ? findings_.regressions : night_.improvements).push_back(*change);
    }
    night_.accepted = take_accepted(project_, findings_.regressions);
  }

  const Project& project_;
  const NightlyOptions& options_;
  Announcer& announcer_;
  report::NightlyReport night_;
  Remeasurer remeasurer_;
  std::string tip_;
  NightFindings findings_;
};

}  // namespace

report::NightlyReport nightly_without_history(const Project& project, const NightlyOptions& options,
                                              const std::string& why, Announcer& announcer) {
  return PairedNight(project, options, announcer).run(why);
}

}  // namespace pawl::flows
