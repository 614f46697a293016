// Moves elements of any dtype to and from vectors of float. Compiled once for each SIMD target.
#if defined(PAWL_KERNELS_CPU_ELEMENTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PAWL_KERNELS_CPU_ELEMENTS_INL_H
#undef PAWL_KERNELS_CPU_ELEMENTS_INL_H
#else
#define PAWL_KERNELS_CPU_ELEMENTS_INL_H
#endif

#include "kernels/cpu/targets.h"

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <cstring>

#include "kernels/dtype.h"

HWY_BEFORE_NAMESPACE();
namespace pawl::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using Floats = hn::Vec<FloatTag>;
using Words = hn::Vec<hn::RebindToUnsigned<FloatTag>>;
inline constexpr FloatTag kFloats;
inline constexpr hn::RebindToUnsigned<FloatTag> kWords;
inline constexpr hn::Rebind<std::uint16_t, FloatTag> kHalves;
inline constexpr std::size_t kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Floats splat(double value) { return hn::Set(kFloats, static_cast<float>(value)); }
HWY_INLINE Words word(std::uint32_t value) { return hn::Set(kWords, value); }
HWY_INLINE Words bits_of(Floats values) { return hn::BitCast(kWords, values); }

HWY_INLINE Floats load(const float* from) { return hn::LoadU(kFloats, from); }

HWY_INLINE Floats load(const Bf16* from) {
#if HWY_TARGET == HWY_AVX2
  // Loading into both halves of a register is free, and then no byte has to cross between them.
  constexpr hn::ScalableTag<std::uint8_t> kBytes;
  alignas(32) static constexpr std::uint32_t kPlaces[] = {0x01008080, 0x03028080, 0x05048080, 0x07068080,
                                                          0x09088080, 0x0B0A8080, 0x0D0C8080, 0x0F0E8080};
  const auto bytes = hn::LoadDup128(kBytes, reinterpret_cast<const std::uint8_t*>(from));
  return hn::BitCast(kFloats, hn::TableLookupBytesOr0(bytes, hn::Load(kWords, kPlaces)));
#elif HWY_TARGET == HWY_AVX3
  // One permutation puts each element in the upper half of its lane, and clears the lower.
  const Words places = hn::ShiftLeft<16>(hn::Iota(kWords, 0));
  const __m512i halves = _mm512_castsi256_si512(hn::LoadU(kHalves, &from->bits).raw);
  return hn::BitCast(kFloats, Words{_mm512_maskz_permutexvar_epi16(0xAAAAAAAA, places.raw, halves)});
#else
  return hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::PromoteTo(kWords, hn::LoadU(kHalves, &from->bits))));
#endif
}

// Without F16C, Highway 1.0.3 turns fp16's infinities and NaNs into finite numbers.
HWY_INLINE Floats load(const Fp16* from) {
  const auto halves = hn::LoadU(kHalves, &from->bits);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return hn::PromoteTo(kFloats, hn::BitCast(hn::Rebind<hwy::float16_t, FloatTag>(), halves));
#else
  const Words bits = hn::PromoteTo(kWords, halves);
  const Floats scaled = hn::BitCast(kFloats, hn::ShiftLeft<13>(bits & word(0x7FFF))) * splat(0x1p112);
  const Floats special = hn::IfThenElseZero(scaled > splat(65504), hn::BitCast(kFloats, word(0x7F800000)));
  return hn::BitCast(kFloats, bits_of(scaled) | bits_of(special) | hn::ShiftLeft<16>(bits & word(0x8000)));
#endif
}

// `exact` gives the bits of from_float(). `quick` errs no more, but rounds bf16's ties away from zero, and
// needs a NaN's lower half to be clear, as it is in those that come from bf16 or from arithmetic.
enum class Rounding { exact, quick };

// Each lane's upper half is its value as bf16. Highway 1.0.3's own conversion truncates.
template <Rounding kRounding>
HWY_INLINE Words round_in_upper_half(Floats values, Bf16 /*type*/) {
  const Words bits = bits_of(values);
  if constexpr (kRounding == Rounding::quick) return bits + word(0x8000);
  const Words rounded = bits + word(0x7FFF) + (hn::ShiftRight<16>(bits) & word(1));
  // NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself.
  return hn::IfThenElse(hn::RebindMask(kWords, values == values), rounded, word(0x7FC00000));
}

