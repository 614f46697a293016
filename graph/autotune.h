// Chooses among an op's kernels by timing them.
#pragma once

#include <chrono>

#include "graph/op.h"

namespace pawl::graph {

struct VariantTime {
  std::size_t variant = 0;  // An index into Op::variants.
  std::chrono::nanoseconds time{};
};

struct Tuning {
  const Op* op = nullptr;
  std::vector<VariantTime> times;  // The first is the fastest, and the one that runs.
};

// Returns the best time of each variant that applies, on made-up operands, fastest first. Packing is not
// timed. If only one variant applies, nothing is timed and the result is empty.
std::vector<VariantTime> time_variants(const Op& op, KernelRequest request);

}  // namespace pawl::graph
