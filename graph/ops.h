// The ops. They follow PyTorch's, except that operands must share a dtype. Bad operands throw Error.
#pragma once

#include "graph/tensor.h"

namespace pawl::kernels {
class PackedLinear;
}

namespace pawl::graph {

// Products: ops/products.cpp.
Tensor mm(const Tensor& a, const Tensor& b);
Tensor bmm(const Tensor& a, const Tensor& b);
Tensor matmul(const Tensor& a, const Tensor& b);  // Takes vectors, and broadcasts batch dimensions.
Tensor addmm(const Tensor& addend, const Tensor& a, const Tensor& b);
// x Wᵀ, from (..., inputs) to (..., outputs). `weight` is (outputs, inputs).
Tensor linear(const Tensor& x, const Tensor& weight);

// A weight that a recipe has packed, and the dtype that the weight had before: ops/packed_linear.cpp.
// No gradient passes through a layer with such a weight.
struct PackedWeight {
  std::shared_ptr<const kernels::PackedLinear> layer;
  DType dtype = DType::bf16;
  std::int64_t outputs = 0;
  std::int64_t inputs = 0;
};
Tensor linear(const Tensor& x, const PackedWeight& weight);

// Views, which share their input's numbers: ops/views.cpp. Negative dimensions count from the end.
Tensor transpose(const Tensor& x, int first = -2, int second = -1);
Tensor expand(const Tensor& x, const Shape& shape);
Tensor unsqueeze(const Tensor& x, int dimension);
Tensor squeeze(const Tensor& x, int dimension);  // The dimension's size must be 1.
Tensor detach(const Tensor& x);
// Copies unless `x` is known to be row-major, which a traced function's argument never is.
Tensor reshape(const Tensor& x, const Shape& shape);

// Copies of the indices from `begin` up to `end` along one dimension: ops/slices.cpp.
Tensor slice(const Tensor& x, int dimension, std::int64_t begin, std::int64_t end);
Tensor select(const Tensor& x, int dimension, std::int64_t index);  // Drops the dimension.

// Element-wise, with broadcasting: ops/pointwise.cpp.
Tensor operator+(const Tensor& x, const Tensor& y);
Tensor operator-(const Tensor& x, const Tensor& y);
Tensor operator*(const Tensor& x, const Tensor& y);
Tensor operator/(const Tensor& x, const Tensor& y);
Tensor operator+(const Tensor& x, double y);
Tensor operator-(const Tensor& x, double y);
Tensor operator*(const Tensor& x, double y);
Tensor operator/(const Tensor& x, double y);
Tensor operator+(double x, const Tensor& y);
Tensor operator-(double x, const Tensor& y);
Tensor operator*(double x, const Tensor& y);
Tensor operator/(double x, const Tensor& y);
Tensor operator-(const Tensor& x);
Tensor clone(const Tensor& x);  // A row-major copy.

// ops/activations.cpp.
Tensor relu(const Tensor& x);
Tensor leaky_relu(const Tensor& x);  // With a slope of 0.01.
Tensor relu6(const Tensor& x);
Tensor hardswish(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor gelu(const Tensor& x);  // The exact form, with erf.
Tensor silu(const Tensor& x);
Tensor exp(const Tensor& x);
Tensor log(const Tensor& x);
Tensor sqrt(const Tensor& x);

// Along the last dimension, computed in fp32 and rounded once: ops/rows.cpp. The norms have no weights.
Tensor softmax(const Tensor& x);
Tensor layer_norm(const Tensor& x, double epsilon = 1e-5);
Tensor rms_norm(const Tensor& x, double epsilon = 1e-5);

// Reductions, summed in fp64: ops/reductions.cpp. A dimension that is kept has a size of 1.
enum class ReducedDimension { dropped, kept };
Tensor sum(const Tensor& x);
Tensor mean(const Tensor& x);
Tensor sum(const Tensor& x, int dimension, ReducedDimension reduced = ReducedDimension::dropped);
Tensor mean(const Tensor& x, int dimension, ReducedDimension reduced = ReducedDimension::dropped);
Tensor sum_to(const Tensor& x, const Shape& shape);  // The reverse of expand().

}  // namespace pawl::graph
