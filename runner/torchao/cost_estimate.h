// Estimates how long a model file's cases will take, before any of them runs.
#pragma once

#include "runner/plan/plan.h"

namespace pawl::runner {

// Throws InputError, with the size, if a model file's cases on the processor would outlast its time limit.
// Tells the estimate of a long run, and warns of cases that would outlast their timeout.
void check_model_workload(const Plan& plan, const Hardware& hardware);

}  // namespace pawl::runner
