// A GPU that one case has locked, and the timing of work on it. Both SDKs measure with this class: C++
// through device.cpp, and Python through c_library.cpp.
#pragma once

#include <pawl/cuda_types.h>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "sdk/src/gpu/driver.h"
#include "sdk/src/gpu/lock.h"
#include "sdk/src/gpu/nvml.h"
#include "sdk/src/gpu/stopwatch.h"
#include "sdk/src/gpu/throttle.h"

namespace pawl::sdk::detail {

// Returns the driver's release, or without NVML the newest CUDA that the driver supports.
std::string driver_name();

class HeldGpu {
 public:
  // Waits for the GPU's lock, and makes the GPU current. Throws Unavailable if there is no such GPU.
  explicit HeldGpu(int index);
  ~HeldGpu();

  [[nodiscard]] const CudaProperties& properties() const { return gpu_.properties; }

  // Other processes may use the GPU from the end of one turn to the beginning of the next.
  void begin_turn();
  void end_turn();

  // Returns the furthest that the GPU's free memory has been seen to fall since the GPU was opened.
  double used_memory();
  // A second worker fits on the GPU if it finds memory_of_process() bytes in memory_for_others().
  double memory_of_process();
  [[nodiscard]] double memory_for_others() const;

  // Ends the case's set-up, and must come before sample().
  void begin_measuring(double throttle_threshold);
  // Tells sample() that the iteration has run, so that its kernels are loaded.
  void skip_warm_up() { is_warm_ = true; }
  // Returns the total time of `count` iterations. A sample during which the GPU throttled is taken again.
  std::chrono::nanoseconds sample(Handle stream, const std::function<void()>& iteration,
                                  const CudaTiming& timing, std::uint64_t count);
  // Describes any throttling during the case `label`.
  [[nodiscard]] std::string warning(const std::string& label) const;

 private:
  FoundGpu gpu_;
  GpuLock lock_;
  Handle context_ = nullptr;
  // The stopwatch is declared after the lock, so that its buffers are freed before the lock is released.
  std::optional<StreamStopwatch> stopwatch_;
  std::optional<ClockMonitor> clock_;
  std::optional<ThrottlePolicy> throttle_;
  double free_at_start_ = 0;
  double least_free_ = 0;
  bool is_warm_ = false;
};

}  // namespace pawl::sdk::detail
