#include "flows/history/detect.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "core/in_parallel.h"
#include "core/io/files.h"
#include "core/process/interrupt.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "flows/history/whole_history.h"
#include "regress/judge/metrics.h"
#include "regress/judge/row.h"
#include "regress/judge/stats/exact_steps.h"
#include "runner/formats/series_csv.h"

namespace pawl::flows {
namespace {

constexpr double kFileTolerance = 0.01;

// A case's name may hold slashes and dots too, so neither marks a file.
bool names_file(const std::string& source) {
  std::error_code ignored;
  const std::string name = lower(source);
  return source == "-" || name.ends_with(".csv") || name.ends_with(".tsv") ||
         (fs::exists(source, ignored) && !fs::is_directory(source, ignored));
}

std::vector<Series> from_file(const SeriesRequest& request, const std::string& file) {
  if (request.sources.size() > 1)
    throw InputError(file, "a file must be the only source; give one CSV file, or globs for the store");
  if (request.hardware || request.metric) {
    throw InputError(request.hardware ? "--hardware" : "--metric",
                     fmt::format("it selects from the store, not from {}; leave one of them out", file));
  }
  std::vector<Series> all;
  for (runner::CsvSeries& read :
       runner::parse_series_csv(read_text(file), file == "-" ? "standard input" : file)) {
    Series& series = all.emplace_back();
    series.id.id.name = std::move(read.name);
    series.better = request.better.value_or(Better::lower);
    series.readings.values = std::move(read.values);
    series.indexes = std::move(read.indexes);
    series.tolerance = kFileTolerance;
  }
  return all;
}

std::vector<Series> from_store(const SeriesRequest& request, const Project& project) {
  if (request.better)
    throw InputError("--better",
                     "it is for a file; give a stored metric its direction by a rule in pawl.yml");
  std::vector<Series> all;
  WholeHistory history = load_whole_history(
      project, {.globs = request.sources, .hardware = request.hardware, .metric = request.metric});
  const auto commits = std::make_shared<const std::vector<std::string>>(std::move(history.commits));
  all.reserve(history.series.size());
  for (judge::SeriesValues& stored : history.series) {
    Series series{std::move(stored)};
    series.commits = commits;
    const SeriesId& id = series.id;
    const Policy policy = policy_for(project.config.rules, id.id, id.metric, series.kind);
    series.better =
        policy.better.value_or(judge::direction_of(id.metric, series.kind).value_or(Better::lower));
    series.tolerance = policy.tolerance;
    if (is_decibels(series.kind.unit)) series.tolerance /= std::abs(series.readings.values.back());
    all.push_back(std::move(series));
  }
  return all;
}

void judge_point(Replay& replay, std::optional<double> tolerance) {
  const Series& series = *replay.series;
  const std::vector<double>& values = series.readings.values;
  std::vector<double> past;
  for (std::size_t i = replay.position; i-- > 0 && past.size() < judge::kGateWindow;) {
    // One failed measurement must not switch the gate off for a whole window.
    if (values[i] > 0) past.push_back(values[i]);
  }
  std::ranges::reverse(past);
  replay.result = judge::gate(past, values[replay.position], 1);
  if (!replay.result) return;
  replay.verdict = judge::outcome_within(replay.result->change, replay.result->interval,
                                         tolerance.value_or(series.tolerance), series.better);
}

}  // namespace

std::vector<Series> load_series(const SeriesRequest& request, const std::function<Project()>& open) {
  const auto file = std::ranges::find_if(request.sources, names_file);
  return file != request.sources.end() ? from_file(request, *file) : from_store(request, open());
}

std::vector<SeriesChangePoint> find_change_points(const std::vector<Series>& all, double min_change) {
  std::vector<std::vector<judge::ChangePoint>> found(all.size());
  for_each_in_parallel(all.size(), [&](std::size_t i) {
    const judge::Points values = all[i].readings.values;
    found[i] = judge::with_exact_steps(judge::detect_changes(values, min_change), values, min_change);
  });
  std::vector<SeriesChangePoint> points;
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const judge::ChangePoint& point : found[i]) points.push_back({&all[i], point});
  }
  return points;
}

void replay_gate(const std::vector<Series>& all, std::optional<double> tolerance, bool only_last,
                 const std::function<void(const Replay&)>& visit) {
  constexpr std::size_t kPointsAtOnce = 20'000;
  std::vector<Replay> replays;
  const auto judge_and_visit = [&] {
    throw_if_interrupted();
    for_each_in_parallel(replays.size(), [&](std::size_t i) { judge_point(replays[i], tolerance); });
    std::ranges::for_each(replays, visit);
    replays.clear();
  };
  for (const Series& series : all) {
    const std::size_t count = series.readings.values.size();
    for (std::size_t position = only_last ? count - 1 : 0; position < count; ++position) {
      replays.push_back({&series, position, std::nullopt, judge::RowVerdict::inconclusive});
      if (replays.size() == kPointsAtOnce) judge_and_visit();
    }
  }
  judge_and_visit();
}

}  // namespace pawl::flows
