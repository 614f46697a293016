// The loops over tiles, and the whole of a format with a byte for each weight. Compiled for each SIMD target.
#if defined(PAWL_KERNELS_QUANT_TILES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PAWL_KERNELS_QUANT_TILES_INL_H
#undef PAWL_KERNELS_QUANT_TILES_INL_H
#else
#define PAWL_KERNELS_QUANT_TILES_INL_H
#endif

#include <utility>

#include "kernels/cpu/unrolled-inl.h"
#include "kernels/quant/codes.h"
#include "kernels/quant/pairs-inl.h"
#include "kernels/quant/tiles.h"

HWY_BEFORE_NAMESPACE();
namespace pawl::kernels::HWY_NAMESPACE {

inline constexpr hn::RebindToSigned<FloatTag> kSignedWords;

template <std::size_t kWidth>
using Columns = std::array<Column, kWidth>;

// Format::multiply<kRows>(tiles, columns, x) gives the Sums of that many prepared rows.
template <typename Format, std::size_t kRows, std::size_t kWidth>
HWY_NOINLINE void multiply_rows(const Tiles& tiles, const Block& block, std::int64_t first_row,
                                std::int64_t end_row) {
  const std::int64_t count = std::min(kBlockOutputs, tiles.outputs - block.first_output);
  const std::int64_t last = (count - 1) / kLanes * kLanes;
  for (std::int64_t first = 0; first < count; first += kWidth * kLanes) {
    Columns<kWidth> columns;
    for (std::size_t i = 0; i < kWidth; ++i) {
      columns[i] = {tiles, block.first_output + std::min<std::int64_t>(first + i * kLanes, last)};
    }
    for (std::int64_t row = first_row; row < end_row; row += kRows) {
      auto sums = Format::template multiply<kRows>(tiles, columns, block.x + row * tiles.x_floats);
      sums.each([&](Floats sum, std::size_t r, std::size_t i) PAWL_INLINE {
        hn::Store(sum, kFloats, block.sums + (row + r) * kBlockOutputs + first + i * kLanes);
      });
    }
  }
}

template <typename Format>
void multiply_block(const Tiles& tiles, const Block& block) {
  // Several rows share each decoded vector. Without AVX-512's registers, they leave room for only two
  // streams.
  constexpr std::size_t kTallWidth = kLanes >= 16 ? kStreams : 2;
  std::int64_t row = 0;
  const auto take = [&]<std::int64_t kRows, std::size_t kWidth>() HWY_ATTR {
    const std::int64_t first = std::exchange(row, block.rows - (block.rows - row) % kRows);
    if (row > first) multiply_rows<Format, kRows, kWidth>(tiles, block, first, row);
  };
  take.template operator()<Format::kMostRows, kTallWidth>();
  take.template operator()<4, kTallWidth>();
  take.template operator()<2, kStreams>();
  take.template operator()<1, kStreams>();
}

// Format::decode(tiles, column, first_input, visit) calls visit(pair, even, odd) with the weights of each two
// inputs of a slice, over Format::scales(column). A tile is padded to whole slices for it.
template <typename Format>
void decode_slice(const Tiles& tiles, const Slice& slice) {
  const std::int64_t stride = slice.stride;
  for (std::int64_t output = 0; output < slice.outputs; output += kLanes) {
    float* const to = slice.weights + output;
    const Column column(tiles, slice.first_output + output);
    const Floats scale = Format::scales(column);
    Format::decode(tiles, column, slice.first_input,
                   [&](std::int64_t pair, Floats even, Floats odd) PAWL_INLINE {
                     hn::Store(even * scale, kFloats, to + 2 * pair * stride);
                     hn::Store(odd * scale, kFloats, to + (2 * pair + 1) * stride);
                   });
  }
}

// A tile is 16 fp32 scales, and then 16 codes for each input. Codes::widen() loads a vector of codes, as
// their values divided by Codes::kUnit.
template <typename Codes>
struct ByteFormat {
  static constexpr std::int64_t kMostRows = 6;
  static constexpr bool kDecodesToBf16 = true;  // No code has more than 8 significant bits.
  // Rows of x that lie a power of two apart would compete for the same sets of the cache.
  static constexpr std::size_t kRowGap = 80;
  static constexpr std::size_t kScaleBytes = kTileOutputs * sizeof(float);

