#include <functional>

#include "graph/ops.h"
#include "graph/pointwise_kernel.h"

namespace pawl::graph {
namespace {

template <typename Function>
constexpr Op pointwise(std::string_view name, Function /*unused*/, Saves saves,
                       decltype(Op::gradient) gradient) {
  return {.name = name, .saves = saves, .gradient = gradient, .pointwise = pointwise_loop<Function>};
}

Tensor pass_through(const Backward& backward, std::size_t /*input*/) { return backward.grad; }

constexpr Op kClone = pointwise("clone", Identity(), Saves::nothing, pass_through);

// These ops take two inputs, or one input and a scalar.
constexpr Op kAdd = pointwise("add", std::plus<float>(), Saves::nothing, pass_through);

constexpr Op kSub = pointwise(
    "sub", std::minus<float>(), Saves::nothing,
    [](const Backward& backward, std::size_t input) { return input == 0 ? backward.grad : -backward.grad; });

constexpr Op kMul = pointwise(
    "mul", std::multiplies<float>(), Saves::inputs,
    [](const Backward& backward, std::size_t input) { return backward.grad * backward.inputs[1 - input]; });

constexpr Op kDiv =
    pointwise("div", std::divides<float>(), Saves::inputs, [](const Backward& backward, std::size_t input) {
      const Tensor& divisor = backward.inputs[1];
      return input == 0 ? backward.grad / divisor : -backward.grad * (backward.inputs[0] / divisor / divisor);
    });

constexpr Op kMulScalar = pointwise(
    "mul", std::multiplies<float>(), Saves::nothing,
    [](const Backward& backward, std::size_t) { return backward.grad * backward.attributes.scalar; });

constexpr Op kDivScalar = pointwise(
    "div", std::divides<float>(), Saves::nothing,
    [](const Backward& backward, std::size_t) { return backward.grad / backward.attributes.scalar; });

constexpr Op kScalarSub = pointwise(
    "sub", [](float x, float scalar) { return scalar - x; }, Saves::nothing,
    [](const Backward& backward, std::size_t) { return -backward.grad; });

constexpr Op kScalarDiv = pointwise(
    "div", [](float x, float scalar) { return scalar / x; }, Saves::inputs,
    [](const Backward& backward, std::size_t) {
      const Tensor& divisor = backward.inputs[0];
      return backward.grad * (-backward.attributes.scalar / divisor / divisor);
    });

Tensor binary(const Op& op, const Tensor& x, const Tensor& y) {
  return dispatch(op, {x, y}, broadcast(op.name, x.shape(), y.shape()));
}

Tensor with_scalar(const Op& op, const Tensor& x, double scalar) {
  return dispatch(op, {x}, x.shape(), {.scalar = scalar});
}

}  // namespace

Tensor operator+(const Tensor& x, const Tensor& y) { return binary(kAdd, x, y); }
Tensor operator-(const Tensor& x, const Tensor& y) { return binary(kSub, x, y); }
Tensor operator*(const Tensor& x, const Tensor& y) { return binary(kMul, x, y); }
Tensor operator/(const Tensor& x, const Tensor& y) { return binary(kDiv, x, y); }
Tensor operator+(const Tensor& x, double y) { return with_scalar(kAdd, x, y); }
Tensor operator-(const Tensor& x, double y) { return with_scalar(kSub, x, y); }
Tensor operator*(const Tensor& x, double y) { return with_scalar(kMulScalar, x, y); }
Tensor operator/(const Tensor& x, double y) { return with_scalar(kDivScalar, x, y); }
Tensor operator+(double x, const Tensor& y) { return y + x; }
Tensor operator-(double x, const Tensor& y) { return with_scalar(kScalarSub, y, x); }
Tensor operator*(double x, const Tensor& y) { return y * x; }
Tensor operator/(double x, const Tensor& y) { return with_scalar(kScalarDiv, y, x); }
Tensor operator-(const Tensor& x) { return x * -1; }
Tensor clone(const Tensor& x) { return dispatch(kClone, {x}, x.shape()); }

}  // namespace pawl::graph
