// From the costs of source lines to a bounded list of functions.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "core/io/files.h"
#include "core/results/run.h"

namespace pawl::overhead {

// What the listed functions leave of the count is the cost of the others.
inline constexpr std::size_t kMostListedFunctions = 100;

// Self costs, under the profile's own names. Inlined code keeps its file, and is its caller's cost.
using LineCosts = std::map<std::pair<std::string, int>, std::uint64_t>;     // By file and line.
using ProfileFunction = std::tuple<std::string, std::string, std::string>;  // Name, file and object.
using SelfCosts = std::map<ProfileFunction, LineCosts>;

// The costliest first. Each is placed at its costliest line in the project; failing that, in its
// own file; and with no debug information, in its library or program.
[[nodiscard]] std::vector<FunctionCost> costliest_functions(const SelfCosts& costs, const fs::path& root);

}  // namespace pawl::overhead
