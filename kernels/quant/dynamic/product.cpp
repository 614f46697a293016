#include "kernels/quant/dynamic/product.h"

#include "kernels/cpu/dot_instructions.h"
#include "kernels/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/quant/dynamic/product.cpp"
#include <hwy/foreach_target.h>

#include "kernels/quant/dynamic/words-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pawl::kernels::HWY_NAMESPACE {
namespace {

using namespace words;

// A tile's sums stay in registers. A tall one loads and decodes each weight for many rows. A short one is
// wider, so that it still has enough sums to hide an addition's latency.
constexpr int kTallRows = HWY_TARGET == HWY_AVX3 ? kBandRows : 4;
constexpr int kTallVectors = 2;
constexpr int kShortVectors = 4;
constexpr std::int64_t kPrefetchBytes = 1024;

struct Tile {
  const StripWeights& weights;
  StripGroup group;
  std::int64_t first_output;  // Of the group.
  const BandRows& rows;
  void* y;
  std::int64_t row = 0;
  std::int64_t column = 0;  // Within the group.
};

template <typename T>
void store_tile(const Tile& tile, const std::uint32_t* sums, std::int64_t height, std::int64_t width) {
  const StripWeights& weights = tile.weights;
  const std::int64_t first = tile.first_output + tile.column;
  const std::int64_t count = std::min(width, weights.outputs - first);
  const bool integers = weights.format.code == StripCode::int8;
  HWY_ALIGN float scales[kGroupOutputs];
  HWY_ALIGN std::uint32_t code_sums[kGroupOutputs];
  const bool shared_scale = weights.scales.size() <= sizeof(float);
  std::fill_n(scales, width, weights.scales.size() == 0 ? 1 : *weights.scales.as<float>());
  if (!shared_scale) std::copy_n(weights.scales.as<float>() + first, count, scales);
  std::fill_n(code_sums, width, 0);
  if (integers) std::copy_n(weights.code_sums.as<std::uint32_t>() + first, count, code_sums);

  for (std::int64_t row = tile.row; row < tile.row + height; ++row, sums += width) {
    const Floats row_scale = splat(tile.rows.scales[row]);
    const auto result = [&](std::int64_t i) HWY_ATTR {
      const Words sum = hn::Load(kWords, sums + i) - hn::Load(kWords, code_sums + i) * word(kInputOffset);
      return (integers ? hn::ConvertTo(kFloats, hn::BitCast(kInts, sum)) : floats_of(sum)) * row_scale *
             load(scales + i);
    };
    T* const y = static_cast<T*>(tile.y) + row * weights.outputs + first;
    T ragged[kGroupOutputs];
    for (std::int64_t i = 0; i < width; i += 2 * kLanes) {
      store_pair(result(i), result(i + kLanes), (count == width ? y : ragged) + i, false);
    }
    if (count < width) std::copy_n(ragged, count, y);
  }
}

template <StripCode kCode, StripPattern kPattern, bool kFused, int kRows, int kVectors>
HWY_NOINLINE void multiply_tile(const Tile& tile) {
  constexpr ChunkLayout kChunk(kCode, kPattern);
  constexpr int kWordCodes = kChunk.word_codes;
  const StripWeights& weights = tile.weights;

  // A vector beyond the last strip reads that strip, and is not stored.
  const std::int64_t last_strip = (weights.outputs - 1 - tile.first_output) / kStripOutputs;
  const std::byte* strips[kVectors];
  std::int64_t lanes[kVectors];
  Words sums[kRows][kVectors];
#pragma GCC unroll 4
  for (int v = 0; v < kVectors; ++v) {
    const std::int64_t column = tile.column + v * kLanes;
    lanes[v] = kLanes == kStripOutputs ? 0 : column % kStripOutputs;
    strips[v] = weights.codes.data() + tile.group.offset +
                std::min(column / kStripOutputs, last_strip) * tile.group.strip_bytes;
#pragma GCC unroll 12
    for (int r = 0; r < kRows; ++r) sums[r][v] = hn::Zero(kWords);
  }

  const std::int64_t top = tile.row / kBandRows * kBandRows;
  const std::int64_t stride = std::min(kBandRows, tile.rows.count - top) * kChunkBytes;
  const std::int64_t row_chunks = pieces(weights.inputs, kChunk.inputs());
  const std::int64_t block_chunks = weights.block_chunks();
  const std::byte* const band = tile.rows.bands + (top * row_chunks + tile.row - top) * kChunkBytes;
  std::int64_t at = 0;
  for (std::int64_t block = 0; block < tile.group.blocks; ++block) {
    const std::int64_t first = tile.group.block_columns[block] * block_chunks;
    const std::int64_t end = std::min(first + block_chunks, row_chunks);
    for (const std::byte* x = band + first * stride; x < band + end * stride;
         x += stride, at += kChunk.bytes()) {
#pragma GCC unroll 1
      for (std::size_t step = 0; step < kChunk.steps; ++step) {
        Words words[kVectors];
        [[maybe_unused]] Words choices[kVectors];
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) {
          const std::byte* const codes = strips[v] + at + step * kChunk.step_bytes();
          if (kRows < kTallRows) __builtin_prefetch(codes + kPrefetchBytes);
          words[v] = load_weights<kCode>(codes + lanes[v] * kChunk.word_bytes());
          if constexpr (kPattern == StripPattern::two_of_four) {
            const std::int64_t index = step / kChunk.position_word_steps() * kStripOutputs + lanes[v];
            choices[v] = byte_choices<kWordCodes>(
                strips[v] + at + kChunk.steps * kChunk.step_bytes() + index * kChunk.position_word_bytes(),
                static_cast<int>(step % kChunk.position_word_steps() * 2));
          }
        }
#pragma GCC unroll 12
        for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
          for (int v = 0; v < kVectors; ++v) {
            Words inputs;
            if constexpr (kPattern == StripPattern::two_of_four) {
              // Four floats serve two steps.
              const std::size_t window = kWordCodes == 1 ? step / 2 * 16 : step * 8;
              inputs = pick_bytes<kWordCodes>(x + r * kChunkBytes + window, choices[v]);
            } else {
              inputs = word(read<std::uint32_t>(x + r * kChunkBytes + step * 4));
            }
            sums[r][v] = add_products<kWordCodes, kFused>(sums[r][v], inputs, words[v]);
          }
        }
      }
    }
  }

  HWY_ALIGN std::uint32_t stored[kLanes * kRows * kVectors];
