// CudaDevice, which joins a HeldGpu to the case that a C++ worker is running.
#include <pawl/cuda.h>
#include <charconv>
#include <stdexcept>

#include "sdk/src/gpu/held_gpu.h"
#include "sdk/src/memory.h"
#include "sdk/src/registry.h"
#include "sdk/src/session.h"

// These functions are null unless the program links the CUDA runtime.
extern "C" {
[[gnu::weak]] int cudaGetLastError();
[[gnu::weak]] const char* cudaGetErrorName(int);
[[gnu::weak]] const char* cudaGetErrorString(int);
[[gnu::weak]] int cudaRuntimeGetVersion(int*);
}

namespace pawl::sdk {
namespace detail {
namespace {

int index_in(const std::string& device) {
  constexpr std::string_view kPrefix = "cuda:";
  if (device == "cuda") return 0;
  if (device.starts_with(kPrefix)) {
    int index = -1;
    const char* end = device.data() + device.size();
    if (std::from_chars(device.data() + kPrefix.size(), end, index).ptr == end && index >= 0) return index;
  }
  throw std::invalid_argument("the parameter device is '" + device + "'; it must be cuda or cuda:N");
}

std::string dotted_capability(int capability) {
  return std::to_string(capability / 10) + '.' + std::to_string(capability % 10);
}

// The session owns the GPU, which therefore stays locked until all that the benchmark made is gone.
struct SessionGpu final : SharedDevice {
  explicit SessionGpu(int index) : held(index) {}

  void begin_turn() override { held.begin_turn(); }
  void end_turn() override { held.end_turn(); }
  double used_memory() override { return held.used_memory(); }
  Room room() override { return {held.memory_of_process(), held.memory_for_others()}; }
  [[nodiscard]] std::string warning(const std::string& label) const override { return held.warning(label); }

  HeldGpu held;
};

}  // namespace

const Runtime kRuntime{cudaGetLastError, cudaGetErrorName, cudaGetErrorString, cudaRuntimeGetVersion};

bool report_gpus() {
  registry().find_gpus = []() -> GpuReport {
    try {
      GpuReport report;
      for (int index = 0, count = count_gpus(); index < count; ++index) {
        const CudaProperties found = find_gpu(index).properties;
        report.devices.push_back({found.model, found.mig, found.memory});
      }
      report.driver = driver_name();
      return report;
    } catch (const std::runtime_error& error) {
      return {.problem = error.what()};
    }
  };
  return add_toolchain("cuda", runtime_version);
}

}  // namespace detail

using namespace detail;

struct CudaDevice::Parts {
  Session& session;
  HeldGpu& held;
};

CudaDevice::CudaDevice(State& state) {
  Session& session = *Session::running;
  if (!session.params.contains("device")) {
    throw std::invalid_argument(
        "a case on a GPU needs the parameter device; add {\"device\", {\"cuda\"}} to the benchmark's grid");
  }
  try {
    if (!session.device) session.device = std::make_unique<SessionGpu>(index_in(state.text("device")));
  } catch (const Unavailable& unavailable) {
    state.skip(std::string("no CUDA device: ") + unavailable.what());
  }
  parts_ = std::make_unique<Parts>(Parts{session, static_cast<SessionGpu&>(*session.device).held});
}

CudaDevice::~CudaDevice() = default;

const CudaProperties& CudaDevice::properties() const { return parts_->held.properties(); }

void CudaDevice::require_memory(double needed_bytes) const {
  if (const double free = free_memory(); needed_bytes > free)
    throw Skipped{"needs " + gibibytes(needed_bytes) + " of GPU memory, and " + gibibytes(free) + " is free"};
}

void CudaDevice::require_compute_capability(int least) const {
  if (properties().compute_capability >= least) return;
  throw Skipped{"needs compute capability " + dotted_capability(least) + ", and the " + properties().model +
                " has " + dotted_capability(properties().compute_capability)};
}

void CudaDevice::measure(CUstream_st* stream, const std::function<void()>& iteration,
                         const CudaTiming& timing) {
  HeldGpu& held = parts_->held;
  const bool counting = parts_->session.counting;
  held.begin_measuring(timing.throttle_threshold);
  const auto time = [&](std::uint64_t count) { return held.sample(stream, iteration, timing, count); };
  const auto once = [&](void (*mark)()) {
    if (timing.prepare) timing.prepare();
    wait_for_gpu();
    mark();
    iteration();
    // The driver waits by spinning, so a wait's instructions differ from run to run.
    if (!counting) wait_for_gpu();
    mark();
    check_runtime("an iteration");
    held.skip_warm_up();
  };
  parts_->session.measure({time, once});
}

}  // namespace pawl::sdk
