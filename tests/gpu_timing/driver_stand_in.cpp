// Stands in for libcuda and NVML with a simulated clock, so that the right time is known exactly. It is
// compiled against <cuda.h>, which holds the SDKs' own declarations to the real names and numbers.
#include <cuda.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// The SDKs call the first version, which every driver has.
#undef cuEventElapsedTime

struct CUevent_st {
  std::int64_t time = 0;
};

namespace {

constexpr std::int64_t kLaunchNanoseconds = 30'000;
constexpr std::size_t kQueueLength = 64;
constexpr std::size_t kMemory = std::size_t{40} << 30;
constexpr int kL2Bytes = 40 << 20;
constexpr unsigned kFullMegahertz = 1400;
constexpr const char* kUuid = "00010203-0405-0607-0809-0a0b0c0d0eff";

std::string variable(const std::string& name, const std::string& fallback) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? fallback : value;
}

std::string setting(const std::string& name, const std::string& fallback = "") {
  return variable("STAND_IN_" + name, fallback);
}

int number(const std::string& name, int fallback = 0) {
  return std::stoi(setting(name, std::to_string(fallback)));
}

struct Queued {
  CUstream stream;
  std::int64_t at;
  std::function<std::int64_t(std::int64_t start)> run;  // Returns its end.
};

struct Gpu {
  std::int64_t now = 0;
  std::vector<Queued> queue;
  std::uint32_t* hold_flags = nullptr;
  std::optional<std::int64_t> released_at;
  bool has_context = false;
  bool is_kernel_loaded = false;
  bool is_cache_warm = false;
  CUresult fault = CUDA_SUCCESS;
  int runtime_error = 0;
  int clock_readings = 0;
  std::map<CUdeviceptr, std::size_t> allocations;
  int other_resources = 0;

  ~Gpu() {
    if (has_context && !setting("LEAKS").empty())
      std::ofstream(setting("LEAKS"), std::ios::app) << allocations.size() + other_resources << '\n';
  }

  [[nodiscard]] std::size_t free() const {
    std::size_t left = kMemory;
    for (const auto& allocation : allocations) left -= allocation.second;
    return left;
  }

  [[nodiscard]] bool is_throttled() const { return clock_readings < number("THROTTLED_READINGS"); }

  void notice_release() {
    if (hold_flags != nullptr && !released_at && hold_flags[0] != 0) released_at = now;
  }

  CUresult drain() {
    notice_release();
    std::map<CUstream, std::int64_t> ends;
    for (const Queued& work : std::exchange(queue, {})) {
      ends[work.stream] = work.run(std::max(ends[work.stream], work.at));
      now = std::max(now, ends[work.stream]);
    }
    hold_flags = nullptr;
    released_at.reset();
    return fault;
  }

  CUresult enqueue(CUstream stream, std::int64_t cost, std::function<std::int64_t(std::int64_t)> run) {
    if (!has_context) return CUDA_ERROR_INVALID_CONTEXT;
    notice_release();
    if (queue.size() >= kQueueLength && hold_flags != nullptr && !released_at) drain();
    now += cost;
    queue.push_back({stream, now, std::move(run)});
    return fault;
  }
} gpu;

void require_lock() {
  const std::string path = variable("PAWL_GPU_LOCK_DIR", "/tmp") + "/pawl-gpu-" + kUuid + ".lock";
  const int descriptor = open(path.c_str(), O_RDONLY);
  if (descriptor < 0 || flock(descriptor, LOCK_SH | LOCK_NB) == 0) {
    std::fputs("the GPU was used without its lock\n", stderr);
    std::abort();
  }
  close(descriptor);
}

template <typename Place, typename Value>
CUresult give(Place* place, Value value) {
  *place = static_cast<Place>(value);
  return CUDA_SUCCESS;
}

template <typename Place, typename Value>
CUresult create(Place* place, Value value) {
  ++gpu.other_resources;
  return give(place, value);
}

CUresult destroyed() {
  --gpu.other_resources;
  return CUDA_SUCCESS;
}

const std::map<int, std::pair<const char*, const char*>> kErrors{
    {CUDA_ERROR_OUT_OF_MEMORY, {"CUDA_ERROR_OUT_OF_MEMORY", "out of memory"}},
    {CUDA_ERROR_ILLEGAL_ADDRESS, {"CUDA_ERROR_ILLEGAL_ADDRESS", "an illegal memory access was encountered"}},
    {CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, {"CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "mismatched drivers"}},
    {9, {"cudaErrorInvalidConfiguration", "invalid configuration argument"}}};

int whole_gpu = 0;
int mig_slice = 0;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr)
extern "C" {

// A kernel takes half as long on a warm cache, and twice as long throttled. A negative time faults.
void stand_in_kernel(CUstream stream, int nanoseconds) {
  require_lock();
  if (!std::exchange(gpu.is_kernel_loaded, true)) gpu.drain();
  gpu.enqueue(stream, kLaunchNanoseconds, [=](std::int64_t start) {
    if (nanoseconds < 0) gpu.fault = CUDA_ERROR_ILLEGAL_ADDRESS;
    const bool is_warm = std::exchange(gpu.is_cache_warm, true);
    return start + std::int64_t{std::abs(nanoseconds)} * (gpu.is_throttled() ? 2 : 1) / (is_warm ? 2 : 1);
  });
}

void stand_in_fail_in_runtime(int status) { gpu.runtime_error = status; }
int cudaGetLastError() { return std::exchange(gpu.runtime_error, 0); }
const char* cudaGetErrorName(int status) { return kErrors.at(status).first; }
const char* cudaGetErrorString(int status) { return kErrors.at(status).second; }

CUresult cuInit(unsigned) { return static_cast<CUresult>(number("INIT")); }
CUresult cuDriverGetVersion(int* version) { return give(version, number("VERSION", 13'000)); }
CUresult cuGetErrorName(CUresult status, const char** name) { return give(name, kErrors.at(status).first); }
CUresult cuGetErrorString(CUresult status, const char** text) {
  return give(text, kErrors.at(status).second);
}

CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuDeviceGet(CUdevice* device, int index) { return give(device, index); }
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice) { return give(bytes, kMemory); }

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
  std::snprintf(name, length, "NVIDIA A100-SXM4-80GB%s", number("MIG") != 0 ? " MIG 3g.40gb" : "");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice) {
  for (char i = 0; i < 15; ++i) uuid->bytes[+i] = i;
  return give(&uuid->bytes[15], 0xff);
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  const std::map<CUdevice_attribute, int> values{
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1000 * kFullMegahertz},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, kL2Bytes},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 8},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE,
       number("EXCLUSIVE") != 0 ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : CU_COMPUTEMODE_DEFAULT}};
  return give(value, values.at(attribute));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  if (number("EXCLUSIVE") != 0) require_lock();
  return give(context, reinterpret_cast<CUcontext>(&gpu));
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return give(&gpu.has_context, context == reinterpret_cast<CUcontext>(&gpu));
}

