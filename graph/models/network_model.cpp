#include "graph/models/network_model.h"

#include <cmath>
#include <vector>

#include "graph/ops.h"

namespace pawl::graph {
namespace {

using kernels::Activation;
using kernels::Operation;

// Takes the queries, keys and values side by side, as (batch, tokens, 3 K), and returns (batch, tokens, K).
Tensor attention(const Tensor& qkv) {
  constexpr std::int64_t kHeads = kernels::kAttentionHeads;
  const std::int64_t batch = qkv.size(0);
  const std::int64_t tokens = qkv.size(1);
  const std::int64_t head_size = qkv.size(2) / 3 / kHeads;
  // The shape of `heads` is (batch, heads, 3, tokens, head_size).
  const Tensor heads = transpose(reshape(qkv, {batch, tokens, 3, kHeads, head_size}), 1, 3);
  const Tensor scores = matmul(select(heads, 2, 0), transpose(select(heads, 2, 1)));
  const Tensor mixed = matmul(softmax(scores * (1 / std::sqrt(head_size))), select(heads, 2, 2));
  return reshape(transpose(mixed, 1, 2), {batch, tokens, kHeads * head_size});
}

Tensor apply_activation(Activation activation, const Tensor& x) {
  switch (activation) {
    case Activation::relu:
      return relu(x);
    case Activation::sigmoid:
      return sigmoid(x);
    case Activation::leaky_relu:
      return leaky_relu(x);
    case Activation::relu6:
      return relu6(x);
    case Activation::gelu:
      return gelu(x);
    case Activation::silu:
      return silu(x);
    case Activation::hardswish:
      return hardswish(x);
  }
  throw Error("model", "a step has an unknown activation");
}

Tensor run_step(const kernels::Step& step, const Tensors& values, const std::vector<Layer>& layers) {
  const Tensor& x = values[step.input];
  switch (step.operation) {
    case Operation::linear:
      return layers[step.layer](x);
    case Operation::layer_norm:
      return layer_norm(x, kernels::kModelEpsilon);
    case Operation::rms_norm:
      return rms_norm(x, kernels::kModelEpsilon);
    case Operation::activation:
      return apply_activation(step.activation, x);
    case Operation::attention:
      return attention(x);
    case Operation::add:
      return x + values[step.other];
    case Operation::multiply:
      return x * values[step.other];
  }
  throw Error("model", "a step has an unknown operation");
}

Layer forward_pass(const kernels::Network& network, const NewLinear& new_linear) {
  std::vector<Layer> layers;
  for (const kernels::Step& step : network.layers()) layers.push_back(new_linear(step.inputs, step.outputs));
  std::vector<std::size_t> last_reader(network.steps.size());
  for (std::size_t i = 0; i < network.steps.size(); ++i)
    last_reader[network.steps[i].input] = last_reader[network.steps[i].other] = i;

  return [steps = network.steps, layers, last_reader](const Tensor& x) {
    Tensors values(steps.size() + 1);
    values.front() = x;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      values[i + 1] = run_step(steps[i], values, layers);
      // A value is dropped after its last use, so that it does not add to an eager pass's peak memory.
      for (const std::size_t used : {steps[i].input, steps[i].other}) {
        if (last_reader[used] == i) values[used] = Tensor();
      }
    }
    return values.back();
  };
}

}  // namespace

Model network_model(const kernels::NetworkDefinition& definition) {
  const auto tokens = static_cast<std::int64_t>(definition.tokens);
  return {definition.name, tokens == 1 ? 0 : tokens,
          [definition](const ModelSizes& sizes, const NewLinear& new_linear) {
            return forward_pass(definition.network(sizes.m, sizes.k, sizes.n), new_linear);
          }};
}

}  // namespace pawl::graph
