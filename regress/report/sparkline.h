// A series as one line of text, such as ▂▂▁▂▇█.
#pragma once

#include <string>
#include <vector>

namespace pawl::report {

// Each finite value gets a bar. In a long series, each bar but the last is the median of several values.
// The scale spans at least `tolerance` to either side, so that a move within it does not look like a cliff.
// Fewer than two values give an empty line.
[[nodiscard]] std::string sparkline(std::vector<double> values, const std::string& unit, double tolerance);

}  // namespace pawl::report