CUresult cuCtxSynchronize() { return gpu.drain(); }

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = kMemory;
  return give(free, gpu.free());
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  require_lock();
  if (bytes > gpu.free() || number("FULL") != 0) return CUDA_ERROR_OUT_OF_MEMORY;
  static CUdeviceptr next = 0;
  gpu.allocations[next += kMemory] = bytes;
  return give(address, next);
}

CUresult cuMemFree(CUdeviceptr address) {
  return gpu.allocations.erase(address) == 1 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char, std::size_t bytes, CUstream stream) {
  if (bytes > gpu.allocations.at(address)) return CUDA_ERROR_ILLEGAL_ADDRESS;
  return gpu.enqueue(stream, 0, [=](std::int64_t start) {
    if (bytes >= kL2Bytes) gpu.is_cache_warm = false;
    return start + 50'000;
  });
}

CUresult cuMemHostAlloc(void** host, std::size_t bytes, unsigned flags) {
  return flags == CU_MEMHOSTALLOC_DEVICEMAP ? create(host, std::malloc(bytes)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* host, unsigned) {
  return give(address, ~reinterpret_cast<CUdeviceptr>(host));
}

CUresult cuMemFreeHost(void* host) {
  gpu.drain();
  std::free(host);
  return destroyed();
}

CUresult cuEventCreate(CUevent* event, unsigned) { return create(event, new CUevent_st); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return gpu.enqueue(stream, 0, [=](std::int64_t start) { return event->time = start; });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  return gpu.queue.empty() ? give(milliseconds, static_cast<double>(stop->time - start->time) / 1e6)
                           : CUDA_ERROR_NOT_READY;
}

CUresult cuEventDestroy(CUevent event) {
  delete event;
  return destroyed();
}

CUresult cuModuleLoadData(CUmodule* module, const void* text) {
  if (!setting("PTX").empty()) std::ofstream(setting("PTX")) << static_cast<const char*>(text);
  return create(module, reinterpret_cast<CUmodule>(const_cast<void*>(text)));
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  const std::string entry = std::string(".entry ") + name + '(';
  if (std::strstr(reinterpret_cast<const char*>(module), entry.c_str()) == nullptr)
    return CUDA_ERROR_NOT_FOUND;
  return give(function, reinterpret_cast<CUfunction>(module));
}

CUresult cuModuleUnload(CUmodule) { return destroyed(); }

// Only the kernel that holds a stream comes this way. A host that waits for it makes it expire.
CUresult cuLaunchKernel(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        CUstream stream, void** arguments, void**) {
  auto* flags = reinterpret_cast<std::uint32_t*>(~*static_cast<CUdeviceptr*>(arguments[0]));
  const auto patience = *static_cast<std::int64_t*>(arguments[1]);
  gpu.hold_flags = flags;
  return gpu.enqueue(stream, kLaunchNanoseconds, [=](std::int64_t start) {
    if (!gpu.released_at) flags[1] = 1;
    return std::max(start, gpu.released_at.value_or(start + patience));
  });
}

int nvmlInit_v2() { return number("NO_NVML"); }
int nvmlSystemGetDriverVersion(char* text, unsigned length) {
  return std::snprintf(text, length, "580.65.06") < 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  const bool is_mig = number("MIG") != 0;
  return uuid == std::string(is_mig ? "MIG-" : "GPU-") + kUuid
             ? give(device, is_mig ? &mig_slice : &whole_gpu)
             : 6;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(void* slice, void** device) {
  return slice == &mig_slice ? give(device, &whole_gpu) : 2;
}

int nvmlDeviceGetClockInfo(void* device, int clock, unsigned* megahertz) {
  if (device != &whole_gpu || clock != 1) return 2;
  *megahertz = gpu.is_throttled() ? kFullMegahertz / 2 : kFullMegahertz;
  ++gpu.clock_readings;
  return 0;
}

// Only the older name, so that the SDKs have to fall back on it.
int nvmlDeviceGetCurrentClocksThrottleReasons(void*, unsigned long long* reasons) {
  return number("REASONS") < 0 ? 3 : give(reasons, number("REASONS", 0x20));
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr)
