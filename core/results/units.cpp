#include "core/results/units.h"

#include <fmt/core.h>
#include <cmath>
#include <initializer_list>
#include <map>

#include "core/text/text.h"

namespace pawl {
namespace {

// A unit is `scale` times its dimension's base unit. The bases are the nanosecond, the byte, one count and
// one FLOP, and rates are per second.
struct Unit {
  std::string dimension;
  double scale = 1;
};

const std::map<std::string, Unit, std::less<>>& known_units() {
  static const auto units = [] {
    std::map<std::string, Unit, std::less<>> table;
    const auto add = [&](const char* dimension, double scale, std::string_view spellings) {
      for (const std::string& spelling : split(spellings, ' ')) table[spelling] = {dimension, scale};
    };
    add("time", 1e-3, "ps picosecond picoseconds");
    add("time", 1, "ns nsec nanosecond nanoseconds");
    add("time", 1e3, "us \u00B5s \u03BCs usec microsecond microseconds");
    add("time", 1e6, "ms msec millisecond milliseconds");
    add("time", 1e9, "s sec secs second seconds");
    add("time", 60e9, "min mins minute minutes");
    add("time", 3600e9, "h hr hour hours");
    add("bytes", 1, "b byte bytes");
    add("bytes", 1e3, "kb kilobyte kilobytes");
    add("bytes", 1e6, "mb megabyte megabytes");
    add("bytes", 1e9, "gb gigabyte gigabytes");
    add("bytes", 1e12, "tb terabyte terabytes");
    add("bytes", 0x1p10, "kib");
    add("bytes", 0x1p20, "mib");
    add("bytes", 0x1p30, "gib");
    add("bytes", 0x1p40, "tib");
    add("count", 1, "count counts instruction instructions ir op ops item items iter iters it call calls");
    add("flop", 1, "flop");
    add("flop/s", 1, "flops");
    double scale = 1;
    for (const std::string prefix : {"k", "m", "g", "t", "p"}) {
      scale *= 1e3;
      add("flop", scale, prefix + "flop");
      add("flop/s", scale, prefix + "flops");
      add("count", scale, prefix + "ops");
    }
    add("count/s", 1, "hz fps iops qps rps tps");
    add("bytes/s", 1e3, "kbps");
    add("bytes/s", 1e6, "mbps");
    add("bytes/s", 1e9, "gbps");
    add("ratio", 1, "ratio x");
    add("ratio", 0.01, "% percent");
    table[""] = {"count", 1};
    return table;
  }();
  return units;
}

Unit simple_unit(std::string_view text) {
  const std::string spelling = trim(text);
  const auto found = known_units().find(lower(spelling));
  if (found == known_units().end()) return {lower(spelling)};
  // "Mb" is megabits; "MB" and a lazy "mb" are megabytes.
  const bool bits = spelling == "Mb" || spelling == "Gb" || spelling.ends_with("bps");
  return {found->second.dimension, found->second.scale / (bits ? 8 : 1)};
}

Unit parse_unit(std::string_view text) {
  const std::size_t slash = text.rfind('/');
  if (slash == std::string_view::npos) return simple_unit(text);
  Unit above = simple_unit(text.substr(0, slash));
  const Unit below = simple_unit(text.substr(slash + 1));
  if (below.dimension == "count") return {above.dimension, above.scale / below.scale};
  if (below.dimension != "time") return {above.dimension + "/" + below.dimension, above.scale / below.scale};
  if (above.dimension == "flop/s") above.dimension = "flop";
  return {above.dimension + "/s", above.scale * (1e9 / below.scale)};
}

std::string three_digits(double value) {
  const double size = std::abs(value);
  if (size != 0 && (size < 0.01 || size >= 1e15)) return fmt::format("{:.2g}", value);
  return fmt::format("{:.{}f}", value, size >= 99.95 || size == 0 ? 0 : size >= 9.995 ? 1 : 2);
}

std::string plain_number(double value) {
  if (std::abs(value) >= 1e15 || (value != std::round(value) && std::abs(value) < 1000)) {
    return fmt::format("{:.3g}", value);
  }
  std::string digits = fmt::format("{:.0f}", std::abs(value));
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return (value < 0 ? "-" : "") + digits;
}

std::string with_prefix(double value, double step, std::initializer_list<const char*> names) {
  const auto* name = names.begin();
  for (; name + 1 != names.end() && std::abs(value) >= step - 0.5; ++name) value /= step;
  const bool whole_bytes = step == 1024 && name == names.begin();
  return fmt::format("{} {}", whole_bytes ? plain_number(value) : three_digits(value), *name);
}

}  // namespace

std::optional<double> conversion_factor(std::string_view from, std::string_view to) {
  if (from == to) return 1;
  const Unit source = parse_unit(from);
  const Unit target = parse_unit(to);
  if (source.dimension != target.dimension) return std::nullopt;
  return source.scale / target.scale;
}

bool is_duration(std::string_view unit) { return parse_unit(unit).dimension == "time"; }
bool is_rate(std::string_view unit) { return parse_unit(unit).dimension.ends_with("/s"); }
bool is_size(std::string_view unit) { return parse_unit(unit).dimension == "bytes"; }
bool is_count(std::string_view unit) { return parse_unit(unit).dimension == "count"; }
bool is_decibels(std::string_view unit) { return lower(trim(unit)) == "db"; }

std::string format_value(double value, std::string_view unit) {
  if (!std::isfinite(value)) return "n/a";
  const Unit parsed = parse_unit(unit);
  const double base = value * parsed.scale;
  if (parsed.dimension == "time") return with_prefix(base, 1000, {"ns", "us", "ms", "s"});
  if (parsed.dimension == "bytes") return with_prefix(base, 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
  if (parsed.dimension == "bytes/s") return with_prefix(base, 1000, {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"});
  if (parsed.dimension == "flop/s") {
    return with_prefix(base, 1000, {"FLOP/s", "kFLOP/s", "MFLOP/s", "GFLOP/s", "TFLOP/s", "PFLOP/s"});
  }
  if (unit == "x" || unit == "%") return three_digits(value).append(unit);
  if (parsed.dimension == "count" || parsed.dimension == "ratio") return plain_number(base);
  return fmt::format("{} {}", plain_number(value), unit);
}

std::string format_change(double fraction) {
  const double percent = fraction * 100;
  if (percent == 0) return "0.0%";
  if (std::abs(percent) >= 1e6) return fmt::format("{:+.1e}%", percent);
  return fmt::format("{:+.{}f}%", percent, std::abs(percent) < 1 ? 2 : 1);
}

std::string format_percent(double fraction) { return fmt::format("{:.4g}%", fraction * 100); }

}  // namespace pawl
