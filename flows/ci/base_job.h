// Whether the base's own job failed, which makes the change that mends it a repair.
#pragma once

#include <string>
#include <vector>

#include "flows/project/optional_store.h"

namespace pawl::flows {

// Stores, as a run that is no baseline, that the checkout's commit could not be built or listed.
void record_build_failure(const Project& project, OptionalStore& store, const std::string& error);

// Asks the store for that failure, and else GitHub for the commit's status. `stored` are the base's runs.
[[nodiscard]] bool failed_in_own_job(const Project& project, OptionalStore& store, const std::string& commit,
                                     const std::vector<Run>& stored, const CaseResult& failure);

}  // namespace pawl::flows
