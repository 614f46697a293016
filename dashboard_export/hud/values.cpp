#include "dashboard_export/hud/values.h"

#include <fmt/core.h>
#include <array>
#include <cmath>
#include <limits>

#include "core/results/units.h"
#include "core/text/text.h"

namespace pawl::dashboard {
namespace {

// Small units cost nothing, as Float32 keeps seven digits at any size.
constexpr std::array kFixedUnits{"ns", "bytes", "count", "%", "MB/s", "MFLOP/s", "ops/s"};
// The bound is above 0.01, because Float32 can round 0.01 down to a value that floors to zero.
constexpr double kSmallestShown = 0.011;

struct Conversion {
  std::string unit;
  double factor = 1;
};

Conversion fixed_scale(const std::string& name, const std::string& unit) {
  if (name == "error") {
    if (const auto factor = unit.empty() ? 1 : conversion_factor(unit, "ratio"))
      return {"ppb", *factor * 1e9};
  }
  for (const char* fixed : kFixedUnits) {
    if (const auto factor = conversion_factor(unit, fixed)) return {fixed, *factor};
  }
  if (!is_rate(unit)) return {trim(unit)};
  const std::string per_second = trim(unit.substr(0, unit.rfind('/'))) + "/s";
  const std::optional<double> factor = conversion_factor(unit, per_second);
  return factor ? Conversion{per_second, *factor} : Conversion{trim(unit)};
}

bool fits_float32(double value) { return std::abs(value) <= std::numeric_limits<float>::max(); }

}  // namespace

std::vector<HudValue> hud_values(const std::string& name, const Metric& metric) {
  const Conversion scale = fixed_scale(name, metric.unit);
  double value = metric.value * scale.factor;
  double target = metric.bound.value_or(0) * scale.factor;
  if (!is_valid(name, metric) || !fits_float32(value)) return {};
  std::vector<HudValue> values;
  for (int digits = 0;; digits += 3) {
    if (value == 0 || std::abs(value) >= kSmallestShown) {
      values.push_back({digits == 0 ? scale.unit : fmt::format("1e-{} {}", digits, scale.unit), value,
                        fits_float32(target) ? target : 0});
    }
    if (value == 0 || std::abs(value) >= 1) return values;
    value *= 1000;
    target *= 1000;
  }
}

}  // namespace pawl::dashboard
