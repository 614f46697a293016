#include "dashboard_export/documents/parts.h"

#include <fmt/core.h>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/text/text.h"
#include "dashboard_export/documents/documents.h"

namespace pawl::dashboard {
namespace {

void append_rounded(std::string& text, double value) {
  constexpr int kDigits = 6;
  std::array<char, 32> digits{};
  const auto written = value == std::floor(value) ? std::to_chars(digits.begin(), digits.end(), value)
                                                  : std::to_chars(digits.begin(), digits.end(), value,
                                                                  std::chars_format::general, kDigits);
  text += std::isfinite(value) ? std::string_view(digits.begin(), written.ptr) : "null";
}

}  // namespace

std::string document_text(const Json& body) {
  return dump_json(body).insert(1, fmt::format("\"pawl\":{},", kApiVersion));
}

std::string error_document(const std::string& message) { return document_text({{"error", message}}); }

Json case_json(const CaseId& id, const std::string& hardware) {
  Json object = json_object(16);
  object["name"] = id.name;
  object["params"] = id.params;
  object["version"] = id.version;
  object["hardware"] = hardware;
  return object;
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
  std::string text;
  if (value) append_rounded(text, *value);
  return json_number(parse_number(text));
}

std::string rounded_text(std::span<const double> values) {
  constexpr std::size_t kUsualBytes = 12;
  std::string text = "[";
  text.reserve(kUsualBytes * values.size() + 2);
  for (const double value : values) {
    if (text.size() > 1) text += ',';
    append_rounded(text, value);
  }
  return text += ']';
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
