#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "core/text/text.h"
#include "regress/judge/judge.h"
#include "regress/judge/shards/merge.h"
#include "regress/report/comment.h"
#include "regress/report/verdict_file.h"
#include "regress/report/wording.h"

namespace pawl::judge {
namespace {

using Results = std::vector<CaseResult>;

CaseResult counted(const std::string& name, double count = 100, const std::string& suite = "main") {
  return {.id = {name}, .suite = suite, .metrics = {{"instructions", {"count", count}}}};
}

CaseResult ended_as(Status status, const std::string& name, const std::string& reason = "") {
  return {.id = {name}, .status = status, .reason = reason, .suite = "main"};
}

Verdict verdict_on(const Results& base, const Results& head, const JudgeOptions& options = {}) {
  return judge_runs({{.results = base}}, {{.results = head}}, options);
}

TEST(Outcome, APassNeedsEveryCaseJudged) {
  struct Example {
    const char* why;
    Results base;
    Results head;
    Outcome outcome;
  };
  const CaseResult a = counted("a");
  const CaseResult b = counted("b");
  const CaseResult b_skipped = ended_as(Status::skipped, "b");
  const auto b_failed = [](const char* reason) { return ended_as(Status::failed, "b", reason); };
  const std::vector<Example> examples{
      {"nothing changed", {a, b}, {a, b}, Outcome::passed},
      {"the base has no cases yet", {}, {a}, Outcome::passed},
      {"a case is new", {a}, {a, b}, Outcome::passed},
      {"a case is deleted", {a, b}, {a}, Outcome::passed},
      {"both sides skip a case", {a, b_skipped}, {a, b_skipped}, Outcome::passed},
      {"both sides skip every case", {b_skipped}, {b_skipped}, Outcome::passed},
      {"a case is repaired", {a, b_failed("KeyError")}, {a, b}, Outcome::passed},
      {"both sides fail alike",
       {a, b_failed("KeyError at /one/b.py:3")},
       {a, b_failed("KeyError at /two/b.py:9")},
       Outcome::passed},
      {"a set has another order",
       {b_failed("not in {'x', 'y'}")},
       {b_failed("not in {'y', 'x'}")},
       Outcome::passed},
      {"a message is cut sooner",
       {b_failed("/a is too old fo…")},
       {b_failed("/long/a is to…")},
       Outcome::passed},
      {"the sides fail in two ways", {a, b_failed("KeyError")}, {a, b_failed("SIGSEGV")}, Outcome::failed},
      {"the sides exit with two statuses", {b_failed("status 1")}, {b_failed("status 139")}, Outcome::failed},
      {"a failure becomes a hang", {b_failed("")}, {ended_as(Status::timeout, "b")}, Outcome::failed},
      {"every case is renamed", {a}, {b}, Outcome::undecided},
      {"only the head skips a case", {a, b}, {a, b_skipped}, Outcome::undecided},
      {"an entry yields nothing", {a, counted("b", 100, "other")}, {a}, Outcome::undecided},
      {"a failure outranks a doubt", {a, b}, {counted("a", 200), b_skipped}, Outcome::failed},
  };
  for (const Example& example : examples)
    EXPECT_EQ(verdict_on(example.base, example.head).outcome(), example.outcome) << example.why;
}

TEST(Outcome, WarnChangesOnlyTheExitStatusOfAnUndecidedVerdict) {
  const Verdict renamed = verdict_on({counted("a")}, {counted("b")});
  EXPECT_EQ(renamed.exit_status(OnUndecided::fail), ExitStatus::undecided);
  EXPECT_EQ(static_cast<int>(renamed.exit_status(OnUndecided::warn)), 0);
  EXPECT_FALSE(renamed.passed());
  EXPECT_EQ(static_cast<int>(verdict_on({counted("a")}, {counted("a", 200)}).exit_status(OnUndecided::warn)),
            1);
}

TEST(Outcome, TheOfferedLineAcceptsADoubtOnce) {
  JudgeOptions options{.offer_accept_lines = true};
  const std::string offered = verdict_on({counted("a")}, {counted("b")}, options).doubts.at(0).accept_line;
  const std::string line = replaced(offered, R"(reason: "")", "reason: renamed");
  options.acceptances = parse_acceptances(line, kAcceptancesFile);
  const Verdict accepted = verdict_on({counted("a")}, {counted("b")}, options);
  EXPECT_TRUE(accepted.passed());
  EXPECT_THAT(accepted.notes, testing::Contains(testing::HasSubstr("This change accepts that")));
  mark_already_in_base(options.acceptances, line);
  EXPECT_EQ(verdict_on({counted("b")}, {counted("c")}, options).outcome(), Outcome::undecided);
}

// The rounds lie alternately above and below the change.
PairedSeries rounds_around(double change, double noise, std::size_t count) {
  PairedSeries series;
  for (std::size_t round = 0; round < count; ++round) {
    const double head = 100 * (1 + change) * std::exp(round % 2 == 0 ? noise : -noise);
    series.rounds.push_back(summarise_round({100}, {head}));
  }
  return series;
}

const Results kTimed{{.id = {"a"}, .metrics = {{"time", {"ns", 100}}}}};

Verdict after_rounds(const PairedSeries& series, JudgeOptions options = {.stance = Stance::measuring}) {
  options.pairs = {{{"", {"a"}, "time"}, series}};
  options.budget = {Seconds(60), Seconds(600)};
  return verdict_on(kTimed, kTimed, options);
}

TEST(Outcome, ARowThatMayStillBeMuchWorseIsUndecidedWhereMoreCouldBeMeasured) {
  const PairedSeries noisy = rounds_around(0, 0.2, 10);
  const Verdict verdict = after_rounds(noisy);
  ASSERT_EQ(verdict.outcome(), Outcome::undecided);
  EXPECT_THAT(verdict.doubts.at(0).remedy, testing::HasSubstr("'budget: 10m'"));
  EXPECT_EQ(after_rounds({}).outcome(), Outcome::undecided);
  EXPECT_TRUE(after_rounds(noisy, {.stance = Stance::final_readings}).passed());
  EXPECT_TRUE(after_rounds(noisy, {.stance = Stance::measuring, .proof_margin = 0.5}).passed());
  EXPECT_TRUE(
      after_rounds(noisy, {.rules = {{.action = Action::warn}}, .stance = Stance::measuring}).passed());
}

TEST(Outcome, APassStatesTheBoundThatItsRoundsProve) {
  const Verdict verdict = after_rounds(rounds_around(0.01, 0.02, 10));
  const double bound = verdict.rows.at(0).at_most.value();
  EXPECT_GT(bound, 0.01);
  EXPECT_THAT(
      report::headline(verdict, report::worst_first(verdict)),
      testing::EndsWith(fmt::format("; no case is more than {:.1f}% slower", std::ceil(bound * 1000) / 10)));
}

TEST(Need, RoundsStopOnceTheyCanChangeNothing) {
  struct Example {
    const char* why;
    PairedSeries series;
    Need need;
  };
  const std::vector<Example> examples{
      {"nothing is known yet", {}, Need::decision},
      {"one round looks far worse", rounds_around(39, 0.01, 1), Need::confirmation},
      {"a large change needs few rounds", rounds_around(39, 0.01, 4), Need::nothing},
      {"noise hides a large change", rounds_around(0, 0.2, 20), Need::decision},
      {"the margin is proved, but not the tolerance", rounds_around(0, 0.04, 12), Need::precision},
      {"the tolerance is proved", rounds_around(0, 0.002, 12), Need::nothing},
  };
  const Row row = verdict_on(kTimed, kTimed).rows.at(0);
  const std::vector<Rule> no_rules;
  for (const Example& example : examples)
    EXPECT_EQ(need_of(row, example.series, {no_rules}).need, example.need) << example.why;
}

TEST(Outcome, ADoubtReachesTheFileTheCommentAndTheMergedVerdict) {
  Verdict own = verdict_on({counted("a")}, {counted("a")},
                           {.doubts = {{DoubtKind::sides, "They share a build.", "Keep them apart."}}});
  const std::string text = report::verdict_file_text(own);
  EXPECT_THAT(text, testing::HasSubstr(R"("outcome": "undecided")"));
  own = report::read_verdict_file(JsonValue::parse(text, "v.json"));
  const Verdict merged = merge_jobs({{{.results = {counted("a")}}, own}}, std::nullopt).verdict;
  EXPECT_EQ(merged.outcome(), Outcome::undecided);
  EXPECT_THAT(report::comment_body(merged),
              testing::AllOf(testing::HasSubstr("Performance check undecided"),
                             testing::HasSubstr("They share a build. Keep them apart.")));
}

TEST(Outcome, ShardsAreJudgedForLostCasesOnceTheyAreMerged) {
  const auto shards = [](const std::string& second_name) {
    const ShardPlan plan{.id = "p", .shards = 2, .split = {"c0ffee", {{{"new"}, 1}, {{second_name}, 2}}}};
    std::vector<JobReport> jobs;
    for (const int index : {1, 2}) {
      const pawl::Run head{.commit = "c0ffee",
                           .shard = plan.shard(index),
                           .results = {counted(index == 1 ? "new" : second_name)}};
      jobs.push_back({head, judge_runs({{.results = {counted("a"), counted("b")}}}, {head}, {})});
      EXPECT_TRUE(jobs.back().verdict.value().passed());
    }
    return merge_jobs(jobs, plan).verdict.outcome();
  };
  EXPECT_EQ(shards("b"), Outcome::passed);
  EXPECT_EQ(shards("renamed"), Outcome::undecided);
}

}  // namespace
}  // namespace pawl::judge
