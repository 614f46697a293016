// A linear layer that trains in float8, as torchao's Float8Linear does.
#pragma once

#include "graph/tensor.h"
#include "kernels/training/recipe.h"

namespace pawl::graph {

// Returns x weightᵀ, for x of (rows, inputs) and weight of (outputs, inputs). The operands, the result and
// the gradients stay in high precision: each product casts its own operands.
Tensor float8_linear(const Tensor& x, const Tensor& weight, const kernels::TrainingRecipe& recipe);

}  // namespace pawl::graph
