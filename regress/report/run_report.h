#pragma once

#include <string>
#include <vector>

#include "core/results/run.h"
#include "core/text/output_format.h"

namespace pawl::report {

// A row a case for people; a result file as JSON; runs_csv as CSV.
[[nodiscard]] std::string render_run(const Run& run, Format format);

// A row for each case and metric, with raw numbers. A case with no metric still has a row.
[[nodiscard]] std::string runs_csv(const std::vector<Run>& runs);

}  // namespace pawl::report
