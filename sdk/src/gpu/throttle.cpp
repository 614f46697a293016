#include "sdk/src/gpu/throttle.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pawl::sdk::detail {
namespace {

// These are NVML's bits for the power cap, a hardware slowdown, heat (in software and in hardware), and the
// power brake. A clock that its owner has locked low is steady, and has none of them.
constexpr std::uint64_t kThrottling = 0x4 | 0x8 | 0x20 | 0x40 | 0x80;
// Pauses and discarded samples together may take this long. Some GPUs never run a large product at full
// speed.
constexpr std::chrono::seconds kPatience{2};

}  // namespace

std::optional<ThrottlePolicy::Duration> ThrottlePolicy::judge(const std::optional<ClockReading>& clock,
                                                              Duration cost) {
  missed_a_reading_ = missed_a_reading_ || (!clock && threshold_ > 0);
  if (!clock || clock->megahertz >= threshold_ * default_megahertz_ ||
      (clock->reasons.value_or(kThrottling) & kThrottling) == 0) {
    pause_ = kFirstPause;
    return std::nullopt;
  }
  slowest_ = std::min(slowest_.value_or(clock->megahertz), clock->megahertz);
  if (lost_ + pause_ > kPatience) {
    ++kept_;
    return std::nullopt;
  }
  ++discarded_;
  lost_ += cost + pause_;
  return std::exchange(pause_, 2 * pause_);
}

std::string ThrottlePolicy::warning(const std::string& label) const {
  if (!slowest_)
    return missed_a_reading_ ? "NVML cannot read the GPU's clock, so throttled samples are kept" : "";
  return label + ": the GPU throttled to " + std::to_string(*slowest_) + " of " +
         std::to_string(std::lround(default_megahertz_)) +
         " MHz; samples discarded: " + std::to_string(discarded_) +
         (kept_ == 0 ? "" : ", kept as it did not recover: " + std::to_string(kept_));
}

}  // namespace pawl::sdk::detail
