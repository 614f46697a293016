// Takes the place of kernels/cuda/launch.cuh in the tests, and adds what nvcc has built in.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <type_traits>

#include "tests/cuda/shim/builtins.h"

namespace pawl::kernels::cuda {

template <typename... Parameters>
void launch(void (*kernel)(Parameters...), const Geometry& geometry, cudaStream_t stream,
            std::type_identity_t<Parameters>... arguments) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...), "a launch copies its arguments' bytes");
  static_assert((sizeof(Parameters) + ... + 0) <= 4096, "a kernel's arguments have 4 KiB");
  shim::enqueue_kernel(reinterpret_cast<const void*>(kernel), geometry, stream,
                       [=] { kernel(arguments...); });
}

template <typename T>
T* dynamic_shared() {
  return static_cast<T*>(shim::dynamic_shared_memory());
}

inline void copy_async(uint4* shared, const uint4* global) { shim::copy_async(shared, *global); }
using shim::sync_cluster;
using shim::wait_for_copies;

inline float approximate_exp2(float x) { return x < -126 ? 0 : std::exp2(x); }

template <typename T>
T* in_block(T* shared, unsigned rank) {
  return static_cast<T*>(shim::in_block(shared, rank));
}

}  // namespace pawl::kernels::cuda
