// torchao's benchmark models. A model asks a factory for its linear layers, so that one definition
// serves every recipe, in inference and in training.
//
//   const Model& model = find_model("ln_linear_gelu");
//   const Layer forward = build_model(model, sizes, [&](const LinearSpec& spec) -> Layer {
//     return [weight = seeded_weight(spec, DType::bf16)](const Tensor& x) { return linear(x, weight); };
//   });
//   const Tensor y = forward(seeded_input(model, sizes, DType::bf16));
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "graph/tensor.h"

namespace pawl::graph {

struct ModelSizes {
  std::int64_t m = 0;
  std::int64_t k = 0;
  std::int64_t n = 0;
};

using Layer = std::function<Tensor(const Tensor&)>;

// A model calls this for each new linear layer, from (..., inputs) to (..., outputs), with no bias.
using NewLinear = std::function<Layer(std::int64_t inputs, std::int64_t outputs)>;

// A network of kernels/models/network.cpp, or a line of models.def.
struct Model {
  std::string_view name;
  std::int64_t tokens = 0;  // The input is (M, tokens, K), or (M, K) if this is 0.
  // Throws Error or kernels::UnsupportedModel for sizes that the model cannot take.
  std::function<Layer(const ModelSizes& sizes, const NewLinear& new_linear)> build;
};

std::span<const Model> all_models();
// Throws Error, with the names that exist.
const Model& find_model(std::string_view name);

struct LinearSpec {
  std::size_t index = 0;  // Counts a model's linear layers from 0, in the order that it makes them.
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;
};

// Makes a layer from (rows, inputs) to (rows, outputs). The layer is only ever given matrices.
using LinearFactory = std::function<Layer(const LinearSpec& spec)>;

// `factory` is not used after this returns.
Layer build_model(const Model& model, const ModelSizes& sizes, const LinearFactory& factory);

// Any engine can repeat these numbers from kernels/random.cpp, and the manual has the steps.
// The input is fill_normal() with seed 0. A weight is (outputs, inputs), and is fill_uniform() with
// seed index + 1 between -b and b, where b = float(1 / sqrt(inputs)) as in torch.nn.Linear.
Tensor seeded_input(const Model& model, const ModelSizes& sizes, DType dtype);
Tensor seeded_weight(const LinearSpec& spec, DType dtype);

// What one forward pass takes. The counts are doubles, so that absurd sizes do not wrap around.
struct ModelCost {
  std::vector<LinearSpec> layers;
  double flops = 0;  // Only matrix products are counted.
  double weights = 0;
  double largest_weight = 0;
  double activations = 0;  // The elements of the input and of every value computed from it.
};

// Allocates no tensor. Throws as Model::build does.
ModelCost model_cost(const Model& model, const ModelSizes& sizes);

}  // namespace pawl::graph
