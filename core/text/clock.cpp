#include "core/text/clock.h"

#include <fmt/core.h>
#include <cmath>
#include <cstdio>
#include <ctime>

#include "core/error.h"
#include "core/results/units.h"
#include "core/text/text.h"

namespace pawl {
namespace {

constexpr std::string_view kDigits = "0123456789";

// "Z", "+01:00", "-0530", "+01" or nothing.
std::optional<std::chrono::minutes> parse_zone(std::string zone) {
  if (zone.empty() || lower(zone) == "z" || zone == "UTC") return std::chrono::minutes(0);
  std::erase(zone, ':');
  if (zone.size() == 3) zone += "00";
  const std::optional<int> clock = parse_integer(zone);
  if (!clock || zone.size() != 5 || (zone[0] != '+' && zone[0] != '-')) return std::nullopt;
  return std::chrono::minutes(*clock / 100 * 60 + *clock % 100);
}

// Removes and returns the run of `characters` (or of anything else) that starts `text`.
std::string take(std::string_view& text, std::string_view characters, bool wanted) {
  const std::size_t end = wanted ? text.find_first_not_of(characters) : text.find_first_of(characters);
  std::string taken(text.substr(0, end));
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

Timestamp now() { return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()); }

std::string format_timestamp(Timestamp time) {
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss clock(time - midnight);
  const auto fraction = clock.subseconds().count();
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     fraction == 0 ? "" : fmt::format(".{:06}", fraction));
}

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  const std::string source = trim(text);
  std::tm parts{};
  const char* rest = strptime(source.c_str(), "%Y-%m-%d", &parts);
  if (rest != nullptr && (*rest == 'T' || *rest == ' ')) rest = strptime(rest + 1, "%H:%M:%S", &parts);
  if (rest == nullptr) return std::nullopt;
  const std::chrono::year_month_day date =
      std::chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  std::string_view tail = std::string_view(source).substr(rest - source.c_str());
  const std::string fraction = tail.starts_with('.') ? take(tail, ".0123456789", true) : "";
  const std::optional<double> subsecond = parse_number("0" + fraction);
  const std::optional<std::chrono::minutes> zone = parse_zone(trim(tail));
  if (!date.ok() || !zone || !subsecond) return std::nullopt;
  const Timestamp time = std::chrono::sys_days(date) + std::chrono::hours(parts.tm_hour) +
                         std::chrono::minutes(parts.tm_min) + std::chrono::seconds(parts.tm_sec) +
                         std::chrono::microseconds(std::llround(*subsecond * 1e6)) - *zone;
  // Any other year could not be written in four digits.
  const int year(std::chrono::year_month_day(std::chrono::floor<std::chrono::days>(time)).year());
  return year >= 0 && year <= 9999 ? std::optional(time) : std::nullopt;
}

Seconds parse_duration(std::string_view text, const std::string& place) {
  const std::string folded = lower(trim(text));
  std::string_view rest = folded;
  double total = parse_number(rest).value_or(0);
  if (total != 0) rest = {};
  while (!rest.empty()) {
    const std::optional<double> amount = parse_number(take(rest, ".0123456789", true));
    const std::string unit = trim(take(rest, kDigits, false));
    const std::optional<double> scale = conversion_factor(unit == "m" ? "min" : unit, "s");
    if (!amount || !scale) {
      total = 0;
      break;
    }
    total += *amount * *scale;
  }
  if (total <= 0 || !std::isfinite(total)) {
    throw InputError(place,
                     fmt::format("'{}' is not a positive duration; write it as 500ms, 30s, 10m or 1h", text));
  }
  return Seconds(total);
}

std::string format_duration(Seconds duration) {
  if (duration > Seconds::zero() && duration.count() < 0.01)
    return fmt::format("{:.2g} ms", duration.count() * 1000);
  if (duration.count() < 10) return fmt::format("{:.2g} s", std::round(duration.count() * 100) / 100);
  if (duration.count() > 1e15) return fmt::format("{:.2g} s", duration.count());
  const long long seconds = std::llround(duration.count());
  if (seconds < 60) return fmt::format("{} s", seconds);
  if (seconds < 3600 && seconds % 60 == 0) return fmt::format("{} min", seconds / 60);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds % 3600 / 60);
}

}  // namespace pawl
