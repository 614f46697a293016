#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include "graph/ops.h"
#include "graph/pointwise_kernel.h"
#include "graph/strided.h"

namespace pawl::graph {
namespace {

// Sums over the dimensions that the output lacks or has as 1, and divides by the scalar. Each sum is
// taken in order by one thread, so the result does not depend on the number of threads.
class SumKernel final : public Kernel {
 public:
  explicit SumKernel(const KernelRequest& request)
      : dtype_(request.dtype),
        divisor_(request.attributes.scalar),
        sums_(element_count(request.shape)),
        terms_(element_count(request.inputs[0].layout.shape) / sums_),
        by_columns_(!request.shape.empty() && request.shape.back() > 1),
        reader_(arrange(request), dtype_) {}

  void run(std::span<const Operand> inputs, std::span<std::byte* const> outputs,
           std::byte* /*workspace*/) override {
    const std::size_t width = by_columns_ ? kTile : 1;
    if (sums_ <= width || threads_for(sums_ * terms_) == 1) {
      for (std::size_t first = 0; first < sums_; first += width) sum_from(first, inputs[0].data, outputs[0]);
      return;
    }
#pragma omp parallel for schedule(static)
    for (std::size_t first = 0; first < sums_; first += width) sum_from(first, inputs[0].data, outputs[0]);
  }

 private:
  // The input is read as [terms, sums] or as [sums, terms], whichever keeps its last dimension last.
  [[nodiscard]] Layout arrange(const KernelRequest& request) const {
    const Layout& input = request.inputs[0].layout;
    const Shape kept = broadcast_to(row_major(request.shape), input.shape).strides;
    Layout arranged;
    for (const bool summed : {by_columns_, !by_columns_}) {
      for (std::size_t i = 0; i < kept.size(); ++i) {
        if ((kept[i] == 0) != summed) continue;
        arranged.shape.push_back(input.shape[i]);
        arranged.strides.push_back(input.strides[i]);
      }
    }
    return arranged;
  }

  void sum_from(std::size_t first, const std::byte* input, std::byte* output) const {
    std::array<float, kTile> tile;
    std::array<double, kTile> totals;
    const std::size_t count = by_columns_ ? std::min(kTile, sums_ - first) : 1;
    std::fill_n(totals.begin(), count, 0.0);
    if (by_columns_) {
      for (std::size_t term = 0; term < terms_; ++term) {
        const float* row = reader_.read(input, term * sums_ + first, count, tile.data());
#pragma omp simd
        for (std::size_t i = 0; i < count; ++i) totals[i] += row[i];
      }
    } else {
      for (std::size_t term = 0; term < terms_; term += kTile) {
        const std::size_t length = std::min(kTile, terms_ - term);
        const float* run = reader_.read(input, first * terms_ + term, length, tile.data());
        for (std::size_t i = 0; i < length; ++i) totals[0] += run[i];
      }
    }
    for (std::size_t i = 0; i < count; ++i) tile[i] = static_cast<float>(totals[i] / divisor_);
    kernels::from_float(dtype_, tile.data(), output + first * size_of(dtype_), count);
  }

  DType dtype_;
  double divisor_;
  std::size_t sums_;
  std::size_t terms_;
  bool by_columns_;
  StridedReader reader_;
};

std::unique_ptr<Kernel> sum_kernel(const KernelRequest& request, std::size_t /*variant*/) {
  return std::make_unique<SumKernel>(request);
}

constexpr Op kSum{.name = "sum",
                  .gradient = [](const Backward& backward,
                                 std::size_t) { return expand(backward.grad, backward.input_shape); },
                  .kernel = sum_kernel};

constexpr Op kDivideByCount{.name = "mean", .pointwise = pointwise_loop<std::divides<float>>};

// The mean is one op, not sum() and then a division, because the sum alone may overflow fp16.
constexpr Op kMean{.name = "mean",
                   .gradient =
                       [](const Backward& backward, std::size_t) {
                         const Tensor& grad = backward.grad;
                         return expand(dispatch(kDivideByCount, {grad}, grad.shape(), backward.attributes),
                                       backward.input_shape);
                       },
                   .kernel = sum_kernel};

Attributes undivided() { return {.scalar = 1}; }

Attributes count_of(const Shape& sizes) {
  return {.scalar = std::abs(static_cast<double>(element_count(sizes))),
          .batch_power = static_cast<int>(std::count(sizes.begin(), sizes.end(), kBatch))};
}

Tensor reduce(const Op& op, const Tensor& x, int dimension, ReducedDimension reduced) {
  Shape shape = x.shape();
  const std::int64_t size = std::exchange(shape[dimension_index(op.name, dimension, x.rank())], 1);
  const Tensor kept = dispatch(op, {x}, std::move(shape), &op == &kMean ? count_of({size}) : undivided());
  return reduced == ReducedDimension::kept ? kept : squeeze(kept, dimension);
}

}  // namespace

Tensor sum(const Tensor& x) { return dispatch(kSum, {x}, {}, undivided()); }
Tensor mean(const Tensor& x) { return dispatch(kMean, {x}, {}, count_of(x.shape())); }

Tensor sum(const Tensor& x, int dimension, ReducedDimension reduced) {
  return reduce(kSum, x, dimension, reduced);
}

Tensor mean(const Tensor& x, int dimension, ReducedDimension reduced) {
  return reduce(kMean, x, dimension, reduced);
}

Tensor sum_to(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (!broadcasts_to(shape, x.shape())) {
    throw Error("sum_to", fmt::format("{} does not broadcast to {}", to_string(shape), to_string(x.shape())));
  }
  return dispatch(kSum, {x}, shape, undivided());
}

}  // namespace pawl::graph
