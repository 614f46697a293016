// Time CUDA work on its stream. No CUDA header or library is needed: the driver is loaded at run time.
//
//   void scale(pawl::State& state) {
//     pawl::CudaDevice gpu(state);  // Skips the case, with the reason, if there is no GPU.
//     ... allocate ...
//     gpu.measure(stream, [&] { scale_kernel<<<blocks, threads, 0, stream>>>(values); });
//   }
//   PAWL_BENCHMARK(scale).grid({{"device", {"cuda"}}});
#pragma once

#include <pawl/benchmark.h>
#include <pawl/cuda_types.h>
#include <memory>

struct CUstream_st;  // What cudaStream_t and CUstream point to.

namespace pawl {
inline namespace sdk {

// The GPU of a case whose `device` parameter is `cuda` or `cuda:N`. Make it before the first CUDA
// call, and keep it until the last: it makes the device current, and waits for its turn on it.
class CudaDevice {
 public:
  explicit CudaDevice(State& state);
  ~CudaDevice();
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;

  [[nodiscard]] const CudaProperties& properties() const;

  // These two methods skip the case if the device falls short. Call them before allocating.
  void require_memory(double needed_bytes) const;
  void require_compute_capability(int least) const;

  // Use this in place of State::measure(). `iteration` queues its work on `stream`, and need not wait.
  // State::check() and State::peak_memory() are read once the device is idle. Without the latter,
  // `peak_memory` is how far the device's free memory has fallen since this object was made.
  void measure(CUstream_st* stream, const std::function<void()>& iteration, const CudaTiming& timing = {});

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

namespace detail {
// Adds the GPU and its driver to the worker's listing. Returns true.
bool report_gpus();
inline const bool kGpusReported = report_gpus();
}  // namespace detail

}  // namespace sdk
}  // namespace pawl
