// Runs the networks of kernels/models/network.h on the tensor runtime.
#pragma once

#include "graph/models/model.h"
#include "kernels/models/network.h"

namespace pawl::graph {

// Returns the model that computes the steps of `definition` with the ops of graph/ops.h.
Model network_model(const kernels::NetworkDefinition& definition);

}  // namespace pawl::graph
