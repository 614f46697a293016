#include <nlohmann/json.hpp>
#include <set>

#include "core/results/units.h"
#include "dashboard_export/documents/documents.h"
#include "dashboard_export/documents/parts.h"
#include "regress/judge/stats/noise.h"

namespace pawl::dashboard {
namespace {

constexpr const char* kUnit = "GB/s";

struct Point {
  double value = 0;
  std::string id;
  std::string commit;
  std::uint32_t run = 0;
};

struct Chart {
  std::set<std::pair<double, std::string>> shapes;
  std::map<std::string, std::map<std::string, Point>> lines;  // By back end and shape.
  std::vector<double> limits;
};

// The last value, if its unit converts.
std::optional<double> last_in(const judge::SeriesValues& track, const char* unit) {
  const std::optional<double> factor = conversion_factor(track.kind.unit, unit);
  return factor ? std::optional(track.readings.values.back() * *factor) : std::nullopt;
}

// A run measures the limit among its cases, and keeps only each one's share of it.
std::optional<double> limit_behind(const DashboardData& data, const judge::SeriesValues& bandwidth,
                                   double value) {
  const auto found = data.find({bandwidth.id.hardware, bandwidth.id.id, "bandwidth_share"});
  if (!found) return std::nullopt;
  const judge::SeriesValues& share = data.timeline.tracks[*found];
  const double fraction = share.readings.values.back() / (share.kind.unit == "%" ? 100 : 1);
  if (fraction <= 0 || share.readings.runs.back() != bandwidth.readings.runs.back()) return std::nullopt;
  return value / fraction;
}

Json chart_json(const SeriesId& subject, const Chart& chart, std::optional<double> limit) {
  Json object = case_json(subject.id, subject.hardware);
  object.erase("version");
  object["unit"] = kUnit;
  object["limit"] = rounded(limit);
  for (const auto& [size, shape] : chart.shapes) object["shapes"].push_back(shape);
  for (const auto& [backend, points] : chart.lines) {
    Json line{{"backend", backend}};
    for (const auto& [size, shape] : chart.shapes) {
      const auto point = points.find(shape);
      const bool is_there = point != points.end();
      line["values"].push_back(is_there ? rounded(point->second.value) : Json());
      line["ids"].push_back(is_there ? point->second.id : "");
      line["commits"].push_back(is_there ? point->second.commit : "");
    }
    object["lines"].push_back(std::move(line));
  }
  return object;
}

}  // namespace

std::string kernels_document(const DashboardData& data) {
  std::map<SeriesId, Chart> charts;
  for (std::size_t i = 0; i < data.series.size(); ++i) {
    const judge::SeriesValues& track = data.timeline.tracks[i];
    const std::optional<double> value = track.id.metric == "bandwidth" ? last_in(track, kUnit) : std::nullopt;
    if (!value) continue;
    SeriesId subject{track.id.hardware, {track.id.id.name, track.id.id.params}};
    const std::string shape = take_param(subject.id.params, "shape");
    const std::string backend = take_param(subject.id.params, "backend");
    if (shape.empty()) continue;
    Chart& chart = charts[subject];
    chart.shapes.emplace(shape_size(shape), shape);
    // Of a case's versions, the one measured last.
    const std::uint32_t run = track.readings.runs.back();
    Point& point = chart.lines[backend][shape];
    if (run >= point.run) point = {*value, data.series[i].id, data.timeline.commit_of(run), run};
    if (const std::optional<double> limit = limit_behind(data, track, *value)) chart.limits.push_back(*limit);
  }
  Json list = Json::array();
  for (const auto& [subject, chart] : charts) {
    const std::vector<double>& limits = chart.limits;
    list.push_back(
        chart_json(subject, chart, limits.empty() ? std::nullopt : std::optional(judge::median_of(limits))));
  }
  return document_text({{"charts", std::move(list)}});
}

}  // namespace pawl::dashboard
