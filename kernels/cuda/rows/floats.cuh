// A few floats in registers, and their way to and from each dtype.
#pragma once

#include "kernels/cuda/launch.cuh"

#include <cstring>

#include "kernels/dtype.h"

namespace pawl::kernels::cuda::rows {

template <int kSize>
struct Floats {
  float at[kSize];
};

// The floats element(0), element(1) and so on. The loop is unrolled, or they would be in local memory.
template <int kSize, typename Element>
__device__ __forceinline__ Floats<kSize> generate(Element element) {
  Floats<kSize> result;
#pragma unroll
  for (int i = 0; i < kSize; ++i) result.at[i] = element(i);
  return result;
}

struct Plus {
  static constexpr float kIdentity = 0;
  __device__ __forceinline__ float operator()(float a, float b) const { return a + b; }
};

// Passes over NaN.
struct Larger {
  static constexpr float kIdentity = -INFINITY;
  __device__ __forceinline__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

// Combines element(kFirst) and those after it in pairs, which rounds less than a chain and waits less.
template <typename Combine, int kSize, int kFirst = 0, typename Element>
__device__ __forceinline__ float fold(Element element) {
  if constexpr (kSize == 1) {
    return element(kFirst);
  } else {
    return Combine{}(fold<Combine, kSize / 2, kFirst>(element),
                     fold<Combine, kSize / 2, kFirst + kSize / 2>(element));
  }
}

template <typename T>
inline constexpr int kPerVector = sizeof(uint4) / sizeof(T);

template <typename To, typename From>
__device__ __forceinline__ To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof(to));
  return to;
}

// Two 16-bit elements share a word, the first in its low half.
template <typename T>
__device__ __forceinline__ float2 widen_pair(unsigned word) {
  if constexpr (std::is_same_v<T, Bf16>) {
    return {__uint_as_float(word << 16), __uint_as_float(word & 0xFFFF0000U)};
  } else {
    return __half22float2(same_bits<__half2>(word));
  }
}

template <typename T>
__device__ __forceinline__ unsigned narrow_pair(float first, float second) {
  if constexpr (std::is_same_v<T, Bf16>) {
    return same_bits<unsigned>(__floats2bfloat162_rn(first, second));
  } else {
    return same_bits<unsigned>(__floats2half2_rn(first, second));
  }
}

template <typename T>
__device__ __forceinline__ Floats<kPerVector<T>> widen(uint4 bits) {
  if constexpr (std::is_same_v<T, float>) {
    return same_bits<Floats<4>>(bits);
  } else {
    const float2 a = widen_pair<T>(bits.x), b = widen_pair<T>(bits.y);
    const float2 c = widen_pair<T>(bits.z), d = widen_pair<T>(bits.w);
    return {{a.x, a.y, b.x, b.y, c.x, c.y, d.x, d.y}};
  }
}

template <typename T>
__device__ __forceinline__ float load(const T* from) {
  if constexpr (std::is_same_v<T, float>) {
    return __ldg(from);
  } else {
    return widen_pair<T>(__ldg(&from->bits)).x;
  }
}

template <typename T>
__device__ __forceinline__ void store(T* to, Floats<1> value) {
  if constexpr (std::is_same_v<T, float>) {
    *to = value.at[0];
  } else {
    to->bits = static_cast<std::uint16_t>(narrow_pair<T>(value.at[0], 0));
  }
}

// `to` is aligned. What is written is not read again, so the caches let it go first.
template <typename T>
__device__ __forceinline__ void store(T* to, Floats<kPerVector<T>> values) {
  const float* v = values.at;
  if constexpr (std::is_same_v<T, float>) {
    __stcs(reinterpret_cast<float4*>(to), float4{v[0], v[1], v[2], v[3]});
  } else {
    __stcs(reinterpret_cast<uint4*>(to), uint4{narrow_pair<T>(v[0], v[1]), narrow_pair<T>(v[2], v[3]),
                                               narrow_pair<T>(v[4], v[5]), narrow_pair<T>(v[6], v[7])});
  }
}

}  // namespace pawl::kernels::cuda::rows
