// What the model benchmarks mean on every device: their parameters, cases and floors.
#pragma once

#include <pawl/benchmark.h>

#include "kernels/quant/recipe_name.h"
#include "kernels/training/recipe.h"

namespace pawl::benchmarks {

// A grid of a model in bf16, for every recipe. Only a short grid also has eager cases.
struct ModelShapes {
  const char* model;
  std::vector<Value> shapes;
  bool is_short = false;
};

struct ModelWorker {
  const char* device;
  void (*run)(State&);
  std::vector<ModelShapes> more_shapes = {};  // These add to the shapes that every device has.
  bool has_sparsity = true;
};

// These functions return true, to initialise a constant. A case that throws UnsupportedRecipe or
// UnsupportedModel is skipped with the reason, and so is a case whose model needs PyTorch.
bool add_model_inference(const ModelWorker& worker);
bool add_model_training(const ModelWorker& worker);

// Returns null for the baseline. Throws UnsupportedRecipe.
const kernels::TrainingRecipe* training_recipe_of(const State& state);
double training_floor(const kernels::TrainingRecipe* recipe, bool of_gradients);

}  // namespace pawl::benchmarks
