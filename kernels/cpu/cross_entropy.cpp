#include "kernels/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/cross_entropy.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/exp-inl.h"
#include "kernels/cpu/naive_softmax.h"
#include "kernels/cpu/pipeline-inl.h"
#include "kernels/kernel.h"

HWY_BEFORE_NAMESPACE();
namespace pawl::kernels::HWY_NAMESPACE {
namespace {

// A narrow row is one long chain of latencies. So each step is taken for several rows, which then overlap.
template <typename T>
void forward(const Task& task) {
  constexpr std::size_t kMostRows = 16;
  const std::size_t group = std::clamp<std::size_t>(2048 / task.problem.columns, 1, kMostRows);
  for (std::size_t first = task.first_row; first < task.end_row; first += group) {
    const auto each_row = [&](auto step) PAWL_INLINE {
      for (std::size_t i = 0; i < std::min(group, task.end_row - first); ++i)
        step(Row<T>(task, first + i), i);
    };
    float largest[kMostRows];
    double sums[kMostRows];
    each_row([&](const Row<T>& row, std::size_t i)
                 PAWL_INLINE { largest[i] = max_of_row(row.x, row.columns); });
    each_row([&](const Row<T>& row, std::size_t i) PAWL_INLINE {
      const RowExponential<T> exponential_of(largest[i]);
      const double sum = sum_row(row.columns, [&](auto at) PAWL_INLINE {
        at.prefetch(row.x + row.next_row + (group - 1) * row.columns);
        return exponential_of(at(row.x));
      });
      sums[i] = sum / hn::GetLane(exponential_of(splat(largest[i])));
    });
    each_row([&](const Row<T>& row, std::size_t i) PAWL_INLINE {
      if (row.target == kIgnoreIndex) return set(*row.out, 0);
      set(*row.out, std::log(sums[i]) + (largest[i] - to_float(row.x[row.target])));
    });
  }
}

struct Backward {
  HWY_INLINE void summarise(const auto& row, const auto& previous) {
    const double sum = exponentiate_into_scratch(row, previous);
    const double dloss = std::isnan(row.dloss) ? NAN : row.dloss;  // A NaN that Rounding::quick keeps.
    scale = splat(dloss / sum);
    if (row.target == kIgnoreIndex) return;
    // The target's p - 1 is minus the sum of the others. When p is near 1, a subtraction would lose that sum.
    float& element = row.scratch[row.target];
    double others = sum - element;
    if (others < element) {
      element = 0;
      others = sum_row(row.columns, [&](auto at) PAWL_INLINE { return at(row.scratch); });
    }
    // PyTorch computes p * dloss - dloss, which is NaN for an infinite dloss.
    of_target = std::isinf(dloss) ? NAN : static_cast<float>(-others / sum * dloss);
  }

  HWY_INLINE auto operator()(const auto& row, auto at) const {
    return at.replace(at(row.scratch) * scale, row.target, of_target);
  }

  Floats scale;
  float of_target;
};

void simd_forward(const Task& task) {
  with_type(task.problem.dtype, [&]<typename T>(T /*type*/) { forward<T>(task); });
}

void simd_backward(const Task& task) { write_rows<Backward>(task); }

}  // namespace
}  // namespace pawl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pawl::kernels {
namespace {

HWY_EXPORT(simd_forward);
HWY_EXPORT(simd_backward);

template <typename T>
void naive_forward(Row<T> row) {
  set(*row.out, row.target == kIgnoreIndex ? 0 : NaiveSoftmax(row).surprise(row.target));
}

template <typename T>
void naive_backward(Row<T> row) {
  const NaiveSoftmax softmax(row);
  for (std::size_t i = 0; i < row.columns; ++i) {
    const bool is_target = static_cast<std::int64_t>(i) == row.target;
    set(row.out[i], softmax.probability(i) * row.dloss - (is_target ? row.dloss : 0));
  }
}

}  // namespace

extern constexpr Kernel kCrossEntropyForward{
    .name = "cross_entropy_forward",
    .signature = {.input = Input::logits, .targets = true, .one_output_per_row = true},
    .simd =
        [](const Task& task) {
          HWY_DYNAMIC_DISPATCH(simd_forward)
          (task);
        },
    .naive = [](const Task& task) { for_each_row(task, [](auto row) { naive_forward(row); }); },
    .reference = reference::cross_entropy_forward,
};

extern constexpr Kernel kCrossEntropyBackward{
    .name = "cross_entropy_backward",
    .signature = {.input = Input::logits, .targets = true, .dloss = true},
    .simd_uses_scratch = true,
    .simd =
        [](const Task& task) {
          HWY_DYNAMIC_DISPATCH(simd_backward)
          (task);
        },
    .naive = [](const Task& task) { for_each_row(task, [](auto row) { naive_backward(row); }); },
    .reference = reference::cross_entropy_backward,
};

}  // namespace pawl::kernels
#endif
