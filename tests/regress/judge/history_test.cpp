#include "regress/judge/steps/history.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <cmath>
#include <random>

#include "regress/judge/judge.h"
#include "regress/judge/stats/drift.h"

namespace pawl::judge {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Values = std::vector<double>;

Values flat(std::size_t count, double level) { return Values(count, level); }

Values then(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Values slope(Values values, int steps, double step = 0.008) {
  for (int i = 0; i < steps; ++i) values.push_back(values.back() * (1 + step));
  return values;
}

Values noisy(Values values, double deviation, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal(0, deviation);
  for (double& value : values) value *= std::exp(normal(random));
  return values;
}

// One series, whose commits are c0, c1 and so on. The last of them is the base.
struct Story {
  Values past;
  double head = 0;
  std::string metric = "time";
  std::string past_unit = "ns";
  std::vector<Rule> rules;
  std::optional<bool> exact;
  bool paired = false;

  [[nodiscard]] Verdict verdict() const {
    const auto run = [&](double value, const std::string& unit) {
      return pawl::Run{.results = {{.id = {"case"},
                                    .metrics = {{metric, {.unit = unit, .value = value, .exact = exact}}}}}};
    };
    History history;
    SeriesValues& series = history.series[{"", {"case"}, metric}];
    series.kind.unit = past_unit;
    for (std::size_t i = 0; i < past.size(); ++i) {
      history.commits.push_back(fmt::format("c{}", i));
      series.add(i, past[i], past_unit);
    }
    Verdict verdict = judge_runs({run(past.back(), past_unit)}, {run(head, "ns")}, {.rules = rules});
    if (paired) verdict.rows.at(0).evidence = Evidence::paired;
    apply_history(verdict, history, rules);
    return verdict;
  }
  [[nodiscard]] Row row() const { return verdict().rows.at(0); }
};

Story ending(Values values, const std::string& metric = "time") {
  const double head = values.back();
  values.pop_back();
  return {values, head, metric};
}

TEST(History, TheSameChangeBlocksOnAQuietSeriesAndNotOnANoisyOne) {
  const Row quiet = Story{noisy(flat(40, 100), 0.003), 110}.row();
  EXPECT_TRUE(quiet.blocks);
  EXPECT_EQ(quiet.evidence, Evidence::history);
  EXPECT_DOUBLE_EQ(quiet.change.value(), 110 / quiet.base.value() - 1);
  const Row loud = Story{then(noisy(flat(40, 100), 0.08), {100}), 110}.row();
  EXPECT_EQ(loud.verdict, RowVerdict::inconclusive);
  EXPECT_FALSE(loud.blocks);
  EXPECT_GT(loud.detectable.value(), 0.1);
  EXPECT_LT(quiet.detectable.value(), 0.05);
}

TEST(History, AnOldStepNeitherHidesANewOneNorKeepsFiring) {
  for (const std::size_t since : {1, 2, 3, 5, 30}) {
    const Values past = noisy(then(flat(40, 100), flat(since, 130)), 0.003);
    const Verdict innocent = Story{past, 130}.verdict();
    EXPECT_TRUE(innocent.passed()) << since;
    EXPECT_THAT(innocent.notes, IsEmpty()) << since;
    EXPECT_TRUE((Story{past, 150}.row().blocks)) << since;
  }
}

// Enough rows for several threads. A row alone, as one of that many jobs, has the same budget.
TEST(History, EachRowOfALargeSuiteIsJudgedAsItWouldBeAlone) {
  constexpr unsigned kRows = 1000;
  History history{.commits = std::vector<std::string>(30, "c")};
  pawl::Run base, head;
  for (unsigned i = 0; i < kRows; ++i) {
    const CaseId id{std::to_string(i)};
    const Values past = noisy(i % 7 == 0 ? slope({100}, 29) : flat(30, 100), 0.001 * (1 + i % 9), i);
    SeriesValues& series = history.series[{"", id, "time"}];
    series.kind.unit = "ns";
    for (std::size_t commit = 0; commit < past.size(); ++commit) series.add(commit, past[commit], "ns");
    base.results.push_back({.id = id, .metrics = {{"time", {"ns", past.back()}}}});
    head.results.push_back({.id = id, .metrics = {{"time", {"ns", past.back() * (i % 5 == 0 ? 3 : 1)}}}});
  }
  const Verdict by_tolerance = judge_runs({base}, {head}, {});
  Verdict together = by_tolerance;
  apply_history(together, history, {});
  for (unsigned i = 0; i < kRows; ++i) {
    Verdict alone{.rows = {by_tolerance.rows.at(i)}};
    apply_history(alone, history, {}, kRows);
    const Row& row = together.rows.at(i);
    ASSERT_EQ(row.evidence, Evidence::history);
    ASSERT_EQ(row.verdict, alone.rows[0].verdict);
    ASSERT_EQ(row.detectable, alone.rows[0].detectable);
    ASSERT_EQ(row.note, alone.rows[0].note);
  }
  EXPECT_FALSE(together.passed());
  EXPECT_THAT(together.notes.back(), HasSubstr("There is drift in"));
}

TEST(History, UnitsAreConverted) {
  const Row row = Story{.past = noisy(flat(30, 1), 0.003), .head = 1200, .past_unit = "us"}.row();
  EXPECT_EQ(row.evidence, Evidence::history);
  EXPECT_NEAR(row.change.value(), 0.2, 0.01);
}

TEST(History, ASeriesIsGatheredInOrderAndInItsNewestUnit) {
  ValueGatherer gatherer;
  gatherer.add(3, {.unit = "ns"}, 3000);
  gatherer.add(0, {.unit = "us"}, 2);
  gatherer.add(1, {.unit = "bytes"}, 7);
  EXPECT_EQ(gatherer.kind().unit, "ns");
  const Readings readings = gatherer.take("ns");
  EXPECT_THAT(readings.runs, ElementsAre(0U, 3U));
  EXPECT_THAT(readings.values, ElementsAre(testing::DoubleNear(2000, 1e-6), 3000.0));
}

TEST(History, LeavesAloneWhatItCannotImprove) {
  const Values past = noisy(flat(30, 100), 0.003);
  EXPECT_EQ((Story{flat(3, 100), 120}.row().evidence), Evidence::tolerance);
  EXPECT_EQ((Story{past, 120, "instructions"}.row().evidence), Evidence::exact);
  EXPECT_EQ((Story{.past = past, .head = 120, .paired = true}.row().evidence), Evidence::paired);
}

TEST(History, ResidentSizeBlocksUnlessARuleSaysWarn) {
  Story story{.past = noisy(flat(30, 100), 0.003), .head = 120, .metric = "peak_memory", .exact = false};
  EXPECT_EQ(story.row().evidence, Evidence::history);
  EXPECT_TRUE(story.row().blocks);
  story.rules = {{.action = Action::warn}};
  EXPECT_EQ(story.row().verdict, RowVerdict::regressed);
  EXPECT_FALSE(story.row().blocks);
}

TEST(Drift, TenSmallStepsAreReportedAndDoNotBlock) {
  const Verdict verdict = ending(slope(flat(3, 1000), 10), "instructions").verdict();
  EXPECT_TRUE(verdict.passed());
  EXPECT_THAT(verdict.notes, ElementsAre(HasSubstr("+8.3% over 10 measured commits since c2")));
  EXPECT_THAT(verdict.rows.at(0).note, HasSubstr("drift: +8.3%"));
}

TEST(Drift, IsFoundUnderNoiseAndIsNotMadeOfNoiseOrSteps) {
  for (const double deviation : {0.0005, 0.003, 0.01}) {
    int found = 0, blocked = 0, invented = 0;
    for (unsigned seed = 0; seed < 100; ++seed) {
      const Verdict verdict = ending(noisy(slope(flat(30, 100), 10), deviation, seed)).verdict();
      found += !verdict.notes.empty();
      blocked += !verdict.passed();
      const Values step = then(flat(30, 100), flat(seed % 20, 108));
      invented += !ending(noisy(step, deviation, seed)).verdict().notes.empty();
    }
    EXPECT_GE(found, deviation < 0.01 ? 98 : 70) << deviation;
    EXPECT_LE(blocked, 1) << deviation;
    EXPECT_LE(invented, 1) << deviation;
  }
}

std::optional<double> accepted_level(const Values& values, Better better = Better::lower) {
  const std::optional<Drift> drift =
      find_drift(values, {.tolerance = 0.01, .better = better, .is_exact = true});
  return drift ? std::optional(drift->accepted) : std::nullopt;
}

TEST(Drift, ALargeStepIsAcceptedAndAnImprovementRatchets) {
  EXPECT_EQ(accepted_level(slope({100, 100}, 1)), std::nullopt);
  EXPECT_EQ(accepted_level(then(slope({100}, 10), {120, 120})), std::nullopt);
  EXPECT_EQ(accepted_level(slope({100, 120}, 2)), 120);
  EXPECT_EQ(accepted_level({100, 99.2, 98.5, 99.2, 100}), 98.5);
  EXPECT_EQ(accepted_level(slope({100}, 10, -0.008)), std::nullopt);
  EXPECT_EQ(accepted_level(slope({100}, 10, -0.008), Better::higher), 100);
  EXPECT_EQ(find_drift(slope({5, 0, 100}, 2), {.tolerance = 0.01, .is_exact = true}).value().since, 2U);
}

// A letter for each commit, oldest first: ok (.), failed, inaccurate, skipped, or both ok and failed.
Row failure_after(const std::string& letters, bool passes_on_retry = true) {
  const std::map<char, Status> statuses{{'.', Status::ok},
                                        {'F', Status::failed},
                                        {'B', Status::failed},
                                        {'I', Status::inaccurate},
                                        {'S', Status::skipped}};
  History history;
  std::vector<PastStatus>& past = history.cases[{"", {"case"}}].statuses;
  for (std::size_t i = 0; i < letters.size(); ++i) {
    history.commits.push_back(fmt::format("c{}", i));
    if (letters[i] == 'B') past.push_back({i, Status::ok});
    past.push_back({i, statuses.at(letters[i])});
  }
  const auto run = [](Status status) { return pawl::Run{.results = {{.id = {"case"}, .status = status}}}; };
  std::vector<pawl::Run> head{run(Status::failed)};
  if (passes_on_retry) head.push_back(run(Status::ok));
  Verdict verdict = judge_runs({run(past.back().status)}, head, {});
  apply_history(verdict, history, {});
  return verdict.rows.at(0);
}

TEST(Flaky, ACaseThatFlipsDoesNotBlockOnceItHasPassedAtTheHead) {
  for (const char* letters : {".F.F.", "..B..", "FF..F...."}) {
    EXPECT_EQ(failure_after(letters).verdict, RowVerdict::flaky) << letters;
    EXPECT_FALSE(failure_after(letters).blocks) << letters;
    EXPECT_TRUE(failure_after(letters, false).blocks) << letters;
  }
  EXPECT_EQ(failure_after(".F.F").verdict, RowVerdict::broken_trunk);
  EXPECT_THAT(failure_after(".F.SF.").note,
              HasSubstr("2 of its last 5 runs on the baseline branch, at c4, c1"));
}

TEST(Flaky, OtherFailuresAreNoExcuse) {
  for (const std::string& letters : std::vector<std::string>{
           ".....", "..F..", ".FSF.", ".I.I.", ".FFFFFF..FFFFFF.", ".F.F" + std::string(30, '.')}) {
    EXPECT_TRUE(failure_after(letters).blocks) << letters;
  }
}

TEST(Flaky, ACaseThatStayedBrokenSaysSinceWhen) {
  const Row row = failure_after(".F.F.FFFFF");
  EXPECT_EQ(row.verdict, RowVerdict::broken_trunk);
  EXPECT_THAT(row.note, HasSubstr("failing since c5, and last ok at c4"));
  EXPECT_THAT(failure_after("FF").note, HasSubstr("failing since c0 or earlier"));
}

}  // namespace
}  // namespace pawl::judge
