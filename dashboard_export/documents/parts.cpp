#include "dashboard_export/documents/parts.h"

#include <fmt/core.h>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/text/text.h"
#include "dashboard_export/documents/documents.h"

namespace pawl::dashboard {

std::string document_text(Json body) {
  Json document{{"pawl", kApiVersion}};
  for (auto member = body.begin(); member != body.end(); ++member)
    document[member.key()] = std::move(*member);
  return dump_json(document);
}

std::string error_document(const std::string& message) { return document_text({{"error", message}}); }

Json case_json(const CaseId& id, const std::string& hardware) {
  return {{"name", id.name}, {"params", id.params}, {"version", id.version}, {"hardware", hardware}};
}

Json series_name_json(const SeriesId& series, const std::string& unit, Better better) {
  Json object = case_json(series.id, series.hardware);
  object["id"] = report::public_id(series);
  object["metric"] = series.metric;
  object["unit"] = unit;
  object["better"] = kBetterWords.name(better);
  return object;
}

Json series_name_json(const DashboardData& data, std::size_t series) {
  const judge::SeriesValues& track = data.timeline.tracks.at(series);
  return series_name_json(track.id, track.kind.unit, data.series.at(series).better);
}

Json rounded(std::optional<double> value) {
  if (!value || !std::isfinite(*value) || *value == std::floor(*value)) return json_number(value);
  return json_number(parse_number(fmt::format("{:.6g}", *value)));
}

Json rounded_list(std::span<const double> values) {
  Json list = Json::array();
  for (const double value : values) list.push_back(rounded(value));
  return list;
}

std::string short_reason(const CaseResult& result) {
  constexpr std::size_t kReasonBytes = 300;
  return shorten(trim(result.reason), kReasonBytes);
}

std::string web_url(const std::string& url) {
  return url.starts_with("https://") || url.starts_with("http://") ? url : "";
}

double shape_size(const std::string& shape) {
  double size = 1;
  for (const std::string& part : split(shape, 'x')) size *= parse_number(part).value_or(1);
  return size;
}

}  // namespace pawl::dashboard
