// The flags by which `detect` and `backtest` choose their series.
#pragma once

#include <vector>

#include "cli/subcommand.h"
#include "flows/history/detect.h"

namespace pawl::cli {

// These, the hardware filter and the report's.
[[nodiscard]] Options series_options();
[[nodiscard]] std::vector<flows::Series> series_from(const Arguments& arguments);

}  // namespace pawl::cli
