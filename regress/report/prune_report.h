// Reports what pruning the store drops.
#pragma once

#include <string>
#include <vector>

#include "core/text/output_format.h"
#include "regress/store/admin/pruning.h"

namespace pawl::report {

// Returns a table with a row for each run.
[[nodiscard]] std::string render_pruning(const std::vector<store::PrunedRun>& runs, Format format);
// Returns a text such as "dropped 2 runs with 40 measurements, and 300 samples of 3 other runs".
[[nodiscard]] std::string summarise_pruning(const std::vector<store::PrunedRun>& runs, bool dry_run);

}  // namespace pawl::report
