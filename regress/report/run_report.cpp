#include "regress/report/run_report.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <set>

#include "core/results/result_file.h"
#include "core/text/text.h"
#include "regress/report/recipe_report.h"
#include "regress/report/table.h"
#include "regress/report/wording.h"

namespace pawl::report {
namespace {

using MetricNames = std::set<std::string>;

constexpr std::array<std::string_view, 8> kUsualMetrics{
    "time", "instructions", "bandwidth", "bandwidth_share", "flops", "speedup", "peak_memory", "error"};
constexpr std::size_t kReasonBytes = 500;

// The cases of one table.
struct Group {
  MetricNames metrics;
  std::vector<const CaseResult*> cases;
};

// The numbers of a case that crashed or was skipped are placeholders.
bool was_measured(const CaseResult& result) {
  return result.status == Status::ok || result.status == Status::inaccurate;
}

MetricNames measured_metrics(const CaseResult& result) {
  MetricNames names;
  if (!was_measured(result)) return names;
  for (const auto& entry : result.metrics) names.insert(entry.first);
  return names;
}

bool covers(const MetricNames& all, const MetricNames& some) {
  return std::includes(all.begin(), all.end(), some.begin(), some.end());
}

// Cases share a table where the metrics of one cover the other's, so that few cells are empty.
// Cases with no metric come last, next to the closing count.
std::vector<Group> group_by_metrics(const Run& run) {
  std::vector<Group> groups;
  Group unmeasured;
  for (const CaseResult& result : run.results) {
    MetricNames names = measured_metrics(result);
    if (names.empty()) {
      unmeasured.cases.push_back(&result);
      continue;
    }
    auto group = std::find_if(groups.begin(), groups.end(), [&](const Group& other) {
      return covers(other.metrics, names) || covers(names, other.metrics);
    });
    if (group == groups.end()) group = groups.emplace(group);
    group->metrics.merge(names);
    group->cases.push_back(&result);
  }
  if (!unmeasured.cases.empty()) groups.push_back(unmeasured);
  return groups;
}

std::vector<std::string> in_column_order(const MetricNames& metrics) {
  std::vector<std::string> names(metrics.begin(), metrics.end());
  const auto rank = [](const std::string& name) {
    return std::find(kUsualMetrics.begin(), kUsualMetrics.end(), name);
  };
  std::stable_sort(names.begin(), names.end(), [&](const std::string& left, const std::string& right) {
    return rank(left) < rank(right);
  });
  return names;
}

std::string metric_cell(const CaseResult& result, const std::string& name) {
  const auto found = result.metrics.find(name);
  if (found == result.metrics.end()) return {};
  const Metric& metric = found->second;
  return is_valid(name, metric) ? value_text(name, metric.value, metric.unit) : "invalid";
}

Table group_table(const Group& group) {
  const std::vector<std::string> names = in_column_order(group.metrics);
  Table table{{{"case"}}};
  for (const std::string& name : names) {
    // Beside the bandwidth, the short title is clear.
    const bool shortens = name == "bandwidth_share" && group.metrics.contains("bandwidth");
    table.columns.push_back(numeric_column(shortens ? "of copy" : name));
  }
  table.columns.insert(table.columns.end(), {{"status"}, {"reason"}});
  for (const CaseResult* result : group.cases) {
    std::vector<std::string>& cells = table.rows.emplace_back(1, case_text(result->id));
    for (const std::string& name : names) cells.push_back(metric_cell(*result, name));
    if (result->status == Status::ok && !names.empty()) continue;
    cells.push_back(kStatusWords.name(result->status));
    cells.push_back(shorten(trim(result->reason), kReasonBytes));
  }
  drop_empty_columns(table);
  return table;
}

std::string closing_count(const Run& run) {
  std::map<Status, std::size_t> counts;
  for (const CaseResult& result : run.results) ++counts[result.status];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [status, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, kStatusWords.name(status)));
  }
  return fmt::format("{}{}{}{}\n", count_of(run.results.size(), "case"), parts.empty() ? "" : ": ",
                     join(parts, ", "), run.interrupted ? "; interrupted before the rest" : "");
}

Fields csv_fields(const Run& run, const std::string& time, const CaseResult& result, const std::string& name,
                  const Metric& metric) {
  const bool has_value = was_measured(result) && is_valid(name, metric);
  return {{"commit", run.commit},
          {"branch", run.branch},
          {"time", time},
          {"hardware", run.hardware.name},
          {"name", result.id.name},
          {"params", params_json(result.id)},
          numeric_field("version", std::to_string(result.id.version)),
          {"status", kStatusWords.name(result.status)},
          {"metric", name},
          numeric_field("value", has_value ? raw_number(metric.value) : ""),
          {"unit", metric.unit},
          {"better", metric.better ? kBetterWords.name(*metric.better) : ""},
          {"reason", result.reason}};
}

}  // namespace

std::string render_run(const Run& run, Format format) {
  if (format == Format::json) return result_file_text(run);
  if (format == Format::csv) return runs_csv({run});
  std::string text;
  for (const Group& group : group_by_metrics(run)) text += render_table(group_table(group), format) + '\n';
  // A terminal shows the end of the text, and a pull request its start.
  const std::string recipes = render_recipes(run.results, format);
  return (format == Format::markdown ? recipes + text : text + recipes) + closing_count(run);
}

std::vector<Column> run_csv_columns() {
  return columns_of(csv_fields(Run(), "", CaseResult(), "", Metric()));
}

void add_csv_rows(LongTable& table, const Run& run) {
  const std::string time = run.time ? format_timestamp(*run.time) : "";
  for_each_value(run, [&](const auto&... value) { table.add(csv_fields(run, time, value...)); });
}

std::string runs_csv(const std::vector<Run>& runs) {
  std::string text;
  LongTable table(run_csv_columns(), Format::csv, [&](std::string_view piece) { text += piece; });
  for (const Run& run : runs) add_csv_rows(table, run);
  table.finish();
  return text;
}

}  // namespace pawl::report
