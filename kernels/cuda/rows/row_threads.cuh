// The threads that share a row: part of a warp, a block, or a cluster of blocks.
#pragma once

#include "kernels/cuda/rows/floats.cuh"
#include "kernels/cuda/rows/layout.h"

namespace pawl::kernels::cuda::rows {

// Combines the values within each group of `width` lanes, or in the whole warp.
template <typename Combine, int kSize>
__device__ __forceinline__ Floats<kSize> across_lanes(Floats<kSize> values, unsigned width) {
#pragma unroll
  for (unsigned flip = 1; flip < kWarpSize; flip *= 2) {
    if (flip >= width) break;
    values = generate<kSize>(
        [&](int i) { return Combine{}(values.at[i], __shfl_xor_sync(~0U, values.at[i], flip)); });
  }
  return values;
}

// A reduction is a type with merge(), for two parts in one thread, and across(), for a part in each lane.
template <int kSize>
struct Sums {
  using Part = Floats<kSize>;
  __device__ __forceinline__ static Part nothing() { return {}; }
  __device__ __forceinline__ static Part merge(Part a, Part b) {
    return generate<kSize>([&](int i) { return a.at[i] + b.at[i]; });
  }
  __device__ __forceinline__ static Part across(Part part, unsigned width) {
    return across_lanes<Plus>(part, width);
  }
};

template <bool kHasClusters>
class RowThreads {
 public:
  __device__ __forceinline__ explicit RowThreads(const RowShare& share) : share_(share) {
    if (blocks() > 1) open_mailboxes(dynamic_shared<Mailbox>(), 2);
  }

  __device__ __forceinline__ unsigned blocks() const { return kHasClusters ? share_.blocks : 1; }
  __device__ __forceinline__ unsigned teams() const { return share_.teams; }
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
  template <typename Reduction, int kSize>
  __device__ __forceinline__ Floats<kSize> reduce(Floats<kSize> part) {
    part = Reduction::across(part, lanes());
    if (lanes() <= kWarpSize) return part;

    const unsigned warps = lanes() / kWarpSize * blocks();
    const float4* of_warps = exchange(same_bits<float4>(resized<4>(part)), warps);
    const unsigned readers = min(2U << log2_of(warps - 1), unsigned{kWarpSize});
    const auto read = [&](unsigned warp) { return resized<kSize>(same_bits<Floats<4>>(of_warps[warp])); };
    unsigned warp = threadIdx.x & (readers - 1);
    part = warp < warps ? read(warp) : Reduction::nothing();
#pragma unroll 1
    while (kHasClusters && (warp += kWarpSize) < warps) part = Reduction::merge(part, read(warp));
    return Reduction::across(part, readers);
  }

  template <int kSize>
  __device__ __forceinline__ Floats<kSize> sum(Floats<kSize> values) {
    return reduce<Sums<kSize>>(values);
  }
  __device__ __forceinline__ float sum(float value) { return sum(Floats<1>{{value}}).at[0]; }

 private:
  __device__ __forceinline__ static unsigned log2_of(unsigned value) {
    return 31 - __clz(static_cast<int>(value));
  }

  // Returns what each of the team's warps gave. Two sets of slots take turns, so the next exchange's wait
  // also guards this one's reads.
  __device__ __forceinline__ const float4* exchange(float4 of_warp, unsigned warps) {
    const unsigned set = exchanges_ % 2;
    float4* slots = dynamic_shared<float4>() + 1 + set * warps;
    float4* mine = slots + (rank() * lanes() + threadIdx.x) / kWarpSize;
    const unsigned lane_in_warp = threadIdx.x % kWarpSize;
    if (blocks() == 1) {
      if (lane_in_warp == 0) *mine = of_warp;
      __syncthreads();
    } else {
      Mailbox* box = dynamic_shared<Mailbox>() + set;
      if (exchanges_ == 0) await_cluster();
      if (lane_in_warp < blocks()) post(of_warp, mine, box, lane_in_warp);
      collect(box, warps, exchanges_ / 2 % 2 == 1);
    }
    ++exchanges_;
    return slots;
  }

  const RowShare& share_;
  unsigned exchanges_ = 0;
};

}  // namespace pawl::kernels::cuda::rows
