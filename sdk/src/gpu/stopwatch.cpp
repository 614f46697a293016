#include "sdk/src/gpu/stopwatch.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "sdk/src/gpu/hold_kernel.h"

namespace pawl::sdk::detail {
namespace {

constexpr std::chrono::seconds kLongestHold{10};
// Holding more iterations could fill the driver's queue, and the host would then wait for the held stream.
constexpr std::uint64_t kMostHeldIterations = 2;
constexpr unsigned kMappedIntoDevice = 2;

template <typename Create>
std::unique_ptr<void, int (*)(void*)> own(Create create, int (*destroy)(void*), const char* action) {
  Handle handle = nullptr;
  check(create(&handle), action);
  return {handle, destroy};
}

auto make_event() {
  return own([](Handle* event) { return driver().create_event(event, 0); }, driver().destroy_event,
             "create an event");
}

std::shared_ptr<const Address> allocate(std::size_t bytes) {
  Address address = 0;
  check(driver().allocate(&address, bytes), "allocate the buffer that flushes the L2 cache");
  return {new Address(address), [](const Address* owned) {
            driver().free(*owned);
            delete owned;
          }};
}

}  // namespace

StreamStopwatch::StreamStopwatch(std::uint64_t l2_cache_bytes)
    // The buffer is twice the cache's size, as the cache need not evict its oldest lines first.
    : flush_bytes_(std::max<std::size_t>(2 * l2_cache_bytes, 1)),
      flush_buffer_(allocate(flush_bytes_)),
      start_(make_event()),
      stop_(make_event()),
      flags_(own([](Handle* host) { return driver().allocate_host(host, sizeof(Flags), kMappedIntoDevice); },
                 driver().free_host, "allocate pinned memory")) {}

std::chrono::nanoseconds StreamStopwatch::time(Handle stream, const std::function<void()>& iteration,
                                               const CudaTiming& timing, std::uint64_t count) {
  if (!timing.cold && !timing.prepare) return time_together(stream, iteration, timing, count);
  std::chrono::nanoseconds total{0};
  for (; count > 0; --count) {
    if (timing.prepare) {
      timing.prepare();
      // prepare() may have used another stream, and must not refill the cache after the flush.
      wait_for_gpu();
    }
    if (timing.cold) check(driver().fill(*flush_buffer_, 0, flush_bytes_, stream), "flush the L2 cache");
    total += time_together(stream, iteration, timing, 1);
  }
  return total;
}

std::chrono::nanoseconds StreamStopwatch::time_together(Handle stream, const std::function<void()>& iteration,
                                                        const CudaTiming& timing, std::uint64_t count) {
  const auto release = [&] {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    flags().released = 1;
  };
  wait_for_gpu();
  flags().released = 0;
  flags().expired = 0;
  try {
    if (timing.hide_launch) hold(stream);
    check(driver().record_event(start_.get(), stream), "record an event");
    for (std::uint64_t queued = 0; queued < count; ++queued) {
      if (queued == kMostHeldIterations) release();
      iteration();
    }
    check(driver().record_event(stop_.get(), stream), "record an event");
  } catch (...) {
    release();
    throw;
  }
  release();
  wait_for_gpu();
  check_runtime("an iteration");
  if (flags().expired != 0) {
    throw std::runtime_error(
        "the iteration was not queued within " + std::to_string(kLongestHold.count()) +
        " s: it waits for the GPU, launches more than the driver can queue, or CUDA_LAUNCH_BLOCKING is set; "
        "turn hide_launch off");
  }
  float milliseconds = 0;
  check(driver().elapsed_time(&milliseconds, start_.get(), stop_.get()), "read the events");
  return std::chrono::round<std::chrono::nanoseconds>(
      std::chrono::duration<double, std::milli>(milliseconds));
}

void StreamStopwatch::hold(Handle stream) {
  if (hold_kernel_ == nullptr) {
    module_ = own([](Handle* module) { return driver().load_module(module, kHoldKernel); },
                  driver().unload_module, "load the kernel that holds the stream");
    check(driver().find_function(&hold_kernel_, module_.get(), "pawl_hold"),
          "load the kernel that holds the stream");
  }
  Address mapped = 0;
  check(driver().map_host(&mapped, flags_.get(), 0), "map pinned memory");
  std::uint64_t patience = std::chrono::nanoseconds(kLongestHold).count();
  std::array<void*, 2> arguments{&mapped, &patience};
  check(driver().launch(hold_kernel_, 1, 1, 1, 1, 1, 1, 0, stream, arguments.data(), nullptr),
        "hold the stream");
}

}  // namespace pawl::sdk::detail
