#include "flows/compare/schedule.h"

#include <gtest/gtest.h>

namespace pawl::flows {
namespace {

constexpr TimeBudget kBudget{Seconds(100), Seconds(10)};

PairingState after(std::size_t rounds, double seconds_each, judge::Need need = judge::Need::decision) {
  const Seconds spent(static_cast<double>(rounds) * seconds_each);
  return {need, 1, Seconds(seconds_each), rounds, spent, spent};
}

TEST(Schedule, BesideARegressionARowWithinTheMarginGetsOnlyAFewCaseBudgets) {
  PairingState regressed = after(10, 1, judge::Need::nothing);
  PairingState open = after(40, 1);
  EXPECT_EQ(next_to_pair({regressed, open}, kBudget), 1);
  regressed.has_regressed = true;
  EXPECT_EQ(next_to_pair({regressed, open}, kBudget), std::nullopt);
  EXPECT_EQ(next_to_pair({regressed, after(10, 4)}, kBudget), 1);
  open.is_unproven = true;
  EXPECT_EQ(next_to_pair({regressed, open}, kBudget), 1);
}

TEST(Schedule, RoundsAreBriefOnlyWhereManyShareLittleAndUntilARowIsSuspect) {
  EXPECT_EQ(brief_round_length(after(0, 1), 50, kBudget), Seconds::zero());
  EXPECT_EQ(brief_round_length(after(0, 1), 10, {Seconds(1), Seconds(1)}), Seconds::zero());
  EXPECT_EQ(brief_round_length(after(9, 1), 100, kBudget), Seconds(0.125));
  EXPECT_EQ(brief_round_length(after(4, 1, judge::Need::confirmation), 100, kBudget), Seconds(0.125));
  EXPECT_EQ(brief_round_length(after(5, 1, judge::Need::confirmation), 100, kBudget), Seconds::zero());
}

TEST(Schedule, AStallDoesNotCostACaseItsBriefRounds) {
  std::vector states(100, after(0, 0));
  for (PairingState& state : states) {
    for (int round = 0; round < (&state == &states[7] ? 1 : 3); ++round)
      book_round(state, Seconds(0.1), 100, kBudget);
  }
  book_round(states[7], Seconds(2), 100, kBudget);
  EXPECT_EQ(next_to_pair(states, kBudget), 7);
}

TEST(Schedule, BriefRoundsGoInSweeps) {
  std::vector states(100, after(0, 0));
  for (std::size_t turn = 0; turn < 3 * states.size(); ++turn) {
    const std::size_t index = turn % states.size();
    ASSERT_EQ(next_to_pair(states, kBudget), index);
    book_round(states[index], Seconds(index % 2 == 0 ? 0.4 : 0.1), states.size(), kBudget);
  }
}

TEST(Schedule, TheNextRoundGoesWhereTheDoubtIs) {
  struct Example {
    const char* why;
    std::vector<PairingState> states;
    std::optional<std::size_t> next;
  };
  const std::vector<Example> examples{
      {"a first look comes before any second", {after(1, 0.1, judge::Need::confirmation), after(0, 9)}, 1},
      {"the quickest gets its first look first", {after(0, 9), after(0, 1)}, 1},
      {"doubt comes before precision", {after(1, 0.1, judge::Need::precision), after(9, 1)}, 1},
      {"doubts share the time and not the rounds", {after(1, 9), after(20, 0.1)}, 1},
      {"time that is left buys precision",
       {after(9, 1, judge::Need::nothing), after(5, 1, judge::Need::precision)},
       1},
      {"precision ends at the case's own budget", {after(10, 1, judge::Need::precision)}, std::nullopt},
      {"doubt may use the whole budget", {after(99, 1)}, 0},
      {"a spent budget ends a doubt", {after(100, 1), after(0, 1)}, std::nullopt},
      {"a suspect goes on past the budget", {after(100, 1), after(2, 1, judge::Need::confirmation)}, 1},
      {"a settled case gets nothing", {after(0, 1, judge::Need::nothing)}, std::nullopt},
  };
  for (const Example& example : examples)
    EXPECT_EQ(next_to_pair(example.states, kBudget), example.next) << example.why;
}

TEST(Schedule, ASlowSuspectLeavesTheOthersTheirShare) {
  std::vector<PairingState> states{after(0, 60, judge::Need::confirmation), after(0, 1), after(0, 1),
                                   after(0, 1)};
  while (const std::optional<std::size_t> next = next_to_pair(states, kBudget)) {
    PairingState& state = states[*next];
    book_round(state, state.round_time, states.size(), kBudget);
    if (states[0].rounds == 12) states[0].need = judge::Need::nothing;
  }
  EXPECT_EQ(states[0].rounds, 12);
  for (std::size_t other = 1; other < states.size(); ++other) EXPECT_EQ(states[other].rounds, 25);
}

TEST(Schedule, AFirstLongRoundLeavesTimeForOthers) {
  EXPECT_EQ(long_round_limit(after(0, 1), 50, kBudget), Seconds(0.5));
  EXPECT_EQ(long_round_limit(after(0, 1), 1, kBudget), Seconds(10));
  EXPECT_EQ(long_round_limit(after(1, 1), 50, kBudget), Seconds(10));
}

TEST(Schedule, AHarnessCaseThatLeansWorseGetsThriceItsTime) {
  const TimeBudget budget{Seconds(600), Seconds(20), Seconds(3)};
  const auto goes_on = [&](double spent, bool leans_worse) {
    const PairingState state{.need = judge::Need::precision,
                             .rounds = 20,
                             .spent = Seconds(spent),
                             .is_of_harness = true,
                             .leans_worse = leans_worse};
    return next_to_pair({state}, budget).has_value();
  };
  EXPECT_FALSE(goes_on(4, /*leans_worse=*/false));
  EXPECT_TRUE(goes_on(4, /*leans_worse=*/true));
  EXPECT_FALSE(goes_on(10, /*leans_worse=*/true));
}

}  // namespace
}  // namespace pawl::flows
