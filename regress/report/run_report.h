// Shows the results of a run, with no comparison.
#pragma once

#include <string>
#include <vector>

#include "core/results/run.h"
#include "core/text/output_format.h"

namespace pawl::report {

// Text and Markdown have a row for each case. JSON is a result file, and CSV is that of runs_csv.
[[nodiscard]] std::string render_run(const Run& run, Format format);

// Visits each metric of each case. A case with no metric is visited once, so that its status shows.
template <typename Visit>
void for_each_value(const std::vector<Run>& runs, Visit visit) {
  for (const Run& run : runs) {
    for (const CaseResult& result : run.results) {
      if (result.metrics.empty()) visit(run, result, "", Metric{});
      for (const auto& [name, metric] : result.metrics) visit(run, result, name, metric);
    }
  }
}

// Returns a row, with raw numbers, for each visit of for_each_value.
[[nodiscard]] std::string runs_csv(const std::vector<Run>& runs);

}  // namespace pawl::report
