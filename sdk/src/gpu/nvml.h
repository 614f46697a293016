// Asks NVML for what CUDA does not know: the driver's release, and the GPU's present clock.
#pragma once

#include <optional>
#include <string>

#include "sdk/src/gpu/throttle.h"

namespace pawl::sdk::detail {

// Returns a release such as "580.65.06", or "" without NVML.
std::string driver_release();

// NVML numbers the GPUs in its own order and ignores CUDA_VISIBLE_DEVICES, so a GPU is found by UUID.
class ClockMonitor {
 public:
  explicit ClockMonitor(const std::string& uuid);

  // Returns nothing without NVML, or where NVML may not read this GPU.
  [[nodiscard]] std::optional<ClockReading> read() const;

 private:
  void* device_ = nullptr;
};

}  // namespace pawl::sdk::detail
