// Asks a warm worker for profiles. A worker that cannot give them causes a warning, and the case still
// counts.
#pragma once

#include "core/results/operator_times.h"
#include "runner/measure/worker.h"
#include "runner/plan/plan.h"

namespace pawl::runner {

// In these two, `iteration` is about how long an iteration takes, which decides how many are profiled.
[[nodiscard]] OperatorTimes time_operators(Worker& worker, const CaseId& id, Seconds iteration);
// Writes the files that the case asks for. Returns false if the worker gave no profile.
bool write_profiles(Worker& worker, const PlannedCase& planned, Seconds iteration);

// Gives every case the profiles that the flags ask for, besides those that its suite asks for.
void request_profiles(const ProfileRequest& flags, Plan& plan);
// Says where the profiles are, once the plan has run.
void announce_profiles(const Plan& plan);

}  // namespace pawl::runner
