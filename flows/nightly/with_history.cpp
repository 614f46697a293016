#include "flows/nightly/with_history.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/history/commit_order.h"
#include "flows/nightly/remeasure.h"

namespace pawl::flows {
namespace {

constexpr std::chrono::days kStale{2};

judge::Alert* find_alert(std::vector<judge::Alert>& alerts, const std::string& id) {
  const auto found =
      std::find_if(alerts.begin(), alerts.end(), [&](const judge::Alert& alert) { return alert.id == id; });
  return found == alerts.end() ? nullptr : &*found;
}

class StoredNight {
 public:
  StoredNight(const Project& project, const NightlyOptions& options, OptionalStore& history,
              Announcer& announcer)
      : project_(project),
        options_(options),
        history_(history),
        announcer_(announcer),
        remeasurer_(project, options.measuring, night_.notes) {}

  std::optional<report::NightlyReport> run() {
    if (!history_.use([&](store::Store& store) { read(store); })) return std::nullopt;
    if (timeline_.runs.empty()) return night_;
    watched_ = judge::watch(timeline_, project_.config);
    night_.health = judge::check_health(timeline_, watched_);
    read_issues();
    investigate();
    if (!change_alerts([&](std::vector<judge::Alert>& alerts) { advance(alerts); })) return std::nullopt;
    if (options_.bisect) bisect();
    history_.use([&](store::Store& store) { announce(store); });
    night_.sort_alerts(before_, alerts_);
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
    alerts_ = store::AlertStore(store, night_.project).read();
    Timestamp newest = Timestamp::min();
    for (const judge::TimelineRun& run : timeline_.runs) {
      night_.commits[run.hardware] = timeline_.line.commits().at(run.commit);
      newest = std::max(newest, run.time);
    }
    if (!timeline_.runs.empty() && now() - newest > kStale)
      night_.notes.push_back(fmt::format("Nothing has been measured since {}.", format_timestamp(newest)));
  }

