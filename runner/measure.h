// Measuring one case, or running one command. A failure becomes a status and a reason.
#pragma once

#include <optional>

#include "runner/filter.h"
#include "runner/head_start.h"
#include "runner/plan.h"

namespace pawl {

// In a fresh process, so that no case inherits another's heap, caches or crash. `accuracy_bound`
// replaces the benchmark's own. A counted case's profile is kept in `profile_folder`. `process` is
// the case's, if that has been started already.
[[nodiscard]] CaseResult measure_case(const PlannedCase& planned, std::optional<double> accuracy_bound,
                                      const std::optional<fs::path>& profile_folder = std::nullopt,
                                      std::unique_ptr<CaseProcess> process = nullptr);

struct CommandRun {
  Run run;
  std::size_t failed_programs = 0;  // As InnerExits::failures.
};

// The command's results and toolchain. If it fails, a case named after it says why.
[[nodiscard]] CommandRun run_command(const PlannedCommand& planned, std::optional<double> accuracy_bound,
                                     const std::optional<fs::path>& profile_folder = std::nullopt,
                                     const std::string& filter = kEveryCase);
// Whether a file in a `profile_folder` has a name that these two give.
[[nodiscard]] bool is_profile_name(const std::string& name);

// The wall time of the whole command, whose output is not read. Throws CaseEnded.
[[nodiscard]] Seconds time_command(const PlannedCommand& planned);

}  // namespace pawl
