// What the dashboard knows of a project at one moment. It holds only the newest values, so that it stays
// small; visit_series() reads whole series from the store.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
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
  std::size_t group = 0;  // A place in DashboardData::relatives.
};

struct DashboardData {
  std::string project;
  std::string branch;
  std::string commit_url;
  Timestamp time = now();
  judge::Timeline timeline;
  std::vector<Commit> commits;        // The baseline branch's measured commits, oldest first.
  std::vector<Commit> other_commits;  // Measured commits that the timeline lacks, oldest first.
  std::size_t first_run = 0;          // The timeline's runs from this index on belong to `commits`.
  std::vector<std::size_t> place_of;  // For each run from `first_run` on, its index in `commits`.
  std::vector<SeriesInfo> series;     // One for each of the timeline's tracks.
  // Each group has the series that do the same work, on any hardware, back end or device, and in any mode.
  std::vector<std::vector<std::size_t>> relatives;
  std::vector<Run> last_results;  // Each entry's newest result of each case, without samples and functions.
  std::vector<judge::Alert> alerts;
  judge::LevelChanges level_changes;
  judge::Health health;  // Expected failures are left out.
  // The level changes that are recent or large, that no alert covers and that nobody has accepted.
  std::vector<judge::LevelChange> new_regressions;
  std::vector<judge::LevelChange> new_suspects;

  // Gives the series' index in `series`.
  [[nodiscard]] std::optional<std::size_t> find(const SeriesId& id) const;
  // Gives the series' direction, or what `metric` implies if the baseline branch has no such series.
  [[nodiscard]] Better better(const SeriesId& id, const Metric& metric) const;
  [[nodiscard]] std::size_t place(std::uint32_t run) const { return place_of.at(run - first_run); }
};

struct DataOptions {
  std::optional<std::string> hardware;
  std::size_t commits = 1000;
  judge::Processors processors = judge::Processors::fixed;
};

// Fills in the rest of `data`, whose project and timeline the caller has set.
void load_dashboard_data(DashboardData& data, store::Store& store, const Config& config,
                         const DataOptions& options);

// Some series that follow each other, each with one value for each commit that has any.
using SeriesVisitor = std::function<void(std::size_t first, std::span<const judge::Readings>)>;
// Visits the series from `first` to before `end`, which are read through all of `stores` at once.
void visit_series(const DashboardData& data, std::span<store::Store* const> stores, std::size_t first,
                  std::size_t end, const SeriesVisitor& visit);

}  // namespace pawl::dashboard
