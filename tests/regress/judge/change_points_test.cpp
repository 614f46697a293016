#include "regress/judge/stats/change_points.h"

#include <gmock/gmock.h>
#include <algorithm>

#include "tests/regress/judge/series_support.h"

namespace pawl::judge {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Values = std::vector<double>;

constexpr unsigned kSeeds = 100;

std::vector<std::size_t> places(const Values& values, double min_change = 0.01) {
  std::vector<std::size_t> indexes;
  for (const ChangePoint& point : detect_changes(values, min_change)) indexes.push_back(point.index);
  return indexes;
}

template <typename Make>
unsigned series_with_changes(Make make) {
  unsigned count = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) count += places(make(seed)).empty() ? 0 : 1;
  return count;
}

TEST(Changes, GivesTheFirstPointOfEachLevelAndItsSize) {
  const auto changes = detect_changes(with_step(with_step(noisy_series(150, 0.01, 1), 40, 1.1), 100, 0.8));
  ASSERT_EQ(changes.size(), 2U);
  EXPECT_EQ(changes[0].index, 40U);
  EXPECT_NEAR(changes[0].change(), 0.1, 0.01);
  EXPECT_EQ(changes[1].index, 100U);
  EXPECT_NEAR(changes[1].before, 110, 1);
  EXPECT_NEAR(changes[1].after, 88, 1);
}

TEST(Changes, NoiseOfAnyShapeIsNoChange) {
  const auto normal = [](unsigned seed) { return noisy_series(150, 0.05, seed); };
  EXPECT_LE(series_with_changes(normal), 1U);
  EXPECT_LE(series_with_changes([&](unsigned seed) { return with_outliers(normal(seed), 0.1, 3, seed); }),
            1U);
  EXPECT_LE(series_with_changes([](unsigned seed) { return noisy_series(150, 0.05, seed, 0.6); }), 3U);
  const auto two_machines = [](unsigned seed) {
    return with_outliers(noisy_series(150, 0.01, seed), 0.4, 1.5, seed);
  };
  EXPECT_LE(series_with_changes(two_machines), 5U);
}

TEST(Changes, FindsAStepAmongOutliers) {
  unsigned found = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    const auto at = places(with_outliers(with_step(noisy_series(150, 0.015, seed), 70, 1.05), 0.1, 2, seed));
    found += at.size() == 1 && at[0] >= 67 && at[0] <= 73 ? 1 : 0;
  }
  EXPECT_GE(found, 95U);
}

TEST(Changes, ABurstIsNoLevel) {
  EXPECT_THAT(places(with_step(with_step(noisy_series(150, 0.01, 2), 70, 5), 74, 0.2)), IsEmpty());
}

TEST(Changes, ATrendDoesNotHideAStep) {
  Values values = with_step(noisy_series(150, 0.0005, 3), 75, 1.2);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] *= std::pow(1.0005, i);
  EXPECT_THAT(places(values), ElementsAre(75));
}

TEST(Changes, ExactCountsShowAnyShiftAboveTheMinimum) {
  const Values flat(60, 1e9);
  EXPECT_THAT(places(with_step(flat, 30, 1.012)), ElementsAre(30));
  EXPECT_THAT(places(with_step(flat, 30, 1.008)), IsEmpty());
  EXPECT_THAT(places(with_step(flat, 30, 1.008), 0.005), ElementsAre(30));
  EXPECT_THAT(places(with_step(flat, 30, 1.00001), 0), ElementsAre(30));
  EXPECT_THAT(places(with_step(Values(10, 7), 5, 2)), ElementsAre(5));
}

TEST(Changes, TakesDegenerateSeries) {
  for (const Values& values :
       {Values{}, Values{1}, Values{1, 2}, Values{0, -1, 5}, Values(50, 0), Values(50, -3)})
    EXPECT_THAT(places(values), IsEmpty());

  Values from_zero(40, 0);
  std::fill(from_zero.begin() + 32, from_zero.end(), 4);
  EXPECT_THAT(places(from_zero), ElementsAre(32));

  const auto negative = detect_changes(with_step(Values(40, -10), 20, 0.5));
  ASSERT_EQ(negative.size(), 1U);
  EXPECT_DOUBLE_EQ(negative[0].change(), 0.5);

  Values extreme = with_step(noisy_series(60, 0.01, 4), 30, 1.5);
  extreme[5] = 1.7e308;
  extreme[50] = -1.7e308;
  EXPECT_THAT(places(extreme), ElementsAre(30));
}

TEST(Changes, DependsOnNeitherTheUnitNorTheDirectionOfTime) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    Values values = with_step(noisy_series(120, 0.03, seed), 15 + seed % 90, 1.04 + 0.002 * seed);
    EXPECT_EQ(places(with_step(values, 0, 1e-9)), places(values)) << seed;
    values = with_step(noisy_series(120, 0.01, seed), 45, 1.2);
    std::reverse(values.begin(), values.end());
    EXPECT_THAT(places(values), ElementsAre(75)) << seed;
  }
}

TEST(Changes, FindsEveryStepOfALongSeries) {
  Values values = noisy_series(20'000, 0.01, 5);
  std::vector<std::size_t> steps;
  for (std::size_t index = 500; index < values.size(); index += 500) {
    values = with_step(values, index, 1.15);
    steps.push_back(index);
  }
  EXPECT_EQ(places(values), steps);
}

}  // namespace
}  // namespace pawl::judge
