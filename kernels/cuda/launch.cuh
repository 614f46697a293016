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

// __syncthreads() for every block of the cluster.
__device__ __forceinline__ void sync_cluster() {
#if __CUDA_ARCH__ >= 900
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
#endif
}

// The same place in the dynamic shared memory of the cluster's block `rank`, which must be running.
template <typename T>
__device__ __forceinline__ T* in_block(T* shared, [[maybe_unused]] unsigned rank) {
#if __CUDA_ARCH__ >= 900
  return static_cast<T*>(__cluster_map_shared_rank(shared, rank));
#else
  return shared;
#endif
}

}  // namespace pawl::kernels::cuda
