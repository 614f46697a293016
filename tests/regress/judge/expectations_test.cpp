#include "regress/judge/steps/known_failures.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <cmath>

#include "core/text/text.h"
#include "regress/judge/row.h"
#include "regress/judge/steps/accepted.h"
#include "regress/judge/steps/config_changes.h"
#include "regress/judge/steps/expected_csv.h"
#include "tests/input_errors.h"

namespace pawl::judge {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Config config_with(const std::string& entries) {
  return parse_config("expectations: [" + entries + "]", "pawl.yml");
}

std::vector<pawl::Run> measuring(const std::string& metric, double value, const std::string& unit = "count") {
  return {{.hardware = {"xeon"},
           .results = {{.id = {"mlp"}, .metrics = {{metric, {unit, value, Better::lower}}}}}}};
}

std::vector<pawl::Run> ending(Status status) {
  std::vector<pawl::Run> runs = measuring("time", 1, "ns");
  runs[0].results[0].status = status;
  return runs;
}

Verdict judged_with(const std::vector<pawl::Run>& base, const std::vector<pawl::Run>& head,
                    const std::string& entries) {
  return judge_runs(base, head,
                    {.expectations = config_with(entries).expectations, .offer_accept_lines = true});
}

// Such as "regressed!" for each row, where "!" means that it blocks.
std::string outcomes(const Verdict& verdict) {
  std::vector<std::string> words;
  words.reserve(verdict.rows.size());
  for (const Row& row : verdict.rows)
    words.push_back(kRowVerdictWords.name(row.verdict) + (row.blocks ? "!" : ""));
  return join(words, " ");
}

TEST(Expectations, TheLastEntryThatSetsAFieldWins) {
  const Config config = config_with(
      "{match: '*', skip: true, timeout: 1s, counts: {a: 1, b: 1}}, {match: mlp, skip: false, counts: {b: "
      "2}},"
      "{hardware: 'arm*', timeout: 9s}");
  const Expected expected = expected_of(config.expectations, {"mlp"}, "xeon");
  EXPECT_EQ(expected.skip, nullptr);
  EXPECT_EQ(expected.timeout, Seconds(1));
  EXPECT_EQ(expected.counts.at("a")->counts.at("a"), 1);
  EXPECT_EQ(expected.counts.at("b")->counts.at("b"), 2);
  EXPECT_NE(expected_of(config.expectations, {"other"}, "xeon").skip, nullptr);
  EXPECT_EQ(expected_of(config.expectations, {"mlp"}, "arm64").timeout, Seconds(9));
}

TEST(Expectations, MistakesAreRefusedWithTheirLine) {
  for (const auto& mistake : TextMap{{"{match: a}", "sets nothing"},
                                     {"{skip: true}", "names no case"},
                                     {"{match: a, skipp: true}", "'skip'"},
                                     {"{match: a, fails: timout}", "'timeout'"},
                                     {"{match: a, accuracy_multiplier: 0}", "above zero"},
                                     {"{match: a, counts: 2}", "graph_breaks: 2"},
                                     {"{match: a, counts: {b: 1.5}}", "whole number"}})
    EXPECT_THAT(refusal_of([&] { return config_with(mistake.first); }),
                Mentions("pawl.yml:1", mistake.second));
}

TEST(Expectations, OnlyTheExpectedFailureIsExcused) {
  const std::string entry = "{match: mlp, fails: timeout, reason: too slow here}";
  const Verdict excused = judged_with(ending(Status::ok), ending(Status::timeout), entry);
  EXPECT_EQ(outcomes(excused), "failed");
  EXPECT_THAT(excused.rows[0].note, HasSubstr("too slow here"));
  EXPECT_EQ(outcomes(judged_with({}, ending(Status::timeout), entry)), "failed");
  EXPECT_EQ(outcomes(judged_with({}, ending(Status::failed), entry)), "failed!");
  EXPECT_EQ(outcomes(judged_with({}, ending(Status::failed), "{match: mlp, hardware: arm, fails: true}")),
            "failed!");
  EXPECT_FALSE(has_unexpected_failure(ending(Status::timeout)[0], config_with(entry).expectations));
  EXPECT_TRUE(has_unexpected_failure(ending(Status::failed)[0], config_with(entry).expectations));
}

TEST(Expectations, AnUnexpectedPassIsReportedAndStillJudged) {
  const Verdict verdict = judged_with(measuring("instructions", 100), measuring("instructions", 200),
                                      "{match: mlp, fails: true}");
  EXPECT_EQ(outcomes(verdict), "regressed! improved");
  EXPECT_THAT(verdict.notes, ElementsAre(Mentions("Unexpected pass: mlp", "pawl.yml:1")));
}

TEST(Expectations, ACountTakesThePlaceOfTheBase) {
  const auto with_breaks = [](double count) {
    return judged_with(measuring("breaks", 1), measuring("breaks", count),
                       "{match: mlp, counts: {breaks: 2}}");
  };
  EXPECT_EQ(outcomes(with_breaks(2)), "unchanged");
  EXPECT_EQ(outcomes(with_breaks(1)), "improved!");
  EXPECT_EQ(outcomes(with_breaks(3)), "regressed!");
  EXPECT_THAT(with_breaks(3).rows[0].note, Mentions("pawl.yml:1", "'breaks: 3'"));
  EXPECT_EQ(with_breaks(3).rows[0].accept_line, "");
}

TEST(Expectations, ACountThatIsNotReportedIsNeverSilent) {
  const std::vector<pawl::Run> uncounted = ending(Status::ok);
  EXPECT_EQ(outcomes(judged_with({}, uncounted, "{match: mlp, counts: {breaks: 2}}")), "new missing!");
  const std::string wide = "{match: '*', counts: {breaks: 2}}";
  EXPECT_EQ(outcomes(judged_with(measuring("breaks", 2), uncounted, wide)), "new missing!");
  EXPECT_THAT(judged_with({}, uncounted, wide).notes, ElementsAre(HasSubstr("'breaks'")));
}

TEST(Expectations, LooseningOneIsNoted) {
  const Config strict = config_with("{match: mlp, timeout: 1s, counts: {breaks: 2}}");
  const Config loose =
      config_with("{match: mlp, timeout: 2s, fails: true, accuracy_multiplier: 3, counts: {breaks: 4}}");
  const std::vector<Row> rows{
      {.id = {"mlp"}, .metric = "time"}, {.id = {"mlp"}, .metric = "breaks"}, {.id = {"other"}}};
  EXPECT_THAT(
      loosened_rules(strict, loose, rows),
      ElementsAre(Mentions("of mlp:", "expected to fail", "timeout", "multiplier 1 → 3", "breaks 2 → 4")));
  EXPECT_THAT(loosened_rules({}, config_with("{match: mlp, skip: true}"), rows),
              ElementsAre(HasSubstr("skipped")));
  EXPECT_THAT(loosened_rules(config_with("{match: mlp, skip: true, fails: true}"), {}, rows), IsEmpty());
  EXPECT_THAT(loosened_rules(loose, loose, rows), IsEmpty());
}

std::string line(const std::string& bound, const std::string& reason = "safer") {
  return "- {case: mlp, metric: time, bound: " + bound + ", reason: " + reason + "}\n";
}

Row regression(double base, double head) {
  Row row{.id = {"mlp"},
          .metric = "time",
          .unit = "ns",
          .better = head > base ? Better::lower : Better::higher,
          .evidence = Evidence::exact,
          .blocks = true};
  compare_values(row, base, head, 0);
  return row;
}

Row after(const Row& row, const std::string& file, const std::string& earlier = "") {
  std::vector<Acceptance> acceptances = parse_acceptances(file, kAcceptancesFile);
  mark_already_in_base(acceptances, earlier);
  Verdict verdict{.rows = {row}};
  apply_acceptances(verdict, acceptances);
  offer_accept_lines(verdict);
  return verdict.rows[0];
}

TEST(Acceptances, TheBoundIsInclusive) {
  const Row accepted = after(regression(1000, 1100), line("10%"));
  EXPECT_EQ(outcomes({.rows = {accepted}}), "regressed");
  EXPECT_THAT(accepted.note, Mentions("pawl-accepted.yml:1", "safer"));
  EXPECT_EQ(accepted.accept_line, "");
  const Row refused = after(regression(1000, 1101), line("10%"));
  EXPECT_TRUE(refused.blocks);
  EXPECT_THAT(refused.note, HasSubstr("past the bound of 10%"));
  EXPECT_FALSE(after(regression(1000, 1100), line("0.1 us")).blocks);
  EXPECT_TRUE(after(regression(1000, 1101), line("0.1 us")).blocks);
  EXPECT_TRUE(after(regression(0, 1), line("1000%")).blocks);
  EXPECT_TRUE(after(regression(1000, 1001), line("5 KiB")).blocks);
}

TEST(Acceptances, ALineThatTheBaseHasAcceptsNothing) {
  const Row row = regression(100, 105);
  for (const std::string& earlier :
       {line("10%"), line("+10.0 %", "reworded"), line("10%", "''"), line("10%") + "- {case: [broken\n",
        std::string(
            "pawl: 1\naccepted:\n  - reason: x\n    bound: 10%\n    metric: time\n    case: 'mlp'\n")}) {
    EXPECT_TRUE(after(row, line("10%"), earlier).blocks) << earlier;
  }
  EXPECT_THAT(after(row, line("10%"), line("10%")).note, HasSubstr("an earlier change"));
  const Row again =
      after(row, "pawl: 1\naccepted:\n" + line("10%", "anew") + "  " + line("10%"), line("10%"));
  EXPECT_FALSE(again.blocks);
  EXPECT_THAT(again.note, HasSubstr("anew"));
}

TEST(Acceptances, MistakesAreRefusedWithTheirLine) {
  for (const auto& mistake : TextMap{{line("10%", "''"), "no reason"},
                                     {line("10"), "no unit"},
                                     {line("much"), "not a bound"},
                                     {"- {case: mlp, metric: time, reason: x}", "no bound"},
                                     {"pawl: 2", "upgrade pawl"}})
    EXPECT_THAT(refusal_of([&] { return parse_acceptances(mistake.first, "f.yml"); }),
                Mentions("f.yml:1", mistake.second));
}

TEST(Acceptances, AnOfferedBoundIsALittleAboveTheChange) {
  EXPECT_EQ(after(regression(100, 110), "").accept_line,
            R"(- {case: "mlp", metric: time, bound: 11%, reason: ""})");
  Row noisy = regression(100, 110);
  noisy.evidence = Evidence::paired;
  noisy.interval = {0.05, 0.2};
  EXPECT_THAT(after(noisy, "").accept_line, HasSubstr("bound: 22%"));
  EXPECT_THAT(after(regression(0, 50), "").accept_line, HasSubstr("bound: 55 ns"));
}

RC_GTEST_PROP(Acceptances, AnOfferedLineWorksForAnyNameAndChange,
              (const std::string& name, const std::string& metric, int base, int head)) {
  RC_PRE(base != head);
  Row row = regression(base, head);
  row.id = {name + *rc::gen::element<std::string>("", "##[x]", "`\"\\", "é\u202E", "é"), {{"k", name}}};
  row.metric = metric;
  row.unit = *rc::gen::element<std::string>("", "%", "GB/s", "elephants");
  std::string offered = after(row, "").accept_line;
  RC_ASSERT(printable(offered) == offered);
  offered.insert(offered.size() - 2, "why");
  RC_ASSERT(!after(row, offered).blocks);
  RC_ASSERT(after(row, offered, offered).blocks);
}

std::string against_expected(const std::vector<pawl::Run>& head, const std::string& entries = "") {
  const ExpectedResult expected{{"mlp"}, "instruction_count", 3e10, 0.1};
  return outcomes(judge_expected({expected}, head, {.expectations = config_with(entries).expectations}));
}

TEST(ExpectedResults, BlockOnBothSidesOfAnInclusiveMargin) {
  EXPECT_EQ(against_expected(measuring("instruction_count", 3.3e10)), "unchanged");
  EXPECT_EQ(against_expected(measuring("instruction_count", 3.3e10 + 1)), "regressed!");
  EXPECT_EQ(against_expected(measuring("instructions", 2.7e10)), "unchanged");
  EXPECT_EQ(against_expected(measuring("instructions", 2.7e10 - 1)), "improved!");
}

TEST(ExpectedResults, OutrankAnExpectedCount) {
  EXPECT_EQ(against_expected(measuring("instruction_count", 3.1e10),
                             "{match: mlp, counts: {instruction_count: 5}}"),
            "unchanged");
}

TEST(ExpectedResults, NeedAResult) {
  EXPECT_EQ(against_expected(measuring("other", 1)), "missing! new");
  EXPECT_EQ(against_expected(measuring("instruction_count", 0)), "failed!");
  EXPECT_EQ(against_expected(measuring("instruction_count", std::nan(""))), "failed!");
  EXPECT_EQ(against_expected(ending(Status::timeout)), "failed!");
  EXPECT_EQ(against_expected(ending(Status::timeout), "{match: mlp, fails: true}"), "failed");
  EXPECT_EQ(against_expected(ending(Status::skipped)), "missing!");
  EXPECT_EQ(against_expected(ending(Status::skipped), "{match: mlp, skip: true}"), "missing");
}

}  // namespace
}  // namespace pawl::judge
