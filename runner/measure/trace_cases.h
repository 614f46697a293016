// Finding out what code the cases of one worker run.
#pragma once

#include <vector>

#include "overhead/trace.h"
#include "runner/plan/plan.h"

namespace pawl::runner {

// All of the cases have one catalog. Those that cannot be traced, for whatever cause, are left out.
[[nodiscard]] overhead::Traces trace_cases(const std::vector<const PlannedCase*>& cases,
                                           const overhead::TraceRequest& request);

}  // namespace pawl::runner
