#include "kernels/quant/dynamic/inputs.h"

#include "kernels/cpu/targets.h"
#include "kernels/quant/codes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/quant/dynamic/inputs.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/elements-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pawl::kernels::HWY_NAMESPACE {
namespace {

constexpr hn::RebindToSigned<FloatTag> kInts;
constexpr std::int64_t kPieceInputs = 1024;

// Widens the piece of a row that starts at `first`, and fills its last chunk with zeros. Returns its size.
std::int64_t read_piece(const StripWeights& weights, const void* x, std::int64_t row, std::int64_t first,
                        float* piece) {
  const std::int64_t count = std::min(kPieceInputs, weights.inputs - first);
  const std::size_t offset = (row * weights.inputs + first) * size_of(weights.dtype);
  to_float(weights.dtype, static_cast<const std::byte*>(x) + offset, piece, count);
  const std::int64_t padded = pieces(count, weights.chunk().inputs()) * weights.chunk().inputs();
  std::fill(piece + count, piece + padded, 0.0F);
  return padded;
}

HWY_INLINE void store_int8(const float* from, float scale, std::uint8_t* to) {
  constexpr hn::Rebind<std::uint8_t, FloatTag> kBytes;
  for (std::size_t i = 0; i < kChunkBytes; i += kLanes) {
    const auto codes = hn::NearestInt(load(from + i) / splat(scale));
    const auto clamped = hn::Min(codes, hn::Set(kInts, 127)) + hn::Set(kInts, kInputOffset);
    hn::StoreU(hn::DemoteTo(kBytes, clamped), kBytes, to + i);
  }
}

// As round_to(): floats next to `anchor` are spaced as the format's are, so the addition rounds.
HWY_INLINE Floats nearest_float8(Float8 format, Floats values) {
  const Floats magnitude = hn::Min(hn::Abs(values), splat(largest(format)));
  const Floats power = hn::BitCast(kFloats, bits_of(magnitude) & word(0x7F800000));
  const Floats anchor =
      hn::Max(power, splat(smallest_normal(format))) * splat(1U << (23 - mantissa_bits(format)));
  return hn::CopySignToAbs((magnitude + anchor) - anchor, values);
}

HWY_INLINE void store_float8(Float8 format, const float* from, float scale, Bf16* to) {
  for (std::size_t i = 0; i < kChunkBytes / sizeof(Bf16); i += 2 * kLanes) {
    store_pair(nearest_float8(format, load(from + i) / splat(scale)),
               nearest_float8(format, load(from + i + kLanes) / splat(scale)), to + i, false);
  }
}

}  // namespace

float largest_in_row(const StripWeights& weights, const void* x, std::int64_t row) {
  HWY_ALIGN float piece[kPieceInputs];
  auto bits = hn::Zero(kInts);
  for (std::int64_t first = 0; first < weights.inputs; first += kPieceInputs) {
    const std::size_t count = read_piece(weights, x, row, first, piece);
    for (std::size_t i = 0; i < count; i += kLanes)
      bits = hn::Max(bits, hn::BitCast(kInts, hn::Abs(load(piece + i))));
  }
  return std::bit_cast<float>(hn::GetLane(hn::MaxOfLanes(kInts, bits)));
}

void prepare_row(const StripWeights& weights, const void* x, std::int64_t row, float amax,
                 const BandRows& rows) {
  const StripFormat format = weights.format;
  float scale = 1;
  if (format.code == StripCode::int8) scale = int8_weight_scale(amax);
  if (format.code == StripCode::e4m3) scale = float8_scale(format.input_format, amax);
  rows.scales[row] = scale;

  const std::int64_t top = row / kBandRows * kBandRows;
  const std::int64_t stride = std::min(kBandRows, rows.count - top) * kChunkBytes;
  const std::int64_t chunk_inputs = weights.chunk().inputs();
  std::byte* to = rows.bands + top * weights.row_bytes() + (row - top) * kChunkBytes;
  HWY_ALIGN float piece[kPieceInputs];
  for (std::int64_t first = 0; first < weights.inputs; first += kPieceInputs) {
    const std::int64_t count = read_piece(weights, x, row, first, piece);
    for (const float* from = piece; from < piece + count; from += chunk_inputs, to += stride) {
      if (format.code == StripCode::int8) {
        store_int8(from, scale, reinterpret_cast<std::uint8_t*>(to));
      } else if (format.code == StripCode::e4m3) {
        store_float8(format.input_format, from, scale, reinterpret_cast<Bf16*>(to));
      } else if (format.code == StripCode::bf16) {
        for (std::int64_t i = 0; i < chunk_inputs; i += 2 * kLanes) {
          store_pair(load(from + i), load(from + i + kLanes), reinterpret_cast<Bf16*>(to) + i, false);
        }
      } else {
        std::memcpy(to, from, kChunkBytes);
      }
    }
  }
}

}  // namespace pawl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pawl::kernels {

HWY_EXPORT(largest_in_row);
HWY_EXPORT(prepare_row);

float largest_input(const StripWeights& weights, const void* x, std::int64_t row) {
  return HWY_DYNAMIC_DISPATCH(largest_in_row)(weights, x, row);
}

void prepare_input(const StripWeights& weights, const void* x, std::int64_t row, float amax,
                   const BandRows& rows) {
  HWY_DYNAMIC_DISPATCH(prepare_row)(weights, x, row, amax, rows);
}

}  // namespace pawl::kernels
#endif
