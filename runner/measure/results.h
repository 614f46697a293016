// What workers, commands and adapters do alike with a result.
#pragma once

#include <optional>
#include <string>

#include "core/io/files.h"
#include "core/results/run.h"

namespace pawl::runner {

// Makes the case inaccurate if its error is past its bound, which `bound` replaces.
void check_accuracy(CaseResult& result, std::optional<double> bound, double multiplier);

[[nodiscard]] CaseResult skipped(const CaseResult& result, const std::string& reason);

// The name of the file that keeps a counted case's profile.
[[nodiscard]] std::string profile_name(const CaseId& id);
[[nodiscard]] bool is_profile_name(const std::string& name);

// Returns the count of one iteration, from a profile of `iterations`. Throws CaseEnded if the profile is
// empty.
[[nodiscard]] Metric instructions_per_iteration(const std::string& profile, double iterations,
                                                const fs::path& root,
                                                const std::vector<std::string>& left_out = {});

// Returns how many iterations to count after a first one of that cost, so that a cost on one call in many is
// seen.
[[nodiscard]] int iterations_to_count(double instructions);

}  // namespace pawl::runner
