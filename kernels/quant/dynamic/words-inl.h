// Loads, picks and multiplies the words of layout.h. Compiled once for each SIMD target.
#if defined(PAWL_KERNELS_QUANT_STRIPS_WORDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PAWL_KERNELS_QUANT_STRIPS_WORDS_INL_H
#undef PAWL_KERNELS_QUANT_STRIPS_WORDS_INL_H
#else
#define PAWL_KERNELS_QUANT_STRIPS_WORDS_INL_H
#endif

#include <array>

#include "kernels/cpu/elements-inl.h"
#include "kernels/quant/dynamic/layout.h"

HWY_BEFORE_NAMESPACE();
namespace pawl::kernels::HWY_NAMESPACE::words {

inline constexpr hn::RebindToSigned<FloatTag> kInts;

template <typename T>
HWY_INLINE T read(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

HWY_INLINE Words load_words(const std::byte* from) {
  return hn::LoadU(kWords, reinterpret_cast<const std::uint32_t*>(from));
}

HWY_INLINE Floats floats_of(Words bits) { return hn::BitCast(kFloats, bits); }

// What turns an e4m3 code, shifted to bf16's places, into that bf16. It is one number for all normal
// codes, and so an element for each subnormal one and a last for the rest. NaN shows in the scale instead.
alignas(64) inline constexpr auto kE4m3Addends = [] {
  std::array<std::uint16_t, 32> addends{};
  for (std::uint8_t code = 0; code <= 8; ++code) {
    addends[code] = from_float<Bf16>(from_float8(Float8::e4m3, code)).bits - (code << 4);
  }
  return addends;
}();

HWY_INLINE Words load_e4m3_pairs(const std::byte* from) {
#if HWY_TARGET == HWY_SCALAR
  const auto half = [](std::uint32_t code) {
    return (((code & 0x80) << 8) | ((code & 0x7F) << 4)) + kE4m3Addends[std::min(code & 0x7F, 8U)];
  };
  return word(half(read<std::uint8_t>(from)) | half(read<std::uint8_t>(from + 1)) << 16);
#else
  constexpr hn::Repartition<std::int16_t, FloatTag> kShorts;
  constexpr hn::Rebind<std::int8_t, decltype(kShorts)> kCodes;
  const auto each = [=](int value) HWY_ATTR { return hn::Set(kShorts, static_cast<std::int16_t>(value)); };
  const auto codes = hn::PromoteTo(kShorts, hn::LoadU(kCodes, reinterpret_cast<const std::int8_t*>(from)));
  const auto* const table = reinterpret_cast<const std::int16_t*>(kE4m3Addends.data());
  auto addends = each(kE4m3Addends[8]);
#if HWY_TARGET == HWY_AVX3
  addends.raw = _mm512_mask_permutexvar_epi16(addends.raw, _mm512_testn_epi16_mask(codes.raw, each(0x78).raw),
                                              codes.raw, hn::Load(kShorts, table).raw);
#else
  const auto bytes = ((codes & each(7)) * each(0x0202)) | each(0x0100);
  addends = hn::IfThenElse((codes & each(0x78)) == each(0),
                           hn::TableLookupBytes(hn::LoadDup128(kShorts, table), bytes), addends);
#endif
  return hn::BitCast(kWords, (hn::ShiftLeft<4>(codes) & each(0x87F0)) + addends);
#endif
}

template <StripCode kCode>
HWY_INLINE Words load_weights(const std::byte* from) {
  if constexpr (kCode == StripCode::e4m3) return load_e4m3_pairs(from);
  if constexpr (kCode == StripCode::fp16) return bits_of(load(reinterpret_cast<const Fp16*>(from)));
  return load_words(from);
}

// For 2:4 sparsity: which bytes of x make up the word that each output's weights are multiplied by.
template <int kWordCodes>
HWY_INLINE Words byte_choices(const std::byte* positions, int shift) {
  if constexpr (kWordCodes == 4) {
    return (hn::ShiftRightSame(load_words(positions), shift) & word(0x03030303)) | word(0x04040000);
  } else if constexpr (kWordCodes == 2) {
    const Words pairs = hn::ShiftRightSame(load_words(positions), shift) & word(0x00030003);
    return (pairs * word(0x0202)) | word(0x01000100);
  } else {
    const auto halves = hn::LoadU(kHalves, reinterpret_cast<const std::uint16_t*>(positions));
    const Words singles = hn::ShiftRightSame(hn::PromoteTo(kWords, halves), shift) & word(3);
    return (singles * word(0x04040404)) | word(0x03020100);
  }
}

template <int kWordCodes>
HWY_INLINE Words pick_bytes(const std::byte* x, Words choices) {
#if HWY_TARGET == HWY_SCALAR
  std::uint32_t picked = 0;
  for (int bit = 0; bit < 32; bit += 8) {
    picked |= std::uint32_t{read<std::uint8_t>(x + ((hn::GetLane(choices) >> bit) & 0xFF))} << bit;
  }
  return word(picked);
#else
  if constexpr (kWordCodes == 1) {
    return hn::TableLookupBytes(hn::LoadDup128(kWords, reinterpret_cast<const std::uint32_t*>(x)), choices);
  }
  return hn::TableLookupBytes(hn::Set(hn::Repartition<std::uint64_t, FloatTag>(), read<std::uint64_t>(x)),
                              choices);
#endif
}

// Four unsigned bytes of x times four signed ones. x86's own multiplication of bytes saturates each pair's
// sum at 16 bits, so the bytes are widened first.
HWY_INLINE Words add_int8_products(Words sums, Words x, Words weights) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  constexpr hn::Repartition<std::int16_t, FloatTag> kShorts;
  constexpr hn::RebindToUnsigned<decltype(kShorts)> kUnsigned;
  const auto signed_pairs = hn::BitCast(kShorts, weights);
  auto unused = hn::Zero(kInts);
  auto total = hn::BitCast(kInts, sums);
  total = hn::ReorderWidenMulAccumulate(kInts, hn::BitCast(kShorts, x & word(0x00FF00FF)),
                                        hn::ShiftRight<8>(hn::ShiftLeft<8>(signed_pairs)), total, unused);
  total =
      hn::ReorderWidenMulAccumulate(kInts, hn::BitCast(kShorts, hn::ShiftRight<8>(hn::BitCast(kUnsigned, x))),
                                    hn::ShiftRight<8>(signed_pairs), total, unused);
  return hn::BitCast(kWords, total);
#else
  for (int bit = 0; bit < 32; bit += 8) {
    const auto weight = hn::ShiftRight<24>(hn::BitCast(kInts, hn::ShiftLeftSame(weights, 24 - bit)));
    sums = sums + (hn::ShiftRightSame(x, bit) & word(0xFF)) * hn::BitCast(kWords, weight);
  }
  return sums;
#endif
}

// The sums are int32 for int8, and otherwise float. kFused asks for a dot-product instruction. Those are
// assembly because an intrinsic would need a SIMD target for each combination of extensions.
template <int kWordCodes, bool kFused>
HWY_INLINE Words add_products(Words sums, Words x, Words weights) {
  if constexpr (kFused) {
#if HWY_TARGET == HWY_AVX3
    auto raw = sums.raw;
    if constexpr (kWordCodes == 4) {
      asm("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(x.raw), "v"(weights.raw));
    } else {
      asm("vdpbf16ps %2, %1, %0" : "+v"(raw) : "v"(x.raw), "v"(weights.raw));
    }
    return Words{raw};
#elif HWY_TARGET == HWY_AVX2
    auto raw = sums.raw;
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(raw) : "x"(x.raw), "x"(weights.raw));
    return Words{raw};
#endif
  } else if constexpr (kWordCodes == 4) {
    return add_int8_products(sums, x, weights);
  } else if constexpr (kWordCodes == 2) {
    const Floats upper =
        hn::MulAdd(floats_of(x & word(0xFFFF0000)), floats_of(weights & word(0xFFFF0000)), floats_of(sums));
    return bits_of(hn::MulAdd(floats_of(hn::ShiftLeft<16>(x)), floats_of(hn::ShiftLeft<16>(weights)), upper));
  } else {
    return bits_of(hn::MulAdd(floats_of(x), floats_of(weights), floats_of(sums)));
  }
}

}  // namespace pawl::kernels::HWY_NAMESPACE::words
HWY_AFTER_NAMESPACE();

#endif
