#include "regress/judge/steps/paired.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <algorithm>
#include <cmath>
#include <random>

#include "regress/judge/judge.h"

namespace pawl::judge {
namespace {

Round round_at(double log_ratio) { return {100, 100 * std::exp(log_ratio), log_ratio}; }

std::vector<Round> rounds_of(double change, double noise, std::size_t count, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal(std::log1p(change), noise);
  std::vector<Round> rounds(count);
  for (Round& round : rounds) round = round_at(normal(random));
  return rounds;
}

pawl::Run run_of(const std::vector<double>& times, const std::string& unit = "ns") {
  pawl::Run run;
  for (const double time : times) {
    run.results.push_back(
        {.id = {"case" + std::to_string(run.results.size())}, .metrics = {{"time", {unit, time}}}});
  }
  return run;
}

// The runs themselves say that it doubled, which the pairs outrank.
Row paired_row(const PairedSeries& series) {
  return judge_runs({run_of({100})}, {run_of({200})}, {.pairs = {{{"", {"case0"}, "time"}, series}}})
      .rows.at(0);
}

TEST(Paired, ARoundIsTheMedianOfItsRatios) {
  const Round round = summarise_round({100, 300, 100}, {110, 330, 900});
  EXPECT_EQ(round.base, 100);
  EXPECT_EQ(round.head, 330);
  EXPECT_NEAR(std::exp(round.log_ratio), 1.1, 1e-12);
}

TEST(Paired, EachVerdictFollowsFromTheInterval) {
  const Row slower = paired_row({rounds_of(0.05, 0.01, 20)});
  EXPECT_EQ(slower.verdict, RowVerdict::regressed);
  EXPECT_TRUE(slower.blocks);
  EXPECT_EQ(slower.evidence, Evidence::paired);
  EXPECT_EQ(slower.tolerance, 0.02);
  EXPECT_NEAR(slower.head.value() / slower.base.value() - 1, slower.change.value(), 1e-12);
  EXPECT_NEAR(slower.change.value(), 0.05, 0.01);
  EXPECT_EQ(paired_row({rounds_of(-0.05, 0.01, 20)}).verdict, RowVerdict::improved);
  EXPECT_EQ(paired_row({rounds_of(0.005, 0.005, 20)}).verdict, RowVerdict::unchanged);
  const Row noisy = paired_row({rounds_of(0.05, 0.2, 20)});
  EXPECT_EQ(noisy.verdict, RowVerdict::inconclusive);
  EXPECT_GT(noisy.detectable.value(), 0.1);
}

TEST(Paired, NoiseOnTheFasterSideDoesNotMoveTheSlowerSidesValue) {
  PairedSeries slowed;
  PairedSeries hastened;
  for (const double quick : {1, 1, 1, 1, 1, 1, 2, 3, 4, 5}) {
    slowed.rounds.push_back(summarise_round({quick}, {101}));
    hastened.rounds.push_back(summarise_round({101}, {quick}));
  }
  const Row slower = paired_row(slowed);
  EXPECT_EQ(slower.head, 101);
  EXPECT_NEAR(slower.head.value() / slower.base.value() - 1, slower.change.value(), 1e-9);
  EXPECT_EQ(paired_row(hastened).base, 101);

  const pawl::Run rate{.results = {{.id = {"case0"}, .metrics = {{"throughput", {"ops/s", 100}}}}}};
  const Row lower =
      judge_runs({rate}, {rate}, {.pairs = {{{"", {"case0"}, "throughput"}, hastened}}}).rows.at(0);
  EXPECT_EQ(lower.head, 1);
}

TEST(Paired, ACaseNotReachedIsInconclusiveWhateverTheRunsSay) {
  const Row row = paired_row({});
  EXPECT_EQ(row.verdict, RowVerdict::inconclusive);
  EXPECT_FALSE(row.blocks);
  EXPECT_THAT(row.note, testing::HasSubstr("not reached"));
  EXPECT_EQ(paired_row({rounds_of(1, 0.01, 2)}).verdict, RowVerdict::inconclusive);
}

TEST(Paired, AFewWildRoundsDoNotHideAChange) {
  std::vector<Round> rounds = rounds_of(0.05, 0.005, 20);
  rounds[3].log_ratio = -1.5;
  rounds[9].log_ratio = 2;
  EXPECT_EQ(paired_row({rounds}).verdict, RowVerdict::regressed);
}

TEST(Paired, TheTwelveRoundsOfASuspectGiveAnIntervalInALargeRun) {
  const std::vector<Round> rounds = rounds_of(0, 0.01, 12);
  EXPECT_GT(estimate_change(rounds, 10'000).interval.value().high,
            estimate_change(rounds, 1).interval.value().high);
}

// The share of series with no true change in which the interval, looked at after every round, ever leaves
// zero.
template <typename Noise>
double share_ever_wrong(Noise noise) {
  constexpr int kTrials = 3000;
  std::mt19937 random(1);
  int wrong = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<Round> rounds;
    bool missed = false;
    while (rounds.size() < 60 && !missed) {
      rounds.push_back(round_at(0.01 * noise(random)));
      const std::optional<Interval> interval = estimate_change(rounds, 1).interval;
      missed = interval && (interval->low > 0 || interval->high < 0);
    }
    wrong += missed ? 1 : 0;
  }
  return static_cast<double>(wrong) / kTrials;
}

TEST(Paired, TheIntervalStaysValidUnderRepeatedLooks) {
  EXPECT_LE(share_ever_wrong(std::normal_distribution<double>()), 0.01);
  EXPECT_LE(share_ever_wrong(std::student_t_distribution<double>(2)), 0.01);
}

RowVerdict mirrored(RowVerdict outcome) {
  if (outcome == RowVerdict::regressed) return RowVerdict::improved;
  return outcome == RowVerdict::improved ? RowVerdict::regressed : outcome;
}

RC_GTEST_PROP(Paired, SwappingSidesInvertsTheIntervalAndOrderDoesNotMatter, (unsigned seed)) {
  std::vector<Round> rounds =
      rounds_of(*rc::gen::inRange(-20, 20) / 100.0, 0.02, *rc::gen::inRange(10, 50), seed);
  const Interval forward = estimate_change(rounds, 5).interval.value();
  std::shuffle(rounds.begin(), rounds.end(), std::mt19937(seed));
  for (Round& round : rounds) round.log_ratio = -round.log_ratio;
  const Interval backward = estimate_change(rounds, 5).interval.value();
  RC_ASSERT(std::abs((1 + forward.low) * (1 + backward.high) - 1) < 1e-9);
  RC_ASSERT(std::abs((1 + forward.high) * (1 + backward.low) - 1) < 1e-9);
}

std::vector<double> some_times() {
  return *rc::gen::container<std::vector<double>>(6, rc::gen::cast<double>(rc::gen::inRange(900, 1100)));
}

std::map<CaseId, RowVerdict> outcomes(const pawl::Run& base, const pawl::Run& head,
                                      const JudgeOptions& options = {}) {
  std::map<CaseId, RowVerdict> found;
  for (const Row& row : judge_runs({base}, {head}, options).rows) found[row.id] = row.verdict;
  return found;
}

RC_GTEST_PROP(Judge, ReorderingRowsOrRescalingUnitsChangesNothing, (unsigned seed)) {
  const pawl::Run base = run_of(some_times());
  std::vector<double> times = some_times();
  const JudgeOptions options{.pairs = {{{"", {"case1"}, "time"}, {rounds_of(0.02, 0.01, 12, seed)}}}};
  const std::map<CaseId, RowVerdict> expected = outcomes(base, run_of(times), options);
  for (double& time : times) time /= 1e6;
  pawl::Run other = run_of(times, "ms");
  std::shuffle(other.results.begin(), other.results.end(), std::mt19937(seed));
  RC_ASSERT(outcomes(base, other, options) == expected);
}

RC_GTEST_PROP(Judge, SwappingSidesMirrorsTheVerdict, ()) {
  const std::vector<double> a = some_times();
  const std::vector<double> b = some_times();
  const std::vector<Row> forward = judge_runs({run_of(a)}, {run_of(b)}, {}).rows;
  const std::vector<Row> backward = judge_runs({run_of(b)}, {run_of(a)}, {}).rows;
  for (std::size_t i = 0; i < a.size(); ++i) {
    // +5.2% is -4.9% from the other side, so a narrow band is past the tolerance one way only.
    const double ratio = std::max(a[i] / b[i], b[i] / a[i]);
    RC_ASSERT((ratio > 1.05 && ratio <= 1 / 0.95) || backward[i].verdict == mirrored(forward[i].verdict));
  }
}

}  // namespace
}  // namespace pawl::judge
