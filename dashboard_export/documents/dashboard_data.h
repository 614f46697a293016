// What the dashboard knows of a project at one moment. Its size does not grow with the history: whole
// series are read from the store a few at a time.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "regress/judge/alerts/alerts.h"
#include "regress/judge/alerts/health.h"
#include "regress/report/dashboard_links.h"
#include "regress/store/store.h"

namespace pawl::dashboard {

struct Commit {
  std::string commit;
  Timestamp time;
  std::string subject;
};

struct SeriesInfo {
  std::string id;
  std::string suite;
  Better better = Better::lower;
  double threshold = 0;
  bool is_judged = false;
};

struct DashboardData {
  std::string project;
  std::string branch;
  std::string commit_url;
  Timestamp time = now();
  judge::Timeline timeline;
  std::vector<Commit> commits;  // Oldest first, as are the others.
  std::vector<Commit> other_commits;
  std::size_t first_run = 0;          // The first of the timeline's runs that is of one of `commits`.
  std::vector<std::size_t> place_of;  // For each run from that one on, its place in `commits`.
  std::vector<SeriesInfo> series;     // One for each of the timeline's tracks.
  std::vector<Run> last_results;      // Without samples and functions.
  std::vector<judge::Alert> alerts;
  judge::LevelChanges level_changes;
  judge::Health health;  // Expected failures are left out.
  // Of the level_changes, those that no alert stands for and nobody has accepted.
  std::vector<judge::LevelChange> new_regressions;
  std::vector<judge::LevelChange> new_suspects;

  // A place in `series`.
  [[nodiscard]] std::optional<std::size_t> find(const SeriesId& id) const;
  [[nodiscard]] std::size_t place(std::uint32_t run) const { return place_of.at(run - first_run); }
};

struct DataOptions {
  std::optional<std::string> hardware;
  std::size_t commits = 1000;
};

// Completes a survey that has its project and timeline.
void load_dashboard_data(DashboardData& data, store::Store& store, const Config& config,
                         const DataOptions& options);

// Gives `visit` each series from `first` to before `end`, with one value for each commit that has any.
void visit_series(const DashboardData& data, store::Store& store, std::size_t first, std::size_t end,
                  const std::function<void(std::size_t, const judge::Readings&)>& visit);

}  // namespace pawl::dashboard
