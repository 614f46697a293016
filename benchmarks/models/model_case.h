// What a case of a model benchmark asks for.
#pragma once

#include <pawl/benchmark.h>

#include "graph/models/model.h"

namespace pawl::benchmarks {

struct ModelCase {
  const graph::Model* model = nullptr;
  graph::ModelSizes sizes;
  kernels::DType dtype = kernels::DType::bf16;
  graph::ModelCost cost;
};

// Skips the case if this worker lacks its device or model. A shape that the model cannot take is skipped
// here too, or by way of kernels::UnsupportedModel.
ModelCase model_case_of(State& state);

}  // namespace pawl::benchmarks
