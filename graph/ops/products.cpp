#include <fmt/core.h>

#include "graph/ops.h"
#include "graph/ops/product_kernel.h"

namespace pawl::graph {
namespace {

// A product's inputs are a, b and, optionally, an addend.
Tensor product_gradient(const Backward& backward, std::size_t input) {
  if (input == 0) return matmul(backward.grad, transpose(backward.inputs[1]));
  return input == 1 ? matmul(transpose(backward.inputs[0]), backward.grad) : backward.grad;
}

constexpr Op product(std::string_view name) {
  return {.name = name,
          .saves = Saves::inputs,
          .gradient = product_gradient,
          .kernel = product_kernel,
          .variants = kProductVariants};
}

constexpr Op kMm = product("mm");
constexpr Op kBmm = product("bmm");
constexpr Op kMatmul = product("matmul");
constexpr Op kAddmm = product("addmm");

void require(bool condition, const Op& op, const Tensor& a, const Tensor& b, std::string_view rule) {
  if (condition) return;
  throw Error(op.name,
              fmt::format("cannot multiply {} by {}; {}", to_string(a.shape()), to_string(b.shape()), rule));
}

void require_inner_sizes(const Op& op, const Tensor& a, const Tensor& b) {
  require(a.shape().back() == b.shape()[b.rank() == 1 ? 0 : b.rank() - 2], op, a, b,
          "the first must have as many columns as the second has rows");
}

Shape matrix_product_shape(const Op& op, const Tensor& a, const Tensor& b) {
  require(a.rank() == 2 && b.rank() == 2, op, a, b, "both must be matrices, or use matmul");
  require_inner_sizes(op, a, b);
  return {a.shape()[0], b.shape()[1]};
}

}  // namespace

Tensor mm(const Tensor& a, const Tensor& b) { return dispatch(kMm, {a, b}, matrix_product_shape(kMm, a, b)); }

Tensor addmm(const Tensor& addend, const Tensor& a, const Tensor& b) {
  Shape shape = matrix_product_shape(kAddmm, a, b);
  if (!broadcasts_to(addend.shape(), shape)) {
    throw Error(kAddmm.name, fmt::format("the addend {} does not broadcast to the product {}",
                                         to_string(addend.shape()), to_string(shape)));
  }
  return dispatch(kAddmm, {a, b, addend}, std::move(shape));
}

Tensor bmm(const Tensor& a, const Tensor& b) {
  require(a.rank() == 3 && b.rank() == 3 && a.shape()[0] == b.shape()[0], kBmm, a, b,
          "both must have three dimensions and the same batch size, or use matmul");
  require_inner_sizes(kBmm, a, b);
  return dispatch(kBmm, {a, b}, {a.shape()[0], a.shape()[1], b.shape()[2]});
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  require(a.rank() > 0 && b.rank() > 0, kMatmul, a, b, "use * for a scalar");
  require_inner_sizes(kMatmul, a, b);
  if (b.rank() == 1) return squeeze(matmul(a, unsqueeze(b, 1)), -1);
  if (a.rank() == 1) return squeeze(matmul(unsqueeze(a, 0), b), -2);
  const auto batch = [](const Tensor& x) { return Shape(x.shape().begin(), x.shape().end() - 2); };
  Shape shape = broadcast("matmul's batch dimensions", batch(a), batch(b));
  shape.push_back(a.shape()[a.rank() - 2]);
  shape.push_back(b.shape().back());
  return dispatch(kMatmul, {a, b}, std::move(shape));
}

Tensor linear(const Tensor& x, const Tensor& weight) {
  if (weight.rank() != 2 || x.rank() == 0 || x.shape().back() != weight.shape().back()) {
    throw Error("linear",
                fmt::format("the input is {}, so the weight must be [outputs, its last size], not {}",
                            to_string(x.shape()), to_string(weight.shape())));
  }
  return x.rank() == 2 ? mm(x, transpose(weight)) : matmul(x, transpose(weight));
}

}  // namespace pawl::graph
