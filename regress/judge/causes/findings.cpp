#include "regress/judge/causes/findings.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "core/results/units.h"

namespace pawl::judge {
namespace {

std::string from_to(double base, double head, const char* unit) {
  return fmt::format("{} to {}", format_value(std::round(base), unit), format_value(std::round(head), unit));
}

}  // namespace

std::string simulation_finding(const Simulation& base, const Simulation& head, double change) {
  // The simulation is rough, so a count explains the time if it accounts for this share of the change.
  constexpr double kLeastShare = 1.0 / 3;
  const double counted = head.instructions / base.instructions - 1;
  if (std::log1p(counted) / std::log1p(change) >= kLeastShare)
    return fmt::format("Instructions {}.", format_change(counted));
  const double lost = change * (base.instructions + base.cycles_of_misses + base.cycles_of_mispredictions);
  const double by_misses = (head.cycles_of_misses - base.cycles_of_misses) / lost;
  const double by_mispredictions = (head.cycles_of_mispredictions - base.cycles_of_mispredictions) / lost;
  const std::string start = fmt::format("Instructions ({}) do not explain it", format_change(counted));
  if (std::max(by_misses, by_mispredictions) < kLeastShare)
    return start + ", and neither do simulated cache misses or mispredictions.";
  return by_misses > by_mispredictions
             ? fmt::format("{}, but simulated cache misses do: {} a call.", start,
                           from_to(base.misses, head.misses, "count"))
             : fmt::format("{}, but simulated branch mispredictions do: {} a call.", start,
                           from_to(base.mispredictions, head.mispredictions, "count"));
}

std::optional<std::string> heap_finding(const Allocations& base, const Allocations& head,
                                        const std::string& function) {
  constexpr double kLeastRise = 1.02;
  if (head.count <= kLeastRise * base.count && head.peak_bytes <= kLeastRise * base.peak_bytes)
    return std::nullopt;
  return fmt::format("Allocations {} a call, and peak heap {}{}.", from_to(base.count, head.count, "count"),
                     from_to(base.peak_bytes, head.peak_bytes, "bytes"),
                     function.empty() ? "" : fmt::format(", mostly in `{}`", function));
}

}  // namespace pawl::judge
