// The kernels document: each case's newest bandwidth against its shape, as numbers and as a picture.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/results/units.h"
#include "dashboard_export/documents/documents.h"
#include "dashboard_export/documents/parts.h"
#include "dashboard_export/plots/kernel_plot.h"
#include "regress/report/recipe_case.h"

namespace pawl::dashboard {
namespace {

constexpr const char* kUnit = "GB/s";

// A share counts only if it comes from the same run as the bandwidth.
std::optional<double> newest_limit(const DashboardData& data, const judge::SeriesValues& bandwidth,
                                   double value) {
  const auto found = data.find({bandwidth.id.hardware, bandwidth.id.id, "bandwidth_share"});
  if (!found) return std::nullopt;
  const judge::SeriesValues& share = data.timeline.tracks[*found];
  if (share.readings.runs.back() != bandwidth.readings.runs.back()) return std::nullopt;
  return limit_from_share(value, share.readings.values.back(), share.kind.unit);
}

// The cases come in the order of their last runs, so that a case's version that was measured last is drawn.
std::vector<PlotCase> newest_bandwidths(const DashboardData& data) {
  const std::vector<judge::SeriesValues>& tracks = data.timeline.tracks;
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    if (tracks[i].id.metric == "bandwidth" && tracks[i].id.id.params.contains("shape")) order.push_back(i);
  }
  std::stable_sort(order.begin(), order.end(), [&](std::size_t one, std::size_t other) {
    return tracks[one].readings.runs.back() < tracks[other].readings.runs.back();
  });
  std::vector<PlotCase> cases;
  for (const std::size_t i : order) {
    const judge::SeriesValues& track = tracks[i];
    const std::optional<double> factor = conversion_factor(track.kind.unit, kUnit);
    if (!factor) continue;
    const double value = track.readings.values.back() * *factor;
    const PlotPoint point{value, data.series[i].id, data.timeline.commit_of(track.readings.runs.back())};
    cases.push_back({track.id.hardware, track.id.id, point, newest_limit(data, track, value)});
  }
  return cases;
}

Json chart_json(const PlotPanel& panel) {
  Json object = case_json(panel.id, panel.hardware);
  object.erase("version");
  object["unit"] = kUnit;
  object["limit"] = rounded(panel.limit);
  object["shapes"] = panel.shapes;
  for (const PlotLine& line : panel.lines) {
    TextMap params = line.params;
    Json columns{{"backend", report::take_param(params, "backend")}};
    for (const std::string& shape : panel.shapes) {
      const auto point = line.points.find(shape);
      const bool is_there = point != line.points.end();
      columns["values"].push_back(is_there ? rounded(point->second.value) : Json());
      columns["ids"].push_back(is_there ? point->second.series_id : "");
      columns["commits"].push_back(is_there ? point->second.commit : "");
    }
    object["lines"].push_back(std::move(columns));
  }
  KernelPlot plot{panel.id.name, "bandwidth", kUnit, "shape"};
  plot.panels.push_back(panel);
  object["picture"] = card_picture(plot);
  return object;
}

}  // namespace

bool has_kernels(const DashboardData& data) { return !newest_bandwidths(data).empty(); }

std::string kernels_document(const DashboardData& data) {
  Json list = Json::array();
  for (const PlotPanel& panel : group_into_panels(newest_bandwidths(data), "shape", {"backend"}))
    list.push_back(chart_json(panel));
  return document_text({{"charts", std::move(list)}});
}

}  // namespace pawl::dashboard
