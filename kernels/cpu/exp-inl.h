// The exponentials that softmax and cross entropy share. Compiled once for each SIMD target.
#if defined(PAWL_KERNELS_CPU_EXP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PAWL_KERNELS_CPU_EXP_INL_H
#undef PAWL_KERNELS_CPU_EXP_INL_H
#else
#define PAWL_KERNELS_CPU_EXP_INL_H
#endif

#include <numbers>

#include "kernels/cpu/loops-inl.h"
#include "kernels/cpu/task.h"

HWY_BEFORE_NAMESPACE();
namespace pawl::kernels::HWY_NAMESPACE {

// The larger of the two, or NaN if `x` is.
HWY_INLINE Floats at_least(Floats limit, Floats x) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4
  return hn::Max(limit, x);  // With a NaN, x86 gives the second operand.
#else
  return hn::IfThenElse(x < limit, limit, x);
#endif
}

template <int kPlaces>
HWY_INLINE auto shifted_left(const auto& values) {
  return on_each([](Floats each)
                     PAWL_INLINE { return hn::BitCast(kFloats, hn::ShiftLeft<kPlaces>(bits_of(each))); },
                 values);
}

// e^x for x <= 0, to within two of fp32's roundings. Unlike Highway's Exp, it keeps NaN.
// It computes 2^n e^r with |r| <= ln(2)/2. The polynomial is a minimax fit that is exact at 0.
template <typename Values>
HWY_INLINE Values exp_of_negative(Values x) {
  // Here n is -127, for which the bits of 2^n come out as zero. A -inf mask ends here too.
  x = on_each([](Floats each) PAWL_INLINE { return at_least(splat(-88), each); }, x);
  // Adding this rounds to an integer and leaves n + 127, the exponent of 2^n, in the lowest bits.
  const Floats magic = splat(0x1.8p23 + 127);
  const Values biased = mul_add(x, splat(std::numbers::log2e), magic);
  const Values n = biased - magic;
  // The first part of ln(2) has few bits, so its product with n is exact even without FMA.
  constexpr double kShortLn2 = 0x1.63p-1;
  const Values r = neg_mul_add(n, splat(std::numbers::ln2 - kShortLn2), neg_mul_add(n, splat(kShortLn2), x));
  Values series = mul_add(mul_add(splat(0.00829031505), r, splat(0.0418979302)), r, splat(0.166676357));
  series = mul_add(mul_add(series, r, splat(0.499991506)), r, splat(0.999999702));
  const Values power = shifted_left<23>(biased);
  return mul_add(series, r * power, power);
}

// Gives e^(x - largest) times a factor near 1 that is the same for the whole row, as precisely as a result of
// type T needs. The result is NaN for a NaN, and for an infinite `largest`.
//
// For a 16-bit type, one multiply-add takes x to n + f, where the result is 2^n 2^f. The polynomials are
// minimax fits to 2^f, which err by 1.7e-3 (under half of bf16's rounding) and by 7.5e-5 (a sixth of fp16's).
template <typename T>
class RowExponential {
 public:
  HWY_INLINE explicit RowExponential(float largest) {
    // The offset of so large a bf16 would be rounded too coarsely. Its neighbours are 256 or more away, so
    // any steep slope takes them to zero, and a power of two leaves the product exact.
    const bool is_huge = std::abs(largest) >= 0x1p16F && std::isfinite(largest);
    const float slope =
        is_huge ? std::ldexp(1.0F, 17 - std::ilogb(largest)) : std::numbers::log2e_v<float> * kUnit;
    slope_ = splat(slope);
    offset_ = splat(kOrigin - static_cast<double>(largest) * slope);
  }

  template <typename Values>
  HWY_INLINE Values operator()(const Values& x) const {
    const Values exponent = mul_add(x, slope_, offset_);
#if HWY_TARGET == HWY_AVX3
    const Values f = on_each(
        [](Floats each) PAWL_INLINE {
          return Floats{_mm512_maskz_reduce_ps(0xFFFF, each.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
        },
        exponent);
    return on_each([](Floats a, Floats b)
                       PAWL_INLINE { return Floats{_mm512_maskz_scalef_ps(0xFFFF, a.raw, b.raw)}; },
                   two_to_the(f), exponent);
#else
    // At 128 the bits of 2^n come out as zero. A -inf mask ends there too.
    const Values clamped =
        on_each([](Floats each) PAWL_INLINE { return at_least(splat(128), each); }, exponent);
    const Values whole =
        on_each([](Floats each) PAWL_INLINE { return hn::BitCast(kFloats, bits_of(each) & word(~0x7FFFU)); },
                clamped);
    const Values f = on_each([](Floats a, Floats b) PAWL_INLINE { return a - b; }, clamped, whole);
    return two_to_the(f) * shifted_left<8>(whole);
#endif
  }

 private:
  // The exponent is held as kOrigin + kUnit (n + f). AVX-512 has instructions that part n from f. Elsewhere
  // it is 128 + (127 + n + f) / 2, a float that has the exponent of 2^n above its lowest 15 bits, and f in
  // those.
  static constexpr float kUnit = HWY_TARGET == HWY_AVX3 ? 1 : 0.5;
  static constexpr double kOrigin = HWY_TARGET == HWY_AVX3 ? 0 : 191.5;

  static HWY_INLINE auto two_to_the(const auto& f) {
    constexpr double kScale = 1 / kUnit;
    if constexpr (std::is_same_v<T, Bf16>) {
      return mul_add(mul_add(splat(0.33718973 * kScale * kScale), f, splat(0.65763655 * kScale)), f,
                     splat(1.0017246));
    } else {
      const auto series =
          mul_add(splat(0.078024553 * kScale * kScale * kScale), f, splat(0.22606719 * kScale * kScale));
      return mul_add(mul_add(series, f, splat(0.6958335 * kScale)), f, splat(0.99992523));
    }
  }

  Floats slope_;
  Floats offset_;
};

template <>
class RowExponential<float> {
 public:
  HWY_INLINE explicit RowExponential(float largest) : largest_(splat(largest)) {}

  HWY_INLINE auto operator()(const auto& x) const { return exp_of_negative(x - largest_); }

 private:
  Floats largest_;
};

// Leaves the exponentials in the row's scratch, and returns their sum. The sum is NaN if the row has a NaN
// or +inf, or nothing but -inf.
template <typename T>
HWY_INLINE double exponentiate_into_scratch(const Row<T>& row, const auto& previous) {
  const RowExponential<T> exponential_of(max_of_row(row.x, row.columns));
  return sum_row(row.columns, [&](auto at) PAWL_INLINE {
    at.prefetch(row.x + row.next_row);
    const auto exponential = exponential_of(at(row.x));
    previous.follow(at);
    at.store(exponential, row.scratch);
    return exponential;
  });
}

}  // namespace pawl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
