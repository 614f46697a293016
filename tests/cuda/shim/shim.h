// A GPU for the tests. Kernels compile with g++ and each of their threads is a fiber; runtime.cpp stands in
// for the CUDA runtime. Device memory is the heap, so AddressSanitizer sees every access, and it starts as
// NaN, as does dynamic shared memory. Work runs when it is queued, unless its stream is being captured.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <utility>

#include "kernels/cuda/device.h"

namespace pawl::shim {

// A kernel did what would hang a GPU, or what CUDA leaves undefined.
struct Fault : std::logic_error {
  using std::logic_error::logic_error;
};

kernels::cuda::Device a100();
kernels::cuda::Device h100();

struct Settings {
  kernels::cuda::Device device = h100();
  // Each warp runs as far as it can before the next starts, upwards in one block and downwards in the next.
  // This swaps the two, and runs the blocks from last to first: a result that changes has a race.
  bool reversed = false;
  // Of a grid too large to run, only so many clusters do. A block is a cluster of one.
  std::size_t most_clusters = SIZE_MAX;
  // Is given the line of each __syncthreads(), and returns whether to run as if it were not there.
  std::function<bool(int)> removes_barrier;
};
Settings& settings();

class ScopedSettings {
 public:
  explicit ScopedSettings(Settings wanted) : before_(std::exchange(settings(), std::move(wanted))) {}
  ScopedSettings(const ScopedSettings&) = delete;
  ScopedSettings& operator=(const ScopedSettings&) = delete;
  ~ScopedSettings() { settings() = std::move(before_); }

 private:
  Settings before_;
};

// Runs `work` now, or adds it to the graph that `stream` is capturing.
void enqueue(cudaStream_t stream, std::function<void()> work);

// The rest serves the shim's launch.cuh.
void enqueue_kernel(const void* kernel, const kernels::cuda::Geometry& geometry, cudaStream_t stream,
                    std::function<void()> thread);
void run_grid(const kernels::cuda::Geometry& geometry, const std::function<void()>& thread);

struct Position {
  uint3 thread;
  uint3 block;
  dim3 block_size;
  dim3 grid_size;
};
extern Position position;  // Of the running thread.
int lane();

void sync_block(int line);
void sync_cluster();

struct Exchanged {
  std::uint64_t value;  // Of the source lane. All bits are set if it took no part.
  unsigned ballot;      // The lanes whose value is not zero.
};
Exchanged exchange_in_warp(unsigned mask, std::uint64_t value, int source_lane);

void* dynamic_shared_memory();
void* in_block(void* shared, unsigned rank);
void copy_async(uint4* shared, uint4 value);
void wait_for_copies();

}  // namespace pawl::shim
