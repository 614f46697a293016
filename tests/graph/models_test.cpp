// Each model against its definition, written out in fp64 with no op of the runtime.
#include <cmath>
#include <map>

#include "graph/models/model.h"
#include "graph/models/network_model.h"
#include "kernels/quant/linear.h"
#include "kernels/reference/network.h"
#include "tests/graph/support.h"

namespace pawl::graph {
namespace {

using Row = std::vector<double>;
using Rows = std::vector<Row>;

constexpr ModelSizes kSizes{2, 24, 10};

Rows rows_of(const Tensor& tensor) {
  const std::vector<float> values = tensor.values();
  Rows rows;
  for (auto first = values.begin(); first != values.end(); first += tensor.size(-1))
    rows.emplace_back(first, first + tensor.size(-1));
  return rows;
}

double dot(const double* a, const double* b, std::size_t count) {
  double total = 0;
  for (std::size_t i = 0; i < count; ++i) total += a[i] * b[i];
  return total;
}

Row times(const Rows& weight, const Row& x) {
  Row y;
  for (const Row& row : weight) y.push_back(dot(row.data(), x.data(), x.size()));
  return y;
}

Row normalised(Row x, kernels::Operation norm) {
  const auto size = static_cast<double>(x.size());
  const bool centred = norm == kernels::Operation::layer_norm;
  const double mean = centred ? dot(x.data(), Row(x.size(), 1).data(), x.size()) / size : 0;
  for (double& value : x) value -= mean;
  const double deviation = std::sqrt(dot(x.data(), x.data(), x.size()) / size + 1e-5);
  for (double& value : x) value /= deviation;
  return x;
}

Row added(Row x, const Row& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += y[i];
  return x;
}

Row activated(Row x, const std::string& name) {
  const std::map<std::string, double (*)(double)> activations{
      {"relu", [](double v) { return std::max(v, 0.0); }},
      {"sigmoid", [](double v) { return 1 / (1 + std::exp(-v)); }},
      {"leakyrelu", [](double v) { return std::max(v, v / 100); }},
      {"relu6", [](double v) { return std::clamp(v, 0.0, 6.0); }},
      {"gelu", [](double v) { return v * (1 + std::erf(v / std::sqrt(2))) / 2; }},
      {"silu", [](double v) { return v / (1 + std::exp(-v)); }},
      {"hardswish", [](double v) { return v * std::clamp(v + 3, 0.0, 6.0) / 6; }}};
  for (double& value : x) value = activations.at(name)(value);
  return x;
}

// What `token` takes from the 16 tokens of its sequence.
Row attended(const Rows& qkv, std::size_t token) {
  const std::size_t k = qkv[0].size() / 3;
  const std::size_t head_size = k / 8;
  Row mixed(k);
  for (std::size_t head = 0; head < k; head += head_size) {
    double total = 0;
    for (std::size_t other = token / 16 * 16; other < token / 16 * 16 + 16; ++other) {
      const double share =
          std::exp(dot(&qkv[token][head], &qkv[other][k + head], head_size) / std::sqrt(head_size));
      total += share;
      for (std::size_t i = head; i < head + head_size; ++i) mixed[i] += share * qkv[other][2 * k + i];
    }
    for (std::size_t i = head; i < head + head_size; ++i) mixed[i] /= total;
  }
  return mixed;
}

Rows by_definition(const std::string& name, Rows x, const std::vector<Rows>& weights) {
  if (name != "transformer_block") {
    const std::string activation = name.starts_with("ln_linear_") ? name.substr(10) : "relu";
    for (Row& row : x) {
      row = name == "linear"
                ? times(weights[0], row)
                : activated(times(weights[0], normalised(row, kernels::Operation::layer_norm)), activation);
    }
    return x;
  }
  Rows qkv;
  for (const Row& row : x) qkv.push_back(times(weights[0], normalised(row, kernels::Operation::rms_norm)));
  for (std::size_t token = 0; token < x.size(); ++token) {
    const Row middle = added(x[token], times(weights[1], attended(qkv, token)));
    x[token] =
        added(middle,
              times(weights[3],
                    activated(times(weights[2], normalised(middle, kernels::Operation::rms_norm)), "gelu")));
  }
  return x;
}

double relative_error(const Rows& actual, const Rows& expected) {
  double signal = 0;
  double noise = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    for (std::size_t j = 0; j < expected[i].size(); ++j) {
      signal += std::pow(expected[i][j], 2);
      noise += std::pow(actual.at(i).at(j) - expected[i][j], 2);
    }
  }
  return std::sqrt(noise / signal);
}

struct DenseModel {
  DenseModel(const std::string& name, DType dtype, double gain) : model(find_model(name)) {
    const Layer layer = build_model(model, kSizes, [&](const LinearSpec& spec) -> Layer {
      weights.push_back((seeded_weight(spec, dtype) * gain).set_requires_grad());
      exact.push_back(rows_of(weights.back()));
      return [weight = weights.back()](const Tensor& x) { return linear(x, weight); };
    });
    function = [layer](X x) { return Tensors{layer(x[0])}; };
  }

