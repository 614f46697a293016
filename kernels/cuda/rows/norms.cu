// RMSNorm and LayerNorm, which is RMSNorm of the row less its mean.
#include "kernels/cuda/rows/kernel.cuh"

namespace pawl::kernels::cuda {
namespace rows {

// Turns x into h, the normalised row. A mean in float is too coarse for a row that lies far from zero, so it
// is only a guess: the differences from it are small and all but exact, and their own mean is the correction.
template <bool kCentred>
struct Moments {
  template <typename Row>
  __device__ __forceinline__ explicit Moments(Row& row) {
    if constexpr (kCentred) {
      row.read([&](const auto& piece) { guess += piece.sum([&](int i) { return piece.x.at[i]; }); });
      guess = row.mean(row.team.sum(guess));
    }
  }

  __device__ __forceinline__ float difference(float x) const { return kCentred ? x - guess : x; }

  // From the row's sums of differences and of their squares.
  template <typename Row>
  __device__ __forceinline__ void complete(const Row& row, float sum, float squares) {
    float variance = row.mean(squares);
    if constexpr (kCentred) {
      correction = sum / static_cast<float>(row.given.columns);  // Exact for a constant row.
      variance -= correction * correction;
      if (variance < 0) variance = 0;
    }
    scale = 1 / sqrtf(variance + row.given.epsilon);
  }

  __device__ __forceinline__ float normalise(float x) const {
    return (kCentred ? difference(x) - correction : x) * scale;
  }

  float guess = 0;
  float correction = 0;
  float scale = 0;
};

template <bool kCentred>
struct NormForward {
  static constexpr bool kHasDy = false;
  static constexpr bool kHasWeightSums = false;

  template <typename Row>
  __device__ __forceinline__ static void apply(Row& row) {
    Moments<kCentred> moments(row);
    Floats<kCentred ? 2 : 1> sums{};  // Of d d and d, where d is the difference.
    row.read([&](const auto& piece) {
      const auto d = piece.each([&](int i) { return moments.difference(piece.x.at[i]); });
      sums.at[0] += piece.sum([&](int i) { return d.at[i] * d.at[i]; });
      if constexpr (kCentred) sums.at[1] += piece.sum([&](int i) { return d.at[i]; });
    });
    sums = row.team.template reduce<Plus>(sums);
    moments.complete(row, sums.at[kCentred ? 1 : 0], sums.at[0]);
    row.write([&](const auto& piece) {
      const auto weight = row.weight(piece);
      return piece.each([&](int i) { return moments.normalise(piece.x.at[i]) * weight.at[i]; });
    });
  }
};

template <bool kCentred>
struct NormBackward {
  static constexpr bool kHasDy = true;
  static constexpr bool kHasWeightSums = true;

  template <typename Row, typename WeightSums>
  __device__ __forceinline__ static void apply(Row& row, const WeightSums& dweight) {
    Moments<kCentred> moments(row);
    Floats<kCentred ? 4 : 2> sums{};  // Of d d, g d, d and g, where g is dy times the weight.
    row.read([&](const auto& piece) {
      const auto weight = row.weight(piece);
      const auto d = piece.each([&](int i) { return moments.difference(piece.x.at[i]); });
      const auto g = piece.each([&](int i) { return piece.dy.at[i] * weight.at[i]; });
      sums.at[0] += piece.sum([&](int i) { return d.at[i] * d.at[i]; });
      sums.at[1] += piece.sum([&](int i) { return g.at[i] * d.at[i]; });
      if constexpr (kCentred) {
        sums.at[2] += piece.sum([&](int i) { return d.at[i]; });
        sums.at[3] += piece.sum([&](int i) { return g.at[i]; });
      }
    });
    sums = row.team.template reduce<Plus>(sums);
    float sum_d = 0;
    float sum_g = 0;
    if constexpr (kCentred) {
      sum_d = sums.at[2];
      sum_g = sums.at[3];
    }
    moments.complete(row, sum_d, sums.at[0]);
    const float mean_g = kCentred ? row.mean(sum_g) : 0;
    const float mean_gh = row.mean(sums.at[1] - sum_g * moments.correction) * moments.scale;
    row.write([&](const auto& piece) {
      const auto weight = row.weight(piece);
      const auto h = piece.each([&](int i) { return moments.normalise(piece.x.at[i]); });
      dweight.add(row.span(), piece.column, piece.each([&](int i) { return piece.dy.at[i] * h.at[i]; }));
      return piece.each([&](int i) {
        return (piece.dy.at[i] * weight.at[i] - mean_g - h.at[i] * mean_gh) * moments.scale;
      });
    });
  }
};

// A thread in x for each column. Those in y, a power of two, share its partial sums.
__global__ void __launch_bounds__(kMostThreadsPerBlock)
    gather_weight_gradient(const float* __restrict__ partials, std::size_t rows, unsigned columns,
                           float* __restrict__ dweight) {
  const unsigned column = blockIdx.x * blockDim.x + threadIdx.x;
  double sum = 0;
  if (column < columns) {
#pragma unroll 8
    for (std::size_t row = threadIdx.y; row < rows; row += blockDim.y)
      sum += partials[row * columns + column];
  }
  double* mine = dynamic_shared<double>() + threadIdx.y * blockDim.x + threadIdx.x;
  for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
    if (threadIdx.y >= half && threadIdx.y < 2 * half) *mine = sum;
    __syncthreads();
    if (threadIdx.y < half) sum += mine[half * blockDim.x];
  }
  if (threadIdx.y == 0 && column < columns) dweight[column] = static_cast<float>(sum);
}

template <bool kCentred>
void launch_backward(const RowJob& job) {
  launch_rows<NormBackward<kCentred>>(job);
  launch(gather_weight_gradient, job.layout.gather, job.stream, reinterpret_cast<const float*>(job.workspace),
         job.layout.partial_rows, job.problem.columns, job.operands.dweight);
}

}  // namespace rows

void launch_rmsnorm_forward(const RowJob& job) { rows::launch_rows<rows::NormForward<false>>(job); }
void launch_layernorm_forward(const RowJob& job) { rows::launch_rows<rows::NormForward<true>>(job); }
void launch_rmsnorm_backward(const RowJob& job) { rows::launch_backward<false>(job); }
void launch_layernorm_backward(const RowJob& job) { rows::launch_backward<true>(job); }

int compiled_capability() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(rows::gather_weight_gradient)),
        "load the kernels for this GPU");
  return attributes.ptxVersion;
}

}  // namespace pawl::kernels::cuda
