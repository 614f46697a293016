// Times work between two events on its stream.
#pragma once

#include <pawl/cuda_types.h>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

#include "sdk/src/gpu/driver.h"

namespace pawl::sdk::detail {

// A stopwatch needs a current context from its construction to its destruction.
class StreamStopwatch {
 public:
  explicit StreamStopwatch(std::uint64_t l2_cache_bytes);

  // Returns the total time of `count` iterations. The GPU is idle before and after.
  std::chrono::nanoseconds time(Handle stream, const std::function<void()>& iteration,
                                const CudaTiming& timing, std::uint64_t count);

 private:
  // The flags are in host memory that the holding kernel also sees.
  struct Flags {
    volatile std::uint32_t released;
    volatile std::uint32_t expired;
  };
  using Owned = std::unique_ptr<void, int (*)(void*)>;

  std::chrono::nanoseconds time_together(Handle stream, const std::function<void()>& iteration,
                                         const CudaTiming& timing, std::uint64_t count);
  void hold(Handle stream);
  [[nodiscard]] Flags& flags() const { return *static_cast<Flags*>(flags_.get()); }

  std::size_t flush_bytes_;
  std::shared_ptr<const Address> flush_buffer_;
  Owned start_;
  Owned stop_;
  Owned flags_;
  Owned module_{nullptr, nullptr};
  Handle hold_kernel_ = nullptr;
};

}  // namespace pawl::sdk::detail
