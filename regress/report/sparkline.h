// A series as one line of text, such as ▂▂▁▂▇█.
#pragma once

#include <string>
#include <vector>

namespace pawl::report {

// A bar for each finite value; a long series has the median of several in each bar but the last. The
// scale spans at least `tolerance` to either side, so that a move within it does not look like a cliff.
// Empty for fewer than two values.
[[nodiscard]] std::string sparkline(std::vector<double> values, const std::string& metric, double tolerance);

}  // namespace pawl::report
