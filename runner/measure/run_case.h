// Measures one case. A failure becomes a status and a reason.
#pragma once

#include <optional>

#include "runner/measure/callgrind_prefetch.h"
#include "runner/measure/filter.h"
#include "runner/plan/plan.h"

namespace pawl::runner {

// Runs the case in a fresh process, so that no case inherits another's heap, caches or crash.
// `accuracy_bound` replaces the benchmark's own. A counted case's profile is kept in `profile_folder`.
// `process` is given if the case's process has been started already.
[[nodiscard]] CaseResult run_case(const PlannedCase& planned, std::optional<double> accuracy_bound,
                                  const std::optional<fs::path>& profile_folder = std::nullopt,
                                  std::unique_ptr<CaseProcess> process = nullptr);

}  // namespace pawl::runner
