#include "sdk/src/gpu/held_gpu.h"

#include <algorithm>
#include <stdexcept>
#include <thread>

namespace pawl::sdk::detail {
namespace {

// A process is assumed to take this much of the GPU before it allocates anything. The guess is generous.
constexpr double kContextBytes = 0x1p30;

}  // namespace

std::string driver_name() {
  const std::string release = driver_release();
  return release.empty() ? "for CUDA " + supported_version() : release;
}

HeldGpu::HeldGpu(int index) : gpu_(find_gpu(index)), lock_(gpu_.uuid) {
  // Making a context is slow, and is the host's work, so it waits only where there can be no second one.
  if (gpu_.is_exclusive) lock_.acquire();
  // The CUDA runtime uses the primary context too. The context lasts as long as the process.
  check(driver().retain_context(&context_, gpu_.handle), "open the GPU");
  begin_turn();
  stopwatch_.emplace(gpu_.properties.l2_cache);
  free_at_start_ = least_free_ = free_memory();
}

// A failed case may have left work on the GPU. The status is ignored, as the case reports its own error.
HeldGpu::~HeldGpu() { driver().synchronize(); }

void HeldGpu::begin_turn() {
  lock_.acquire();
  check(driver().set_context(context_), "open the GPU");
}

void HeldGpu::end_turn() {
  wait_for_gpu();
  lock_.release();
}

double HeldGpu::used_memory() {
  least_free_ = std::min(least_free_, free_memory());
  return free_at_start_ - least_free_;
}

double HeldGpu::memory_of_process() { return used_memory() + kContextBytes; }

double HeldGpu::memory_for_others() const { return gpu_.is_exclusive ? 0 : free_memory(); }

void HeldGpu::begin_measuring(double throttle_threshold) {
  if (!(throttle_threshold >= 0 && throttle_threshold <= 1))
    throw std::invalid_argument("throttle_threshold is a share of the default clock; it must be from 0 to 1");
  clock_.emplace(gpu_.uuid);
  throttle_.emplace(gpu_.default_megahertz, throttle_threshold);
  wait_for_gpu();
  check_runtime("set-up");
  used_memory();
}

std::chrono::nanoseconds HeldGpu::sample(Handle stream, const std::function<void()>& iteration,
                                         const CudaTiming& timing, std::uint64_t count) {
  // A kernel's first launch compiles or loads it, which can wait for the GPU, so the stream cannot be held.
  if (!is_warm_) {
    if (timing.prepare) timing.prepare();
    wait_for_gpu();
    iteration();
    wait_for_gpu();
    check_runtime("an iteration");
    is_warm_ = true;
  }
  for (;;) {
    const auto start = std::chrono::steady_clock::now();
    const auto total = stopwatch_->time(stream, iteration, timing, count);
    const auto pause = throttle_->judge(clock_->read(), std::chrono::steady_clock::now() - start);
    if (!pause) return total;
    std::this_thread::sleep_for(*pause);
  }
}

std::string HeldGpu::warning(const std::string& label) const {
  return throttle_ ? throttle_->warning(label) : "";
}

}  // namespace pawl::sdk::detail
