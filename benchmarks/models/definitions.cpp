#include "benchmarks/models/definitions.h"

#include "benchmarks/support/parameters.h"
#include "kernels/models/network.h"
#include "kernels/quant/linear.h"

namespace pawl::benchmarks {
namespace {

// This floor, in dB, is above anything that float8 reaches, so that a stray cast fails.
constexpr double kHighPrecisionFloor = 35;

Axis modes() { return {"mode", {"eager", "compiled"}}; }

std::vector<Value> known_models() {
  std::vector<Value> names;
  for (const kernels::NetworkDefinition& definition : kernels::network_definitions())
    names.emplace_back(definition.name);
#define PAWL_MODEL(name, tokens, function) names.emplace_back(name);
#include "graph/models/models.def"
#undef PAWL_MODEL
  // Naming a model that needs PyTorch is no mistake: its case is skipped.
  names.emplace_back("hf:*");
  names.emplace_back("*.py*");
  return names;
}

void run_or_skip(State& state, void (*run)(State&)) {
  const std::string& model = state.text("model");
  if (model.starts_with("hf:") || model.find(".py") != std::string::npos)
    state.skip("the model '" + model + "' needs PyTorch; use the torch engine");
  try {
    run(state);
  } catch (const kernels::UnsupportedRecipe& reason) {
    state.skip(reason.what());
  } catch (const kernels::UnsupportedModel& reason) {
    state.skip(reason.what());
  }
}

Benchmark add_model_benchmark(std::string name, const ModelWorker& worker) {
  return with_compile_mode(
      add_benchmark(std::move(name), [run = worker.run](State& state) { run_or_skip(state, run); })
          .tag("model")
          .choices("dtype", every_dtype().values)
          .choices("mode", modes().values)
          .choices("model", known_models())
          .option("sparsity", "none")
          .baseline("recipe", "baseline"));
}

void add_cases(Benchmark& benchmark, const ModelWorker& worker, std::vector<ModelShapes> all,
               const Grid& axes) {
  all.insert(all.end(), worker.more_shapes.begin(), worker.more_shapes.end());
  for (const auto& [model, shapes, is_short] : all) {
    Grid grid{{"device", {worker.device}},
              {"dtype", {"bf16"}},
              {"model", {model}},
              {"shape", shapes},
              is_short ? modes() : Axis{"mode", {"compiled"}}};
    grid.insert(grid.end(), axes.begin(), axes.end());
    benchmark.grid(grid, {is_short ? "short" : "long"});
  }
}

}  // namespace

bool add_model_inference(const ModelWorker& worker) {
  Benchmark benchmark = add_model_benchmark("model_inference", worker).baseline("sparsity", "none");
  for (const kernels::RecipeName& recipe : kernels::recipe_names()) {
    if (recipe.sparsity != "none" && !worker.has_sparsity) continue;
    add_cases(benchmark, worker,
              {{.model = "linear", .shapes = {"16x1024x1024"}, .is_short = true},
               // One token from weights beyond the cache, and then a prompt, where arithmetic is the limit.
               {"linear", {"1x8192x8192", "512x4096x4096"}},
               {"ln_linear_gelu", {"128x1024x4096"}},
               {"transformer_block", {"4x1024x1024"}}},
              {{"recipe", {recipe.quantization}}, {"sparsity", {recipe.sparsity}}});
  }
  return true;
}

bool add_model_training(const ModelWorker& worker) {
  const Axis passes{"pass", {"forward", "backward", "step"}};
  Axis recipes{"recipe", {"baseline"}};
  for (const auto& recipe : kernels::training_recipes()) recipes.values.emplace_back(recipe.name);
  Benchmark benchmark = add_model_benchmark("model_training", worker)
                            .choices("pass", passes.values)
                            .option("scaling_granularity", "tensorwise")
                            .option("scaling_type_input", "dynamic")
                            .option("scaling_type_weight", "dynamic")
                            .option("scaling_type_grad_output", "dynamic")
                            // This option concerns a GPU's tensor cores. A CPU always sums in fp32.
                            .option("use_fast_accum", true)
                            .choices("use_fast_accum", {true, false});
  add_cases(benchmark, worker,
            {{.model = "linear", .shapes = {"256x256x256"}, .is_short = true},
             {"linear", {"2048x4096x1024"}},
             {"transformer_block", {"16x512x512"}}},
            {recipes, passes});
  return true;
}

const kernels::TrainingRecipe* training_recipe_of(const State& state) {
  if (state.text("sparsity") != "none") {
    throw kernels::UnsupportedRecipe("training has no sparse recipes; use sparsity=none");
  }
  return kernels::find_training_recipe({state.text("recipe"), state.text("scaling_granularity"),
                                        state.text("scaling_type_input"), state.text("scaling_type_weight"),
                                        state.text("scaling_type_grad_output")});
}

double training_floor(const kernels::TrainingRecipe* recipe, bool of_gradients) {
  if (recipe == nullptr || !recipe->output) return kHighPrecisionFloor;
  return of_gradients ? kernels::kFloat8GradientFloor : kernels::kFloat8OutputFloor;
}

}  // namespace pawl::benchmarks
