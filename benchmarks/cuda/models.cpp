// model_inference and model_training on the GPU.
#include <pawl/cuda.h>

#include "benchmarks/models/definitions.h"
#include "benchmarks/models/sqnr.h"
#include "benchmarks/support/parameters.h"
#include "kernels/cuda/graph.h"
#include "kernels/cuda/models/accuracy.h"
#include "kernels/reference/network.h"

namespace pawl::benchmarks {
namespace {

using namespace kernels::cuda;
using kernels::Network;

// A case's model on its GPU, and how it is measured.
class ModelRun {
 public:
  // `copies` bounds the memory needed, in fp32 copies of every weight and value.
  ModelRun(State& state, const ModelOptions& options, double copies)
      : state_(state), gpu_(state), model_(make_model(options, copies)) {}

  [[nodiscard]] Model& model() { return *model_; }

  // `timed` is made of the model's passes. Its `flops` are so many times a forward pass's.
  void measure(const std::function<void()>& timed, double passes, const std::function<double()>& noise,
               double floor) {
    const bool compiled = state_.text("mode") == "compiled";
    const bool replays = compiled && state_.text("compile_mode") != "max-autotune-no-cudagraphs";
    const auto start = std::chrono::steady_clock::now();
    if (compiled && autotunes(state_)) model_->autotune();
    std::function<void()> iteration = timed;
    iteration();  // Loads the kernels, which a capture must not have to do.
    if (replays) iteration = [graph = Graph(stream_, timed)] { graph.replay(); };
    synchronize(stream_);
    const std::chrono::duration<double> compiling = std::chrono::steady_clock::now() - start;
    if (compiled) state_.metric({"compile_time", compiling.count(), "s"});

    state_.metric({.name = "weight_bytes",
                   .value = static_cast<double>(model_->weight_bytes()),
                   .unit = "bytes",
                   .exact = true});
    state_.flops(passes * model_->network().flops());
    // A pass allocates nothing, so this is its peak.
    state_.peak_memory([bytes = allocated_device_bytes()] { return bytes; });
    state_.check(noise, noise_ratio_at(floor));
    // What is checked must come from the iteration that is measured.
    model_->spoil_results();
    gpu_.measure(stream_, iteration, {.hide_launch = replays});
  }

 private:
  std::unique_ptr<Model> make_model(const ModelOptions& options, double copies) {
    const std::vector<std::int64_t> shape = state_.shape("shape", 3);
    const Network network = kernels::find_network(state_.text("model"), shape[0], shape[1], shape[2]);
    const double bytes = copies * sizeof(float) * (network.weights() + network.activations());
    gpu_.require_memory(bytes + 2.0 * workspace_bytes(gpu_.properties().compute_capability));
    state_.require_memory(bytes);
    try {
      return std::make_unique<Model>(stream_, network, options);
    } catch (const UnsupportedMatmul& reason) {
      state_.skip(reason.what());
    }
  }

  State& state_;
  CudaDevice gpu_;
  Stream stream_;
  std::unique_ptr<Model> model_;
};

void run_inference(State& state) {
  const kernels::RecipeName& recipe = kernels::parse_recipe(state.text("recipe"), state.text("sparsity"));
  ModelRun run(state, {dtype_of(state), inference_layers(recipe)}, 2.5);
  Model& model = run.model();
  const auto noise = [&] {
    const double of_model = output_noise(model);
    report_sqnr(state, "sqnr", of_model);
    return kernels::worse(of_model, layer_noise(model));
  };
  run.measure([&] { model.forward(); }, 1, noise, recipe.sqnr_floor);
}

void run_training(State& state) {
  const kernels::TrainingRecipe* recipe = training_recipe_of(state);
  const bool forward = state.text("pass") != "backward";
  const bool backward = state.text("pass") != "forward";
  const LinearMaker layers = training_layers({recipe, state.flag("use_fast_accum"), backward});
  ModelRun run(state, {dtype_of(state), layers, backward ? Passes::both : Passes::forward},
               backward ? 5 : 2.5);
  Model& model = run.model();
  if (backward) {
    model.forward();
    seed_grad_output(model);
  }
  const auto iteration = [&] {
    if (forward) model.forward();
    if (backward) model.backward();
  };
  const auto noise = [&] {
    const double ratio = backward ? gradient_noise(model) : output_noise(model);
    report_sqnr(state, "sqnr", ratio, kFp32Rounding);
    return ratio;
  };
  run.measure(iteration, (forward ? 1 : 0) + (backward ? 2 : 0), noise, training_floor(recipe, backward));
}

// The further shapes are large enough to fill a GPU.
[[maybe_unused]] const bool kAdded =
    add_model_inference(
        {"cuda",
         run_inference,
         {{"linear", {"16x8192x8192", "4096x8192x8192"}}, {"transformer_block", {"256x4096x4096"}}},
         /*has_sparsity=*/false}) &&
    add_model_training({"cuda", run_training, {{"linear", {"16384x8192x8192"}}}});

}  // namespace
}  // namespace pawl::benchmarks
