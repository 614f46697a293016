// Say where a benchmark's time and memory go. pawl records this in iterations of their own, after the
// timed ones; at any other time these calls only read a flag. Any thread may make them.
//
//   state.time_operators();
//   state.measure([&] {
//     { const pawl::Span span("parse"); parse(text); }
//     { const pawl::Span span("index"); index(tree); }
//   });
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>

namespace pawl {
inline namespace sdk {

namespace detail {
inline std::atomic<bool> recording{false};
}

[[nodiscard]] inline bool is_profiling() { return detail::recording.load(std::memory_order_relaxed); }

// Spans nest, and end on the thread that began them. Those of one `name` are one operator; `details`,
// such as shapes, are only shown in the trace.
void begin_span(std::string_view name, std::string_view details = {});
void end_span();

// A span that lasts for a scope.
class Span {
 public:
  explicit Span(std::string_view name, std::string_view details = {}) : is_open_(is_profiling()) {
    if (is_open_) begin_span(name, details);
  }
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span() {
    if (is_open_) end_span();
  }

 private:
  bool is_open_;
};

// The bytes that your allocator holds now. Call it after each allocation and each release.
void report_allocated(std::uint64_t bytes);

// For a library that has hooks of its own: `toggle` is called with true just before profiled iterations,
// and with false after them. Returns true, so that it can initialise a constant.
bool add_profiler(std::function<void(bool)> toggle);

}  // namespace sdk
}  // namespace pawl
