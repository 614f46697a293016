// Shows the results of a run, with no comparison.
#pragma once

#include <string>
#include <vector>

#include "core/results/run.h"
#include "regress/report/table.h"

namespace pawl::report {

// Text and Markdown have a row for each case. JSON is a result file, and CSV is that of runs_csv.
[[nodiscard]] std::string render_run(const Run& run, Format format);

// Visits each metric of each case. A case with no metric is visited once, so that its status shows.
template <typename Visit>
void for_each_value(const Run& run, Visit visit) {
  for (const CaseResult& result : run.results) {
    if (result.metrics.empty()) visit(result, "", Metric{});
    for (const auto& [name, metric] : result.metrics) visit(result, name, metric);
  }
}

// The CSV of runs has a row, with raw numbers, for each visit of for_each_value.
[[nodiscard]] std::vector<Column> run_csv_columns();
void add_csv_rows(LongTable& table, const Run& run);
[[nodiscard]] std::string runs_csv(const std::vector<Run>& runs);

}  // namespace pawl::report
