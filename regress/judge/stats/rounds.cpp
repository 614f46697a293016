#include "regress/judge/stats/rounds.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/results/statistics.h"

namespace pawl::judge {
namespace {

// The precision of the normal prior on change / noise. It decides at how many rounds the interval
// is tightest, and not whether it is valid.
constexpr double kPriorPrecision = 0.1;
// This share of the rounds is trimmed at each end, as a disturbed machine makes a few of them wild.
constexpr double kTrimmedShare = 0.15;
// With fewer rounds than this, no round is trimmed.
constexpr std::size_t kLeastRoundsToTrim = 10;

// The half-width, over the root of the mean squared deviation, of Lai's confidence sequence for the
// mean of n normal values of unknown variance: where the t-test's mixture martingale reaches 1 / risk.
std::optional<double> sequential_radius(double n, double risk) {
  // Processes that fall into a fast or a slow mode look alike and far apart with a chance of up to 1 in 4 a
  // round.
  if (std::pow(0.25, n) > risk) return std::nullopt;
  const double weight = n + kPriorPrecision;
  const double bound = std::pow(weight / (kPriorPrecision * risk * risk), 1 / n);
  if (weight <= bound * kPriorPrecision) return std::nullopt;
  return std::sqrt(weight * (bound - 1) / (weight - bound * kPriorPrecision));
}

double kept_of(std::size_t rounds) {
  const auto count = static_cast<double>(rounds);
  return rounds < kLeastRoundsToTrim ? count : count - 2 * std::floor(kTrimmedShare * count);
}

struct TrimmedMean {
  double centre = 0;
  double deviation = 0;
};

// Yuen's method: the trimmed mean, with the variance of the values clamped to the same range.
TrimmedMean trimmed_mean(const std::vector<Round>& rounds) {
  std::vector<double> values;
  values.reserve(rounds.size());
  for (const Round& round : rounds) values.push_back(round.log_ratio);
  std::ranges::sort(values);
  const double kept = kept_of(values.size());
  const std::size_t trimmed = (values.size() - static_cast<std::size_t>(kept)) / 2;
  const double centre = std::accumulate(values.begin() + trimmed, values.end() - trimmed, 0.0) / kept;
  std::fill_n(values.begin(), trimmed, values[trimmed]);
  std::fill_n(values.rbegin(), trimmed, values[values.size() - 1 - trimmed]);
  const double clamped_mean =
      std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  double squares = 0;
  for (const double value : values) squares += (value - clamped_mean) * (value - clamped_mean);
  return {centre, std::sqrt(squares / kept)};
}

double log_ratio_of(double base, double head) {
  if (base > 0 && head > 0) return std::log(head / base);
  return head == base ? 0 : 2 * (head - base) / (std::abs(head) + std::abs(base));
}

}  // namespace

Round summarise_round(const std::vector<double>& base, const std::vector<double>& head) {
  std::vector<double> log_ratios(base.size());
  std::transform(base.begin(), base.end(), head.begin(), log_ratios.begin(), log_ratio_of);
  return {median(base), median(head), median(log_ratios)};
}

PairedEstimate estimate_with_risk(const std::vector<Round>& rounds, double risk) {
  if (rounds.empty()) return {};
  const auto [centre, deviation] = trimmed_mean(rounds);
  PairedEstimate estimate{std::expm1(centre)};
  if (const auto radius = sequential_radius(kept_of(rounds.size()), risk)) {
    const double half_width = *radius * deviation;
    if (std::isfinite(std::expm1(centre + half_width)))
      estimate.interval = {std::expm1(centre - half_width), std::expm1(centre + half_width)};
  }
  return estimate;
}

PairedEstimate estimate_change(const std::vector<Round>& rounds, std::size_t rows) {
  return estimate_with_risk(rounds, kMissesPerRun / static_cast<double>(std::max<std::size_t>(rows, 1)));
}

std::size_t rounds_for_width(const std::vector<Round>& rounds, double half_width, double risk) {
  constexpr std::size_t kMostRounds = 1'000'000;
  const double deviation = rounds.empty() ? 0 : trimmed_mean(rounds).deviation;
  std::size_t count = std::max(rounds.size(), kLeastRoundsToTrim);
  while (count < kMostRounds &&
         !(sequential_radius(kept_of(count), risk).value_or(NAN) * deviation <= half_width))
    count += count / 5;
  return count;
}

}  // namespace pawl::judge
