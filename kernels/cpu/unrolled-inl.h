// The block of sums that a product with few rows keeps in registers. Compiled once for each SIMD target.
#if defined(PAWL_KERNELS_CPU_UNROLLED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PAWL_KERNELS_CPU_UNROLLED_INL_H
#undef PAWL_KERNELS_CPU_UNROLLED_INL_H
#else
#define PAWL_KERNELS_CPU_UNROLLED_INL_H
#endif

#include "kernels/cpu/loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pawl::kernels::HWY_NAMESPACE {

// How many runs of weights are read side by side. Each has its own sums, which hides an addition's latency.
inline constexpr std::size_t kStreams = 4;

// Starts to load the weights that will be needed in about the time that memory takes to answer.
HWY_INLINE void prefetch_ahead(const void* weights) {
  __builtin_prefetch(static_cast<const char*>(weights) + 3072);
}

template <std::size_t kRows, std::size_t kWidth = kStreams>
struct Sums {
  HWY_INLINE Sums() {
    each([](Floats& sum, std::size_t /*row*/, std::size_t /*stream*/)
             PAWL_INLINE { sum = hn::Zero(kFloats); });
  }

  template <typename Visit>
  HWY_INLINE void each(Visit visit) {
    unrolled<kRows>([&](std::size_t row) PAWL_INLINE {
      unrolled<kWidth>([&](std::size_t stream) PAWL_INLINE { visit(of[row][stream], row, stream); });
    });
  }

  // Adds x(row) · weights(stream) to every sum, and calls each of the two once for an index.
  template <typename X, typename Weights>
  HWY_INLINE void add(X x, Weights weights) {
    // The shorter side is kept in registers.
    constexpr bool kIsTall = kRows > kWidth;
    Floats kept[std::min(kRows, kWidth)];
    unrolled<std::min(kRows, kWidth)>([&](std::size_t i)
                                          PAWL_INLINE { kept[i] = kIsTall ? weights(i) : x(i); });
    unrolled<std::max(kRows, kWidth)>([&](std::size_t j) PAWL_INLINE {
      const Floats passing = kIsTall ? x(j) : weights(j);
      unrolled<std::min(kRows, kWidth)>([&](std::size_t i) PAWL_INLINE {
        Floats& sum = kIsTall ? of[j][i] : of[i][j];
        sum = hn::MulAdd(kept[i], passing, sum);
      });
    });
  }

  Floats of[kRows][kWidth];
};

// Covers the rows with calls of step<kRows>(first_row), each as tall as the registers allow.
template <typename Step>
HWY_INLINE void in_row_steps(std::int64_t rows, Step step) {
  std::int64_t row = 0;
#if HWY_TARGET == HWY_AVX3
  for (; row + 4 <= rows; row += 4) step.template operator()<4>(row);
#endif
  if constexpr (kLanes > 4) {
    for (; row + 2 <= rows; row += 2) step.template operator()<2>(row);
  }
  for (; row < rows; ++row) step.template operator()<1>(row);
}

}  // namespace pawl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
