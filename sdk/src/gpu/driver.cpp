#include "sdk/src/gpu/driver.h"

#include <array>
#include <cstdlib>
#include <string_view>

namespace pawl::sdk::detail {
namespace {

// The runtime and the driver give these errors the same numbers.
constexpr int kOutOfMemory = 2;
constexpr int kNoDevice = 100;

enum Attribute { kClockRate = 13, kComputeMode = 20, kL2CacheSize = 38, kMajor = 75, kMinor = 76 };
constexpr int kExclusiveProcess = 3;

bool is_fault(int status) { return status == 700 || status == 710 || (status >= 714 && status <= 719); }

std::string explain(int status, const char* name, const char* text) {
  std::string said = name != nullptr && text != nullptr ? std::string(text) + " (" + name + ")"
                                                        : "CUDA error " + std::to_string(status);
  if (is_fault(status)) return "a kernel faulted: " + said + "; find it with compute-sanitizer";
  return status == kOutOfMemory ? "the GPU is " + said : said;
}

std::string explain(int status) {
  const char* name = nullptr;
  const char* text = nullptr;
  // Both calls leave null for a status that the driver does not know.
  driver().error_name(status, &name);
  driver().error_text(status, &text);
  return explain(status, name, text);
}

std::string dotted(int version) {
  return std::to_string(version / 1000) + '.' + std::to_string(version % 1000 / 10);
}

int linked_runtime() {
  int version = 0;
  return kRuntime.version != nullptr && kRuntime.version(&version) == 0 ? version : 0;
}

int supported_runtime() {
  int version = 0;
  check(driver().version(&version), "read the driver's version");
  return version;
}

std::string visible_devices() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible == nullptr ? "" : std::string(" (CUDA_VISIBLE_DEVICES is '") + visible + "')";
}

std::string uuid_of(int device) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::array<unsigned char, 16> bytes{};
  check(driver().device_uuid(bytes.data(), device), "read the GPU's UUID");
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += {kDigits[bytes[i] / 16], kDigits[bytes[i] % 16]};
  }
  return text;
}

CudaProperties model_and_slice(int device) {
  constexpr std::string_view kBeforeSlice = " MIG ";
  std::array<char, 256> buffer{};
  check(driver().device_name(buffer.data(), buffer.size() - 1, device), "read the GPU's name");
  const std::string name = buffer.data();
  const std::size_t split = name.find(kBeforeSlice);
  if (split == std::string::npos) return {.model = name};
  return {.model = name.substr(0, split), .mig = name.substr(split + kBeforeSlice.size())};
}

}  // namespace

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

void check(int status, const char* action) {
  if (status == 0) return;
  // Whichever call follows a kernel's fault reports the fault, so that call's action is not named.
  throw std::runtime_error(is_fault(status) ? explain(status)
                                            : std::string("could not ") + action + ": " + explain(status));
}

void check_runtime(const char* during) {
  if (kRuntime.last_error == nullptr || kRuntime.error_name == nullptr || kRuntime.error_text == nullptr)
    return;
  if (const int status = kRuntime.last_error(); status != 0) {
    throw std::runtime_error(std::string("a CUDA call failed during ") + during + ": " +
                             explain(status, kRuntime.error_name(status), kRuntime.error_text(status)));
  }
}

void wait_for_gpu() { check(driver().synchronize(), "wait for the GPU"); }

double free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(driver().memory_info(&free, &total), "read the GPU's free memory");
  return static_cast<double>(free);
}

int count_gpus() {
  int count = 0;
  if (const int status = driver().init(0); status == 0) {
    check(driver().device_count(&count), "count the GPUs");
  } else if (status != kNoDevice) {
    throw Unavailable("the NVIDIA driver does not start: " + explain(status));
  }
  if (count == 0) throw Unavailable("the NVIDIA driver finds no GPU" + visible_devices());
  // A driver runs every runtime of its own major version.
  if (linked_runtime() / 1000 > supported_runtime() / 1000) {
    throw Unavailable("the worker was built with CUDA " + runtime_version() + ", and the driver supports " +
                      supported_version() + "; upgrade the driver, or build with an older toolkit");
  }
  return count;
}

FoundGpu find_gpu(int index) {
  if (const int count = count_gpus(); index >= count) {
    throw Unavailable("the last GPU is cuda:" + std::to_string(count - 1) +
                      ", not cuda:" + std::to_string(index) + visible_devices());
  }
  FoundGpu gpu;
  check(driver().device(&gpu.handle, index), "find the GPU");
  const auto attribute = [&](Attribute which) {
    int value = 0;
    check(driver().device_attribute(&value, which, gpu.handle), "read the GPU's properties");
    return value;
  };
  std::size_t memory = 0;
  check(driver().device_memory(&memory, gpu.handle), "read the size of the GPU's memory");
  gpu.properties = model_and_slice(gpu.handle);
  gpu.properties.memory = memory;
  gpu.properties.l2_cache = attribute(kL2CacheSize);
  gpu.properties.compute_capability = 10 * attribute(kMajor) + attribute(kMinor);
  gpu.uuid = uuid_of(gpu.handle);
  gpu.default_megahertz = attribute(kClockRate) / 1e3;
  gpu.is_exclusive = attribute(kComputeMode) == kExclusiveProcess;
  return gpu;
}

std::string supported_version() { return dotted(supported_runtime()); }

std::string runtime_version() { return linked_runtime() == 0 ? "" : dotted(linked_runtime()); }

}  // namespace pawl::sdk::detail
