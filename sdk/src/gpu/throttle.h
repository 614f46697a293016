// Decides which samples to take again because the GPU slowed its clock. The policy does no input or output.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace pawl::sdk::detail {

struct ClockReading {
  unsigned megahertz = 0;
  std::optional<std::uint64_t> reasons;  // NVML's bits say why the clock is slow.
};

class ThrottlePolicy {
 public:
  using Duration = std::chrono::nanoseconds;

  ThrottlePolicy(double default_megahertz, double threshold)
      : default_megahertz_(default_megahertz), threshold_(threshold) {}

  // Returns the pause before a sample that took `cost` is taken again, or nothing if the sample is kept.
  [[nodiscard]] std::optional<Duration> judge(const std::optional<ClockReading>& clock, Duration cost);

  // Returns "" if every sample of the case `label` ran at full speed.
  [[nodiscard]] std::string warning(const std::string& label) const;

 private:
  static constexpr Duration kFirstPause = std::chrono::milliseconds(50);

  double default_megahertz_;
  double threshold_;
  Duration pause_ = kFirstPause;
  Duration lost_{0};
  int discarded_ = 0;
  int kept_ = 0;
  std::optional<unsigned> slowest_;
  bool missed_a_reading_ = false;
};

}  // namespace pawl::sdk::detail
