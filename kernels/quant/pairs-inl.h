// The loops of a PairProduct. They exist only for AVX-512, and need its bf16 extension to run.
#if defined(PAWL_KERNELS_QUANT_PAIRS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PAWL_KERNELS_QUANT_PAIRS_INL_H
#undef PAWL_KERNELS_QUANT_PAIRS_INL_H
#else
#define PAWL_KERNELS_QUANT_PAIRS_INL_H
#endif

#include "kernels/cpu/loops-inl.h"
#include "kernels/quant/tiles.h"

HWY_BEFORE_NAMESPACE();
namespace pawl::kernels::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX3
inline constexpr std::int64_t kSlicePairs = Slice::kInputs / 2;
inline constexpr std::int64_t kHalfBand = PairBlock::kBandRows / 2;
inline constexpr std::int64_t kBandWords = PairBlock::kBandRows * kSlicePairs;  // In one slice.

// Calls visit(pair, words) for a slice. A lane has one output's weights for two inputs. The extension's
// instructions are assembly, as Highway has no target for them.
template <typename Format>
HWY_INLINE void decode_pairs(const Tiles& tiles, Column column, std::int64_t slice, auto visit) {
  const Words places = hn::Iota(kWords, 0) * word(0x10001) + word(16 << 16);
  Format::decode(tiles, column, slice * Slice::kInputs,
                 [&](std::int64_t pair, Floats even, Floats odd) PAWL_INLINE {
                   if constexpr (Format::kDecodesToBf16)
                     return visit(pair, bits_of(odd) | hn::ShiftRight<16>(bits_of(even)));
                   __m512i both;
                   asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(both) : "v"(even.raw), "v"(odd.raw));
                   visit(pair, Words{_mm512_maskz_permutexvar_epi16(~0U, places.raw, both)});
                 });
}

template <typename Format, std::size_t kCount>
HWY_INLINE void store_band(const Tiles& tiles, const PairBlock& block, std::int64_t first_row,
                           std::int64_t output, const Floats (&sums)[kCount]) {
  if (output >= tiles.outputs) return;
  const Floats scale = Format::scales({tiles, output});
  unrolled<kCount>([&](std::int64_t row) PAWL_INLINE {
    if (first_row + row >= block.rows) return;
    store_part(sums[row] * scale, block.y + (first_row + row) * tiles.outputs + output,
               std::min(kTileOutputs, tiles.outputs - output));
  });
}

HWY_INLINE void add_pair_products(Floats& sums, Words weights, Words inputs) {
  asm("vdpbf16ps %2, %1, %0" : "+v"(sums.raw) : "v"(weights.raw), "v"(inputs.raw));
}

HWY_INLINE const std::uint32_t* pairs_of_row(const PairBlock& block, std::int64_t row) {
  const std::int64_t within = row % PairBlock::kBandRows;
  return reinterpret_cast<const std::uint32_t*>(block.x) +
         ((row - within) * block.slices + within) * kSlicePairs;
}

// A band shares each decoded vector, which never leaves the registers.
template <typename Format>
HWY_NOINLINE void multiply_decoding(const Tiles& tiles, const PairBlock& block, std::int64_t first_row,
                                    std::int64_t output) {
  const Column column(tiles, output);
  const std::uint32_t* x = pairs_of_row(block, first_row);
  Floats sums[PairBlock::kBandRows] = {};
  // Decoding runs a slice ahead, or the products that wait for it would fill the core's queues.
  Words ready[kSlicePairs];
  decode_pairs<Format>(tiles, column, 0,
                       [&](std::int64_t pair, Words weights) PAWL_INLINE { ready[pair] = weights; });
  for (std::int64_t next = 1; next <= block.slices; ++next, x += kBandWords) {
    decode_pairs<Format>(tiles, column, std::min(next, block.slices - 1),
                         [&](std::int64_t pair, Words weights) PAWL_INLINE {
                           __builtin_prefetch(x + 2 * kBandWords + pair * 2 * kSlicePairs);
                           unrolled<PairBlock::kBandRows>([&](std::int64_t row) PAWL_INLINE {
                             add_pair_products(sums[row], ready[pair], word(x[row * kSlicePairs + pair]));
                           });
                           ready[pair] = weights;
                         });
  }
  store_band<Format>(tiles, block, first_row, output, sums);
}

// Half a band times the block's decoded weights, which are (pair, 2 vectors).
template <typename Format>
HWY_NOINLINE void multiply_decoded(const Tiles& tiles, const PairBlock& block, std::int64_t first_row) {
  const std::uint32_t* x = pairs_of_row(block, first_row);
  const std::uint32_t* from = block.decoded;
  Floats sums[2][kHalfBand] = {};
  for (std::int64_t slice = 0; slice < block.slices; ++slice, x += kBandWords) {
    unrolled<kSlicePairs>([&](std::int64_t pair) PAWL_INLINE {
      if (pair % 2 == 0) __builtin_prefetch(x + 8 * kBandWords + pair * kSlicePairs);
      const Words weights[] = {hn::Load(kWords, from), hn::Load(kWords, from + kLanes)};
      from += 2 * kLanes;
      unrolled<kHalfBand>([&](std::int64_t row) PAWL_INLINE {
        const Words inputs = word(x[row * kSlicePairs + pair]);
        unrolled<2>([&](std::size_t i) PAWL_INLINE { add_pair_products(sums[i][row], weights[i], inputs); });
      });
    });
  }
  store_band<Format>(tiles, block, first_row, block.first_output, sums[0]);
  store_band<Format>(tiles, block, first_row, block.first_output + kTileOutputs, sums[1]);
}
#endif

template <typename Format>
void multiply_pairs([[maybe_unused]] const Tiles& tiles, [[maybe_unused]] const PairBlock& block) {
#if HWY_TARGET == HWY_AVX3
  const bool is_fused = block.rows <= PairBlock::kMostFusedRows;
  for (std::int64_t lane = 0; lane < std::min(PairBlock::kOutputs, tiles.outputs - block.first_output);
       lane += kTileOutputs) {
    const std::int64_t output = block.first_output + lane;
    for (std::int64_t row = 0; is_fused && row < block.rows; row += PairBlock::kBandRows)
      multiply_decoding<Format>(tiles, block, row, output);
    for (std::int64_t slice = 0; !is_fused && slice < block.slices; ++slice) {
      decode_pairs<Format>(tiles, {tiles, output}, slice, [&](std::int64_t pair, Words weights) PAWL_INLINE {
        hn::Store(weights, kWords, block.decoded + (slice * kSlicePairs + pair) * PairBlock::kOutputs + lane);
      });
    }
  }
  for (std::int64_t row = 0; !is_fused && row < block.rows; row += kHalfBand)
    multiply_decoded<Format>(tiles, block, row);
#endif
}

}  // namespace pawl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