  const Model& model;
  Tensors weights;
  std::vector<Rows> exact;
  Function function;
};

const std::string kNames[] = {
    "linear",          "ln_linear",      "ln_linear_relu", "ln_linear_sigmoid",   "ln_linear_leakyrelu",
    "ln_linear_relu6", "ln_linear_gelu", "ln_linear_silu", "ln_linear_hardswish", "transformer_block"};

TEST(Models, MatchTheirDefinitionsInEveryDtypeAndMode) {
  for (const std::string& name : kNames) {
    for (const DType dtype : kernels::kDTypes) {
      SCOPED_TRACE(name + " " + std::string(kernels::name(dtype)));
      // A large gain reaches every piece of an activation. At a small input, the norms' epsilon matters.
      const DenseModel dense(name, dtype, name == "transformer_block" ? 2 : 8);
      const Tensor x = seeded_input(dense.model, kSizes, dtype) / 128;
      const Rows expected = by_definition(name, rows_of(x), dense.exact);
      in_every_mode(dense.function, [&](const Function& run) {
        const Tensor y = run({x})[0];
        EXPECT_EQ(y.shape(), name == "transformer_block" ? (Shape{2, 16, 24}) : (Shape{2, 10}));
        EXPECT_LE(relative_error(rows_of(y), expected), kernels::error_bound(dtype));
      });
    }
  }
}

TEST(Models, EachWeightsGradientMatchesTheSlopeInFp64) {
  for (const std::string& name : kNames) {
    SCOPED_TRACE(name);
    const DenseModel dense(name, DType::fp32, 4);
    const Tensor x = seeded_input(dense.model, kSizes, DType::fp32);
    const Tensor seed = Tensor::normal(dense.function({x})[0].shape(), 50);
    const Rows seeds = rows_of(seed);
    for (std::size_t layer = 0; layer < dense.weights.size(); ++layer) {
      const Tensor direction = Tensor::normal(dense.weights[layer].shape(), 60);
      const auto loss_at = [&](double step) {
        std::vector<Rows> moved = dense.exact;
        const Rows along = rows_of(direction);
        for (std::size_t i = 0; i < along.size(); ++i) {
          for (std::size_t j = 0; j < along[i].size(); ++j) moved[layer][i][j] += step * along[i][j];
        }
        const Rows y = by_definition(name, rows_of(x), moved);
        double loss = 0;
        for (std::size_t i = 0; i < y.size(); ++i) loss += dot(y[i].data(), seeds[i].data(), y[i].size());
        return loss;
      };
      const double slope = (loss_at(1e-7) - loss_at(-1e-7)) / 2e-7;
      in_every_mode(dense.function, [&](const Function& run) {
        const Tensor grad = gradients(run({x})[0], dense.weights, seed)[layer];
        EXPECT_NEAR(sum(grad * direction).item(), slope, 1e-5 * std::sqrt(sum(grad * grad).item()));
      });
    }
  }
}

TEST(Models, CostsAreCountedWithoutAllocating) {
  ModelCost cost;
  constexpr double kM = 1 << 20;
  constexpr double kK = 1 << 16;
  EXPECT_EQ(count([&] {
              cost = model_cost(find_model("transformer_block"), {1 << 20, 1 << 16, 1});
            }).allocations,
            0);
  EXPECT_EQ(cost.layers.size(), 4);
  EXPECT_EQ(cost.weights, 12 * kK * kK);
  EXPECT_EQ(cost.largest_weight, 4 * kK * kK);
  EXPECT_EQ(cost.flops, 2 * 16 * kM * cost.weights + 4 * kM * 16 * 16 * kK);
  cost = model_cost(find_model("linear"), {3, 5, 7});
  EXPECT_EQ(cost.flops, 2 * 3 * 5 * 7);
  EXPECT_EQ(cost.activations, 3 * 5 + 3 * 7);
}

// The same gated feed-forward layer, in both of the ways that a model can be added.
void swiglu_steps(kernels::NetworkBuilder& b, std::size_t k, std::size_t n) {
  const std::size_t gate =
      b.activate(kernels::Activation::silu, b.linear(kernels::NetworkBuilder::kInput, n));
  const std::size_t up = b.linear(kernels::NetworkBuilder::kInput, n);
  b.linear(b.multiply(gate, up), k);
}

Layer swiglu_ops(const ModelSizes& sizes, const NewLinear& new_linear) {
  const Layer gate = new_linear(sizes.k, sizes.n);
  const Layer up = new_linear(sizes.k, sizes.n);
  const Layer down = new_linear(sizes.n, sizes.k);
  return [=](const Tensor& x) { return down(silu(gate(x)) * up(x)); };
}

TEST(Models, ANewOneMatchesFp64AsStepsAndAsOps) {
  const kernels::NetworkDefinition definition{"swiglu", swiglu_steps};
  const kernels::Network network = definition.network(kSizes.m, kSizes.k, kSizes.n);
  const auto doubles = [](const Tensor& tensor) {
    const std::vector<float> numbers = tensor.values();
    return kernels::Doubles(numbers.begin(), numbers.end());
  };
  for (const Model& model : {network_model(definition), Model{"swiglu", 0, swiglu_ops}}) {
    Tensors leaves{seeded_input(model, kSizes, DType::fp32).set_requires_grad()};
    const Layer forward = build_model(model, kSizes, [&](const LinearSpec& spec) -> Layer {
      leaves.push_back(seeded_weight(spec, DType::fp32).set_requires_grad());
      return [weight = leaves.back()](const Tensor& x) { return linear(x, weight); };
    });
    const Tensor output = forward(leaves.front());
    const Tensor grad_output = Tensor::normal(output.shape(), 7);
    const Tensors grads = gradients(output, leaves, grad_output);

    const auto weight_of = [&](const kernels::Step& step) { return leaves.at(1 + step.layer).values(); };
    const auto values = kernels::reference_values(network, doubles(leaves.front()), weight_of);
    EXPECT_LT(kernels::noise_ratio(values.back(), output.values()), 1e-5);
    const auto expected = kernels::reference_gradients(network, values, doubles(grad_output), weight_of);
    ASSERT_EQ(expected.size(), grads.size());
    for (std::size_t i = 0; i < grads.size(); ++i)
      EXPECT_LT(kernels::noise_ratio(expected[i], grads[i].values()), 1e-5);
  }
}

void expect_unsupported(const std::function<void()>& action, const std::string& text) {
  EXPECT_THAT(action, testing::ThrowsMessage<kernels::UnsupportedModel>(testing::HasSubstr(text)));
}

TEST(Network, RefusesWhatItCannotBe) {
  expect_unsupported([] { kernels::find_network("swiglu", 1, 8, 1); },
                     "no model 'swiglu' for this device; it has linear, ");
  expect_unsupported([] { kernels::find_network("transformer_block", 1, 12, 1); }, "multiple of its 8 heads");
  expect_unsupported([] { kernels::find_network("transformer_block", 1, INT64_MAX - 7, 1); },
                     "from 1 to 2^31 - 1");
  kernels::NetworkBuilder builder(1, 1, 24);
  expect_unsupported([&] { builder.attention(0); },
                     "takes 16 tokens of 3 x 8 equal heads, not 1 of 24 columns");
  expect_unsupported([&] { builder.multiply(builder.linear(0, 5), 0); }, "values of 5 and 24 columns");
}

TEST(Models, WhatCannotBeBuiltIsExplained) {
  expect_error([] { find_model("mlp"); }, "there is no 'mlp'; the native ones are linear, ln_linear");
  expect_unsupported(
      [] {
        model_cost(find_model("transformer_block"), {1, 12, 1});
      },
      "K is 12, but must be a multiple of its 8 heads");
  expect_error([] { model_cost(find_model("transformer_block"), {1, 1LL << 62, 1}); }, "too many elements");
  expect_error([] { model_cost(find_model("linear"), {1, 1LL << 40, 1LL << 40}); }, "too many elements");
}

// Repeats each row's first element as its two outputs, by way of its workspace.
struct FirstColumn final : kernels::PackedLinear {
  [[nodiscard]] std::size_t weight_bytes() const override { return 0; }
  [[nodiscard]] std::size_t workspace_bytes(std::int64_t rows) const override { return rows * sizeof(float); }
  void run(const void* x, std::int64_t rows, void* y, std::byte* workspace) const override {
    auto* firsts = reinterpret_cast<float*>(workspace);
    for (std::int64_t i = 0; i < rows; ++i) firsts[i] = static_cast<const float*>(x)[3 * i];
    for (std::int64_t i = 0; i < 2 * rows; ++i) static_cast<float*>(y)[i] = firsts[i / 2];
  }
};

TEST(PackedLinear, TakesAnyLayoutAndLivesAsLongAsItsTrace) {
  const Function function = [](X x) {
    return Tensors{linear(x[0], PackedWeight{std::make_shared<FirstColumn>(), DType::fp32, 2, 3})};
  };
  const Tensor x = Tensor::from_values({3, 2}, {1, 2, 3, 4, 5, 6});
  in_every_mode(function, [&](const Function& run) {
    expect_values(run({transpose(x)})[0], {2, 2}, {1, 1, 2, 2});
    expect_values(run({reshape(x, {2, 1, 3})})[0], {2, 1, 2}, {1, 1, 4, 4});
    expect_error([&] { run({x}); }, "the input is fp32 [3, 2], but the packed weights take fp32 [..., 3]");
    expect_error([&] { run({leaf({2, 3}, 1)}); }, "packed weights pass no gradient back");
  });
}

}  // namespace
}  // namespace pawl::graph
