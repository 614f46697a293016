// Tells whether the base's own job failed. A change that mends such a base is a repair, and may pass.
#pragma once

#include <string>
#include <vector>

#include "flows/project/optional_store.h"

namespace pawl::flows {

// Records that the checkout's commit could not be built or listed. The stored run is dirty, so it is never a
// baseline.
void record_build_failure(const Project& project, OptionalStore& store, const std::string& error);

// Whether the job of `commit` had `failure` too. The store is asked first, and GitHub's commit status if the
// store has no run. `stored` are the base's runs.
[[nodiscard]] bool failed_in_own_job(const Project& project, OptionalStore& store, const std::string& commit,
                                     const std::vector<Run>& stored, const CaseResult& failure);

}  // namespace pawl::flows
