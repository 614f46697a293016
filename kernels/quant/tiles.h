// What the weight-only recipes share. Their weights lie in tiles of 16 outputs, interleaved so that a lane of
// a vector belongs to one output. A product then needs no sum across lanes, and one vector holds 16 scales.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "kernels/quant/linear.h"
#include "kernels/quant/pairs.h"
#include "kernels/quant/panels.h"

namespace pawl::kernels {

inline constexpr std::int64_t kTileOutputs = 16;
inline constexpr std::int64_t kBlockOutputs = 4 * kTileOutputs;

struct Tiles {
  std::int64_t outputs = 0;
  std::int64_t inputs = 0;
  std::int64_t group = 0;  // How many inputs share a scale, where not all do.
  std::size_t tile_bytes = 0;
  std::size_t x_floats = 0;  // The length of a prepared row of x.
  const std::byte* data = nullptr;

  [[nodiscard]] const std::byte* tile_of(std::int64_t output) const {
    return data + output / kTileOutputs * tile_bytes;
  }
};

// A vector's worth of outputs: their tile, and the lane of the first.
struct Column {
  Column() = default;
  Column(const Tiles& tiles, std::int64_t output)
      : tile(tiles.tile_of(output)), lane(output % kTileOutputs) {}

  const std::byte* tile = nullptr;
  std::int64_t lane = 0;
};

// Every row of x times kBlockOutputs outputs, for one thread.
struct Block {
  std::int64_t first_output = 0;
  std::int64_t rows = 0;
  const float* x = nullptr;  // Prepared rows.
  float* sums = nullptr;     // (rows, kBlockOutputs)
};

struct TileFormat {
  // Writes one output's weights into its lane of a tile, which starts as zeros.
  void (*encode)(const Tiles& tiles, std::span<const float> weights, std::byte* tile, std::int64_t lane);
  // Optional. Rewrites a row of x, which is padded with zeros to `x_floats`, into what `multiply` reads.
  void (*prepare)(const Tiles& tiles, float* x);
  void (*multiply)(const Tiles& tiles, const Block& block);
  void (*multiply_pairs)(const Tiles& tiles, const PairBlock& block);
  void (*decode)(const Tiles& tiles, const Slice& slice);
};

// `layout` has no data yet.
std::unique_ptr<PackedLinear> pack_tiles(const DenseWeights& weights, const Tiles& layout,
                                         const TileFormat& format);

}  // namespace pawl::kernels
