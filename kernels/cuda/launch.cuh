// What only nvcc understands. Every file with device code includes this first, by this path: the tests put
// tests/cuda/shim/ earlier on the include path, and the same source then runs on the CPU.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>
#include <cuda_runtime.h>

#include <type_traits>

#include "kernels/cuda/device.h"

namespace pawl::kernels::cuda {

// Queues a kernel. An empty grid does nothing.
template <typename... Parameters>
void launch(void (*kernel)(Parameters...), const Geometry& geometry, cudaStream_t stream,
            std::type_identity_t<Parameters>... arguments) {
  if (geometry.grid.count() == 0) return;
  prepare_launch(reinterpret_cast<const void*>(kernel), geometry);
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim.x = geometry.cluster;
  cluster.val.clusterDim.y = cluster.val.clusterDim.z = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(geometry.grid.x, geometry.grid.y, geometry.grid.z);
  config.blockDim = dim3(geometry.block.x, geometry.block.y, geometry.block.z);
  config.dynamicSmemBytes = geometry.shared_bytes;
  config.stream = stream;
  config.attrs = &cluster;
  config.numAttrs = geometry.cluster > 1 ? 1 : 0;
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

// The block's Geometry::shared_bytes, aligned to 16. Use it instead of `extern __shared__`.
template <typename T>
__device__ __forceinline__ T* dynamic_shared() {
  extern __shared__ uint4 dynamic_shared_memory[];
  return reinterpret_cast<T*>(dynamic_shared_memory);
}

// Starts a copy from global to shared memory. This thread may read it after wait_for_copies().
__device__ __forceinline__ void copy_async(uint4* shared, const uint4* global) {
  __pipeline_memcpy_async(shared, global, sizeof(uint4));
}

__device__ __forceinline__ void wait_for_copies() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

// One instruction, good to 2 units in the last place. A subnormal result becomes zero.
__device__ __forceinline__ float approximate_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// Counts the bytes that the blocks of a cluster post into one block's shared memory. A barrier of the whole
// cluster would do too, but makes each thread wait for its own loads and stores. Every thread of a cluster
// calls open_mailboxes() once, await_cluster() once before it posts, and collect() after each round of posts.
using Mailbox = std::uint64_t;

__device__ __forceinline__ unsigned shared_address(const void* shared) {
  return static_cast<unsigned>(__cvta_generic_to_shared(shared));
}

__device__ __forceinline__ void open_mailboxes([[maybe_unused]] Mailbox* boxes,
                                               [[maybe_unused]] unsigned count) {
#if __CUDA_ARCH__ >= 900
  if (threadIdx.x < count) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared_address(boxes + threadIdx.x)));
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  }
  __syncthreads();
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
#endif
}

__device__ __forceinline__ void await_cluster() {
#if __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.wait;" ::: "memory");
#endif
}

// `slot` and `box` are places in this block's dynamic shared memory, and stand for those in block `rank`.
__device__ __forceinline__ void post([[maybe_unused]] float4 value, [[maybe_unused]] float4* slot,
                                     [[maybe_unused]] Mailbox* box, [[maybe_unused]] unsigned rank) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "{ .reg .b32 slot, box;\n"
      "mapa.shared::cluster.u32 slot, %0, %2;\n"
      "mapa.shared::cluster.u32 box, %1, %2;\n"
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [slot], {%3, %4, %5, %6}, [box]; }"
      :
      : "r"(shared_address(slot)), "r"(shared_address(box)), "r"(rank), "f"(value.x), "f"(value.y),
        "f"(value.z), "f"(value.w)
      : "memory");
#endif
}

// Waits until `box` has had so many posts since it was last collected. `is_odd` alternates, from false.
__device__ __forceinline__ void collect([[maybe_unused]] Mailbox* box, [[maybe_unused]] unsigned posts,
                                        [[maybe_unused]] bool is_odd) {
#if __CUDA_ARCH__ >= 900
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :
                 : "r"(shared_address(box)), "r"(posts * unsigned{sizeof(float4)})
                 : "memory");
  }
  for (unsigned is_full = 0; is_full == 0;) {
    asm volatile(
        "{ .reg .pred full;\n"
        "mbarrier.try_wait.parity.shared::cta.b64 full, [%1], %2;\n"
        "selp.u32 %0, 1, 0, full; }"
        : "=r"(is_full)
        : "r"(shared_address(box)), "r"(unsigned{is_odd})
        : "memory");
  }
#endif
}

}  // namespace pawl::kernels::cuda
