// Runs a benchmark under the probe, which pawl has preloaded to record call stacks and allocations.
#pragma once

#include <pawl/benchmark.h>

namespace pawl::sdk::detail {

// Samples the time of so many iterations, and then, `with_heap`, records the allocations of one more.
void probe(const Body& body, std::uint64_t iterations, bool with_heap);

}  // namespace pawl::sdk::detail
