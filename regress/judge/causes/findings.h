// Words what else was measured of a case whose time has moved.
#pragma once

#include <optional>
#include <string>

namespace pawl::judge {

// What callgrind counts and simulates in one call.
struct Simulation {
  double instructions = 0;
  double misses = 0;
  double cycles_of_misses = 0;
  double mispredictions = 0;
  double cycles_of_mispredictions = 0;
};

// Says whether instructions, cache misses or mispredictions explain the time's `change`.
[[nodiscard]] std::string simulation_finding(const Simulation& base, const Simulation& head, double change);

struct Allocations {
  double count = 0;
  double peak_bytes = 0;
};

// Returns nothing unless the head allocates more. `function` is the one that does, if that is known.
[[nodiscard]] std::optional<std::string> heap_finding(const Allocations& base, const Allocations& head,
                                                      const std::string& function);

}  // namespace pawl::judge
