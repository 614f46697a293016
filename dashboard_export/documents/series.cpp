// The document of one series: its values by commit, with their noise, change points and alerts.
#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "dashboard_export/documents/documents.h"
#include "dashboard_export/documents/parts.h"
#include "regress/judge/metrics.h"
#include "regress/judge/stats/change_points.h"
#include "regress/judge/stats/noise.h"

namespace pawl::dashboard {
namespace {

constexpr double kTail = 0.025;

// Each band scales the whole series' noise to its level, because a short stretch has too few points to show
// its own noise.
Json bands_json(std::span<const double> values, const std::vector<judge::ChangePoint>& changes) {
  Json bands = Json::array();
  if (values.empty()) return bands;
  std::vector<std::size_t> starts{0};
  for (const judge::ChangePoint& change : changes) starts.push_back(change.index);
  starts.push_back(values.size());
  std::vector<double> levels;
  for (std::size_t i = 0; i + 1 < starts.size(); ++i)
    levels.push_back(judge::median_of(values.subspan(starts[i], starts[i + 1] - starts[i])));
  const bool is_relative = std::all_of(levels.begin(), levels.end(), [](double level) { return level > 0; });
  const auto scale = [&](std::size_t i) { return is_relative ? levels[i] : 1; };
  std::vector<double> residuals;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    for (std::size_t point = starts[i]; point < starts[i + 1]; ++point)
      residuals.push_back((values[point] - levels[i]) / scale(i));
  }
  const double below = std::min(0.0, judge::quantile(residuals, kTail));
  const double above = std::max(0.0, judge::quantile(residuals, 1 - kTail));
  for (std::size_t i = 0; i < levels.size(); ++i) {
    bands.push_back({{"first", starts[i]},
                     {"last", starts[i + 1] - 1},
                     {"level", rounded(levels[i])},
                     {"low", rounded(levels[i] + below * scale(i))},
                     {"high", rounded(levels[i] + above * scale(i))}});
  }
  return bands;
}

Json changes_json(const std::vector<judge::ChangePoint>& changes) {
  Json list = Json::array();
  for (const judge::ChangePoint& change : changes) {
    list.push_back({{"index", change.index},
                    {"before", rounded(change.before)},
                    {"after", rounded(change.after)},
                    {"change", rounded(change.change())}});
  }
  return list;
}

Json toolchains_json(const judge::Timeline& timeline, const std::vector<std::uint32_t>& runs) {
  Json list = Json::array();
  for (std::size_t i = 1; i < runs.size(); ++i) {
    const std::size_t before = timeline.runs[runs[i - 1]].toolchain;
    const std::size_t after = timeline.runs[runs[i]].toolchain;
    if (before == after) continue;
    const std::string text =
        judge::toolchain_difference(timeline.toolchains[before], timeline.toolchains[after]);
    if (!text.empty()) list.push_back({{"index", i}, {"text", text}});
  }
  return list;
}

Json alerts_json(const std::vector<judge::Alert>& alerts, const SeriesId& series) {
  Json list = Json::array();
  for (const judge::Alert& alert : alerts) {
    for (const judge::LevelChange& change : alert.changes) {
      if (change.series != series) continue;
      list.push_back({{"id", alert.id},
                      {"state", judge::kAlertStateWords.name(alert.state)},
                      {"good", change.good},
                      {"bad", change.bad},
                      {"recovered_at", change.recovered_at},
                      {"url", web_url(alert.url)}});
    }
  }
  return list;
}

Json related_json(const DashboardData& data, std::size_t series) {
  Json list = Json::array();
  for (const std::size_t other : data.relatives.at(data.series[series].group)) {
    if (other != series) list.push_back(series_name_json(data, other));
  }
  return list;
}

}  // namespace

std::string series_document(const DashboardData& data, std::size_t series, const judge::Readings& by_commit,
                            CommitsAs form) {
  const judge::SeriesValues& track = data.timeline.tracks.at(series);
  const std::vector<judge::ChangePoint> changes = judge::detect_changes(by_commit.values);
  std::string commits;
  for (const std::uint32_t run : by_commit.runs) {
    if (!commits.empty()) commits += ',';
    commits +=
        form == CommitsAs::names ? dump_json(data.timeline.commit_of(run)) : std::to_string(data.place(run));
  }
  Json object = series_name_json(data, series);
  object["suite"] = data.series[series].suite;
  object["exact"] = judge::is_exact(track.id.metric, track.kind);
  object["threshold"] = data.series[series].threshold;
  object["bands"] = bands_json(by_commit.values, changes);
  object["changes"] = changes_json(changes);
  object["toolchains"] = toolchains_json(data.timeline, by_commit.runs);
  object["alerts"] = alerts_json(data.alerts, track.id);
  object["related"] = related_json(data, series);
  std::string text = document_text(object);
  text.pop_back();
  return fmt::format(R"({},"commits":[{}],"values":{}}})", text, commits, rounded_text(by_commit.values));
}

}  // namespace pawl::dashboard
