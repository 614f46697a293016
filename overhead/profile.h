// Reads callgrind's profile format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/io/files.h"
#include "core/results/run.h"
#include "overhead/functions.h"

namespace pawl::overhead {

// Returns the metric `instructions`: the sum of the profile's self costs, with its costliest functions and
// stacks. Functions whose names match a glob of `left_out` do not count. Files below `root`, the checkout,
// are named from there. Throws InputError if the profile is malformed.
[[nodiscard]] Metric read_instructions(std::string_view profile, const std::string& source_name,
                                       const fs::path& root, const std::vector<std::string>& left_out = {});

// Returns the costs of each of the `events`, such as "Ir". There must be at least one. Throws InputError.
[[nodiscard]] std::vector<SelfCosts> read_self_costs(std::string_view profile,
                                                     const std::vector<std::string>& events);

}  // namespace pawl::overhead