#pragma GCC unroll 24
  for (int i = 0; i < kRows * kVectors; ++i)
    hn::Store(sums[i / kVectors][i % kVectors], kWords, stored + i * kLanes);
  with_type(weights.dtype,
            [&](auto type) { store_tile<decltype(type)>(tile, stored, kRows, kVectors * kLanes); });
}

// Takes the rows from `tile.row` on, for as long as kRows of them are left.
template <StripCode kCode, StripPattern kPattern, bool kFused, int kRows, int kVectors>
void multiply_rows(Tile& tile) {
  const std::int64_t first = tile.row;
  const std::int64_t columns = std::min(kGroupOutputs, tile.weights.outputs - tile.first_output);
  for (tile.column = 0; tile.column < columns; tile.column += kVectors * kLanes) {
    for (tile.row = first; tile.row + kRows <= tile.rows.count; tile.row += kRows) {
      multiply_tile<kCode, kPattern, kFused, kRows, kVectors>(tile);
    }
  }
}

template <StripCode kCode, StripPattern kPattern, bool kFused>
void multiply_all_rows(Tile& tile) {
  if constexpr (kLanes > 1) multiply_rows<kCode, kPattern, kFused, kTallRows, kTallVectors>(tile);
  if constexpr (kTallRows > 4) {
    multiply_rows<kCode, kPattern, kFused, 4, kShortVectors>(tile);
    multiply_rows<kCode, kPattern, kFused, 2, kShortVectors>(tile);
  }
  multiply_rows<kCode, kPattern, kFused, 1, kShortVectors>(tile);
}

template <StripCode kCode, bool kFused = false>
void multiply_as(Tile& tile) {
  if (tile.weights.format.pattern == StripPattern::two_of_four) {
    multiply_all_rows<kCode, StripPattern::two_of_four, kFused>(tile);
  } else {
    multiply_all_rows<kCode, StripPattern::dense, kFused>(tile);
  }
}

}  // namespace

void multiply_strips(const StripWeights& weights, std::int64_t group, const BandRows& rows, void* y,
                     DotInstructions dots) {
  constexpr bool kAvx3 = HWY_TARGET == HWY_AVX3;
  constexpr bool kHasVnni = kAvx3 || HWY_TARGET == HWY_AVX2;
  Tile tile{weights, weights.group(group), group * kGroupOutputs, rows, y};
  switch (weights.format.code) {
    case StripCode::int8:
      if (kAvx3 ? dots.avx512_vnni : dots.avx_vnni) return multiply_as<StripCode::int8, kHasVnni>(tile);
      return multiply_as<StripCode::int8>(tile);
    case StripCode::e4m3:
      if (dots.avx512_bf16) return multiply_as<StripCode::e4m3, kAvx3>(tile);
      return multiply_as<StripCode::e4m3>(tile);
    case StripCode::bf16:
      if (dots.avx512_bf16) return multiply_as<StripCode::bf16, kAvx3>(tile);
      return multiply_as<StripCode::bf16>(tile);
    case StripCode::fp16:
      return multiply_as<StripCode::fp16>(tile);
    case StripCode::fp32:
      return multiply_as<StripCode::fp32>(tile);
  }
}

}  // namespace pawl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pawl::kernels {
namespace {

HWY_EXPORT(multiply_strips);

}  // namespace

void multiply_group(const StripWeights& weights, std::int64_t group, const BandRows& rows, void* y) {
  HWY_DYNAMIC_DISPATCH(multiply_strips)(weights, group, rows, y, dot_instructions());
}

}  // namespace pawl::kernels
#endif
