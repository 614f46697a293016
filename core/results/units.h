// Converts and formats the units of metrics.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace pawl {

// Returns the factor that turns a value in `from` into one in `to`, or nothing if the units measure different
// things. A unit that pawl does not know converts only to itself.
[[nodiscard]] std::optional<double> conversion_factor(std::string_view from, std::string_view to);

// Durations include "ms" and "ns/op".
[[nodiscard]] bool is_duration(std::string_view unit);
// A rate is anything per unit of time, such as "GB/s" and "ops/ms".
[[nodiscard]] bool is_rate(std::string_view unit);
[[nodiscard]] bool is_size(std::string_view unit);
[[nodiscard]] bool is_count(std::string_view unit);
// Decibels are logarithms, so their changes and tolerances are differences and not ratios.
[[nodiscard]] bool is_decibels(std::string_view unit);

// Formats a value for people: "4.10 ms", "64.0 MiB", "35.2 GB/s", "1,234". An unknown unit is appended as it
// is.
[[nodiscard]] std::string format_value(double value, std::string_view unit);
// 0.122 is "+12.2%".
[[nodiscard]] std::string format_change(double fraction);
// 0.05 is "5%".
[[nodiscard]] std::string format_percent(double fraction);

}  // namespace pawl
