// `pawl run --visualize`: one SVG file for each benchmark of a run.
#pragma once

#include <vector>

#include "core/io/files.h"
#include "core/results/run.h"

namespace pawl::flows {

// Writes NAME.svg for each benchmark that can be plotted, and names the others. `runs` are the parts of
// one run, by hardware.
void write_plots(const std::vector<Run>& runs, const fs::path& folder);

}  // namespace pawl::flows
