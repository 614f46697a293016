#include "kernels/reference/network.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

namespace pawl::kernels {
namespace {

template <typename A, typename B>
double dot(const A* a, const B* b, std::size_t count) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

template <typename T>
void add_multiple(double* sum, double factor, const T* x, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) sum[i] += factor * x[i];
}

void linear(const Step& step, const Doubles& x, const std::vector<float>& weight, Doubles& y) {
  const std::size_t k = step.inputs;
#pragma omp parallel for schedule(static) if (weight.size() > 65536)
  for (std::size_t output = 0; output < step.outputs; ++output) {
    for (std::size_t row = 0; row < x.size() / k; ++row)
      y[row * step.outputs + output] = dot(&x[row * k], &weight[output * k], k);
  }
}

// Adds to `dx`, as each function of a gradient here does, and returns the weight's gradient.
Doubles linear_backward(const Step& step, const Doubles& x, const std::vector<float>& weight,
                        const Doubles& dy, Doubles& dx) {
  constexpr std::size_t kBand = 256;
  const std::size_t k = step.inputs;
  Doubles dweight(weight.size());
#pragma omp parallel for schedule(static) if (weight.size() > 65536)
  for (std::size_t first = 0; first < k; first += kBand) {
    const std::size_t count = std::min(kBand, k - first);
    for (std::size_t output = 0; output < step.outputs; ++output) {
      for (std::size_t row = 0; row < x.size() / k; ++row) {
        const double grad = dy[row * step.outputs + output];
        add_multiple(&dx[row * k + first], grad, &weight[output * k + first], count);
        add_multiple(&dweight[output * k + first], grad, &x[row * k + first], count);
      }
    }
  }
  return dweight;
}

// What LayerNorm subtracts from a row, and RMSNorm does not.
double centre_of(const Step& step, const double* row) {
  if (step.operation == Operation::rms_norm) return 0;
  return std::accumulate(row, row + step.inputs, 0.0) / static_cast<double>(step.inputs);
}

// Returns what the row was divided by.
double normalise(const Step& step, const double* x, double* y) {
  const std::size_t k = step.inputs;
  std::transform(x, x + k, y, [centre = centre_of(step, x)](double value) { return value - centre; });
  const double deviation = std::sqrt(dot(y, y, k) / static_cast<double>(k) + kModelEpsilon);
  for (double& value : std::span(y, k)) value /= deviation;
  return deviation;
}

void normalise_backward(const Step& step, const double* x, const double* dy, double* dx) {
  const std::size_t k = step.inputs;
  Doubles y(k);
  const double deviation = normalise(step, x, y.data());
  const double centre = centre_of(step, dy);
  const double along = dot(dy, y.data(), k) / static_cast<double>(k);
  for (std::size_t i = 0; i < k; ++i) dx[i] += (dy[i] - centre - y[i] * along) / deviation;
}

// One token's use of one head: where its vectors start, and its share of each token's value.
struct Query {
  std::size_t size = 0;
  double scale = 0;
  std::size_t query = 0;
  std::size_t result = 0;
  std::array<std::size_t, kAttentionTokens> keys{};
  std::array<std::size_t, kAttentionTokens> values{};
  std::array<double, kAttentionTokens> shares{};
};

void for_each_query(const Step& step, const Doubles& qkv, const std::function<void(const Query&)>& visit) {
  const std::size_t size = step.outputs / kAttentionHeads;
  for (std::size_t row = 0; row < qkv.size() / step.inputs; ++row) {
    for (std::size_t column = 0; column < step.outputs; column += size) {
      Query q{size, 1 / std::sqrt(size), row * step.inputs + column, row * step.outputs + column};
      for (int j = 0; j < kAttentionTokens; ++j) {
        q.keys[j] = (row - row % kAttentionTokens + j) * step.inputs + step.outputs + column;
        q.values[j] = q.keys[j] + step.outputs;
        q.shares[j] = q.scale * dot(&qkv[q.query], &qkv[q.keys[j]], size);
      }
      const double highest = std::ranges::max(q.shares);
      double total = 0;
      for (double& share : q.shares) total += share = std::exp(share - highest);
      for (double& share : q.shares) share /= total;
      visit(q);
    }
  }
}

void attention(const Step& step, const Doubles& qkv, Doubles& y) {
  for_each_query(step, qkv, [&](const Query& q) {
    for (int j = 0; j < kAttentionTokens; ++j)
      add_multiple(&y[q.result], q.shares[j], &qkv[q.values[j]], q.size);
  });
}

void attention_backward(const Step& step, const Doubles& qkv, const Doubles& dy, Doubles& dqkv) {
  for_each_query(step, qkv, [&](const Query& q) {
    std::array<double, kAttentionTokens> dshares{};
    for (int j = 0; j < kAttentionTokens; ++j) dshares[j] = dot(&dy[q.result], &qkv[q.values[j]], q.size);
    const double mean = dot(dshares.data(), q.shares.data(), kAttentionTokens);
    for (int j = 0; j < kAttentionTokens; ++j) {
      const double dscore = q.scale * q.shares[j] * (dshares[j] - mean);
      add_multiple(&dqkv[q.query], dscore, &qkv[q.keys[j]], q.size);
      add_multiple(&dqkv[q.keys[j]], dscore, &qkv[q.query], q.size);
      add_multiple(&dqkv[q.values[j]], q.shares[j], &dy[q.result], q.size);
    }
  });
}

}  // namespace

