#include "regress/judge/steps/explain.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "core/results/result_file.h"
#include "regress/judge/judge.h"

namespace pawl::judge {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Metric profile(const std::vector<FunctionCost>& functions, double unlisted = 0) {
  Metric count{.unit = "count", .value = unlisted, .functions = functions};
  for (const FunctionCost& function : functions) count.value += function.cost;
  return count;
}

Run counted(const Metric& count) {
  return {.results = {{.id = {"a"}, .metrics = {{"instructions", count}}}}};
}

CaseResult timed(const std::string& name, double time, const std::string& suite = "") {
  return {.id = {name}, .suite = suite, .metrics = {{"time", {.unit = "ns", .value = time}}}};
}

Run timed_and_counted(double time, double instructions) {
  Run run = counted(profile({}, instructions));
  run.results[0].metrics.merge(timed("a", time).metrics);
  return run;
}

Verdict judged(const Run& base, const Run& head) { return judge_runs({base}, {head}, {}); }

std::vector<std::string> moves(const Verdict& verdict) {
  std::vector<std::string> lines;
  for (const FunctionChange& move : verdict.rows.at(0).functions)
    lines.push_back(fmt::format("{} {}:{} {} to {}", move.name, move.file, move.line, move.base, move.head));
  return lines;
}

std::vector<std::string> moves(const Metric& base, const Metric& head) {
  return moves(judged(counted(base), counted(head)));
}

TEST(Explain, ListsGainsAndLossesLargestFirst) {
  const Metric base = profile({{"same", "a.c", 1, 900}, {"moved", "a.c", 5, 100}, {"gone", "a.c", 9, 50}});
  const Metric head = profile({{"same", "a.c", 2, 901}, {"new", "b.c", 3, 400}, {"moved", "b.c", 7, 120}});
  EXPECT_THAT(moves(base, head),
              ElementsAre("new b.c:3 0 to 400", "gone a.c:9 50 to 0", "moved b.c:7 100 to 120"));
  EXPECT_THAT(moves(head, base),
              ElementsAre("new b.c:3 400 to 0", "gone a.c:9 0 to 50", "moved a.c:5 120 to 100"));
}

TEST(Explain, TellsNamesakesApartByFile) {
  EXPECT_THAT(moves(profile({{"f", "a.c", 1, 100}}), profile({{"f", "b.c", 1, 200}, {"f", "a.c", 1, 100}})),
              ElementsAre("f b.c:1 0 to 200"));
}

TEST(Explain, AFunctionThatCrossesTheCutDoesNotAppear) {
  const Metric base = profile({{"big", "", 0, 1000}, {"edge", "", 0, 100}}, 500);
  EXPECT_THAT(moves(base, profile({{"big", "", 0, 1200}, {"other", "", 0, 101}}, 500)),
              ElementsAre("big :0 1000 to 1200"));
  EXPECT_THAT(moves(base, profile({{"big", "", 0, 1000}, {"grown", "", 0, 800}}, 500)),
              ElementsAre("grown :0 100 to 800"));
}

TEST(Explain, NeedsAChangeAndTheProfilesOfBothItsValues) {
  const Metric head = profile({{"f", "", 0, 200}});
  EXPECT_THAT(moves(profile({{"g", "", 0, 200}}), head), IsEmpty());
  const pawl::Run older = counted(profile({{"f", "", 0, 50}}));
  EXPECT_THAT(moves(judge_runs({counted(profile({}, 100)), older}, {counted(head)}, {})), IsEmpty());
  EXPECT_THAT(moves(judge_runs({counted(profile({{"f", "", 0, 100}})), older}, {counted(head)}, {})),
              ElementsAre("f :0 100 to 200"));
}

TEST(Explain, WorksFromResultFiles) {
  const auto reread = [](const Metric& count) {
    return read_result_file(JsonValue::parse(result_file_text(counted(count)), "r.json"));
  };
  EXPECT_THAT(
      moves(judge_runs(reread(profile({{"f", "", 0, 100}})), reread(profile({{"f", "a.c", 4, 200}})), {})),
      ElementsAre("f a.c:4 100 to 200"));
  EXPECT_THROW(reread(profile({{"f", "", 0, -1}})), InputError);
}

TEST(Explain, ReadsTimeAndInstructionsTogether) {
  const auto notes = [](double time, double instructions) {
    const Verdict verdict = judged(timed_and_counted(100, 1000), timed_and_counted(time, instructions));
    return std::vector{verdict.rows.at(0).note, verdict.rows.at(1).note};
  };
  EXPECT_THAT(notes(150, 1400), ElementsAre("", "instructions rose too (+40.0%): more work"));
  EXPECT_THAT(notes(150, 1000), ElementsAre("", HasSubstr("are unchanged (0.0%): suspect memory")));
  EXPECT_THAT(notes(150, 500), ElementsAre("", HasSubstr("fell (-50.0%): suspect memory")));
  EXPECT_THAT(notes(100, 1400), ElementsAre(HasSubstr("the time is unchanged"), ""));
  EXPECT_THAT(notes(100, 1000), ElementsAre("", ""));
  EXPECT_EQ(judged({.results = {timed("a", 100)}}, timed_and_counted(150, 1000)).rows.at(1).note, "");
}

TEST(Summary, LeavesOutWhatOneSideLacks) {
  CaseResult skipped = timed("skipped", 0);
  skipped.status = Status::skipped;
  CaseResult in_bytes = timed("unit", 1);
  in_bytes.metrics["time"].unit = "bytes";
  const Verdict verdict =
      judged({.results = {timed("a", 100), timed("b", 10'000), timed("skipped", 5), timed("zero", 5),
                          timed("unit", 5)}},
             {.results = {timed("a", 100), timed("new", 1), skipped, timed("zero", 0), in_bytes}});
  ASSERT_EQ(verdict.summaries.size(), 1U);
  EXPECT_EQ(verdict.summaries[0].cases, 1U);
  EXPECT_EQ(verdict.summaries[0].change, 0);
}

TEST(Summary, IsAGeometricMeanForEachSuite) {
  pawl::Run base{.results = {timed("a", 100, "x"), timed("b", 1000, "x"), timed("c", 100, "y")}};
  pawl::Run head{.results = {timed("a", 800, "x"), timed("b", 500, "x"), timed("c", 90, "y")}};
  base.results[0].metrics["error"] = {.value = 1e-7};
  head.results[0].metrics["error"] = {.value = 2e-7};
  const std::vector<SuiteSummary> summaries = judged(base, head).summaries;
  ASSERT_EQ(summaries.size(), 2U);
  EXPECT_EQ(summaries[0].suite, "x");
  EXPECT_NEAR(summaries[0].change, 1, 1e-12);
  EXPECT_NEAR(summaries[1].change, -0.1, 1e-12);
  EXPECT_NEAR(judged(head, base).summaries.at(0).change, -0.5, 1e-12);
}

}  // namespace
}  // namespace pawl::judge
