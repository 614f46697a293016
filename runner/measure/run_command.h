// Runs a `command:` or a `program:`. A failure becomes a case that is named after the entry.
#pragma once

#include <optional>
#include <string>

#include "runner/measure/launch.h"
#include "runner/plan/plan.h"

namespace pawl::runner {

// Prepares one run of a command that is not counted. A `program:` gives one case, with its wall time.
[[nodiscard]] Launch launch_of(const PlannedCommand& planned, std::optional<double> accuracy_bound,
                               const std::string& filter);

// Returns the command's results and toolchain. A `program:` is run for its `max_time`, and at least three
// times.
[[nodiscard]] CommandRun run_command(const PlannedCommand& planned, std::optional<double> accuracy_bound,
                                     const std::optional<fs::path>& profile_folder,
                                     const std::string& filter);

}  // namespace pawl::runner
