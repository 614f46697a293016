// Points in time and durations, as pawl reads and prints them.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace pawl {

using Seconds = std::chrono::duration<double>;
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;

[[nodiscard]] Timestamp now();
// Formats the time in UTC, as 2026-12-25T03:00:00Z, with a fraction only where there is one.
[[nodiscard]] std::string format_timestamp(Timestamp time);
// Reads an ISO 8601 date, or a date and time. A time with no zone is in UTC.
[[nodiscard]] std::optional<Timestamp> parse_timestamp(std::string_view text);

// Reads "90s", "10m", "1h 30m" or "250 ms"; a bare number is seconds. Throws InputError at `place`.
[[nodiscard]] Seconds parse_duration(std::string_view text, const std::string& place);
// Gives "0.4 s", "12 s" or "3 min 5 s".
[[nodiscard]] std::string format_duration(Seconds duration);

class Stopwatch {
 public:
  [[nodiscard]] Seconds elapsed() const { return std::chrono::steady_clock::now() - start_; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace pawl