  // They tell what people did, and what a night without the database did.
  void read_issues() {
    if (!announcer_.uses_issues()) return;
    try {
      issues_ = alerts_from_issues();
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {
      warn(error.what());
    }
  }

  // Returns those that it took whole.
  std::vector<judge::Alert> adopt_issues(std::vector<judge::Alert>& alerts) const {
    std::vector<judge::Alert> adopted;
    for (const judge::Alert& issue : issues_) {
      judge::Alert* stored = find_alert(alerts, issue.id);
      if (stored == nullptr
              ? !issue.is_closed()
              : !stored->is_closed() && (issue.is_closed() || issue.revision > stored->revision)) {
        const int revision = std::max(issue.revision, stored == nullptr ? 0 : stored->revision + 1);
        if (stored == nullptr) stored = &alerts.emplace_back();
        *stored = issue;
        stored->revision = revision;
        adopted.push_back(*stored);
        stored->undelivered.clear();
      } else if (stored != nullptr && stored->state == judge::AlertState::open &&
                 issue.state == judge::AlertState::acknowledged) {
        stored->state = issue.state;
        stored->reason = issue.reason;
      }
    }
    return adopted;
  }

  // All that takes long, before any other job is made to wait.
  void investigate() {
    std::vector<judge::Alert> alerts = alerts_;
    std::ignore = adopt_issues(alerts);
    std::vector<judge::Alert> nearly_back;
    for (judge::Alert& alert : alerts) {
      judge::Alert part = alert;
      part.moves.clear();
      for (judge::LevelChange& move : alert.moves) {
        if (judge::follow(move, timeline_, watched_) && move.series.hardware == remeasurer_.hardware())
          part.moves.push_back(move);
      }
      if (!alert.is_closed() && !part.moves.empty()) nearly_back.push_back(std::move(part));
    }
    judge::LevelChanges findings = judge::find_level_changes(timeline_, watched_);
    const auto blame = [&](const judge::LevelChange& move) {
      std::erase_if(findings.unblamed,
                    [&](const judge::LevelChange& other) { return other.series == move.series; });
    };
    for (const judge::LevelChange& move : findings.possibly_misplaced) {
      if (judge::is_known(move, alerts, timeline_.line)) blame(move);
    }
    for (std::vector<judge::LevelChange>* moves :
         {&findings.regressions, &findings.suspects, &findings.possibly_misplaced}) {
      std::erase_if(*moves, [&](const judge::LevelChange& move) {
        return judge::is_known(move, alerts, timeline_.line);
      });
      for (judge::LevelChange& move : take_accepted(project_, *moves))
        night_.accepted.push_back(std::move(move));
    }
    regressions_ = std::move(findings.regressions);
    if (remeasurer_.is_possible() &&
        (!findings.suspects.empty() || !findings.possibly_misplaced.empty() || !nearly_back.empty())) {
      history_.close();
      for (judge::LevelChange& move : remeasurer_.confirm(findings.suspects))
        regressions_.push_back(std::move(move));
      for (judge::LevelChange& move : remeasurer_.confirm(findings.possibly_misplaced)) {
        blame(move);
        regressions_.push_back(std::move(move));
      }
      for (judge::Alert& alert : nearly_back)
        remeasurer_.check_recovery(alert, night_.commits.at(remeasurer_.hardware()));
      paired_recoveries_ = std::move(nearly_back);
    }
    night_.unconfirmed = std::move(findings.suspects);
    night_.unblamed = std::move(findings.unblamed);
    night_.improvements = std::move(findings.improvements);
    std::erase_if(night_.improvements, [&](const judge::LevelChange& move) {
      return judge::is_recovery(move, alerts, timeline_.line);
    });
  }

  void advance(std::vector<judge::Alert>& alerts) {
    adopted_ = adopt_issues(alerts);
    before_ = alerts;
    for (judge::Alert& alert : alerts) {
      const judge::Alert* paired = find_alert(paired_recoveries_, alert.id);
      for (judge::LevelChange& move : alert.moves) {
        judge::follow(move, timeline_, watched_);
        if (paired == nullptr || !move.recovered_at.empty()) continue;
        for (const judge::LevelChange& checked : paired->moves) {
          if (checked.series == move.series) move.recovered_at = checked.recovered_at;
        }
      }
    }
    judge::close_recovered(alerts, now());
    judge::raise_alerts(alerts, regressions_, timeline_.line, now());
  }

  bool change_alerts(const std::function<void(std::vector<judge::Alert>&)>& change) {
    if (options_.dry_run) {
      change(alerts_);
      return true;
    }
    return history_.use([&](store::Store& store) {
      store::AlertStore stored(store, night_.project);
      alerts_ = stored.update(change);
      for (const judge::Alert& alert : std::exchange(adopted_, {})) {
        for (const std::string& receiver : announcer_.receivers_for(alert)) {
          // An issue that is still open on a closed alert has yet to be closed.
          const bool is_owed =
              contains(alert.undelivered, receiver) ||
              (alert.is_closed() && !alert.undelivered.empty() && announcer_.is_issue(receiver));
          if (!is_owed) stored.mark_delivered(alert, receiver);
        }
      }
    });
  }

  void bisect() {
    for (judge::Alert alert : std::vector(alerts_)) {
      const auto is_reported = [&](const judge::LevelChange& move) {
        return night_.commits.contains(move.series.hardware);
      };
      if (std::none_of(alert.moves.begin(), alert.moves.end(), is_reported)) continue;
      history_.close();
      if (remeasurer_.bisect(alert))
        change_alerts([&](std::vector<judge::Alert>& alerts) {
          blame(alerts, alert.id, alert.commit, alert.bisection);
        });
    }
  }

  void announce(store::Store& store) {
    store::AlertStore stored(store, night_.project);
    announcer_.announce(stored, alerts_);
    if (!options_.dry_run) store::mark_reported(store, timeline_);
  }

  const Project& project_;
  const NightlyOptions& options_;
  OptionalStore& history_;
  Announcer& announcer_;
  report::NightlyReport night_;
  Remeasurer remeasurer_;
  judge::Timeline timeline_;
  std::vector<judge::AlertSeries> watched_;
  std::vector<judge::Alert> issues_;
  std::vector<judge::Alert> adopted_;
  std::vector<judge::Alert> paired_recoveries_;
  std::vector<judge::LevelChange> regressions_;
  std::vector<judge::Alert> before_;
  std::vector<judge::Alert> alerts_;
};

}  // namespace

std::optional<report::NightlyReport> nightly_with_history(const Project& project,
                                                          const NightlyOptions& options,
                                                          OptionalStore& history, Announcer& announcer) {
  return StoredNight(project, options, history, announcer).run();
}

}  // namespace pawl::flows
