// Softmax and cross entropy.
#include <cfloat>

#include "kernels/cuda/rows/kernel.cuh"

namespace pawl::kernels::cuda {
namespace rows {

constexpr unsigned kNoColumn = ~0U;

// For a 16-bit result, the rounding of x log2(e) is too small to matter.
template <typename Row>
__device__ __forceinline__ float exponential(float x) {
  if constexpr (std::is_same_v<typename Row::Element, float>) {
    return expf(x);
  } else {
    return approximate_exp2(x * 1.442695041F);
  }
}

struct Normaliser {
  float shift;  // An element that is at most 1 below the largest.
  float sum;    // Of exp(x - shift).
};

// In one pass: a thread rescales its sum when it meets a larger element. It lets small rises go, or a row
// that climbs slowly would round at every step. Starting from a finite shift makes masked columns exactly 0.
template <bool kLeavesOneOut = false, typename Row>
__device__ __forceinline__ Normaliser normaliser_of(Row& row, unsigned left_out = kNoColumn) {
  float shift = -FLT_MAX;
  float sum = 0;
  row.read([&](auto piece) {
    const float largest = piece.largest([&](int i) { return piece.x.at[i]; });
    if (largest - shift > 1) {
      sum *= exponential<Row>(shift - largest);
      shift = largest;
    }
    if (kLeavesOneOut && piece.has(left_out)) piece.x = piece.replace(piece.x, left_out, -INFINITY);
    sum += piece.sum([&](int i) { return exponential<Row>(piece.x.at[i] - shift); });
  });
  const float common = row.team.largest(shift);
  return {common, row.team.sum(sum * exponential<Row>(shift - common))};
}

struct SoftmaxForward {
  static constexpr bool kHasDy = false;
  static constexpr bool kHasWeightSums = false;

  template <typename Row>
  __device__ __forceinline__ static void apply(Row& row) {
    const Normaliser all = normaliser_of(row);
    const float scale = 1 / all.sum;
    row.write([&](const auto& piece) {
      return piece.each([&](int i) { return exponential<Row>(piece.x.at[i] - all.shift) * scale; });
    });
  }
};

// Here `x` is the output of the forward pass.
struct SoftmaxBackward {
  static constexpr bool kHasDy = true;
  static constexpr bool kHasWeightSums = false;

  template <typename Row>
  __device__ __forceinline__ static void apply(Row& row) {
    float dot = 0;
    row.read(
        [&](const auto& piece) { dot += piece.sum([&](int i) { return piece.x.at[i] * piece.dy.at[i]; }); });
    dot = row.team.sum(dot);
    row.write([&](const auto& piece) {
      return piece.each([&](int i) { return piece.x.at[i] * (piece.dy.at[i] - dot); });
    });
  }
};

// A kernel cannot throw, so a target out of range has the logit NaN, which spreads to its row's results.
struct Target {
  template <typename Row>
  __device__ __forceinline__ explicit Target(const Row& row) {
    const std::int64_t target = __ldg(row.given.operands.targets + row.index());
    ignored = target == kIgnoreIndex;
    column =
        static_cast<std::uint64_t>(target) < row.given.columns ? static_cast<unsigned>(target) : kNoColumn;
    logit = ignored ? -INFINITY : NAN;
    if (column != kNoColumn) logit = row.x(column);
  }

  bool ignored;
  unsigned column;
  float logit;
};

struct CrossEntropyForward {
  static constexpr bool kHasDy = false;
  static constexpr bool kHasWeightSums = false;

  template <typename Row>
  __device__ __forceinline__ static void apply(Row& row) {
    const Target target(row);
    const Normaliser all = normaliser_of(row);
    if (!row.leads()) return;
    const float loss = target.ignored ? 0 : logf(all.sum) + (all.shift - target.logit);
    store(static_cast<typename Row::Element*>(row.given.operands.out) + row.index(), Floats<1>{{loss}});
  }
};

struct CrossEntropyBackward {
  static constexpr bool kHasDy = false;
  static constexpr bool kHasWeightSums = false;

  template <typename Row>
  __device__ __forceinline__ static void apply(Row& row) {
    const Target target(row);
    const float dloss = target.ignored ? 0 : __ldg(row.given.operands.dloss + row.index());
    // The target's p - 1 is minus the sum of the others. When p is near 1, a subtraction would lose that sum.
    const Normaliser others = normaliser_of<true>(row, target.column);
    const float sum = others.sum + exponential<Row>(target.logit - others.shift);
    const float scale = dloss / sum;
    // PyTorch computes p * dloss - dloss, which is NaN for an infinite dloss.
    const float at_target = fabsf(dloss) == INFINITY ? NAN : -(others.sum / sum) * dloss;
    row.write([&](const auto& piece) {
      const auto out =
          piece.each([&](int i) { return exponential<Row>(piece.x.at[i] - others.shift) * scale; });
      return piece.has(target.column) ? piece.replace(out, target.column, at_target) : out;
    });
  }
};

}  // namespace rows

void launch_softmax_forward(const RowJob& job) { rows::launch_rows<rows::SoftmaxForward>(job); }
void launch_softmax_backward(const RowJob& job) { rows::launch_rows<rows::SoftmaxBackward>(job); }
void launch_cross_entropy_forward(const RowJob& job) { rows::launch_rows<rows::CrossEntropyForward>(job); }
void launch_cross_entropy_backward(const RowJob& job) { rows::launch_rows<rows::CrossEntropyBackward>(job); }

}  // namespace pawl::kernels::cuda
