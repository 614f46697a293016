#include "kernels/quant/tiles.h"

#include <omp.h>

#include <algorithm>
#include <vector>

#include "kernels/buffer.h"
#include "kernels/cpu/gemv.h"
#include "kernels/quant/blocks.h"

namespace pawl::kernels {
namespace {

// With more rows, decoding the weights once for the dense GEMM costs less than decoding them in registers.
constexpr std::int64_t kMostDirectRows = 24;
// From so many rows on, arithmetic limits the product more than memory does.
constexpr std::int64_t kLeastPairRows = 9;

class TiledLinear final : public PackedLinear {
 public:
  TiledLinear(const DenseWeights& weights, const Tiles& layout, const TileFormat& format)
      : panels_{weights.dtype, weights.outputs, weights.inputs},
        blocks_{weights.dtype, weights.outputs, weights.inputs},
        pairs_{weights.dtype, weights.outputs, weights.inputs},
        tiles_(layout),
        format_(format) {
    const std::int64_t count = (weights.outputs + kTileOutputs - 1) / kTileOutputs;
    bytes_ = Buffer(count * tiles_.tile_bytes);
    tiles_.data = bytes_.data();
    if (weights.inputs == 0) return;
    std::vector<float> rows(omp_get_max_threads() * weights.inputs);
#pragma omp parallel for schedule(static)
    for (std::int64_t index = 0; index < count; ++index) {
      const std::span row(rows.data() + omp_get_thread_num() * weights.inputs, weights.inputs);
      std::byte* const tile = bytes_.data() + index * tiles_.tile_bytes;
      std::fill_n(tile, tiles_.tile_bytes, std::byte{0});
      const std::int64_t first = index * kTileOutputs;
      for (std::int64_t output = first; output < std::min(weights.outputs, first + kTileOutputs); ++output) {
        to_float(weights.dtype, element(weights.data, output * weights.inputs), row.data(), row.size());
        format_.encode(tiles_, row, tile, output - first);
      }
    }
  }

  [[nodiscard]] std::size_t weight_bytes() const override { return bytes_.size(); }

  [[nodiscard]] std::size_t workspace_bytes(std::int64_t rows) const override {
    if (is_direct(rows)) return rows * tiles_.x_floats * sizeof(float);
    if (uses_pairs_) return pairs_.workspace_bytes(rows);
    return uses_blocks_ ? blocks_.workspace_bytes(rows) : panels_.slice_workspace_bytes(rows);
  }

  void run(const void* x, std::int64_t rows, void* y, std::byte* workspace) const override {
    if (is_direct(rows)) return run_direct(x, rows, static_cast<std::byte*>(y), workspace);
    if (uses_pairs_)
      return pairs_.run(x, rows, y, workspace,
                        [&](const PairBlock& block) { format_.multiply_pairs(tiles_, block); });
    const DecodeSlice decode = [&](const Slice& slice) { format_.decode(tiles_, slice); };
    if (uses_blocks_) return blocks_.run(x, rows, y, workspace, decode);
    panels_.run_slices(x, rows, y, workspace, decode);
  }

 private:
  [[nodiscard]] bool is_direct(std::int64_t rows) const {
    return (uses_pairs_ ? rows < kLeastPairRows : rows <= kMostDirectRows) && tiles_.inputs > 0;
  }

  [[nodiscard]] const std::byte* element(const void* matrix, std::int64_t index) const {
    return static_cast<const std::byte*>(matrix) + index * size_of(panels_.dtype);
  }

  void run_direct(const void* x, std::int64_t rows, std::byte* y, std::byte* workspace) const {
    const DType dtype = panels_.dtype;
    auto* const prepared = reinterpret_cast<float*>(workspace);
    for (std::int64_t row = 0; row < rows; ++row) {
      float* const to = prepared + row * tiles_.x_floats;
      to_float(dtype, element(x, row * tiles_.inputs), to, tiles_.inputs);
      std::fill(to + tiles_.inputs, to + tiles_.x_floats, 0.0F);
      if (format_.prepare != nullptr) format_.prepare(tiles_, to);
    }
#pragma omp parallel for schedule(static) if (rows * tiles_.outputs * tiles_.inputs >= kThreadedProducts)
    for (std::int64_t first = 0; first < tiles_.outputs; first += kBlockOutputs) {
      alignas(Buffer::kAlignment) float sums[kMostDirectRows * kBlockOutputs];
      format_.multiply(tiles_, {first, rows, prepared, sums});
      for (std::int64_t row = 0; row < rows; ++row) {
        from_float(dtype, sums + row * kBlockOutputs, y + (row * tiles_.outputs + first) * size_of(dtype),
                   std::min(kBlockOutputs, tiles_.outputs - first));
      }
    }
  }

  PanelProduct panels_;
  BlockProduct blocks_;
  PairProduct pairs_;
  bool uses_pairs_ = pairs_.suits_processor();
  bool uses_blocks_ = blocks_.suits_processor();
  Tiles tiles_;
  TileFormat format_;
  Buffer bytes_;
};

}  // namespace

std::unique_ptr<PackedLinear> pack_tiles(const DenseWeights& weights, const Tiles& layout,
                                         const TileFormat& format) {
  return std::make_unique<TiledLinear>(weights, layout, format);
}

}  // namespace pawl::kernels
