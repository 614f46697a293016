// Counts what the runtime has done on this thread, for tests and profiles.
#pragma once

#include <cstdint>

namespace pawl::graph {

struct Counters {
  std::uint64_t eager_ops = 0;       // Ops dispatched one by one.
  std::uint64_t traces = 0;          // Functions traced: first calls, and guard misses.
  std::uint64_t plans = 0;           // Traced programs laid out for new sizes or strides.
  std::uint64_t kernels_run = 0;     // A fused chain is one kernel.
  std::uint64_t allocations = 0;     // Buffers taken from the allocator.
  std::uint64_t weights_packed = 0;  // Constants rewritten in a kernel's own layout.
  std::uint64_t bytes_replaced = 0;  // The unpacked size of those constants, without autotuning's trials.
  std::uint64_t variants_timed = 0;  // Kernels tried by autotuning.
};

// Assign {} to reset the counters.
inline Counters& counters() {
  thread_local Counters counters;
  return counters;
}

}  // namespace pawl::graph
