#include "kernels/models/network.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

namespace pawl::kernels {
namespace {

constexpr std::size_t kInput = NetworkBuilder::kInput;

void linear(NetworkBuilder& b, std::size_t /*k*/, std::size_t n) { b.linear(kInput, n); }

template <Activation kActivation>
void ln_linear(NetworkBuilder& b, std::size_t /*k*/, std::size_t n) {
  b.activate(kActivation, b.linear(b.layer_norm(kInput), n));
}

// Self-attention and then a feed-forward layer, each after an RMSNorm and added to its input.
void transformer_block(NetworkBuilder& b, std::size_t k, std::size_t /*n*/) {
  if (k % kAttentionHeads != 0) {
    throw UnsupportedModel(fmt::format("transformer_block: K is {}, but must be a multiple of its {} heads",
                                       k, kAttentionHeads));
  }
  const std::size_t attended = b.add(b.linear(b.attention(b.linear(b.rms_norm(kInput), 3 * k)), k), kInput);
  b.add(b.linear(b.activate(Activation::gelu, b.linear(b.rms_norm(attended), 4 * k)), k), attended);
}

constexpr NetworkDefinition kNetworks[] = {
    {"linear", linear},
    {"ln_linear", ln_linear<Activation::relu>},
    {"ln_linear_relu", ln_linear<Activation::relu>},
    {"ln_linear_sigmoid", ln_linear<Activation::sigmoid>},
    {"ln_linear_leakyrelu", ln_linear<Activation::leaky_relu>},
    {"ln_linear_relu6", ln_linear<Activation::relu6>},
    {"ln_linear_gelu", ln_linear<Activation::gelu>},
    {"ln_linear_silu", ln_linear<Activation::silu>},
    {"ln_linear_hardswish", ln_linear<Activation::hardswish>},
    {"transformer_block", transformer_block, kAttentionTokens},
};

template <typename PerRow>
double sum_over(const std::vector<Step>& steps, PerRow amount) {
  double sum = 0;
  for (const Step& step : steps) sum += amount(step) * static_cast<double>(step.outputs);
  return sum;
}

}  // namespace

std::vector<Step> Network::layers() const {
  std::vector<Step> found;
  std::ranges::copy_if(steps, std::back_inserter(found),
                       [](const Step& step) { return step.operation == Operation::linear; });
  return found;
}

double Network::flops() const {
  const double mixed = sum_over(
      steps, [](const Step& step) { return step.operation == Operation::attention ? kAttentionTokens : 0; });
  return 2 * static_cast<double>(rows()) * (weights() + 2 * mixed);
}

double Network::weights() const {
  return sum_over(layers(), [](const Step& step) { return static_cast<double>(step.inputs); });
}

double Network::activations() const {
  return static_cast<double>(rows()) *
         (static_cast<double>(inputs()) + sum_over(steps, [](const Step&) { return 1; }));
}

std::size_t NetworkBuilder::linear(std::size_t x, std::size_t outputs) {
  return append({Operation::linear, x, width(x), outputs, 0, network_.layers().size()});
}

std::size_t NetworkBuilder::layer_norm(std::size_t x) {
  return append({Operation::layer_norm, x, width(x), width(x)});
}

std::size_t NetworkBuilder::rms_norm(std::size_t x) {
  return append({Operation::rms_norm, x, width(x), width(x)});
}

std::size_t NetworkBuilder::activate(Activation activation, std::size_t x) {
  return append({Operation::activation, x, width(x), width(x), 0, 0, activation});
}

std::size_t NetworkBuilder::attention(std::size_t qkv) {
  if (network_.tokens != kAttentionTokens || width(qkv) % (std::size_t{3} * kAttentionHeads) != 0) {
    throw UnsupportedModel(
        fmt::format("attention takes {} tokens of 3 x {} equal heads, not {} of {} columns", kAttentionTokens,
                    kAttentionHeads, network_.tokens, width(qkv)));
  }
  return append({Operation::attention, qkv, width(qkv), width(qkv) / 3});
}

std::size_t NetworkBuilder::add(std::size_t x, std::size_t y) { return combine(Operation::add, x, y); }

std::size_t NetworkBuilder::multiply(std::size_t x, std::size_t y) {
  return combine(Operation::multiply, x, y);
}

std::size_t NetworkBuilder::width(std::size_t value) const {
  return value == kInput ? inputs_ : network_.steps.at(value - 1).outputs;
}

std::size_t NetworkBuilder::append(const Step& step) {
  network_.steps.push_back(step);
  return network_.steps.size();
}

std::size_t NetworkBuilder::combine(Operation operation, std::size_t x, std::size_t y) {
  if (width(x) != width(y)) {
    throw UnsupportedModel(
        fmt::format("values of {} and {} columns cannot be added or multiplied", width(x), width(y)));
  }
  return append({operation, x, width(x), width(x), y});
}

Network NetworkDefinition::network(std::size_t m, std::size_t k, std::size_t n) const {
  NetworkBuilder builder(m, tokens, k);
  build(builder, k, n);
  return builder.network();
}

std::span<const NetworkDefinition> network_definitions() { return kNetworks; }

Network find_network(std::string_view model, std::int64_t m, std::int64_t k, std::int64_t n) {
  if (std::min({m, k, n}) < 1 || std::max({m, k, n}) > INT32_MAX) {
    throw UnsupportedModel(
        fmt::format("the shape is {}x{}x{}; each size must be from 1 to 2^31 - 1", m, k, n));
  }
  std::vector<std::string_view> names;
  for (const NetworkDefinition& definition : kNetworks) {
    if (definition.name == model) return definition.network(m, k, n);
    names.push_back(definition.name);
  }
  throw UnsupportedModel(
      fmt::format("there is no model '{}' for this device; it has {}", model, fmt::join(names, ", ")));
}

}  // namespace pawl::kernels
