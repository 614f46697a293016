#include "kernels/cpu/activations.h"

#include "kernels/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/activations.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pawl::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats logistic(Floats x) {
  const Floats small = exp_of_negative(hn::Neg(hn::Abs(x)));
  return hn::IfThenElse(x < splat(0), small, splat(1)) / (splat(1) + small);
}

HWY_INLINE Floats bell(Floats x) { return exp_of_negative(splat(-0.5) * x * x); }

// The normal distribution function, given bell(x). Its tail is bell(x) t P(t), where t = 1 / (1 + |x| / 4)
// and P is a least-squares fit over 0 <= |x| <= 13.3 whose relative error, in float, is 2e-7.
HWY_INLINE Floats normal_cdf(Floats x, Floats bell_of_x) {
  constexpr double kFit[] = {0.0272928607, -0.16081503, 0.313464999,  -0.226574242, 0.216807947,
                             0.0262073539, 0.105551332, 0.0982507467, 0.0998139679};
  const Floats t = splat(1) / hn::MulAdd(hn::Abs(x), splat(0.25), splat(1));
  Floats polynomial = splat(0);
#pragma GCC unroll 9
  for (const double coefficient : kFit) polynomial = hn::MulAdd(polynomial, t, splat(coefficient));
  const Floats tail = bell_of_x * t * polynomial;
  return hn::IfThenElse(x < splat(0), tail, splat(1) - tail);
}

void simd_sigmoid(const float* x, float* y, std::size_t count) {
  write_row(y, count, [=](auto at) PAWL_INLINE { return logistic(at(x)); });
}

void simd_silu(const float* x, float* y, std::size_t count) {
  write_row(y, count, [=](auto at) PAWL_INLINE {
    const Floats value = at(x);
    return value * logistic(value);
  });
}

void simd_gelu(const float* x, float* y, std::size_t count) {
  write_row(y, count, [=](auto at) PAWL_INLINE {
    const Floats value = at(x);
    return value * normal_cdf(value, bell(value));
  });
}

void simd_silu_backward(const float* dy, const float* x, float* dx, std::size_t count) {
  write_row(dx, count, [=](auto at) PAWL_INLINE {
    const Floats value = at(x);
    const Floats gate = logistic(value);
    return at(dy) * gate * hn::MulAdd(value, splat(1) - gate, splat(1));
  });
}

void simd_gelu_backward(const float* dy, const float* x, float* dx, std::size_t count) {
  write_row(dx, count, [=](auto at) PAWL_INLINE {
    const Floats value = at(x);
    const Floats bell_of_x = bell(value);
    const Floats density = bell_of_x * splat(std::numbers::inv_sqrtpi / std::numbers::sqrt2);
    return at(dy) * hn::MulAdd(value, density, normal_cdf(value, bell_of_x));
  });
}

}  // namespace
}  // namespace pawl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pawl::kernels {

HWY_EXPORT(simd_sigmoid);
HWY_EXPORT(simd_silu);
HWY_EXPORT(simd_gelu);
HWY_EXPORT(simd_silu_backward);
HWY_EXPORT(simd_gelu_backward);

void sigmoid(const float* x, float* y, std::size_t count) { HWY_DYNAMIC_DISPATCH(simd_sigmoid)(x, y, count); }
void silu(const float* x, float* y, std::size_t count) { HWY_DYNAMIC_DISPATCH(simd_silu)(x, y, count); }
void gelu(const float* x, float* y, std::size_t count) { HWY_DYNAMIC_DISPATCH(simd_gelu)(x, y, count); }

void silu_backward(const float* dy, const float* x, float* dx, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(simd_silu_backward)(dy, x, dx, count);
}

void gelu_backward(const float* dy, const float* x, float* dx, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(simd_gelu_backward)(dy, x, dx, count);
}

}  // namespace pawl::kernels
#endif
