#include <fmt/core.h>

#include <algorithm>

#include "graph/op.h"
#include "graph/ops.h"
#include "graph/trace.h"

namespace pawl::graph {
namespace {

constexpr Op kTranspose{.name = "transpose",
                        .gradient =
                            [](const Backward& backward, std::size_t) {
                              return transpose(backward.grad,
                                               static_cast<int>(backward.attributes.first_dimension),
                                               static_cast<int>(backward.attributes.second_dimension));
                            },
                        .view =
                            [](const Layout& input, const Shape& shape, const Attributes& attributes) {
                              Layout swapped{shape, input.strides};
                              std::swap(swapped.strides[attributes.first_dimension],
                                        swapped.strides[attributes.second_dimension]);
                              return swapped;
                            }};

Layout repeat(const Layout& input, const Shape& shape, const Attributes& /*unused*/) {
  return broadcast_to(input, shape);
}

constexpr Op kExpand{.name = "expand",
                     .gradient = [](const Backward& backward, std::size_t) { return backward.grad; },
                     .view = repeat};

constexpr Op kDetach{.name = "detach", .view = repeat};

// Adds or drops dimensions of size 1, which any layout allows.
Layout squeezed(const Layout& input, const Shape& shape, const Attributes& /*unused*/) {
  Layout reshaped{shape, Shape(shape.size(), 0)};
  std::size_t source = 0;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == 1) continue;
    while (input.shape[source] == 1) ++source;
    reshaped.strides[i] = input.strides[source++];
  }
  return reshaped;
}

Tensor reshape_back(const Backward& backward, std::size_t /*input*/) {
  return reshape(backward.grad, backward.input_shape);
}

constexpr Op kSqueeze{.name = "reshape", .gradient = reshape_back, .view = squeezed};

// This view needs a row-major input.
constexpr Op kReshape{
    .name = "reshape",
    .gradient = reshape_back,
    .view = [](const Layout&, const Shape& shape, const Attributes&) { return row_major(shape); }};

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

bool is_known_row_major(const Tensor& x) {
  Tracer* tracer = Tracer::active();
  return tracer != nullptr ? tracer->is_always_row_major(x) : x.layout().is_row_major();
}

}  // namespace

Tensor transpose(const Tensor& x, int first, int second) {
  const Attributes swapped{.first_dimension = dimension_index("transpose", first, x.rank()),
                           .second_dimension = dimension_index("transpose", second, x.rank())};
  Shape shape = x.shape();
  std::swap(shape[swapped.first_dimension], shape[swapped.second_dimension]);
  return dispatch(kTranspose, {x}, std::move(shape), swapped);
}

Tensor expand(const Tensor& x, const Shape& shape) {
  if (!broadcasts_to(x.shape(), shape)) {
    throw Error("expand", fmt::format("{} does not broadcast to {}", to_string(x.shape()), to_string(shape)));
  }
  return dispatch(kExpand, {x}, shape);
}

Tensor unsqueeze(const Tensor& x, int dimension) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + dimension_index("unsqueeze", dimension, x.rank() + 1), 1);
  return dispatch(kSqueeze, {x}, std::move(shape));
}

Tensor squeeze(const Tensor& x, int dimension) {
  Shape shape = x.shape();
  const auto dropped = shape.begin() + dimension_index("squeeze", dimension, x.rank());
  if (*dropped != 1) {
    throw Error("squeeze", fmt::format("dimension {} of {} is not of size 1", dimension, to_string(shape)));
  }
  shape.erase(dropped);
  return dispatch(kSqueeze, {x}, std::move(shape));
}

Tensor detach(const Tensor& x) { return dispatch(kDetach, {x}, x.shape()); }

Tensor reshape(const Tensor& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  if (without_ones(shape) == without_ones(x.shape())) return dispatch(kSqueeze, {x}, shape);
  Shape checked = shape;
  if (Tracer::active() != nullptr) std::ranges::replace(checked, kBatch, 1);
  check_shape(kReshape.name, checked);
  if (std::ranges::count(shape, kBatch) != std::ranges::count(x.shape(), kBatch) ||
      element_count(shape) != element_count(x.shape())) {
    throw Error(kReshape.name, fmt::format("{} and {} must have the same number of elements",
                                           to_string(x.shape()), to_string(shape)));
  }
  return dispatch(kReshape, {is_known_row_major(x) ? x : clone(x)}, shape);
}

}  // namespace pawl::graph
