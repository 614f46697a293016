#include "regress/judge/judge.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <cmath>

#include "regress/judge/steps/config_changes.h"
#include "tests/input_errors.h"

namespace pawl::judge {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

pawl::Run run_with(const std::string& metric, double value, const std::string& unit = "ns") {
  return {.commit = "c", .results = {{.id = {"case"}, .metrics = {{metric, {unit, value}}}}}};
}

pawl::Run run_that(Status status) {
  pawl::Run run = run_with("time", 0);
  run.results[0].status = status;
  return run;
}

JudgeOptions with_rules(const std::string& rules) {
  return {.rules = parse_config("tolerances: " + rules, "pawl.yml").rules};
}

Row only_row(const pawl::Run& base, const pawl::Run& head, const JudgeOptions& options = {}) {
  const Verdict verdict = judge_runs({base}, {head}, options);
  EXPECT_EQ(verdict.rows.size(), 1);
  return verdict.rows.at(0);
}

// Such as "regressed!", where "!" means that it blocks.
std::string outcome(const Row& row) { return kRowVerdictWords.name(row.verdict) + (row.blocks ? "!" : ""); }

std::string outcome(const std::string& metric, double base, double head, const std::string& unit = "ns",
                    const JudgeOptions& options = {}) {
  return outcome(only_row(run_with(metric, base, unit), run_with(metric, head, unit), options));
}

TEST(Judge, TheToleranceItselfIsAllowed) {
  EXPECT_EQ(outcome("time", 100, 105), "unchanged");
  EXPECT_EQ(outcome("time", 100, 105.01), "regressed!");
  EXPECT_EQ(outcome("time", 100, 94), "improved");
  EXPECT_EQ(outcome("instructions", 1000, 1011, "count"), "regressed!");
  EXPECT_EQ(outcome("instructions", 1e11, 1e11 + 1, "count", with_rules("{tolerance: 0}")), "regressed!");
}

TEST(Judge, ConvertsUnits) {
  const Row row = only_row(run_with("time", 990, "us"), run_with("time", 1.01, "ms"));
  EXPECT_NEAR(row.change.value(), 0.0202, 1e-4);
  EXPECT_NEAR(row.base.value(), 0.99, 1e-12);
  const Row unlike = only_row(run_with("cost", 1, "ms"), run_with("cost", 1, "bytes"));
  EXPECT_EQ(outcome(unlike), "inconclusive");
  EXPECT_THAT(unlike.note, HasSubstr("not comparable"));
}

TEST(Judge, RespectsDirection) {
  EXPECT_EQ(outcome("throughput", 100, 50, "ops/s"), "regressed!");
  EXPECT_EQ(outcome("latency", 100, 50, "ms"), "improved");
  EXPECT_EQ(outcome("score", 100, 50, "points", with_rules("{better: higher}")), "regressed!");
  EXPECT_EQ(outcome("loss", -10, -5, "points", with_rules("{better: lower}")), "regressed!");
}

TEST(Judge, ACounterOfUnknownDirectionIsShownAndDoesNotBlock) {
  for (const double head : {1, 300}) {
    const Verdict verdict =
        judge_runs({run_with("score", 100, "points")}, {run_with("score", head, "points")}, {});
    EXPECT_TRUE(verdict.passed());
    EXPECT_EQ(verdict.rows.at(0).head, head);
    EXPECT_THAT(verdict.notes, ElementsAre(HasSubstr("shown and not judged")));
  }
}

TEST(Judge, ZeroIsNeverInfinitePercent) {
  EXPECT_EQ(outcome("allocations", 0, 0, "count"), "unchanged");
  const Row row = only_row(run_with("allocations", 0, "count"), run_with("allocations", 3, "count"));
  EXPECT_EQ(outcome(row), "regressed!");
  EXPECT_EQ(row.change, std::nullopt);
}

TEST(Judge, AnInvalidValueIsNeitherAGainNorABaseline) {
  EXPECT_EQ(outcome("time", 100, 0), "failed!");
  EXPECT_EQ(outcome("time", 100, NAN), "failed!");
  EXPECT_EQ(outcome("hits", 100, NAN, "count"), "missing");
  EXPECT_EQ(outcome("latency", 5, 0, "ms"), "missing");
  EXPECT_EQ(outcome("time", 0, 100), "inconclusive");
  EXPECT_EQ(
      judge_runs({run_with("time", 0), run_with("time", 50)}, {run_with("time", 100)}, {}).rows.at(0).base,
      50);
}

TEST(Judge, StatusesAreListed) {
  const pawl::Run healthy = run_with("time", 100);
  EXPECT_EQ(outcome(only_row(healthy, run_that(Status::timeout))), "failed!");
  EXPECT_EQ(outcome(only_row(healthy, run_that(Status::skipped))), "missing");
  EXPECT_EQ(outcome(only_row(run_that(Status::failed), run_that(Status::failed))), "broken_trunk");
  EXPECT_EQ(outcome(only_row(run_that(Status::failed), healthy)), "new");
  EXPECT_FALSE(judge_runs({run_that(Status::failed), healthy}, {run_that(Status::failed)}, {}).passed());
  EXPECT_EQ(outcome(only_row({}, run_that(Status::inaccurate))), "failed!");
}

TEST(Judge, ACaseIsMissingOnlyIfItWasSelected) {
  EXPECT_EQ(outcome(only_row(run_with("time", 1), {})), "missing");
  EXPECT_TRUE(judge_runs({run_with("time", 1)}, {{.selection = {.globs = {"other*"}}}}, {}).rows.empty());
  const Verdict renamed = judge_runs({run_with("time", 1)}, {run_with("latency", 1)}, {});
  ASSERT_EQ(renamed.rows.size(), 2);
  EXPECT_EQ(outcome(renamed.rows[0]) + outcome(renamed.rows[1]), "newmissing");
}

TEST(Judge, ANameThatLooksLikeParamsIsAnotherCase) {
  pawl::Run base = run_with("time", 1);
  pawl::Run head = base;
  base.results[0].id = {"f[a=1,b=2]"};
  head.results[0].id = {"f", {{"a", "1"}, {"b", "2"}}};
  EXPECT_EQ(judge_runs({base}, {head}, {}).rows.size(), 2);
}

TEST(Judge, RaisingTheVersionStartsANewSeries) {
  pawl::Run head = run_with("time", 500);
  head.results[0].id.version = 2;
  EXPECT_EQ(outcome(only_row(run_with("time", 1), head)), "new");
}

TEST(Judge, RatesBesideATimeAreNotJudgedAgain) {
  pawl::Run base = run_with("time", 100);
  pawl::Run head = run_with("time", 200);
  base.results[0].metrics["bandwidth"] = {"MB/s", 8000};
  head.results[0].metrics["bandwidth"] = {"GB/s", 4};
  EXPECT_EQ(only_row(base, head).derived.at("bandwidth").base, 8);
  EXPECT_EQ(outcome("bandwidth", 8, 4, "GB/s"), "regressed!");
}

TEST(Judge, ErrorBlocksOnlyPastItsBoundAndSqnrIsInDecibels) {
  pawl::Run head = run_with("error", 0.009, "ratio");
  head.results[0].metrics["error"].bound = 0.01;
  EXPECT_EQ(outcome(only_row(run_with("error", 0.001, "ratio"), head)), "regressed");
  head.results[0].metrics["error"].value = 0.011;
  EXPECT_EQ(outcome(only_row(run_with("error", 0.011, "ratio"), head)), "failed!");
  EXPECT_EQ(outcome("sqnr", 40, 38.9, "dB"), "regressed!");
  EXPECT_EQ(outcome("sqnr", 40, 38.9, "dB", with_rules("{metric: sqnr, tolerance: 2 dB}")), "unchanged");
}

TEST(Judge, CompileTimeStandsBesideTheTimeUnlessItMovesGreatlyOrARuleNamesIt) {
  const auto rows = [](double base, double head, const JudgeOptions& options = {}) {
    std::vector<pawl::Run> runs(2, run_with("time", 100));
    runs[0].results[0].metrics["compile_time"] = {"s", base};
    runs[1].results[0].metrics["compile_time"] = {"ms", head * 1e3};
    std::vector<std::string> found;
    for (const Row& row : judge_runs({runs[0]}, {runs[1]}, options).rows)
      found.push_back(row.metric + (row.derived.contains("compile_time") ? "+ " : " ") + outcome(row));
    return found;
  };
  EXPECT_THAT(rows(10, 19), ElementsAre("time+ unchanged"));
  EXPECT_THAT(rows(0.002, 0.2), ElementsAre("time+ unchanged"));
  EXPECT_THAT(rows(10, 19, with_rules("{tolerance: 1%}")), ElementsAre("time+ unchanged"));
  EXPECT_THAT(rows(10, 21), ElementsAre("compile_time regressed!", "time unchanged"));
  EXPECT_THAT(rows(10, 4), ElementsAre("compile_time improved", "time unchanged"));
  EXPECT_THAT(rows(10, 14, with_rules("{metric: compile_time, tolerance: 30%}")),
              ElementsAre("compile_time regressed!", "time unchanged"));
  EXPECT_EQ(outcome("compile_time", 10, 11, "s"), "regressed!");
}

TEST(Judge, PerplexityIsJudgedInPlaceOfItsChange) {
  const auto passes = [](double perplexity, double change) {
    std::vector<pawl::Run> runs(2, run_with("time", 100));
    runs[0].results[0].metrics["perplexity"] = {.value = 50, .better = Better::lower, .tolerance = 0.01};
    runs[0].results[0].metrics["perplexity_change"] = {
        .unit = "%", .value = 0.01, .better = Better::lower, .derived = true};
    runs[1].results[0].metrics["perplexity"] = {
        .value = perplexity, .better = Better::lower, .tolerance = 0.01};
    runs[1].results[0].metrics["perplexity_change"] = {
        .unit = "%", .value = change, .better = Better::lower, .derived = true};
    return judge_runs({runs[0]}, {runs[1]}, {}).passed();
  };
  EXPECT_TRUE(passes(50.05, 0.11));
  EXPECT_FALSE(passes(51, 2.01));
}

TEST(Judge, ARuleOutranksADeclaredToleranceAndAWiderOneIsNoted) {
  const pawl::Run base = run_with("size", 100, "bytes");
  pawl::Run head = run_with("size", 120, "bytes");
  head.results[0].metrics["size"].tolerance = 0.3;
  EXPECT_EQ(outcome(only_row(base, head)), "unchanged");
  EXPECT_THAT(judge_runs({base}, {head}, {}).notes, ElementsAre(Mentions("wider tolerance", "'size'")));
  EXPECT_EQ(outcome(only_row(base, head, with_rules("{tolerance: 10%}"))), "regressed!");
}

TEST(Judge, ADerivedMetricIsJudgedOnlyIfARuleNamesIt) {
  pawl::Run base = run_with("size", 100, "bytes");
  pawl::Run head = base;
  base.results[0].metrics["excess"] = {"bytes", 1};
  head.results[0].metrics["excess"] = {.unit = "bytes", .value = 2, .derived = true};
  EXPECT_EQ(only_row(base, head).derived.at("excess").head, 2);
  EXPECT_THAT(judge_runs({base}, {head}, {}).notes, ElementsAre(HasSubstr("now declared derived")));
  EXPECT_FALSE(judge_runs({base}, {head}, with_rules("{metric: excess, tolerance: 50%}")).passed());
}

TEST(Judge, TheSqnrAgainstDenseWeightsHasItsToleranceInDecibels) {
  EXPECT_EQ(outcome("sqnr_dense", 5, 4.5, "dB"), "unchanged");
  EXPECT_EQ(outcome("sqnr_dense", 40, 38.5, "dB"), "regressed!");
}

TEST(Judge, AUsersMetricInDecibelsIsJudgedByItsDifference) {
  EXPECT_EQ(outcome("psnr", 40, 39.1, "dB"), "unchanged");
  EXPECT_EQ(outcome("psnr", 40, 38.9, "dB"), "regressed!");
  EXPECT_EQ(outcome("psnr", 40, 41.1, "dB"), "improved");
  EXPECT_EQ(outcome("insertion_loss", 3, 4.1, "dB"), "regressed!");
  EXPECT_EQ(outcome("psnr", 40, 39.1, "dB", with_rules("{metric: psnr, tolerance: 0.5 dB}")), "regressed!");
  EXPECT_EQ(outcome("psnr", 40, 39.1, "dB", with_rules("{metric: psnr, tolerance: 0.5}")), "regressed!");
  JudgeOptions options;
  options.acceptances = parse_acceptances("- {case: case, metric: psnr, bound: 2 dB, reason: r}", "f");
  EXPECT_EQ(outcome("psnr", 40, 38.5, "dB", options), "regressed");
  EXPECT_EQ(outcome("psnr", 40, 37.5, "dB", options), "regressed!");
}

TEST(Judge, ARuleAppliesOnlyToMetricsOfItsScale) {
  const JudgeOptions both = with_rules("[{tolerance: 3 dB}, {tolerance: 10%}, {tolerance: 0.2}]");
  EXPECT_EQ(only_row(run_with("psnr", 40, "dB"), run_with("psnr", 40, "dB"), both).tolerance, 3);
  const JudgeOptions bare = with_rules("{metric: sqnr, tolerance: 2}");
  EXPECT_EQ(only_row(run_with("sqnr", 40, "dB"), run_with("sqnr", 40, "dB"), bare).tolerance, 2);
  EXPECT_EQ(outcome("time", 100, 110, "ns", with_rules("{tolerance: 3 dB}")), "regressed!");
  const Config config = parse_config("alerts: [{threshold: 0.5 dB}, {threshold: 10%}]", "pawl.yml");
  EXPECT_EQ(alert_rule_for(config.alerts, {"xeon", {"case"}, "psnr"}, "dB").threshold, 0.5);
  EXPECT_EQ(alert_rule_for(config.alerts, {"xeon", {"case"}, "time"}, "ns").threshold, 0.1);
  const std::vector<Row> rows{{.id = {"case"}, .metric = "psnr", .unit = "dB", .head = 40}};
  EXPECT_THAT(misspelt_rules(with_rules("{metric: psnr, tolerance: 5%}").rules, rows),
              ElementsAre(Mentions("pawl.yml:1", "in dB")));
}

TEST(Judge, WhatBlocksOnOneReadingDependsOnWhetherMoreCanBeMeasured) {
  const auto doubled = [](const std::string& metric, const std::string& unit, Stance stance) {
    return outcome(metric, 100, 200, unit, {.stance = stance});
  };
  EXPECT_EQ(doubled("time", "ns", Stance::final_readings), "regressed!");
  EXPECT_EQ(doubled("time", "ns", Stance::measuring), "regressed");
  EXPECT_EQ(doubled("instructions", "count", Stance::measuring), "regressed!");
  EXPECT_EQ(doubled("instructions", "count", Stance::watching), "regressed");
  EXPECT_EQ(outcome("instructions", 100, 200, "count", with_rules("[{metric: instructions, action: warn}]")),
            "regressed");
}

TEST(Judge, AChangeOfEnvironmentIsReportedOnceAndBlamedOnNoCommit) {
  pawl::Run base = run_with("time", 100);
  pawl::Run head = run_with("time", 200);
  base.results[0].metrics["instructions"] = {"count", 1};
  head.results[0].metrics["instructions"] = {"count", 2};
  base.toolchain["compiler"] = "gcc 12";
  head.toolchain["compiler"] = "gcc 13";
  const Verdict verdict = judge_runs({base}, {head}, {});
  EXPECT_EQ(verdict.outcome(), Outcome::undecided);
  EXPECT_THAT(verdict.notes, ElementsAre(HasSubstr("gcc 12 → gcc 13")));
  EXPECT_EQ(judge_runs({base}, {head}, {.ignore_environment = true}).outcome(), Outcome::failed);
}

TEST(Judge, OtherHardwareIsNoBaseline) {
  pawl::Run base = run_with("time", 100);
  pawl::Run head = run_with("time", 200);
  base.hardware.name = "old";
  head.hardware.name = "new";
  const Verdict verdict = judge_runs({base}, {head}, {});
  EXPECT_FALSE(verdict.has_baseline);
  EXPECT_EQ(verdict.outcome(), Outcome::undecided);
  EXPECT_THAT(verdict.notes, ElementsAre(Mentions("on new", "on old")));
  EXPECT_EQ(judge_runs({base}, {head}, {.require_baseline = true}).outcome(), Outcome::failed);
}

RC_GTEST_PROP(Judge, TheUnitDoesNotMatter, ()) {
  const double base = *rc::gen::inRange(1, 1000);
  const double head = *rc::gen::inRange(1, 1000);
  RC_ASSERT(outcome(only_row(run_with("time", base / 1e3, "ms"), run_with("time", head * 1e3, "ns"))) ==
            outcome("time", base, head, "us"));
}

TEST(RuleReview, ListsWhatAChangeLoosens) {
  const Config base = parse_config("benchmarks: [{command: a}, {command: b}]", "f");
  const Config head = parse_config(
      "benchmarks: [{command: a}]\ntolerances: {metric: time, tolerance: 50%, action: warn}", "f");
  const std::vector<Row> rows{{.id = {"x"}, .metric = "time"}, {.id = {"x"}, .metric = "instructions"}};
  EXPECT_THAT(loosened_rules(base, head, rows),
              ElementsAre(Mentions("5% → 50%", "block → warn"), HasSubstr("removes 'b'")));
  EXPECT_TRUE(loosened_rules(head, base, rows).empty());
}

TEST(RuleReview, PointsOutAMisspeltRule) {
  const std::vector<Row> rows{{.id = {"softmax_forward"}, .metric = "time"}};
  EXPECT_THAT(misspelt_rules(with_rules("{match: 'sofmax_*', metric: tiem, action: warn}").rules, rows),
              ElementsAre(Mentions("pawl.yml:1", "'softmax_*'"), HasSubstr("'time'")));
  EXPECT_TRUE(
      misspelt_rules(with_rules("{match: 'rmsnorm_*', metric: instructions, action: warn}").rules, rows)
          .empty());
}

}  // namespace
}  // namespace pawl::judge
