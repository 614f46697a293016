// Counts a benchmark's instructions under callgrind.
#pragma once

#include <pawl/benchmark.h>

namespace pawl::sdk::detail {

// Warms up, then has callgrind count so many iterations, with all threads, and write them as a profile.
void count_iterations(const Body& body, std::uint64_t iterations);

}  // namespace pawl::sdk::detail
