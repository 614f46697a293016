// Asking a warm worker for profiles. One that cannot give them costs a warning, and not the case.
#pragma once

#include "core/results/operator_times.h"
#include "runner/measure/worker.h"
#include "runner/plan/plan.h"

namespace pawl::runner {

// Each takes about how long an iteration is, which decides how many are profiled.
[[nodiscard]] OperatorTimes time_operators(Worker& worker, const CaseId& id, Seconds iteration);
// Writes the files that the case asks for. False if the worker gave no profile.
bool write_profiles(Worker& worker, const PlannedCase& planned, Seconds iteration);

// Gives every case what the flags ask for, besides what its suite does.
void request_profiles(const ProfileRequest& flags, Plan& plan);
// After the plan has run: says where its profiles are.
void announce_profiles(const Plan& plan);

}  // namespace pawl::runner
