#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace pawl {

using Seconds = std::chrono::duration<double>;
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

[[nodiscard]] Timestamp now();
// UTC, as 2026-12-25T03:00:00Z, with a fraction only where there is one.
[[nodiscard]] std::string format_timestamp(Timestamp time);
// ISO 8601: a date, or a date and time. With no zone it is UTC.
[[nodiscard]] std::optional<Timestamp> parse_timestamp(std::string_view text);

// "90s", "10m", "1h 30m", "250 ms"; a bare number is seconds. Throws InputError at `place`.
[[nodiscard]] Seconds parse_duration(std::string_view text, const std::string& place);
// "0.4 s", "12 s", "3 min 5 s".
[[nodiscard]] std::string format_duration(Seconds duration);

class Stopwatch {
 public:
  [[nodiscard]] Seconds elapsed() const { return std::chrono::steady_clock::now() - start_; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace pawl
