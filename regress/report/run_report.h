// Shows the results of a run, with no comparison.
#pragma once

#include <string>
#include <vector>

#include "core/results/run.h"
#include "core/text/output_format.h"

namespace pawl::report {

// Text and Markdown have a row for each case. JSON is a result file, and CSV is that of runs_csv.
[[nodiscard]] std::string render_run(const Run& run, Format format);

// Returns a row for each case and metric, with raw numbers. A case with no metric still has a row.
[[nodiscard]] std::string runs_csv(const std::vector<Run>& runs);

}  // namespace pawl::report
