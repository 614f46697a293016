#include "regress/report/history_report.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/results/result_file.h"
#include "core/text/text.h"
#include "regress/report/run_report.h"
#include "regress/report/sparkline.h"
#include "regress/report/wording.h"

namespace pawl::report {
namespace {

std::string time_text(const std::optional<Timestamp>& time) {
  return time ? format_timestamp(std::chrono::floor<std::chrono::seconds>(*time)) : "";
}

// Gives the row of a series that has several values, in the unit of the newest.
Fields trend_of(const SeriesId& series, judge::ValueGatherer& found, const std::vector<Rule>& rules) {
  const std::string& metric = series.metric;
  const std::string& unit = found.kind().unit;
  const std::vector<double> values = found.take(unit).values;
  if (values.size() < 2) return {};
  const auto [lowest, highest] = std::ranges::minmax(values);
  return {{"hardware", series.hardware},
          {"case", case_text(series.id)},
          {"metric", metric},
          numeric_field("runs", std::to_string(values.size())),
          {"trend", sparkline(values, unit, policy_for(rules, series.id, metric, found.kind()).tolerance)},
          numeric_field("lowest", value_text(metric, lowest, unit)),
          numeric_field("highest", value_text(metric, highest, unit)),
          numeric_field("last", value_text(metric, values.back(), unit))};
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

HistoryReport::HistoryReport(Format format, const TextSink& sink)
    : format_(format),
      sink_(sink),
      table_(format == Format::csv ? run_csv_columns() : std::vector<Column>(), format, sink) {}

void HistoryReport::add_json(const Run& run) {
  const nlohmann::ordered_json of_run{{"run", run.id},
                                      {"time", time_text(run.time)},
                                      {"commit", run.commit},
                                      {"branch", run.branch},
                                      {"pr", json_number(run.pr)},
                                      {"dirty", run.dirty},
                                      {"hardware", run.hardware.name}};
  std::vector<std::string> points;
  for_each_value(run, [&](const CaseResult& result, const std::string& name, const Metric& metric) {
    nlohmann::ordered_json point = of_run;
    write_case_id(result.id, point);
    point["status"] = kStatusWords.name(result.status);
    point["metric"] = name;
    point["unit"] = metric.unit;
    point["value"] = json_number(metric.value);
    points.push_back(dump_json(point));
  });
  sink_((runs_ == 1 ? "[" : ",\n ") + join(points, ",\n "));
}

void HistoryReport::add(const Run& run) {
  ++runs_;
  if (format_ == Format::csv) return add_csv_rows(table_, run);
  if (format_ == Format::json) return add_json(run);
  const Fields of_run{{"time", time_text(run.time)},
                      {"run", short_run_id(run.id)},
                      {"commit", short_commit(run.commit) + (run.dirty ? "+dirty" : "")},
                      {"branch", run.pr ? run.branch + " (PR " + std::to_string(*run.pr) + ")" : run.branch},
                      {"hardware", run.hardware.name}};
  for_each_value(run, [&](const CaseResult& result, const std::string& name, const Metric& metric) {
    Fields row = of_run;
    row.insert(row.end(),
               {{"case", case_text(result.id)},
                {"metric", name},
                numeric_field("value", name.empty() ? "" : value_text(name, metric.value, metric.unit)),
                {"status", result.status == Status::ok ? "" : kStatusWords.name(result.status)}});
    table_.add(std::move(row));
    if (result.status == Status::ok && is_valid(name, metric))
      trends_[{run.hardware.name, result.id, name}].add(runs_, metric, metric.value);
  });
}

void HistoryReport::finish(const std::vector<Rule>& rules) {
  if (format_ == Format::json) return sink_(runs_ == 0 ? "[]\n" : "]\n");
  table_.finish();
  Table trends;
  for (auto& [series, found] : trends_) {
    if (Fields row = trend_of(series, found, rules); !row.empty()) add_row(trends, std::move(row));
  }
  if (!trends.rows.empty()) sink_('\n' + render_table(trends, format_));
}

}  // namespace pawl::report
