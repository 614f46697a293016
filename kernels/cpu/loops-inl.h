// The loops over a row. They own the ragged ends, so that a kernel states its formula once, as a
// lambda that is handed a position: [&](auto at) PAWL_INLINE { return at(x) * at(weight); }
#if defined(PAWL_KERNELS_CPU_LOOPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PAWL_KERNELS_CPU_LOOPS_INL_H
#undef PAWL_KERNELS_CPU_LOOPS_INL_H
#else
#define PAWL_KERNELS_CPU_LOOPS_INL_H
#endif

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/cpu/bundle-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pawl::kernels::HWY_NAMESPACE {

// `values`, but with `value` in the lane of that number, if there is one.
HWY_INLINE Floats with_lane(Floats values, std::int64_t lane, float value) {
  return hn::IfThenElse(hn::Iota(kFloats, 0) == splat(static_cast<double>(lane)), splat(value), values);
}

// A whole vector of a row.
struct Whole {
  std::size_t column;

  template <typename T>
  HWY_INLINE Floats operator()(const T* row) const {
    return load(row + column);
  }
};

// A bundle's worth of a row.
struct Stretch {
  static constexpr std::size_t kColumns = Bundle::kVectors * kLanes;

  std::size_t column;

  template <typename T>
  HWY_INLINE Bundle operator()(const T* row) const {
    Bundle values;
    unrolled<Bundle::kVectors>([&](std::size_t i)
                                   PAWL_INLINE { values.vector[i] = load(row + column + i * kLanes); });
    return values;
  }

  template <typename T>
  HWY_INLINE void store(const Bundle& results, T* row, bool streaming = false) const {
    unrolled<Bundle::kVectors / 2>([&](std::size_t i) PAWL_INLINE {
      store_pair<Rounding::quick>(results.vector[2 * i], results.vector[2 * i + 1],
                                  row + column + 2 * i * kLanes, streaming);
    });
  }

  // `values`, but with `value` in the row's column `target`, if that is among them.
  [[nodiscard]] HWY_INLINE Bundle replace(Bundle values, std::int64_t target, float value) const {
    if (target - column < kColumns) [[unlikely]] {
      unrolled<Bundle::kVectors>([&](std::size_t i) PAWL_INLINE {
        values.vector[i] =
            with_lane(values.vector[i], static_cast<std::int64_t>(target - column - i * kLanes), value);
      });
    }
    return values;
  }

  // Starts to bring this part of another row into the cache.
  template <typename T>
  HWY_INLINE void prefetch(const T* row) const {
    constexpr std::size_t kLine = 64 / sizeof(T);
    unrolled<(kColumns + kLine - 1) / kLine>(
        [&](std::size_t line) PAWL_INLINE { __builtin_prefetch(row + column + line * kLine, 0, 3); });
  }
};

// Up to one vector, at an end of a row.
struct Part {
  std::size_t column;
  std::size_t count;

  template <typename T>
  HWY_INLINE Floats operator()(const T* row) const {
    return load_part(row + column, count);
  }
  HWY_INLINE void store(Floats values, float* row) const { store_part(values, row + column, count); }
  [[nodiscard]] HWY_INLINE Floats replace(Floats values, std::int64_t target, float value) const {
    return with_lane(values, static_cast<std::int64_t>(target - column), value);
  }
  HWY_INLINE void prefetch(const auto* row) const { __builtin_prefetch(row + column, 0, 3); }
};

// Sets each element of `row` to what `formula` gives for its position, which is a Whole or a Part.
template <typename T, typename Formula>
HWY_INLINE void write_row(T* row, std::size_t columns, Formula formula) {
  std::size_t column = 0;
  for (; column + 2 * kLanes <= columns; column += 2 * kLanes) {
    const Floats first = formula(Whole{column});
    const Floats second = formula(Whole{column + kLanes});
    store_pair(first, second, row + column, false);
  }
  for (; column < columns; column += kLanes) {
    const Part at{column, std::min(kLanes, columns - column)};
    store_part(formula(at), row + column, at.count);
  }
}

// A sum in float. A bundle's terms are added to each other first, so that the next bundle waits for only one
// addition, even where the sum has no register.
class ShortSum {
 public:
  HWY_INLINE ShortSum() : sum_(hn::Zero(kFloats)) {}

  HWY_INLINE void add(Stretch /*at*/, const Bundle& terms) {
    sum_ += (terms.vector[0] + terms.vector[1]) + (terms.vector[2] + terms.vector[3]);
  }
  HWY_INLINE void add_product(Stretch /*at*/, const Bundle& a, const Bundle& b) {
    const auto pair = [&](std::size_t i) PAWL_INLINE {
      return hn::MulAdd(a.vector[i], b.vector[i], a.vector[i + 1] * b.vector[i + 1]);
    };
    sum_ += pair(0) + pair(2);
  }
  HWY_INLINE void add(Part at, Floats terms) {
    sum_ += hn::IfThenElseZero(hn::FirstN(kFloats, at.count), terms);
  }
  HWY_INLINE void add_product(Part at, Floats a, Floats b) { add(at, a * b); }

  [[nodiscard]] HWY_INLINE float total() const { return hn::GetLane(hn::SumOfLanes(kFloats, sum_)); }

 private:
  static_assert(Bundle::kVectors == 4);

  Floats sum_;
};

// Several sums over a row in one pass. formula(at, sums) adds the terms of a Stretch or a Part to each
// ShortSum. Those are summed in double, so the error does not grow with the length of the row.
template <std::size_t kCount, typename Formula>
HWY_INLINE std::array<double, kCount> sum_row(std::size_t columns, Formula formula) {
  constexpr std::size_t kRun = 32 * Stretch::kColumns;
  std::array<double, kCount> totals{};
  const auto add_to_totals = [&](const auto& sums) PAWL_INLINE {
    unrolled<kCount>([&](std::size_t i) PAWL_INLINE { totals[i] += sums[i].total(); });
  };
  const std::size_t whole = columns - columns % Stretch::kColumns;
  for (std::size_t column = 0; column < whole;) {
    ShortSum sums[kCount];
    for (const std::size_t end = std::min(whole, column + kRun); column < end; column += Stretch::kColumns) {
      formula(Stretch{column}, sums);
    }
    add_to_totals(sums);
  }
  // The end has sums of its own. It may call functions, so sums that it shared would be kept in memory.
  if (whole < columns) [[unlikely]] {
    ShortSum sums[kCount];
    for (std::size_t column = whole; column < columns; column += kLanes) {
      formula(Part{column, std::min(kLanes, columns - column)}, sums);
    }
    add_to_totals(sums);
  }
  return totals;
}

// One sum, of what formula(at) returns.
template <typename Formula>
HWY_INLINE double sum_row(std::size_t columns, Formula formula) {
  return sum_row<1>(columns, [&](auto at, auto& sums) PAWL_INLINE { sums[0].add(at, formula(at)); })[0];
}

// Unspecified if the row holds a NaN.
template <typename T>
HWY_INLINE float max_of_row(const T* row, std::size_t columns) {
  Floats largest = splat(-HUGE_VAL);
  std::size_t column = 0;
#if HWY_TARGET != HWY_SCALAR
  if constexpr (sizeof(T) == 2) {
    // As integers, positive floats are in order and negative ones in reverse. Twice as many fit a vector.
    constexpr hn::Repartition<std::int16_t, FloatTag> kPair;
    constexpr std::size_t kStep = 2 * kLanes;
    const auto* const bits = reinterpret_cast<const std::int16_t*>(row);
    if (columns >= kStep) {
      auto most = hn::LoadU(kPair, bits);
      auto least = most;
      for (; column + 2 * kStep <= columns; column += 2 * kStep) {
        const auto first = hn::LoadU(kPair, bits + column);
        const auto second = hn::LoadU(kPair, bits + column + kStep);
        most = hn::Max(most, hn::Max(first, second));
        least = hn::Min(least, hn::Min(first, second));
      }
      T lanes[kStep];
      hn::StoreU(hn::IfThenElse(most < hn::Zero(kPair), least, most), kPair,
                 reinterpret_cast<std::int16_t*>(lanes));
      largest = hn::Max(load(lanes), load(lanes + kLanes));
    }
  }
#endif
  for (; column + 4 * kLanes <= columns; column += 4 * kLanes) {
    const T* from = row + column;
    largest = hn::Max(largest, hn::Max(hn::Max(load(from), load(from + kLanes)),
                                       hn::Max(load(from + 2 * kLanes), load(from + 3 * kLanes))));
  }
  for (; column + kLanes <= columns; column += kLanes) largest = hn::Max(largest, load(row + column));
  if (const Part at{column, columns - column}; at.count > 0) {
    largest = hn::IfThenElse(hn::FirstN(kFloats, at.count), hn::Max(largest, at(row)), largest);
  }
  return hn::GetLane(hn::MaxOfLanes(kFloats, largest));
}

}  // namespace pawl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
