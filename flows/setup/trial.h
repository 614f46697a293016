// Tries what `pawl init` has found, in a fresh copy as a pull request's job would.
#pragma once

#include <vector>

#include "flows/setup/detectors.h"

namespace pawl::flows::setup {

// Builds the project that pawl.yml describes, and returns the built programs that use Google Benchmark.
[[nodiscard]] std::vector<fs::path> built_benchmark_programs();

// Says how many cases there are and how long a pull request will take, or warns of what went wrong.
void try_project();

}  // namespace pawl::flows::setup
