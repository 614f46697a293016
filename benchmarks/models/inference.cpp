// A model's forward pass under a recipe: its speed, memory and accuracy.
#include <pawl/benchmark.h>

#include <cmath>
#include <string>

#include "benchmarks/models/accuracy.h"
#include "benchmarks/models/definitions.h"
#include "benchmarks/models/sqnr.h"
#include "benchmarks/support/parameters.h"
#include "graph/autograd.h"
#include "graph/counters.h"
#include "graph/ops.h"
#include "kernels/quant/linear.h"

namespace pawl::benchmarks {
namespace {

using graph::Layer;
using graph::LinearSpec;
using graph::Tensor;
using graph::Tensors;

// An upper bound. Where oneDNN lacks the dtype, dense weights and activations also exist in fp32.
double memory_needed(const ModelCase& tested, bool repacks_weights, bool autotuned) {
  const graph::ModelCost& cost = tested.cost;
  const auto size = static_cast<double>(size_of(tested.dtype));
  const double both = size + sizeof(float);
  return cost.weights * (repacks_weights ? both : size) +
         (cost.largest_weight + cost.activations) * both * (autotuned ? 2 : 1);
}

// A model whose linear layers hold a recipe's weights, and nothing else.
class QuantizedModel {
 public:
  QuantizedModel(const ModelCase& tested, kernels::Recipe recipe)
      : tested_(tested), recipe_(std::move(recipe)) {
    forward_ = graph::build_model(*tested.model, tested.sizes, [&](const LinearSpec& spec) {
      return layers_.emplace_back(make_layer(spec));
    });
  }

  [[nodiscard]] const Layer& forward() const { return forward_; }
  [[nodiscard]] std::uint64_t weight_bytes() const { return weight_bytes_; }

  // Reports the SQNR of `output`. Returns its noise ratio, or a single layer's where that is larger: a
  // residual connection or a sigmoid can hide a layer that computes nothing.
  double check(State& state, const Tensor& input, const Tensor& output) const {
    const WeightSource pruned = [&](const LinearSpec& spec) { return pruned_weight(spec); };
    double worst = model_noise(tested_, pruned, input, output);
    report_sqnr(state, "sqnr", worst);
    if (recipe_.prune) {
      const WeightSource whole = [&](const LinearSpec& spec) { return seeded_weight(spec, tested_.dtype); };
      report_sqnr(state, "sqnr_dense", model_noise(tested_, whole, input, output));
    }
    for (const LinearSpec& spec : tested_.cost.layers) {
      const double noise = layer_noise(tested_, pruned, spec, layers_[spec.index]);
      if (noise > worst || std::isnan(noise)) worst = noise;
    }
    return worst;
  }

 private:
  [[nodiscard]] Tensor pruned_weight(const LinearSpec& spec) const {
    Tensor weight = seeded_weight(spec, tested_.dtype);
    if (recipe_.prune) recipe_.prune(tested_.dtype, spec.outputs, spec.inputs, weight.mutable_data());
    return weight;
  }

  Layer make_layer(const LinearSpec& spec) {
    const Tensor weight = pruned_weight(spec);
    if (!recipe_.pack) {
      weight_bytes_ += weight.storage()->buffer.size();
      return [weight](const Tensor& x) { return linear(x, weight); };
    }
    const graph::PackedWeight packed{recipe_.pack({tested_.dtype, spec.outputs, spec.inputs, weight.data()}),
                                     tested_.dtype, spec.outputs, spec.inputs};
    weight_bytes_ += packed.layer->weight_bytes();
    return [packed](const Tensor& x) { return linear(x, packed); };
  }

  const ModelCase& tested_;
  kernels::Recipe recipe_;
  std::vector<Layer> layers_;
  std::uint64_t weight_bytes_ = 0;
  Layer forward_;
};

// Of a call after the first. Dense weights that compiling has repacked are never read again, and do not
// count.
void report_peak_memory(State& state, const std::function<void()>& iteration) {
  const auto peak = [unread = graph::counters().bytes_replaced] {
    return kernels::peak_allocated_bytes() - unread;
  };
  kernels::reset_peak();
  if (graph::counters().variants_timed == 0) return state.peak_memory(peak);
  // Timing picks among variants that use different amounts, so another run may count another.
  iteration();
  state.metric({"peak_memory", static_cast<double>(peak()), "bytes"});
}

void measure_inference(State& state, const ModelCase& tested, const kernels::Recipe& recipe) {
  const bool compiled = state.text("mode") == "compiled";
  state.require_memory(memory_needed(tested, compiled && !recipe.pack, compiled && autotunes(state)));

  const graph::GradModeScope inference(graph::GradMode::inference);
  const QuantizedModel model(tested, recipe);
  const Tensors input{graph::seeded_input(*tested.model, tested.sizes, tested.dtype)};
  const graph::Function function =
      in_mode(state, [&](const Tensors& x) { return Tensors{model.forward()(x.front())}; });
  Tensors output;
  const auto iteration = [&] {
    output.clear();
    output = function(input);
  };

  const auto start = std::chrono::steady_clock::now();
  iteration();
  const std::chrono::duration<double> first_call = std::chrono::steady_clock::now() - start;
  if (compiled) state.metric({"compile_time", first_call.count(), "s"});
  report_peak_memory(state, iteration);
  state.metric({.name = "weight_bytes",
                .value = static_cast<double>(model.weight_bytes()),
                .unit = "bytes",
                .exact = true});
  state.flops(tested.cost.flops);
  state.time_operators();
  state.check(
      [&] {
        const double noise = model.check(state, input.front(), output.front());
        kernels::reset_peak();  // The reference must not show in a later reading.
        return noise;
      },
      noise_ratio_at(recipe.sqnr_floor));
  state.measure(iteration);
}

void run_inference(State& state) {
  const ModelCase tested = model_case_of(state);
  measure_inference(state, tested, kernels::find_recipe(state.text("recipe"), state.text("sparsity")));
}

[[maybe_unused]] const bool kAdded = add_model_inference({"cpu", run_inference});

}  // namespace
}  // namespace pawl::benchmarks
