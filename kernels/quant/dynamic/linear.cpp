#include "kernels/quant/dynamic/linear.h"

#include <omp.h>

#include "kernels/quant/codes.h"
#include "kernels/quant/dynamic/inputs.h"
#include "kernels/quant/dynamic/product.h"

namespace pawl::kernels {
namespace {

// Every group of weights reads the same slab of x, which should stay in the cache meanwhile.
constexpr std::int64_t kSlabBytes = std::int64_t{2} << 20;
// With fewer products than this, waking the threads takes longer than they save.
constexpr std::int64_t kThreadedProducts = std::int64_t{1} << 18;

class StripLinear final : public PackedLinear {
 public:
  StripLinear(const DenseWeights& weights, const StripFormat& format) : weights_(weights, format) {}

  [[nodiscard]] std::size_t weight_bytes() const override {
    return weights_.codes.size() + weights_.scales.size() + weights_.code_sums.size() +
           weights_.group_starts.size() + weights_.block_columns.size();
  }

  [[nodiscard]] std::size_t workspace_bytes(std::int64_t rows) const override {
    return rows * (weights_.row_bytes() + sizeof(float));
  }

  void run(const void* x, std::int64_t count, void* y, std::byte* workspace) const override {
    if (count == 0 || weights_.outputs == 0) return;
    const std::int64_t row_bytes = weights_.row_bytes();
    const BandRows rows{count, workspace, reinterpret_cast<float*>(workspace + count * row_bytes)};
    const std::int64_t groups = pieces(weights_.outputs, kGroupOutputs);
    const std::int64_t slabs =
        std::max(pieces(count * row_bytes, kSlabBytes), pieces(omp_get_max_threads(), groups));
    const std::int64_t slab_rows = pieces(pieces(count, slabs), kBandRows) * kBandRows;
    const std::int64_t tasks = pieces(count, slab_rows) * groups;
#pragma omp parallel if (count * weights_.inputs * weights_.outputs >= kThreadedProducts)
    {
      prepare(x, rows);
#pragma omp for schedule(static) nowait
      for (std::int64_t task = 0; task < tasks; ++task) {
        const std::int64_t top = task / groups * slab_rows;
        const BandRows slab{std::min(slab_rows, count - top), rows.bands + top * row_bytes,
                            rows.scales + top};
        multiply_group(weights_, task % groups, slab,
                       static_cast<std::byte*>(y) + top * weights_.outputs * size_of(weights_.dtype));
      }
    }
  }

 private:
  // Every thread of the team calls this.
  void prepare(const void* x, const BandRows& rows) const {
    const bool per_row = weights_.scales.size() > 0 && !weights_.format.per_tensor;
    float amax = 0;
    if (weights_.format.per_tensor) {
#pragma omp for schedule(static)
      for (std::int64_t row = 0; row < rows.count; ++row) rows.scales[row] = largest_input(weights_, x, row);
      amax = largest_magnitude({rows.scales, static_cast<std::size_t>(rows.count)});
#pragma omp barrier
    }
#pragma omp for schedule(static)
    for (std::int64_t row = 0; row < rows.count; ++row) {
      prepare_input(weights_, x, row, per_row ? largest_input(weights_, x, row) : amax, rows);
    }
  }

  StripWeights weights_;
};

}  // namespace

std::unique_ptr<PackedLinear> pack_strips(const DenseWeights& weights, const StripFormat& format) {
  return std::make_unique<StripLinear>(weights, format);
}

}  // namespace pawl::kernels
