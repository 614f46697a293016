// What a metric's name and unit say about how to judge it.
#pragma once

#include <optional>
#include <string>

#include "core/results/run.h"

namespace pawl::judge {

inline constexpr const char* kCompileTime = "compile_time";

// Returns true for bandwidth, FLOP/s, items per second, speedups and CPU time, which add little to the time
// beside them.
[[nodiscard]] bool is_derived_from_time(const std::string& name, const Metric& metric);

[[nodiscard]] bool is_exact(const std::string& name, const Metric& metric);

// Returns whether the metric depends on how fast the machine happened to be.
[[nodiscard]] bool is_timing(const std::string& name, const Metric& metric);

// Resident size moves with the allocator and the kernel; only an allocator's own count is exact.
[[nodiscard]] bool is_resident_size(const std::string& name, const Metric& metric);

// Returns the direction that the metric states, or else what its unit or name implies.
[[nodiscard]] std::optional<Better> direction_of(const std::string& name, const Metric& metric);

}  // namespace pawl::judge
