// Runs a benchmark under the probe, which pawl has preloaded to record call stacks and allocations.
#pragma once

#include <pawl/benchmark.h>

namespace pawl::sdk::detail {

// Samples iterations for about `length`, and then, `with_heap`, records the allocations of one more.
void probe(const Body& body, std::chrono::duration<double> length, bool with_heap);

}  // namespace pawl::sdk::detail