  static Tiles layout(const DenseWeights& weights) {
    return {.outputs = weights.outputs,
            .inputs = weights.inputs,
            .tile_bytes = kScaleBytes + Slice::count_for(weights.inputs) * Slice::kInputs * kTileOutputs,
            .x_floats = weights.inputs + kRowGap};
  }

  static void encode(const Tiles& /*tiles*/, std::span<const float> weights, std::byte* tile,
                     std::int64_t lane) {
    const float scale = Codes::scale(largest_magnitude(weights));
    reinterpret_cast<float*>(tile)[lane] = scale;
    for (std::size_t input = 0; input < weights.size(); ++input) {
      tile[kScaleBytes + input * kTileOutputs + lane] = std::byte(Codes::code(weights[input], scale));
    }
  }

  static HWY_INLINE Floats scales(Column column) {
    return load(reinterpret_cast<const float*>(column.tile) + column.lane) * splat(Codes::kUnit);
  }

  static HWY_INLINE const std::int8_t* codes(Column column) {
    return reinterpret_cast<const std::int8_t*>(column.tile + kScaleBytes) + column.lane;
  }

  template <std::size_t kRows, std::size_t kWidth>
  static HWY_INLINE Sums<kRows, kWidth> multiply(const Tiles& tiles, const Columns<kWidth>& columns,
                                                 const float* x) {
    constexpr std::int64_t kLineInputs = 64 / kTileOutputs;
    const std::int8_t* from[kWidth];
    unrolled<kWidth>([&](std::size_t i) PAWL_INLINE { from[i] = codes(columns[i]); });
    Sums<kRows, kWidth> sums;
    const auto add = [&](std::int64_t input) PAWL_INLINE {
      sums.add([&](std::size_t row) PAWL_INLINE { return hn::Set(kFloats, x[row * tiles.x_floats + input]); },
               [&](std::size_t i) PAWL_INLINE { return Codes::widen(from[i] + input * kTileOutputs); });
    };
    std::int64_t input = 0;
    for (; input + kLineInputs <= tiles.inputs; input += kLineInputs) {
      unrolled<kWidth>([&](std::size_t i) PAWL_INLINE { prefetch_ahead(from[i] + input * kTileOutputs); });
      unrolled<kLineInputs>([&](std::int64_t step) PAWL_INLINE { add(input + step); });
    }
    for (; input < tiles.inputs; ++input) add(input);
    sums.each([&](Floats& sum, std::size_t /*row*/, std::size_t i)
                  PAWL_INLINE { sum *= scales(columns[i]); });
    return sums;
  }

  static HWY_INLINE void decode(const Tiles& /*tiles*/, Column column, std::int64_t first_input, auto visit) {
    unrolled<Slice::kInputs / 2>([&](std::int64_t pair) PAWL_INLINE {
      const std::int8_t* const from = codes(column) + (first_input + 2 * pair) * kTileOutputs;
      if (pair % 2 == 0) prefetch_ahead(from);
      visit(pair, Codes::widen(from), Codes::widen(from + kTileOutputs));
    });
  }
};

template <typename Codes>
std::unique_ptr<PackedLinear> pack_bytes(const DenseWeights& weights) {
  using Format = ByteFormat<Codes>;
  return pack_tiles(
      weights, Format::layout(weights),
      {Format::encode, nullptr, multiply_block<Format>, multiply_pairs<Format>, decode_slice<Format>});
}

}  // namespace pawl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
