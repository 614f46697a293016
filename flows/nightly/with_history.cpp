// The nightly of a project that has history, which finds level changes in the stored runs.
#include <fmt/core.h>
#include <algorithm>

#include "core/process/environment.h"
#include "core/text/text.h"
#include "flows/github/runner_env.h"
#include "flows/history/commit_order.h"
#include "flows/nightly/life_cycle.h"
#include "flows/nightly/nights.h"
#include "flows/nightly/store_memory.h"
#include "flows/nightly/toolchain_cause.h"

namespace pawl::flows {
namespace {

constexpr std::chrono::days kStale{2};

class StoredNight {
 public:
  StoredNight(const Project& project, const NightlyOptions& options, OptionalStore& history)
      : project_(project),
        options_(options),
        history_(history),
        remeasurer_(project, options.measuring, night_.notes) {}

  std::optional<report::NightlyReport> run(Announcer& announcer) {
    if (!history_.use([&](store::Store& store) { read(store); })) return std::nullopt;
    if (timeline_.runs.empty()) return night_;
    if (is_new_private_store()) return std::nullopt;
    watched_ = judge::watch(timeline_, project_.config);
    night_.health = judge::check_health(timeline_, watched_, runner_processors());
    StoreMemory memory(history_, night_.project, timeline_, announcer);
    if (!memory.load()) return std::nullopt;
    const NightFindings findings = investigate(memory.alerts());
    if (!advance_alerts(memory, findings, timeline_.line, options_.bisect ? &remeasurer_ : nullptr, night_))
      return std::nullopt;
    return night_;
  }

 private:
  void read(store::Store& store) {
    night_.project = project_.name_in(store);
    if (const std::optional<std::string>& hardware = options_.hardware) {
      const std::vector<std::string> names = store.hardware_names(night_.project);
      if (!names.empty() && !contains(names, store.aliases().name_of(*hardware)))
        throw InputError("--hardware", unknown_word("hardware", *hardware, names));
    }
    timeline_ = store::read_timeline(store, night_.project, options_.hardware, [&](const auto& measured) {
      return baseline_commit_order(project_, measured);
    });
    Timestamp newest = Timestamp::min();
    for (const judge::TimelineRun& run : timeline_.runs) {
      night_.commits[run.hardware] = timeline_.line.commits().at(run.commit);
      newest = std::max(newest, run.time);
    }
    if (!timeline_.runs.empty() && now() - newest > kStale)
      night_.notes.push_back(fmt::format("Nothing has been measured since {}.", format_timestamp(newest)));
  }

  // A self-hosted runner that lasts for one job has, each night, only the run that it has just stored.
  [[nodiscard]] bool is_new_private_store() const {
    return project_.event.is_schedule() && runner_kind() == RunnerKind::self_hosted &&
           !environment_variable("PAWL_DATABASE_URL") && timeline_.runs.size() == 1;
  }

  // A processor that the pool has seldom given has too few runs to show a step, so it pairs tonight's commit
  // with the last one that a nightly has seen.
  void pair_on_rare_processor(std::vector<judge::LevelChange>& regressions) {
    constexpr std::ptrdiff_t kRunsForHistory = 8;
    const std::string& hardware = remeasurer_.hardware();
    const auto seen = std::ranges::find(timeline_.runs.rbegin(), timeline_.runs.rend(), false,
                                        &judge::TimelineRun::is_news);
    const std::string& tip = timeline_.line.commits().at(timeline_.runs.back().commit);
    if (runner_processors() == judge::Processors::fixed || !remeasurer_.is_possible() ||
        seen == timeline_.runs.rend() || seen->commit == timeline_.runs.back().commit ||
        std::ranges::count(timeline_.runs, hardware, &judge::TimelineRun::hardware) >= kRunsForHistory)
      return;
    history_.close();
    night_.commits[hardware] = tip;
    for (judge::LevelChange& change :
         remeasurer_.find_regressions(timeline_.line.commits().at(seen->commit), tip)) {
      if (std::ranges::count(regressions, change.series, &judge::LevelChange::series) == 0)
        regressions.push_back(std::move(change));
    }
  }

