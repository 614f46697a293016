#include <cmath>

#include "graph/ops.h"
#include "graph/pointwise_kernel.h"
#include "kernels/cpu/activations.h"

namespace pawl::graph {
namespace {

// Makes an op from two loops. The first takes x to y. The second takes y's gradient, and x or y as `kSaves`
// says, to x's gradient.
template <Saves kSaves, PointwiseLoop kFunction, PointwiseLoop kGradientLoop>
Tensor activation(std::string_view name, const Tensor& x) {
  static const Op kGradient{.name = name, .pointwise = kGradientLoop};
  static const Op kOp{.name = name,
                      .saves = kSaves,
                      .gradient =
                          [](const Backward& backward, std::size_t) {
                            const Tensor& saved =
                                kSaves == Saves::output ? backward.output : backward.inputs[0];
                            return dispatch(kGradient, {backward.grad, saved}, backward.input_shape);
                          },
                      .pointwise = kFunction};
  return dispatch(kOp, {x}, x.shape());
}

template <typename Function>
struct Unary {
  float operator()(float value, float /*unused*/) const { return Function{}(value); }
};

// Makes an op from a function of single numbers and from that function's gradient.
template <Saves kSaves, typename Function, typename Gradient>
Tensor activation(std::string_view name, const Tensor& x, Function /*unused*/, Gradient /*unused*/) {
  return activation<kSaves, pointwise_loop<Unary<Function>>, pointwise_loop<Gradient>>(name, x);
}

template <void (*kLoop)(const float*, float*, std::size_t)>
void forward_loop(const float* x, const float* /*y*/, float /*scalar*/, float* out, std::size_t count) {
  kLoop(x, out, count);
}

template <void (*kLoop)(const float*, const float*, float*, std::size_t)>
void backward_loop(const float* grad, const float* saved, float /*scalar*/, float* out, std::size_t count) {
  kLoop(grad, saved, out, count);
}

struct SigmoidGradient {
  float operator()(float grad, float y) const { return grad * y * (1 - y); }
};

float between_0_and_6(float x) {
  const float positive = x < 0 ? 0 : x;
  return positive > 6 ? 6 : positive;
}

}  // namespace

Tensor relu(const Tensor& x) {
  // The comparisons are written so that NaN passes through.
  return activation<Saves::output>(
      "relu", x, [](float v) { return v < 0 ? 0 : v; },
      [](float grad, float y) { return y <= 0 ? 0 : grad; });
}

Tensor leaky_relu(const Tensor& x) {
  return activation<Saves::inputs>(
      "leaky_relu", x, [](float v) { return v * (v > 0 ? 1 : 0.01F); },
      [](float grad, float v) { return grad * (v > 0 ? 1 : 0.01F); });
}

Tensor relu6(const Tensor& x) {
  return activation<Saves::output>(
      "relu6", x, [](float v) { return between_0_and_6(v); },
      [](float grad, float y) { return y <= 0 || y >= 6 ? 0 : grad; });
}

Tensor hardswish(const Tensor& x) {
  return activation<Saves::inputs>(
      "hardswish", x, [](float v) { return v * (between_0_and_6(v + 3) / 6); },
      [](float grad, float v) {
        if (v <= -3) return 0.0F;
        return v >= 3 ? grad : grad * (v / 3 + 0.5F);
      });
}

Tensor sigmoid(const Tensor& x) {
  return activation<Saves::output, forward_loop<kernels::sigmoid>, pointwise_loop<SigmoidGradient>>("sigmoid",
                                                                                                    x);
}

Tensor tanh(const Tensor& x) {
  return activation<Saves::output>(
      "tanh", x, [](float v) { return std::tanh(v); },
      [](float grad, float y) { return grad * (1 - y * y); });
}

Tensor gelu(const Tensor& x) {
  return activation<Saves::inputs, forward_loop<kernels::gelu>, backward_loop<kernels::gelu_backward>>("gelu",
                                                                                                       x);
}

Tensor silu(const Tensor& x) {
  return activation<Saves::inputs, forward_loop<kernels::silu>, backward_loop<kernels::silu_backward>>("silu",
                                                                                                       x);
}

Tensor exp(const Tensor& x) {
  return activation<Saves::output>(
      "exp", x, [](float v) { return std::exp(v); }, [](float grad, float y) { return grad * y; });
}

Tensor log(const Tensor& x) {
  return activation<Saves::inputs>(
      "log", x, [](float v) { return std::log(v); }, [](float grad, float v) { return grad / v; });
}

Tensor sqrt(const Tensor& x) {
  return activation<Saves::output>(
      "sqrt", x, [](float v) { return std::sqrt(v); }, [](float grad, float y) { return grad / (2 * y); });
}

}  // namespace pawl::graph
