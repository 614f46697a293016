#include "dashboard_export/documents/commit_documents.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "core/text/text.h"
#include "dashboard_export/documents/documents.h"
#include "dashboard_export/documents/parts.h"

namespace pawl::dashboard {
namespace {

Json functions_json(const std::vector<FunctionCost>& functions) {
  Json list = Json::array();
  for (const FunctionCost& function : functions) {
    list.push_back({{"name", function.name},
                    {"file", function.file},
                    {"line", function.line},
                    {"cost", rounded(function.cost)}});
  }
  return list;
}

Json not_ok_json(const std::string& hardware, const CaseResult& result) {
  Json row = series_name_json({hardware, result.id, "status"}, "", Better::lower);
  row["suite"] = result.suite;
  row["note"] = kStatusWords.name(result.status) + (result.reason.empty() ? "" : ": " + short_reason(result));
  return row;
}

}  // namespace

CommitDocuments::CommitDocuments(store::SeriesNames names) : names_(std::move(names)) {
  for (const auto& [id, series] : names_) public_ids_[id] = report::public_id(series.name);
}

// Visits the valid values of the cases that are ok, and the other cases.
template <typename Value, typename NotOk>
void CommitDocuments::visit(const CommitRuns& runs, Value visit_value, NotOk visit_not_ok) const {
  std::map<std::string, std::unordered_set<int>> seen_on;
  for (std::size_t run = 0; run < runs.headers.size(); ++run) {
    const std::string& hardware = runs.headers[run].header.hardware.name;
    std::unordered_set<int>& seen = seen_on[hardware];
    for (const auto& [case_id, result] : runs.values[run].not_ok) {
      if (seen.insert(case_id).second) visit_not_ok(hardware, result);
    }
    std::vector<int> cases;
    for (const auto& [unit, values] : runs.values[run].values) {
      Metric metric{.unit = unit};
      for (const store::BareValue& value : values) {
        const store::NamedSeries& series = names_.at(value.series);
        cases.push_back(series.case_id);
        metric.value = value.value;
        if (!seen.contains(series.case_id) && is_valid(series.name.metric, metric)) visit_value(unit, value);
      }
    }
    if (run + 1 < runs.headers.size()) seen.insert(cases.begin(), cases.end());
  }
}

std::string CommitDocuments::names_document(const DashboardData& data) const {
  std::vector<std::string> members;
  for (const auto& [id, series] : names_) {
    const SeriesId& name = series.name;
    // A series that the baseline branch lacks has no unit of its own, and is shown in that of its values.
    const std::optional<std::size_t> known = data.find(name);
    Json object = known ? series_name_json(data, *known) : series_name_json(name, "", data.better(name, {}));
    object["suite"] = known ? data.series[*known].suite : "";
    members.push_back(fmt::format("\"{}\":{}", id, dump_json(object)));
  }
  return "{" + join(members, ",") + "}";
}

std::string CommitDocuments::values_document(const CommitRuns& runs) const {
  std::map<std::string_view, std::pair<std::vector<int>, std::vector<double>>> by_unit;
  Json not_ok = Json::array();
  visit(
      runs,
      [&](const std::string& unit, const store::BareValue& value) {
        auto& [series, values] = by_unit[unit];
        series.push_back(value.series);
        values.push_back(value.value);
      },
      [&](const std::string& hardware, const CaseResult& result) {
        not_ok.push_back(not_ok_json(hardware, result));
      });
  std::vector<std::string> parts;
  parts.reserve(by_unit.size());
  for (const auto& [unit, columns] : by_unit) {
    parts.push_back(fmt::format(R"({{"unit":{},"series":[{}],"values":{}}})", dump_json(unit),
                                fmt::join(columns.first, ","), rounded_text(columns.second)));
  }
  const Run& newest = runs.headers.at(0).header;
  return fmt::format(R"({{"commit":{},"label":{},"dirty":{},"not_ok":{},"units":[{}]}})",
                     dump_json(newest.commit), dump_json(newest.branch), newest.dirty, dump_json(not_ok),
                     join(parts, ","));
}

Details CommitDocuments::details(const CommitRuns& runs) const {
  Details found;
  std::pair<std::string, std::string> last_unit{"", "\"\""};
  const auto add = [&](const std::string& unit, const store::BareValue& value) {
    if (value.samples.empty() && value.functions.empty()) return;
    if (unit != last_unit.first) last_unit = {unit, dump_json(unit)};
    std::string json = fmt::format(
        R"({{"unit":{},"samples":{},"functions":{}}})", last_unit.second, rounded_text(value.samples),
        value.functions.empty() ? "[]" : dump_json(functions_json(value.functions)));
    found.push_back({public_ids_.at(value.series), std::move(json)});
  };
  visit(runs, add, [](const std::string& /*hardware*/, const CaseResult& /*result*/) {});
  return found;
}

std::string details_document(const std::string& commit, std::span<const SeriesDetails> details) {
  std::string text = fmt::format(R"({{"pawl":{},"commit":{},"series":{{)", kApiVersion, dump_json(commit));
  for (const auto& [id, json] : details)
    text.append(text.ends_with('{') ? "\"" : ",\"").append(id).append("\":").append(json);
  return text += "}}";
}

}  // namespace pawl::dashboard
