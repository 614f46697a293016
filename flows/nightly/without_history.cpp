#include "flows/nightly/without_history.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/github/runner_env.h"
#include "flows/history/commit_order.h"
#include "flows/nightly/remeasure.h"
#include "regress/notify/github/status.h"

namespace pawl::flows {
namespace {

constexpr std::string_view kContext = "pawl/night/";
// Each takes a request, of the 1,000 an hour that a workflow's token has.
constexpr std::size_t kMostCommitsAsked = 150;

class PairedNight {
 public:
  PairedNight(const Project& project, const NightlyOptions& options, Announcer& announcer)
      : project_(project),
        options_(options),
        announcer_(announcer),
        remeasurer_(project, options.measuring, night_.notes),
        context_(std::string(kContext) + shorten(printable(remeasurer_.hardware()), 100)) {}

  report::NightlyReport run(const std::string& why) {
    night_ = {.project = project_.name, .has_history = false, .notes = {why}};
    tip_ = project_.repository ? project_.repository->resolve("HEAD").value_or("") : "";
    night_.commits[remeasurer_.hardware()] = tip_;
    if (tip_.empty() || !remeasurer_.is_possible()) {
      night_.notes.emplace_back(
          "Nothing could be paired: that takes a git checkout, and 'benchmarks' in pawl.yml.");
      return night_;
    }
    mainline_ = project_.repository->mainline(tip_);
    add_mainline(line_, mainline_);
    const std::vector<judge::Alert> before = open_memory();
    std::vector<judge::Alert> alerts = before;
    std::optional<std::string> marked;
    ask_github([&] { marked = marked_commit(); });
    const bool may_mark = pair_with_previous(marked);
    for (judge::Alert& alert : alerts) {
      if (!alert.is_closed() && marked != tip_) remeasurer_.check_recovery(alert, tip_);
    }
    std::erase_if(night_.improvements, [&](const judge::LevelChange& change) {
      return judge::is_recovery(change, alerts, line_);
    });
    judge::close_recovered(alerts, now());
    judge::raise_alerts(alerts, regressions_, line_, now());
    // Otherwise the next night pairs these commits again, and so tries again.
    if (announce(before, alerts) && may_mark && !options_.dry_run && marked != tip_) mark_tip();
    night_.sort_alerts(before, alerts);
    // Hosted runners differ from night to night, and an alert must not drop out of sight.
    for (const std::vector<judge::Alert>* list : {&night_.opened, &night_.still_open, &night_.recovered}) {
      for (const judge::Alert& alert : *list) {
        for (const judge::LevelChange& change : alert.moves)
          night_.commits.emplace(change.series.hardware, tip_);
      }
    }
    return night_;
  }

 private:
  template <typename Ask>
  void ask_github(Ask ask) {
    try {
      if (has_github_token()) ask();
    } catch (const EnvironmentError& error) {
      night_.notes.push_back(fmt::format("{}.", error.what()));
      warn(error.what());
    }
  }

  std::vector<judge::Alert> open_memory() {
    std::vector<judge::Alert> alerts;
    if (announcer_.uses_issues()) {
      ask_github([&] { alerts = alerts_from_issues(); });
    } else {
      night_.notes.emplace_back(
          "With no GitHub issue to remember it, an alert is raised once and never closed.");
    }
    return alerts;
  }

  // Another machine's mark on the tip is tonight's. On an older commit, it will do.
  std::optional<std::string> marked_commit() {
    const notify::GitHubTarget target = notify::github_target_from_environment();
    for (std::size_t i = 0; i < std::min(mainline_.size(), kMostCommitsAsked); ++i) {
      for (const notify::CommitStatus& status : notify::statuses_of(target, mainline_[i])) {
        const std::string context = lower(status.context);
        if (i == 0 ? context == lower(context_) : context.starts_with(kContext)) return mainline_[i];
      }
    }
    return std::nullopt;
  }

  // False if no paired run could be made. A marked commit that no longer builds must not stop every later
  // night, so the one a day old is tried next.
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
      if (const auto change =
              judge::level_change_in(row, verdict, judge::alert_threshold(project_.config, row.series())))
        (change->loss(change->after) > 0 ? regressions_ : night_.improvements).push_back(*change);
    }
    night_.accepted = take_accepted(project_, regressions_);
  }

  bool announce(const std::vector<judge::Alert>& before, std::vector<judge::Alert>& alerts) {
    bool is_remembered = true;
    for (std::size_t i = 0; i < alerts.size(); ++i) {
      judge::Alert& alert = alerts[i];
      const bool is_new = i >= before.size();
      if (options_.bisect && remeasurer_.bisect(alert)) ++alert.revision;
      if (is_new) alert.revision = 1;
      const bool has_news = is_new || alert.revision > before[i].revision;
      if (has_news && alert.state != judge::AlertState::acknowledged)
        alert.undelivered = announcer_.receivers_for(alert);
      if (has_news || !alert.undelivered.empty())
        is_remembered = announcer_.announce_by_issue(alert) && is_remembered;
    }
    return is_remembered;
  }

  void mark_tip() {
    ask_github([&] {
      notify::post_status(notify::github_target_from_environment(), tip_,
                          {context_, notify::CommitState::success,
                           "The next nightly run is compared with this commit", workflow_run_url()});
    });
  }

  const Project& project_;
  const NightlyOptions& options_;
  Announcer& announcer_;
  report::NightlyReport night_;
  Remeasurer remeasurer_;
  std::string context_;
  std::string tip_;
  std::vector<std::string> mainline_;
  judge::OrderedCommits line_;
  std::vector<judge::LevelChange> regressions_;
};

}  // namespace

report::NightlyReport nightly_without_history(const Project& project, const NightlyOptions& options,
                                              const std::string& why, Announcer& announcer) {
  return PairedNight(project, options, announcer).run(why);
}

}  // namespace pawl::flows
