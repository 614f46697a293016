#include "regress/judge/stats/noise_check.h"

#include <gtest/gtest.h>

#include "regress/judge/row.h"
#include "tests/regress/judge/series_support.h"

namespace pawl::judge {
namespace {

using Values = std::vector<double>;

GateResult judge_last(const Values& values, std::size_t rows = 1) {
  return gate(std::span(values).first(values.size() - 1), values.back(), rows).value();
}

bool last_regressed(const Values& values, std::size_t rows = 1) {
  const GateResult result = judge_last(values, rows);
  return outcome_within(result.change, result.interval, 0.01, Better::lower) == RowVerdict::regressed;
}

template <typename Make>
unsigned regressions_in_200(Make make) {
  unsigned count = 0;
  for (unsigned seed = 0; seed < 200; ++seed) count += last_regressed(make(seed)) ? 1 : 0;
  return count;
}

TEST(Gate, NeedsEnoughPositiveRuns) {
  EXPECT_FALSE(gate(Values(kGateMinimumRuns - 1, 5), 5, 1));
  EXPECT_TRUE(gate(Values(kGateMinimumRuns, 5), 5, 1));
  EXPECT_FALSE(gate(Values(20, 5), 0, 1));
  EXPECT_FALSE(gate(Values(20, 5), std::nan(""), 1));
  EXPECT_FALSE(gate(Values(20, -5), 5, 1));
}

TEST(Gate, ConstantRunsLeaveTheVerdictToTheTolerance) {
  const GateResult result = gate(Values(20, 100), 103, 500).value();
  EXPECT_DOUBLE_EQ(result.level, 100);
  EXPECT_NEAR(result.interval.low, 0.03, 1e-12);
  EXPECT_NEAR(result.interval.high, 0.03, 1e-12);
  EXPECT_EQ(result.detectable, 0);
  EXPECT_EQ(result.runs, 20U);
}

TEST(Gate, DetectableIsWhereTheIntervalLeavesZero) {
  const Values past = noisy_series(100, 0.02, 1);
  const GateResult up = gate(past, 150, 1).value();
  EXPECT_GT(gate(past, up.level * (1 + 1.01 * up.detectable), 1).value().interval.low, 0);
  EXPECT_LT(gate(past, up.level * (1 + 0.99 * up.detectable), 1).value().interval.low, 0);
  const GateResult down = gate(past, 50, 1).value();
  EXPECT_LT(gate(past, down.level * (1 - 1.01 * down.detectable), 1).value().interval.high, 0);
  EXPECT_GT(gate(past, down.level * (1 - 0.99 * down.detectable), 1).value().interval.high, 0);
}

TEST(Gate, AStepFiresOnceAndHidesNoLaterOne) {
  for (const std::size_t age : {1, 2, 3, 5, 8, 20, 80}) {
    for (const double step : {1.3, 0.7}) {
      const auto after = [&](unsigned seed) {
        return with_step(noisy_series(101, 0.01, seed), 100 - age, step);
      };
      EXPECT_LE(regressions_in_200(after), 4U) << age << ' ' << step;
      // After one or two fast runs, a slower one may be a return from outliers.
      if (step < 1 && age < 3) continue;
      EXPECT_GE(regressions_in_200([&](unsigned seed) { return with_step(after(seed), 100, 1.1); }), 190U)
          << age << ' ' << step;
    }
  }
}

TEST(Gate, ReturningFromAFastOutlierIsNoRegression) {
  Values values = noisy_series(101, 0.005, 2);
  values[99] /= 2;
  EXPECT_FALSE(last_regressed(values));
  EXPECT_NEAR(judge_last(values).level, 100, 1);
}

TEST(Gate, RecurringOutliersAreNoiseButOneDoesNotBlind) {
  EXPECT_LE(regressions_in_200(
                [](unsigned seed) { return with_outliers(noisy_series(101, 0.01, seed), 0.1, 1.8, seed); }),
            2U);
  Values values = with_step(noisy_series(101, 0.01, 3), 100, 1.1);
  values[60] *= 3;
  EXPECT_TRUE(last_regressed(values));
}

TEST(Gate, ForgetsTheNoiseOfAnEarlierLevel) {
  Values values = noisy_series(40, 0.1, 4);
  for (const double value : noisy_series(61, 0.005, 5)) values.push_back(2 * value);
  const GateResult result = judge_last(values);
  EXPECT_EQ(result.runs, 60U);
  EXPECT_LT(result.detectable, 0.03);
}

TEST(Gate, ALargeSuiteFailsNoMoreOftenThanASmallOne) {
  std::mt19937 random(6);
  std::student_t_distribution<double> heavy(4);
  for (const std::size_t rows : {5, 500}) {
    unsigned failed_rows = 0;
    constexpr std::size_t kRows = 10'000;
    for (std::size_t row = 0; row < kRows; ++row) {
      Values values(51);
      for (double& value : values) value = std::exp(0.01 * heavy(random));
      failed_rows += last_regressed(values, rows) ? 1 : 0;
    }
    // Twice the budget of 1% of the runs, for chance, and at least one row.
    EXPECT_LE(failed_rows, std::max<std::size_t>(1, kRows / rows / 50)) << rows;
  }
  EXPECT_TRUE(last_regressed(with_step(noisy_series(101, 0.01, 7), 100, 1.3), 500));
}

TEST(Gate, DependsOnNeitherTheUnitNorTheDirection) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    Values values = with_step(noisy_series(52, 0.02, seed), 51, 1 + 0.002 * seed);
    const GateResult plain = judge_last(values);
    const GateResult scaled = judge_last(with_step(values, 0, 1e6));
    EXPECT_NEAR(scaled.interval.low, plain.interval.low, 1e-9) << seed;
    EXPECT_NEAR(scaled.interval.high, plain.interval.high, 1e-9) << seed;
    for (double& value : values) value = 1 / value;
    // The median of an even count is not quite the same for rates.
    EXPECT_NEAR(1 / (1 + judge_last(values).interval.high), 1 + plain.interval.low, 1e-3) << seed;
  }
}

}  // namespace
}  // namespace pawl::judge
