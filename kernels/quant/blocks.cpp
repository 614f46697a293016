#include "kernels/quant/blocks.h"

#include <omp.h>

#include <algorithm>

#include "kernels/cpu/gemm_tile.h"
#include "kernels/cpu/targets.h"

namespace pawl::kernels {
namespace {

// A block takes 256 KiB, which stays in the level 2 cache.
constexpr std::int64_t kDepth = 256;
constexpr std::int64_t kWidest = 256;

// Where the parts of one call lie in the workspace, in floats.
struct BlockLayout {
  BlockLayout(const BlockProduct& product, std::int64_t rows) {
    const std::int64_t per_thread = (product.outputs - 1) / omp_get_max_threads() + 1;
    width = std::min(kWidest, (per_thread + kTileColumns - 1) / kTileColumns * kTileColumns);
    x_floats = (product.inputs + kDepth - 1) / kDepth * kDepth * rows;
    thread_floats = (kDepth + rows) * width;
  }

  std::int64_t width = 0;
  std::int64_t x_floats = 0;  // x is kept as (block of depths, row, kDepth).
  std::int64_t thread_floats = 0;
};

void decode_block(const DecodeSlice& decode, std::int64_t first_output, std::int64_t first_input,
                  const TileRow& tiles, float* weights) {
  for (std::int64_t column = 0; column < tiles.columns; column += kTileColumns) {
    for (std::int64_t input = 0; input < tiles.depth; input += Slice::kInputs) {
      decode({first_output + column, std::min(kTileColumns, tiles.columns - column), first_input + input,
              std::min(Slice::kInputs, tiles.depth - input),
              weights + column * tiles.depth + input * kTileColumns, kTileColumns});
    }
  }
}

}  // namespace

bool BlockProduct::suits_processor() const { return inputs > 0 && outputs > 0 && simd_target() == "AVX2"; }

std::size_t BlockProduct::workspace_bytes(std::int64_t rows) const {
  const BlockLayout layout(*this, rows);
  return (layout.x_floats + omp_get_max_threads() * layout.thread_floats) * sizeof(float);
}

void BlockProduct::run(const void* x, std::int64_t rows, void* y, std::byte* workspace,
                       const DecodeSlice& decode) const {
  const BlockLayout layout(*this, rows);
  auto* const wide_x = reinterpret_cast<float*>(workspace);
#pragma omp parallel
  {
#pragma omp for schedule(static)
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t input = 0; input < inputs; input += kDepth) {
        to_float(dtype, static_cast<const std::byte*>(x) + (row * inputs + input) * size_of(dtype),
                 wide_x + input * rows + row * kDepth, std::min(kDepth, inputs - input));
      }
    }
    float* const weights = wide_x + layout.x_floats + omp_get_thread_num() * layout.thread_floats;
    float* const sums = weights + kDepth * layout.width;
#pragma omp for schedule(static)
    for (std::int64_t first = 0; first < outputs; first += layout.width) {
      TileRow tiles{.columns = std::min(layout.width, outputs - first),
                    .a_row_stride = kDepth,
                    .a_depth_stride = 1,
                    .b = weights,
                    .addend_stride = layout.width,
                    .c_stride = layout.width};
      for (std::int64_t input = 0; input < inputs; input += kDepth) {
        tiles.depth = std::min(kDepth, inputs - input);
        decode_block(decode, first, input, tiles, weights);
        for (std::int64_t row = 0; row < rows; row += kTileRows) {
          tiles.rows = std::min(kTileRows, rows - row);
          tiles.a = wide_x + input * rows + row * kDepth;
          tiles.next_a = row + 2 * kTileRows <= rows ? tiles.a + kTileRows * kDepth : nullptr;
          tiles.c = sums + row * layout.width;
          tiles.addend = input == 0 ? nullptr : tiles.c;
          multiply(tiles);
        }
      }
      for (std::int64_t row = 0; row < rows; ++row) {
        from_float(dtype, sums + row * layout.width,
                   static_cast<std::byte*>(y) + (row * outputs + first) * size_of(dtype), tiles.columns);
      }
    }
  }
}

}  // namespace pawl::kernels
