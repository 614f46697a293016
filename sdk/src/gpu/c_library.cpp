// The C interface of libpawl-gpu.so, which sdk/python/pawl/cuda/_library.py loads and mirrors.
// A function that can fail returns a Status, and leaves the reason in pawl_gpu_text().
#include "sdk/src/gpu/held_gpu.h"

#include <cstdio>
#include <exception>
#include <stdexcept>

namespace pawl::sdk::detail {

// Python's libraries bring their own CUDA runtimes, and report those runtimes' errors themselves.
const Runtime kRuntime{};

// A callback returns 1 if it has succeeded. A caller whose callback fails keeps the reason itself.
using Callback = int (*)();

struct CWork {
  void* stream;
  Callback iteration;
  Callback prepare;  // May be null.
  bool cold;
  bool hide_launch;
};

struct CProperties {
  char model[256];
  char mig[256];
  std::uint64_t memory;
  std::uint64_t l2_cache;
  int compute_capability;
};

namespace {

// Raise this number, and VERSION in _library.py, with every change to the interface.
constexpr int kInterfaceVersion = 1;

enum Status { kSucceeded, kFailed, kUnavailable, kInvalidArgument };

thread_local char last_text[4096];

void set_text(const char* text) { std::snprintf(last_text, sizeof last_text, "%s", text); }

// No exception may unwind into the caller, which is not C++.
template <typename Action>
int status_of(const Action& action) noexcept {
  try {
    action();
    return kSucceeded;
  } catch (const Unavailable& error) {
    set_text(error.what());
    return kUnavailable;
  } catch (const std::invalid_argument& error) {
    set_text(error.what());
    return kInvalidArgument;
  } catch (const std::exception& error) {
    set_text(error.what());
    return kFailed;
  }
}

HeldGpu& opened(HeldGpu* gpu) {
  if (gpu == nullptr) throw std::logic_error("the GPU's case has ended; make a new Device in each case");
  return *gpu;
}

std::function<void()> throwing(Callback callback) {
  if (callback == nullptr) return nullptr;
  return [callback] {
    if (callback() != 1) throw std::runtime_error("the iteration, or its preparation, was interrupted");
  };
}

}  // namespace

extern "C" {

int pawl_gpu_version() { return kInterfaceVersion; }

// Returns this thread's last error, or the text that its last call produced.
const char* pawl_gpu_text() { return last_text; }

int pawl_gpu_driver_name() {
  return status_of([] { set_text(driver_name().c_str()); });
}

int pawl_gpu_count(int* count) {
  return status_of([&] { *count = count_gpus(); });
}

int pawl_gpu_properties(int index, CProperties* properties) {
  return status_of([&] {
    const CudaProperties found = find_gpu(index).properties;
    *properties = {{}, {}, found.memory, found.l2_cache, found.compute_capability};
    found.model.copy(properties->model, sizeof properties->model - 1);
    found.mig.copy(properties->mig, sizeof properties->mig - 1);
  });
}

int pawl_gpu_wait() {
  return status_of([] { wait_for_gpu(); });
}

int pawl_gpu_free_memory(double* bytes) {
  return status_of([&] { *bytes = free_memory(); });
}

// The remaining functions are the members of HeldGpu.
int pawl_gpu_open(int index, HeldGpu** gpu) {
  return status_of([&] { *gpu = new HeldGpu(index); });
}

int pawl_gpu_close(HeldGpu* gpu) {
  return status_of([&] { delete gpu; });
}

int pawl_gpu_begin_turn(HeldGpu* gpu) {
  return status_of([&] { opened(gpu).begin_turn(); });
}

int pawl_gpu_end_turn(HeldGpu* gpu) {
  return status_of([&] { opened(gpu).end_turn(); });
}

int pawl_gpu_used_memory(HeldGpu* gpu, double* bytes) {
  return status_of([&] { *bytes = opened(gpu).used_memory(); });
}

int pawl_gpu_memory_of_process(HeldGpu* gpu, double* bytes) {
  return status_of([&] { *bytes = opened(gpu).memory_of_process(); });
}

int pawl_gpu_memory_for_others(HeldGpu* gpu, double* bytes) {
  return status_of([&] { *bytes = opened(gpu).memory_for_others(); });
}

int pawl_gpu_begin_measuring(HeldGpu* gpu, double throttle_threshold) {
  return status_of([&] { opened(gpu).begin_measuring(throttle_threshold); });
}

int pawl_gpu_sample(HeldGpu* gpu, const CWork* work, std::uint64_t count, std::int64_t* nanoseconds) {
  return status_of([&] {
    const CudaTiming timing{
        .cold = work->cold, .hide_launch = work->hide_launch, .prepare = throwing(work->prepare)};
    *nanoseconds = opened(gpu).sample(work->stream, throwing(work->iteration), timing, count).count();
  });
}

int pawl_gpu_warning(HeldGpu* gpu, const char* label) {
  return status_of([&] { set_text(opened(gpu).warning(label).c_str()); });
}

}  // extern "C"

}  // namespace pawl::sdk::detail
