// Finds out what code the cases of one worker run.
#pragma once

#include <vector>

#include "overhead/trace.h"
#include "runner/plan/plan.h"

namespace pawl::runner {

// All of the cases must have one catalog. A case that cannot be traced, for whatever cause, is left out.
[[nodiscard]] overhead::Traces trace_cases(const std::vector<const PlannedCase*>& cases,
                                           const overhead::TraceRequest& request);

}  // namespace pawl::runner
