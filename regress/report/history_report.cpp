#include "regress/report/history_report.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/results/result_file.h"
#include "regress/judge/series_values.h"
#include "regress/report/run_report.h"
#include "regress/report/sparkline.h"
#include "regress/report/table.h"
#include "regress/report/wording.h"

namespace pawl::report {
namespace {

std::string time_text(const std::optional<Timestamp>& time) {
  return time ? format_timestamp(std::chrono::floor<std::chrono::seconds>(*time)) : "";
}

std::string history_json(const std::vector<Run>& runs) {
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for_each_value(
      runs, [&](const Run& run, const CaseResult& result, const std::string& name, const Metric& metric) {
        nlohmann::ordered_json point{{"run", run.id},
                                     {"time", time_text(run.time)},
                                     {"commit", run.commit},
                                     {"branch", run.branch},
                                     {"pr", json_number(run.pr)},
                                     {"dirty", run.dirty},
                                     {"hardware", run.hardware.name}};
        write_case_id(result.id, point);
        point.update({{"status", kStatusWords.name(result.status)},
                      {"metric", name},
                      {"unit", metric.unit},
                      {"value", json_number(metric.value)}});
        list.push_back(std::move(point));
      });
  return dump_json(list, 1) + "\n";
}

// Renders a line for each series that has several values, in the unit of the newest value.
std::string trends(const std::vector<Run>& runs, const std::vector<Rule>& rules, Format format) {
  const auto is_shown = [](const CaseResult& result, const std::string& name, const Metric& metric) {
    return result.status == Status::ok && is_valid(name, metric);
  };
  Table table;
  for (const auto& [series, found] : judge::series_in(runs, is_shown)) {
    const std::string& metric = series.metric;
    const std::string& unit = found.kind.unit;
    const std::vector<double>& values = found.readings.values;
    if (values.size() < 2) continue;
    const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
    const double tolerance = policy_for(rules, series.id, metric, found.kind).tolerance;
    add_row(table, {{"hardware", series.hardware},
                    {"case", case_text(series.id)},
                    {"metric", metric},
                    numeric_field("runs", std::to_string(values.size())),
                    {"trend", sparkline(values, unit, tolerance)},
                    numeric_field("lowest", value_text(metric, *lowest, unit)),
                    numeric_field("highest", value_text(metric, *highest, unit)),
                    numeric_field("last", value_text(metric, values.back(), unit))});
  }
  return table.rows.empty() ? "" : '\n' + render_table(table, format);
}

}  // namespace

std::string short_run_id(const std::string& id) {
  // Ids that a producer makes up, such as a date and a number, often differ only at their ends.
  const bool is_hash = id.size() >= 32 && id.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_hash ? id.substr(0, 8) : id;
}

std::string render_withdrawals(const std::vector<store::RunEntry>& runs, Format format) {
  const bool whole = format == Format::csv || format == Format::json;
  Table table{{{"run"}, {"time"}, {"commit"}, {"hardware"}, {"withdrawn"}, {"reason"}}};
  for (const store::RunEntry& run : runs) {
    table.rows.push_back({whole ? run.id : short_run_id(run.id), time_text(run.time),
                          whole ? run.commit : short_commit(run.commit), run.hardware,
                          time_text(run.withdrawn), run.reason});
  }
  return runs.empty() && !whole ? "" : render_table(table, format);
}

std::string render_history(const std::vector<Run>& runs, const std::vector<Rule>& rules, Format format) {
  if (format == Format::csv) return runs_csv(runs);
  if (format == Format::json) return history_json(runs);
  if (runs.empty()) return {};
  Table table;
  for_each_value(runs, [&](const Run& run, const CaseResult& result, const std::string& name,
                           const Metric& metric) {
    add_row(table, {{"time", time_text(run.time)},
                    {"run", short_run_id(run.id)},
                    {"commit", short_commit(run.commit) + (run.dirty ? "+dirty" : "")},
                    {"branch", run.pr ? run.branch + " (PR " + std::to_string(*run.pr) + ")" : run.branch},
                    {"hardware", run.hardware.name},
                    {"case", case_text(result.id)},
                    {"metric", name},
                    numeric_field("value", name.empty() ? "" : value_text(name, metric.value, metric.unit)),
                    {"status", result.status == Status::ok ? "" : kStatusWords.name(result.status)}});
  });
  drop_empty_columns(table);
  return render_table(table, format) + trends(runs, rules, format);
}

}  // namespace pawl::report
