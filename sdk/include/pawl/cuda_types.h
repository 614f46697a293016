// The plain types of <pawl/cuda.h>. They stand apart because including that header registers the GPU with
// the worker, which the library that Python loads must not do.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace pawl {
inline namespace sdk {

struct CudaProperties {
  std::string model;           // "NVIDIA A100-SXM4-80GB"
  std::string mig;             // The slice, such as "3g.40gb"; empty for a whole GPU.
  std::uint64_t memory = 0;    // Bytes.
  std::uint64_t l2_cache = 0;  // Bytes.
  int compute_capability = 0;  // 80 for 8.0.
};

struct CudaTiming {
  // Empties the L2 cache before each iteration. Otherwise iterations run back to back.
  bool cold = true;
  // Holds the stream until the iteration is queued. Turn it off where the cost of launching is part
  // of what you measure, as in an eager model, or where the iteration waits for the device.
  bool hide_launch = true;
  // A sample is taken again if the clock fell below this share of its default rate; 0 keeps them all.
  double throttle_threshold = 0.75;
  // Runs unmeasured before each iteration.
  std::function<void()> prepare;
};

}  // namespace sdk
}  // namespace pawl