  // Follows the alerts' series through the stored runs. Returns the open alerts, cut down to the series that
  // may be recovering and that this machine can pair.
  std::vector<judge::Alert> follow_alerts(std::vector<judge::Alert>& alerts) const {
    std::vector<judge::Alert> nearly_back;
    for (judge::Alert& alert : alerts) {
      judge::Alert part = alert;
      part.changes.clear();
      for (judge::LevelChange& change : alert.changes) {
        if (judge::follow(change, timeline_, watched_) && change.series.hardware == remeasurer_.hardware())
          part.changes.push_back(change);
      }
      if (!alert.is_closed() && !part.changes.empty()) nearly_back.push_back(std::move(part));
    }
    return nearly_back;
  }

  // Paired runs take long, so they are made here, on a copy of the alerts, before any other job has to wait.
  NightFindings investigate(std::vector<judge::Alert> alerts) {
    const std::vector<judge::Alert> nearly_back = follow_alerts(alerts);
    judge::LevelChanges found = judge::find_level_changes(timeline_, watched_);
    pair_on_rare_processor(found.regressions);
    const auto has_alert = [&](const judge::LevelChange& change) {
      return judge::is_known(change, alerts, timeline_.line);
    };
    const auto drop_unblamed = [&](const judge::LevelChange& change) {
      std::erase_if(found.unblamed,
                    [&](const judge::LevelChange& other) { return other.series == change.series; });
    };
    for (const judge::LevelChange& change : found.possibly_misplaced) {
      if (has_alert(change)) drop_unblamed(change);
    }
    for (std::vector<judge::LevelChange>* changes :
         {&found.regressions, &found.suspects, &found.possibly_misplaced, &found.across_toolchains}) {
      std::erase_if(*changes, has_alert);
      for (judge::LevelChange& change : take_accepted(project_, *changes))
        night_.accepted.push_back(std::move(change));
    }
    NightFindings findings{.regressions = std::move(found.regressions)};
    findings.follow = [this](judge::LevelChange& change) { judge::follow(change, timeline_, watched_); };
    if (!found.across_toolchains.empty()) history_.close();
    for (judge::LevelChange& change : with_causes(project_, remeasurer_, std::move(found.across_toolchains)))
      findings.regressions.push_back(std::move(change));
    if (remeasurer_.is_possible() &&
        (!found.suspects.empty() || !found.possibly_misplaced.empty() || !nearly_back.empty())) {
      history_.close();
      for (judge::LevelChange& change : remeasurer_.confirm(found.suspects))
        findings.regressions.push_back(std::move(change));
      for (judge::LevelChange& change : remeasurer_.confirm(found.possibly_misplaced)) {
        drop_unblamed(change);
        findings.regressions.push_back(std::move(change));
      }
      if (!nearly_back.empty())
        findings.recoveries =
            remeasurer_.prove_recoveries(nearly_back, night_.commits.at(remeasurer_.hardware()));
    }
    night_.unconfirmed = std::move(found.suspects);
    night_.unblamed = std::move(found.unblamed);
    night_.improvements = std::move(found.improvements);
    return findings;
  }

  const Project& project_;
  const NightlyOptions& options_;
  OptionalStore& history_;
  report::NightlyReport night_;
  Remeasurer remeasurer_;
  judge::Timeline timeline_;
  std::vector<judge::AlertSeries> watched_;
};

}  // namespace

std::optional<report::NightlyReport> nightly_with_history(const Project& project,
                                                          const NightlyOptions& options,
                                                          OptionalStore& history, Announcer& announcer) {
  return StoredNight(project, options, history).run(announcer);
}

}  // namespace pawl::flows
