// Turns callgrind's graph of calls into stacks.
#pragma once

#include "core/results/stacks.h"
#include "overhead/functions.h"

namespace pawl::overhead {

// The whole cost of the calls to each callee, by the caller and by the line that calls.
using CallCosts = std::map<ProfileFunction, std::map<ProfileFunction, LineCosts>>;

// Callgrind does not say for which caller a function made its own calls, so they are shared among its callers
// by cost. Files below `root` are named from there.
[[nodiscard]] Stacks stacks_of(const SelfCosts& self_costs, const CallCosts& calls, const fs::path& root);

}  // namespace pawl::overhead
