// Adds the costs of source lines up to a bounded list of functions.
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

// The cost of the functions that are not listed is the rest of the count.
inline constexpr std::size_t kMostListedFunctions = 100;

// These types hold self costs under the profile's own names. Inlined code keeps its file, and counts as its
// caller's cost.
using LineCosts = std::map<std::pair<std::string, int>, std::uint64_t>;     // By file and line.
using ProfileFunction = std::tuple<std::string, std::string, std::string>;  // Name, file and object.
using SelfCosts = std::map<ProfileFunction, LineCosts>;

// Returns the functions, the costliest first. Each is placed at its costliest line in the project, or else in
// its own file. With no debug information, its place is its library or program.
[[nodiscard]] std::vector<FunctionCost> costliest_functions(const SelfCosts& costs, const fs::path& root);

}  // namespace pawl::overhead
