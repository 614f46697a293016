#include "runner/plan/shard_balance.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <algorithm>
#include <random>

namespace pawl::runner {
namespace {

Plan plan_of(const Benchmark& benchmark, const std::vector<TextMap>& cases) {
  Plan plan;
  for (const TextMap& params : cases)
    plan.cases.push_back({.benchmark = &benchmark, .empty_result = {.id = benchmark.id_of(params)}});
  return plan;
}

std::vector<TextMap> sizes(int count) {
  std::vector<TextMap> cases(count);
  for (int i = 0; i < count; ++i) cases[i]["n"] = std::to_string(i);
  return cases;
}

TEST(Balance, NoShardCouldGiveAwayACaseAndFinishSooner) {
  const Benchmark benchmark{.name = "mm"};
  std::mt19937 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    const Plan plan = plan_of(benchmark, sizes(1 + trial));
    Durations known;
    for (const PlannedCase& planned : plan.cases) known.cases[planned.empty_result.id] = 1U << (random() % 8);
    const Balance balanced = balance(plan, known, 4);
    ASSERT_EQ(balanced.split.cases.size(), plan.cases.size());
    ASSERT_EQ(balanced.loads.size(), std::min<std::size_t>(plan.cases.size(), 4));
    std::vector<double> seconds(balanced.loads.size());
    for (const auto& [id, shard] : balanced.split.cases) seconds.at(shard - 1) += known.cases.at(id);
    const double lightest = *std::min_element(seconds.begin(), seconds.end());
    for (const auto& [id, shard] : balanced.split.cases)
      EXPECT_LE(seconds.at(shard - 1) - known.cases.at(id), lightest);
  }
}

TEST(Balance, WithNoDurationsTheSharesAreEven) {
  const Benchmark benchmark{.name = "mm"};
  const Balance balanced = balance(plan_of(benchmark, sizes(10)), {}, 4);
  EXPECT_EQ(balanced.guessed, 10U);
  for (const ShardLoad& load : balanced.loads) EXPECT_THAT(load.cases, testing::AnyOf(2U, 3U));
}

TEST(Balance, ANewCaseCountsAsTheMedianOfThosePlanned) {
  const Benchmark benchmark{.name = "mm"};
  Plan plan = plan_of(benchmark, sizes(1));
  plan.commands = {{"a"}, {"b"}, {"c"}};
  const Balance balanced = balance(plan, {.commands = {{"a", 1}, {"b", 3}, {"c", 50}, {"gone", 900}}}, 2);
  EXPECT_EQ(balanced.guessed, 1U);
  EXPECT_EQ(balanced.loads.at(0).seconds, 50);
  EXPECT_EQ(balanced.loads.at(1).seconds, 7);
}

TEST(Balance, ACaseStaysWithTheOneThatItsSpeedupNeeds) {
  const Benchmark benchmark{.name = "mm", .baseline = {{"mode", "eager"}}};
  const Plan plan = plan_of(benchmark, {{{"n", "1"}, {"mode", "eager"}},
                                        {{"n", "1"}, {"mode", "jit"}},
                                        {{"n", "2"}, {"mode", "eager"}},
                                        {{"n", "2"}, {"mode", "jit"}}});
  const Balance balanced = balance(plan, {}, 4);
  ASSERT_EQ(balanced.split.cases.size(), 4U);
  for (const auto& [id, shard] : balanced.split.cases) EXPECT_EQ(std::to_string(shard), id.params.at("n"));
}

}  // namespace
}  // namespace pawl::runner
