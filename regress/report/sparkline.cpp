#include "regress/report/sparkline.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/results/statistics.h"
#include "core/results/units.h"

namespace pawl::report {
namespace {

constexpr std::array kBars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
constexpr std::size_t kMostBars = 30;

std::vector<double> condensed(const std::vector<double>& values) {
  if (values.size() <= kMostBars) return values;
  const auto start = [&](std::size_t bar) {
    return values.begin() + bar * (values.size() - 1) / (kMostBars - 1);
  };
  std::vector<double> bars(kMostBars, values.back());
  for (std::size_t bar = 0; bar + 1 < kMostBars; ++bar) bars[bar] = median({start(bar), start(bar + 1)});
  return bars;
}

}  // namespace

std::string sparkline(std::vector<double> values, const std::string& unit, double tolerance) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.size() < 2) return {};
  values = condensed(values);
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  // The values are halved first, so that their sum cannot overflow.
  const double middle = *lowest / 2 + *highest / 2;
  const double reach =
      std::max(*highest / 2 - *lowest / 2, is_decibels(unit) ? tolerance : tolerance * std::abs(middle));
  std::string line;
  for (const double value : values) {
    // The middle is a bar's own height, and not between two, so that a steady series is level.
    const double place = reach > 0 && std::isfinite(value - middle) ? (value - middle) / reach : 0;
    const double bar = place < 0 ? 3 + 3 * place : 3 + 4 * place;
    line += kBars.at(static_cast<std::size_t>(std::lround(std::clamp(bar, 0.0, 7.0))));
  }
  return line;
}

}  // namespace pawl::report