std::vector<Doubles> reference_values(const Network& network, Doubles input, const WeightMaker& weight_of) {
  std::vector<Doubles> values;
  values.push_back(std::move(input));
  for (const Step& step : network.steps) {
    const Doubles& x = values[step.input];
    Doubles y(network.rows() * step.outputs);
    switch (step.operation) {
      case Operation::linear:
        linear(step, x, weight_of(step), y);
        break;
      case Operation::layer_norm:
      case Operation::rms_norm:
        for (std::size_t i = 0; i < x.size(); i += step.inputs) normalise(step, &x[i], &y[i]);
        break;
      case Operation::activation:
        for (std::size_t i = 0; i < x.size(); ++i) y[i] = activate(step.activation, x[i]);
        break;
      case Operation::attention:
        attention(step, x, y);
        break;
      case Operation::add:
        std::ranges::transform(x, values[step.other], y.begin(), std::plus());
        break;
      case Operation::multiply:
        std::ranges::transform(x, values[step.other], y.begin(), std::multiplies());
        break;
    }
    values.push_back(std::move(y));
  }
  return values;
}

std::vector<Doubles> reference_gradients(const Network& network, const std::vector<Doubles>& values,
                                         Doubles grad_output, const WeightMaker& weight_of) {
  std::vector<Doubles> grads(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) grads[i].resize(values[i].size());
  grads.back() = std::move(grad_output);
  std::vector<Doubles> leaves(1 + network.layers().size());
  for (std::size_t index = network.steps.size(); index-- > 0;) {
    const Step& step = network.steps[index];
    const Doubles& x = values[step.input];
    const Doubles& dy = grads[index + 1];
    Doubles& dx = grads[step.input];
    switch (step.operation) {
      case Operation::linear:
        leaves[1 + step.layer] = linear_backward(step, x, weight_of(step), dy, dx);
        break;
      case Operation::layer_norm:
      case Operation::rms_norm:
        for (std::size_t i = 0; i < x.size(); i += step.inputs)
          normalise_backward(step, &x[i], &dy[i], &dx[i]);
        break;
      case Operation::activation:
        for (std::size_t i = 0; i < x.size(); ++i) dx[i] += dy[i] * slope(step.activation, x[i]);
        break;
      case Operation::attention:
        attention_backward(step, x, dy, dx);
        break;
      case Operation::add:
        for (Doubles* sum : {&dx, &grads[step.other]}) add_multiple(sum->data(), 1, dy.data(), dy.size());
        break;
      case Operation::multiply:
        for (std::size_t i = 0; i < x.size(); ++i) {
          dx[i] += dy[i] * values[step.other][i];
          grads[step.other][i] += dy[i] * x[i];
        }
        break;
    }
  }
  leaves.front() = std::move(grads.front());
  return leaves;
}

}  // namespace pawl::kernels