// The same for fp16, by the steps of from_float<Fp16>.
template <Rounding>
HWY_INLINE Words round_in_upper_half(Floats values, Fp16 /*type*/) {
  const auto where = [](auto mask) HWY_ATTR { return hn::RebindMask(kWords, mask); };
  const Floats magnitude = hn::Abs(values);
  const Words rest = bits_of(magnitude);
  const Words normal = rest - word((127U - 15) << 23) + word(0xFFF) + (hn::ShiftRight<13>(rest) & word(1));
  const Words subnormal = bits_of(magnitude + splat(0.5)) - bits_of(splat(0.5));
  Words half = hn::IfThenElse(where(magnitude >= splat(65520)), word(0x7C00), word(0x7E00));
  half = hn::IfThenElse(where(magnitude < splat(65520)), hn::ShiftRight<13>(normal), half);
  half = hn::IfThenElse(where(magnitude < splat(0x1p-14)), subnormal, half);
  return hn::ShiftLeft<16>(half) | (bits_of(values) & word(0x80000000));
}

template <typename Tag>
HWY_INLINE void put(hn::Vec<Tag> vector, Tag tag, hn::TFromD<Tag>* to, bool streaming) {
  if (streaming) {
    hn::Stream(vector, tag, to);
  } else {
    hn::StoreU(vector, tag, to);
  }
}

// Stores two vectors, because two of a 16-bit type fill one register. A streaming store bypasses the
// cache, needs `to` aligned to a vector, and must be followed by hwy::FlushStream().
template <Rounding = Rounding::exact>
HWY_INLINE void store_pair(Floats first, Floats second, float* to, bool streaming) {
  put(first, kFloats, to, streaming);
  put(second, kFloats, to + kLanes, streaming);
}

template <Rounding kRounding = Rounding::exact, typename Half>
requires(sizeof(Half) == 2) HWY_INLINE
    void store_pair(Floats first, Floats second, Half* to, [[maybe_unused]] bool streaming) {
#if HWY_TARGET == HWY_SCALAR
  to[0].bits = static_cast<std::uint16_t>(hn::GetLane(round_in_upper_half<kRounding>(first, Half{})) >> 16);
  to[1].bits = static_cast<std::uint16_t>(hn::GetLane(round_in_upper_half<kRounding>(second, Half{})) >> 16);
#else
  constexpr hn::Repartition<std::uint16_t, FloatTag> kPair;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  if constexpr (std::is_same_v<Half, Fp16>) {
    constexpr hn::Rebind<hwy::float16_t, FloatTag> kFp16;
    const auto lower = hn::BitCast(kHalves, hn::DemoteTo(kFp16, first));
    const auto upper = hn::BitCast(kHalves, hn::DemoteTo(kFp16, second));
    put(hn::Combine(kPair, upper, lower), kPair, &to->bits, streaming);
    return;
  }
#endif
  const auto lower = hn::BitCast(kPair, round_in_upper_half<kRounding>(first, Half{}));
  const auto upper = hn::BitCast(kPair, round_in_upper_half<kRounding>(second, Half{}));
  put(hn::ConcatOdd(kPair, upper, lower), kPair, &to->bits, streaming);
#endif
}

// load_part() loads at most a vector's worth, then zeros. Neither it nor store_part() touches memory past
// `count` elements, which AVX-512 does with a mask.
#if HWY_TARGET == HWY_AVX3
template <typename T>
using BitsTag = hn::Rebind<hwy::UnsignedFromSize<sizeof(T)>, FloatTag>;

template <typename T>
HWY_INLINE Floats load_part(const T* from, std::size_t count) {
  constexpr BitsTag<T> kBits;
  using Bits = hn::TFromD<BitsTag<T>>;
  T padded[kLanes];
  const auto bits = hn::MaskedLoad(hn::FirstN(kBits, count), kBits, reinterpret_cast<const Bits*>(from));
  std::memcpy(static_cast<void*>(padded), &bits, sizeof padded);
  return load(padded);
}

template <Rounding kRounding = Rounding::exact, typename T>
HWY_INLINE void store_part(Floats values, T* to, std::size_t count) {
  constexpr BitsTag<T> kBits;
  using Bits = hn::TFromD<BitsTag<T>>;
  T padded[2 * kLanes];
  store_pair<kRounding>(values, values, padded, false);
  hn::BlendedStore(hn::LoadU(kBits, reinterpret_cast<const Bits*>(padded)), hn::FirstN(kBits, count), kBits,
                   reinterpret_cast<Bits*>(to));
}
#else
template <typename T>
HWY_NOINLINE Floats load_part(const T* from, std::size_t count) {
  if (count == kLanes) return load(from);
  T padded[kLanes] = {};
  std::memcpy(padded, from, count * sizeof(T));
  return load(padded);
}

template <Rounding kRounding = Rounding::exact, typename T>
HWY_NOINLINE void store_part(Floats values, T* to, std::size_t count) {
  T padded[2 * kLanes];
  store_pair<kRounding>(values, values, padded, false);
  // A copy of a known size is one instruction.
  if (count == kLanes) {
    std::memcpy(to, padded, kLanes * sizeof(T));
  } else {
    std::memcpy(to, padded, count * sizeof(T));
  }
}
#endif

}  // namespace pawl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
