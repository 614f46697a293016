// What the model benchmarks mean on every device: their parameters, cases and floors.
#pragma once

#include <pawl/benchmark.h>

#include "kernels/quant/recipe_name.h"
#include "kernels/training/recipe.h"

namespace pawl::benchmarks {

// A grid of a model in bf16, for every recipe. A long one is compiled.
struct ModelShapes {
  const char* model;
  std::vector<Value> shapes;
  bool is_short = false;
};

struct ModelWorker {
  const char* device;
  void (*run)(State&);
  std::vector<ModelShapes> more_shapes = {};  // Beyond those that every device has.
  bool has_sparsity = true;
};

// Both return true. A case that throws UnsupportedRecipe or UnsupportedModel is skipped with the reason, and
// so is one whose model needs PyTorch.
bool add_model_inference(const ModelWorker& worker);
bool add_model_training(const ModelWorker& worker);

// Null for the baseline. Throws UnsupportedRecipe.
const kernels::TrainingRecipe* training_recipe_of(const State& state);
double training_floor(const kernels::TrainingRecipe* recipe, bool of_gradients);

}  // namespace pawl::benchmarks
