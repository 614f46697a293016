#include "sdk/src/gpu/nvml.h"

#include <array>

#include "sdk/src/gpu/library.h"

namespace pawl::sdk::detail {
namespace {

constexpr int kMultiprocessorClock = 1;

struct Nvml {
  Library library{"libnvidia-ml.so.1", "NVML is not installed"};

  int (*init)() = library["nvmlInit_v2"];
  int (*driver_version)(char*, unsigned) = library["nvmlSystemGetDriverVersion"];
  int (*find)(const char*, void**) = library["nvmlDeviceGetHandleByUUID"];
  int (*parent)(void*, void**) = library["nvmlDeviceGetDeviceHandleFromMigDeviceHandle"];
  int (*clock)(void*, int, unsigned*) = library["nvmlDeviceGetClockInfo"];
  int (*reasons)(void*, unsigned long long*) = reasons_function();

  [[nodiscard]] Library::Symbol reasons_function() const {
    try {
      return library["nvmlDeviceGetCurrentClocksEventReasons"];
    } catch (const Unavailable&) {
      // Older drivers have the same function under this name.
      return library["nvmlDeviceGetCurrentClocksThrottleReasons"];
    }
  }
};

const std::optional<Nvml>& nvml() {
  static const auto loaded = []() -> std::optional<Nvml> {
    try {
      const Nvml found;
      return found.init() == 0 ? std::optional(found) : std::nullopt;
    } catch (const Unavailable&) {
      return std::nullopt;
    }
  }();
  return loaded;
}

}  // namespace

std::string driver_release() {
  std::array<char, 96> text{};
  return nvml() && nvml()->driver_version(text.data(), text.size()) == 0 ? text.data() : "";
}

ClockMonitor::ClockMonitor(const std::string& uuid) {
  if (!nvml() || nvml()->find(("GPU-" + uuid).c_str(), &device_) == 0) return;
  // A MIG slice runs on the clock of its whole GPU.
  void* slice = nullptr;
  if (nvml()->find(("MIG-" + uuid).c_str(), &slice) != 0 || nvml()->parent(slice, &device_) != 0)
    device_ = nullptr;
}

std::optional<ClockReading> ClockMonitor::read() const {
  unsigned megahertz = 0;
  if (device_ == nullptr || nvml()->clock(device_, kMultiprocessorClock, &megahertz) != 0)
    return std::nullopt;
  ClockReading reading{.megahertz = megahertz};
  if (unsigned long long reasons = 0; nvml()->reasons(device_, &reasons) == 0) reading.reasons = reasons;
  return reading;
}

}  // namespace pawl::sdk::detail
