// Orders a program's ops into steps, each one kernel, and finds how long each buffer is needed.
#pragma once

#include "graph/trace.h"

namespace pawl::graph {

struct Step {
  std::vector<ValueId> ops;  // Only a fused element-wise chain has several ops.
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::vector<ValueId> released;  // Intermediate values that no later step reads.
};

struct Schedule {
  std::vector<Step> steps;
  std::vector<ValueId> computed;  // Every value that is needed and not passed in, views too, in order.
  std::vector<ValueId> base;      // For each value, the one that owns its memory: itself, unless a view.
  std::vector<bool> returned;     // For each value, whether its memory outlives the call.
};

// With fusion, connected element-wise ops of one shape share a step.
enum class Fusion { off, on };

Schedule make_schedule(const Program& program, Fusion fusion);

}  // namespace pawl::graph
