// What `pawl history` and `pawl withdraw --list` print.
#pragma once

#include <string>
#include <vector>

#include "core/config/tolerances.h"
#include "core/results/run.h"
#include "core/text/output_format.h"
#include "regress/store/store.h"

namespace pawl::report {

// An id that is a hash is cut to eight digits. Any other id is left whole.
[[nodiscard]] std::string short_run_id(const std::string& id);

// Renders a row for each run, case and metric, in the runs' order. For people, each series' sparkline
// follows.
[[nodiscard]] std::string render_history(const std::vector<Run>& runs, const std::vector<Rule>& rules,
                                         Format format);

[[nodiscard]] std::string render_withdrawals(const std::vector<store::RunEntry>& runs, Format format);

}  // namespace pawl::report
