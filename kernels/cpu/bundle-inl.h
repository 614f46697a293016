// Several vectors that go through a formula together, one operation at a time. Compiled for each SIMD target.
// A core looks only some dozens of instructions ahead, so it would run one long formula after another at
// the speed of their latency.
#if defined(PAWL_KERNELS_CPU_BUNDLE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PAWL_KERNELS_CPU_BUNDLE_INL_H
#undef PAWL_KERNELS_CPU_BUNDLE_INL_H
#else
#define PAWL_KERNELS_CPU_BUNDLE_INL_H
#endif

#include <type_traits>

#include "kernels/cpu/elements-inl.h"

// Clang does not give a lambda the target of the function around it.
#define PAWL_INLINE HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace pawl::kernels::HWY_NAMESPACE {

template <std::size_t kCount, typename Visit>
HWY_INLINE void unrolled(Visit visit) {
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kCount; ++i) visit(i);
}

struct Bundle {
  static constexpr std::size_t kVectors = 4;

  Floats vector[kVectors];
};

template <typename... Operands>
concept SomeBundle = (std::is_same_v<Operands, Bundle> || ...);

HWY_INLINE Floats vector_of(const Bundle& bundle, std::size_t index) { return bundle.vector[index]; }
HWY_INLINE Floats vector_of(Floats for_all, std::size_t /*index*/) { return for_all; }

// Operands are Floats or bundles, and the result is a bundle if any of them is.
template <typename Operation, typename... Operands>
HWY_INLINE auto on_each(Operation operation, const Operands&... operands) {
  if constexpr (SomeBundle<Operands...>) {
    Bundle result;
    unrolled<Bundle::kVectors>([&](std::size_t i)
                                   PAWL_INLINE { result.vector[i] = operation(vector_of(operands, i)...); });
    return result;
  } else {
    return operation(operands...);
  }
}

HWY_INLINE Bundle operator-(const Bundle& left, Floats right) {
  return on_each([](Floats a, Floats b) PAWL_INLINE { return a - b; }, left, right);
}

template <typename Right>
HWY_INLINE Bundle operator*(const Bundle& left, const Right& right) {
  return on_each([](Floats a, Floats b) PAWL_INLINE { return a * b; }, left, right);
}

// a b + c, a b - c, and c - a b.
HWY_INLINE auto mul_add(const auto&... abc) {
  return on_each([](Floats a, Floats b, Floats c) PAWL_INLINE { return hn::MulAdd(a, b, c); }, abc...);
}
HWY_INLINE auto mul_sub(const auto&... abc) {
  return on_each([](Floats a, Floats b, Floats c) PAWL_INLINE { return hn::MulSub(a, b, c); }, abc...);
}
HWY_INLINE auto neg_mul_add(const auto&... abc) {
  return on_each([](Floats a, Floats b, Floats c) PAWL_INLINE { return hn::NegMulAdd(a, b, c); }, abc...);
}

}  // namespace pawl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
