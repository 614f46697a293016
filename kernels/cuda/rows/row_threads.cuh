// The threads that share a row: part of a warp, a block, or a cluster of blocks.
#pragma once

#include "kernels/cuda/rows/floats.cuh"
#include "kernels/cuda/rows/layout.h"

namespace pawl::kernels::cuda::rows {

// In registers, a team is never more than one block.
template <bool kInRegisters>
class RowThreads {
 public:
  __device__ __forceinline__ explicit RowThreads(const RowShare& share) : share_(share) {
    // A block's shared memory may be written only once the block is known to run.
    if (blocks() > 1) sync_cluster();
  }

  __device__ __forceinline__ unsigned blocks() const { return kInRegisters ? 1 : share_.blocks; }
  __device__ __forceinline__ unsigned teams() const { return kInRegisters ? share_.teams : 1; }
  __device__ __forceinline__ unsigned lanes() const { return share_.lanes; }

  // A cluster's blocks are a power of two, and so are the lanes where a block has several teams.
  __device__ __forceinline__ unsigned rank() const { return blockIdx.x & (blocks() - 1); }
  __device__ __forceinline__ unsigned cluster() const { return blockIdx.x >> log2_of(blocks()); }
  __device__ __forceinline__ unsigned clusters() const { return gridDim.x >> log2_of(blocks()); }
  __device__ __forceinline__ unsigned index() const {
    return teams() > 1 ? threadIdx.x >> log2_of(lanes()) : 0;
  }
  __device__ __forceinline__ unsigned lane() const { return threadIdx.x - index() * lanes(); }

  // Gives every thread the same bits. Every thread of the block must call it.
  template <typename Combine, int kSize>
  __device__ __forceinline__ Floats<kSize> reduce(Floats<kSize> values) {
    values = across_lanes<Combine>(values, lanes());
    if (lanes() <= kWarpSize) return values;

    // The two sets take turns, so the next reduction's barrier also guards this one's reads.
    const unsigned lane_in_warp = threadIdx.x % kWarpSize;
    const unsigned warps = lanes() / kWarpSize * blocks();
    auto* scratch = dynamic_shared<float>() + (second_set_ ? 4 * warps : 0);
    second_set_ = !second_set_;
    if (lane_in_warp < blocks()) {
      float* mine = scratch + (rank() * lanes() + threadIdx.x) / kWarpSize;
      if (blocks() > 1) mine = in_block(mine, lane_in_warp);
#pragma unroll
      for (int i = 0; i < kSize; ++i) mine[i * warps] = values.at[i];
    }
    if (blocks() > 1) {
      sync_cluster();
    } else {
      __syncthreads();
    }

    const unsigned readers = min(2U << log2_of(warps - 1), unsigned{kWarpSize});
    values = generate<kSize>([](int) { return Combine::kIdentity; });
#pragma unroll 1
    for (unsigned warp = lane_in_warp & (readers - 1); warp < warps; warp += kWarpSize) {
      values = generate<kSize>([&](int i) { return Combine{}(values.at[i], scratch[i * warps + warp]); });
    }
    return across_lanes<Combine>(values, readers);
  }

  __device__ __forceinline__ float sum(float value) { return reduce<Plus>(Floats<1>{{value}}).at[0]; }
  __device__ __forceinline__ float largest(float value) { return reduce<Larger>(Floats<1>{{value}}).at[0]; }

 private:
  __device__ __forceinline__ static unsigned log2_of(unsigned value) {
    return 31 - __clz(static_cast<int>(value));
  }

  // Within each group of `width` lanes, or the whole warp.
  template <typename Combine, int kSize>
  __device__ __forceinline__ static Floats<kSize> across_lanes(Floats<kSize> values, unsigned width) {
#pragma unroll
    for (unsigned flip = 1; flip < kWarpSize; flip *= 2) {
      if (flip >= width) break;
      values = generate<kSize>(
          [&](int i) { return Combine{}(values.at[i], __shfl_xor_sync(~0U, values.at[i], flip)); });
    }
    return values;
  }

  const RowShare& share_;
  bool second_set_ = false;
};

}  // namespace pawl::kernels::cuda::rows
