// A block's part of the weight gradient. Each sum has one thread and a fixed order, so it needs no atomics
// and is the same on every run.
#pragma once

#include "kernels/cuda/rows/row.cuh"

namespace pawl::kernels::cuda::rows {

template <typename T, bool kInRegisters>
class WeightSums {
 public:
  __device__ __forceinline__ WeightSums(const Arguments& given, const RowThreads<kInRegisters>& team)
      : given_(given), team_(team) {
    for (unsigned i = threadIdx.x; i < team.teams() * given.share.sums; i += blockDim.x) sums_of(0)[i] = 0;
    __syncthreads();
  }

  template <int kSize>
  __device__ __forceinline__ void add(const Span& span, unsigned column, Floats<kSize> terms) const {
    float* sums = sums_of(team_.index());
    if constexpr (kSize == 1) {
      sums[slot(span, column)] += terms.at[0];
    } else {
#pragma unroll
      for (int i = 0; i < kSize; i += 4) {
        auto* four = reinterpret_cast<float4*>(sums + slot(span, column + i));
        const float4 old = *four;
        *four = {old.x + terms.at[i], old.y + terms.at[i + 1], old.z + terms.at[i + 2],
                 old.w + terms.at[i + 3]};
      }
    }
  }

  // Adds up the block's teams, into its cluster's row of the workspace.
  __device__ __forceinline__ void hand_over() const {
    __syncthreads();
    const std::size_t first_row = std::size_t{team_.cluster()} * team_.teams();
    const Span span = span_of<T>(first_row, given_, team_);
    float* partial = given_.partial_sums + std::size_t{team_.cluster()} * given_.columns;
    for (unsigned column = span.begin + threadIdx.x; column < span.end; column += blockDim.x) {
      double sum = 0;
      for (unsigned team = 0; team < team_.teams(); ++team) {
        sum += sums_of(team)[slot(span_of<T>(first_row + team, given_, team_), column)];
      }
      partial[column] = static_cast<float>(sum);
    }
  }

 private:
  __device__ __forceinline__ float* sums_of(unsigned team) const {
    const RowShare& share = given_.share;
    if (!kInRegisters && share.sums_spilled)
      return given_.spilled_sums + std::size_t{blockIdx.x} * share.sums;
    return dynamic_shared<float>() + share.sums_offset / sizeof(float) + team * share.sums;
  }

  // A vector's sums are aligned. Where they are 32 bytes, the halves swap in every other 128 bytes, so that
  // a warp's accesses fall in different banks.
  __device__ __forceinline__ static unsigned slot(const Span& span, unsigned column) {
    const unsigned place = column + kSumsMargin - span.vectors_begin;
    return kPerVector<T> == 8 ? place ^ (place >> 3 & 4) : place;
  }

  const Arguments& given_;
  const RowThreads<kInRegisters>& team_;
};

}  // namespace pawl::kernels::cuda::rows
