// A model's forward pass, backward pass or whole training step, in high precision or in float8.
#include <pawl/benchmark.h>

#include <cmath>
#include <string>

#include "benchmarks/models/definitions.h"
#include "benchmarks/models/model_case.h"
#include "benchmarks/models/sqnr.h"
#include "benchmarks/support/parameters.h"
#include "graph/autograd.h"
#include "graph/float8_linear.h"
#include "graph/ops.h"
#include "kernels/models/data.h"

namespace pawl::benchmarks {
namespace {

using graph::Tensor;
using graph::Tensors;
using kernels::TrainingRecipe;
using Clock = std::chrono::steady_clock;

Tensor in_fp32(const Tensor& tensor) { return Tensor::from_values(tensor.shape(), tensor.values()); }

// The reference has the same numbers as the tested model, but holds and multiplies them in fp32.
enum class HeldIn { tested_dtype, fp32 };

// A model and its input. The input gets a gradient too, as it would inside a deeper network.
class TrainedModel {
 public:
  // A null `recipe` is the baseline.
  TrainedModel(const ModelCase& tested, const TrainingRecipe* recipe, HeldIn held_in) {
    const auto add_leaf = [&](const Tensor& values) {
      return leaves_.emplace_back(held_in == HeldIn::fp32 ? in_fp32(values) : values).set_requires_grad();
    };
    add_leaf(graph::seeded_input(*tested.model, tested.sizes, tested.dtype));
    const graph::Layer forward =
        graph::build_model(*tested.model, tested.sizes, [&](const graph::LinearSpec& spec) -> graph::Layer {
          return [recipe, weight = add_leaf(seeded_weight(spec, tested.dtype))](const Tensor& x) {
            return recipe != nullptr ? float8_linear(x, weight, *recipe) : linear(x, weight);
          };
        });
    function_ = [forward](const Tensors& x) { return Tensors{forward(x.front())}; };
  }

  void use_mode_of(const State& state) { function_ = in_mode(state, std::move(function_)); }

  [[nodiscard]] Tensor forward() const { return function_({leaves_.front()}).front(); }
  [[nodiscard]] Tensors backward(const Tensor& output, const Tensor& grad_output) const {
    return gradients(output, leaves_, grad_output);
  }

  // An optimiser changes the weights at every step, so no packed copy of them may outlast one.
  void mark_weights_changed() {
    for (Tensor& weight : std::span(leaves_).subspan(1)) keep(weight.mutable_data());
  }

 private:
  Tensors leaves_;  // The input, and then the weights.
  graph::Function function_;
};

// A plain sum's gradient is all ones, which float8 holds exactly. This one is random, and like a squared
// loss's it vanishes with the output, so an error that only moves a value across ReLU's kink stays small.
Tensor grad_output_for(const Tensor& output) {
  return output.alias() * Tensor::normal(output.shape(), kernels::kGradientSeed, output.dtype());
}

// The largest ‖expected − actual‖ / ‖expected‖, or NaN.
double worst_noise(const Tensors& expected, const Tensors& actual) {
  const graph::GradModeScope unrecorded(graph::GradMode::no_grad);
  const auto energy = [](const Tensor& x) -> double { return sum(x * x).item(); };
  double worst = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double noise = energy(expected[i] - in_fp32(actual[i]));
    const double ratio = noise == 0 ? 0 : std::sqrt(noise / energy(expected[i]));
    if (ratio > worst || std::isnan(ratio)) worst = ratio;
  }
  return worst;
}

// An upper bound: weights and activations, their gradients and their casts, and the reference's as well.
double memory_needed(const ModelCase& tested, bool autotuned) {
  const auto bytes = static_cast<double>(size_of(tested.dtype) + sizeof(float));
  return (tested.cost.weights + tested.cost.activations) * bytes * (autotuned ? 4 : 3);
}

void measure_training(State& state, const ModelCase& tested, const TrainingRecipe* recipe) {
  const bool times_forward = state.text("pass") != "backward";
  const bool times_backward = state.text("pass") != "forward";
  const bool compiled = state.text("mode") == "compiled";
  const bool autotuned = compiled && autotunes(state);
  state.require_memory(memory_needed(tested, autotuned));

  TrainedModel model(tested, recipe, HeldIn::tested_dtype);
  model.use_mode_of(state);
  Clock::time_point start = Clock::now();
  Tensor output = model.forward();
  std::chrono::duration<double> first_calls = Clock::now() - start;
  Tensor grad_output;
  Tensors grads;
  if (times_backward) {
    grad_output = grad_output_for(output);
    start = Clock::now();
    grads = model.backward(output, grad_output);
    first_calls += Clock::now() - start;
  }
  if (compiled) state.metric({"compile_time", first_calls.count(), "s"});

  const auto prepare = [&] {
    output = {};
    grads.clear();
    model.mark_weights_changed();
    if (!times_forward) output = model.forward();
    kernels::reset_peak();
  };
  const auto iteration = [&] {
    if (times_forward) output = model.forward();
    if (times_backward) grads = model.backward(output, grad_output);
  };
  if (autotuned) {
    // Not exact: timing picks among variants that use different amounts.
    prepare();
    iteration();
    state.metric({"peak_memory", static_cast<double>(kernels::peak_allocated_bytes()), "bytes"});
  } else {
    state.peak_memory(kernels::peak_allocated_bytes);
  }
  state.metric({.name = "weight_bytes",
                .value = tested.cost.weights * static_cast<double>(size_of(tested.dtype)),
                .unit = "bytes",
                .exact = true});
  state.flops(tested.cost.flops * ((times_forward ? 1 : 0) + (times_backward ? 2 : 0)));
  state.time_operators();
  state.check(
      [&] {
        const TrainedModel reference(tested, nullptr, HeldIn::fp32);
        const Tensor expected = reference.forward();
        const double noise = times_backward
                                 ? worst_noise(reference.backward(expected, in_fp32(grad_output)), grads)
                                 : worst_noise({expected}, {output});
        report_sqnr(state, "sqnr", noise, kFp32Rounding);
        return noise;
      },
      noise_ratio_at(training_floor(recipe, times_backward)));
  state.measure(prepare, iteration);
}

void run_training(State& state) {
  const ModelCase tested = model_case_of(state);
  measure_training(state, tested, training_recipe_of(state));
}

[[maybe_unused]] const bool kAdded = add_model_training({"cpu", run_training});

}  // namespace
}  // namespace pawl::benchmarks
