#include <gmock/gmock.h>

#include <regex>

#include "core/text/text.h"
#include "regress/report/comment.h"
#include "regress/report/explanations.h"
#include "regress/report/verdict_file.h"
#include "regress/report/verdict_report.h"
#include "regress/report/wording.h"

namespace pawl::report {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

judge::Row judged(const std::string& name, judge::RowVerdict outcome, double base, double head) {
  return {.id = {name},
          .hardware = "xeon-2c",
          .metric = "time",
          .unit = "ns",
          .base = base,
          .head = head,
          .change = base == 0 ? std::nullopt : std::optional(head / base - 1),
          .tolerance = 0.05,
          .verdict = outcome,
          .blocks = outcome == judge::RowVerdict::regressed};
}

judge::Row whole_case(const std::string& name, judge::RowVerdict outcome, const std::string& note) {
  return {.id = {name},
          .hardware = "xeon-2c",
          .metric = "status",
          .verdict = outcome,
          .blocks = outcome == judge::RowVerdict::failed,
          .note = note};
}

judge::Verdict verdict_of(std::vector<judge::Row> rows) {
  return {.base = {std::string(40, 'a'), "main"}, .head = {std::string(40, 'b')}, .rows = std::move(rows)};
}

TEST(Wording, APrintedIntervalNeverSeemsToContradictItsVerdict) {
  const auto text = [](double change, double low, double high) {
    return change_text({.change = change, .interval = {{low, high}}, .tolerance = 0.02});
  };
  EXPECT_EQ(text(0.122, 0.102, 0.142), "+12.2% ±2.0%");
  // As "±3.2%", this would reach below zero.
  EXPECT_EQ(text(0.03, 0.002, 0.066), "+3.0% [+0.20%, +6.6%]");
  // As "±1.5%", this would pass the tolerance, which it stays within.
  EXPECT_EQ(text(0.007, -0.01, 0.0199), "+0.70% [-1.0%, +2.0%]");
  // Rounded to "+2.0%", this end would seem to be within it.
  EXPECT_EQ(text(0.0, -0.005, 0.0203), "0.0% [-0.50%, +2.03%]");
}

TEST(Comment, ACauseFromAForksFileStaysText) {
  judge::Row row = judged("parse", judge::RowVerdict::regressed, 0, 1);
  row.unit = "[a](https://a.invalid) @team";
  row.cause = {"@team", "a).md", 1, true, {{"@team", 1}}, {"www.``a.``invalid", "See GH-1.", "@team `f`."}};
  const std::string outside =
      std::regex_replace(comment_body(verdict_of({row})), std::regex("(`+)[^`].*?[^`]\\1(?!`)"), "");
  EXPECT_THAT(outside, HasSubstr("Carried by  (100%)."));
  for (const char* live : {"@team", "invalid", "GH-1"}) EXPECT_THAT(outside, Not(HasSubstr(live)));
}

judge::Verdict mixed_verdict() {
  judge::Row slower = judged("softmax", judge::RowVerdict::regressed, 4.1e6, 4.6e6);
  slower.id.params = {{"dtype", "bf16"}};
  slower.blocks = false;
  slower.interval = judge::Interval{0.10, 0.14};
  slower.derived = {{"bandwidth", {"GB/s", 35.2, 31.4}}, {"bandwidth_share", {"ratio", 0.61, 0.544}}};
  judge::Row allocations = judged("parse", judge::RowVerdict::regressed, 0, 3);
  allocations.metric = "allocs";
  allocations.unit = "count";
  allocations.id.version = 2;
  judge::Verdict verdict =
      verdict_of({judged("same", judge::RowVerdict::unchanged, 100, 100), slower, allocations,
                  whole_case("crash", judge::RowVerdict::failed, "was killed by SIGSEGV")});
  verdict.notes = {"the toolchain changed"};
  return verdict;
}

judge::Verdict explained_verdict() {
  judge::Row count = judged("dot", judge::RowVerdict::regressed, 1000, 2500);
  count.metric = "instructions";
  count.unit = "count";
  count.evidence = judge::Evidence::exact;
  count.functions = {{"check(int)", "src/check.h", 12, 0, 1600}, {"memcpy", "libc.so.6", 0, 300, 200}};
  count.accept_line = "- {case: dot, up_to: 2500}";
  judge::Row win = judged("win", judge::RowVerdict::improved, 200, 100);
  win.blocks = true;
  judge::Row paired = judged("gemm", judge::RowVerdict::inconclusive, 100, 103);
  paired.evidence = judge::Evidence::paired;
  paired.interval = judge::Interval{-0.01, 0.07};
  paired.detectable = 0.0612;
  judge::Verdict verdict =
      verdict_of({paired, whole_case("flips", judge::RowVerdict::flaky, "failed in 3 of 10 runs"), win, count,
                  whole_case("old", judge::RowVerdict::broken_trunk, "also at the base")});
  verdict.summaries = {{"quick", "xeon-2c", "instructions", 1, 1.5}, {"quick", "xeon-2c", "time", 2, -0.282}};
  return verdict;
}

std::vector<std::string> names_worst_first(const judge::Verdict& verdict) {
  std::vector<std::string> names;
  for (const judge::Row* row : worst_first(verdict)) names.push_back(row->id.name);
  return names;
}

judge::Verdict read(const std::string& text) { return read_verdict_file(JsonValue::parse(text, "v.json")); }

std::string refusal(const std::string& text) {
  try {
    (void)read(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(VerdictTable, ShowsTheWorstFirstInHumanUnits) {
  EXPECT_EQ(render_verdict(mixed_verdict(), Format::table),
            "Performance check failed: 1 failed, 1 regressed, 1 warning, 1 unchanged\n"
            "aaaaaaa (main) → bbbbbbb on xeon-2c\n"
            "note: the toolchain changed\n"
            "\n"
            "      verdict    metric     base     head        change  tol  evidence   case\n"
            "FAIL  failed     status                                                  crash\n"
            "        was killed by SIGSEGV\n"
            "FAIL  regressed  allocs        0        3            +3   5%  tolerance  parse v2\n"
            "warn  regressed  time    4.10 ms  4.60 ms  +12.2% ±2.0%   5%  tolerance  softmax[dtype=bf16]\n"
            "        bandwidth 35.2 GB/s → 31.4 GB/s, bandwidth_share 61.0% → 54.4%\n"
            "      unchanged  time     100 ns   100 ns          0.0%   5%  tolerance  same\n");
}

TEST(VerdictTable, ExplainsItself) {
  EXPECT_EQ(
      render_verdict(explained_verdict(), Format::table),
      R"(Performance check failed: 1 regressed, 1 improved but not locked in, 1 broken_trunk, 1 flaky, 1 inconclusive
aaaaaaa (main) → bbbbbbb on xeon-2c

      verdict       metric          base    head       change  tol  detects  evidence   case
FAIL  regressed     instructions   1,000   2,500      +150.0%   5%           exact      dot
        +1,600  check(int)  src/check.h:12 (new)
          -100  memcpy      libc.so.6
FAIL  improved      time          200 ns  100 ns       -50.0%   5%           tolerance  win
      inconclusive  time          100 ns  103 ns  +3.0% ±4.0%   5%     6.1%  paired     gemm

Flaky, or failing at the base too; these do not block:
verdict       metric  case
broken_trunk  status  old
  also at the base
flaky         status  flips
  failed in 3 of 10 runs

Geometric mean of the cases on both sides:
  quick: time -28.2% (2 cases), instructions +150.0% (1 case)

If it is intended, adding its line to `pawl-accepted.yml`, with a reason, accepts it:
- {case: dot, up_to: 2500}
)");
}

TEST(VerdictTable, PutsLongLabelsAboveTheirRows) {
  const std::string name(90, 'k');
  const judge::Verdict verdict = verdict_of({judged(name, judge::RowVerdict::regressed, 100, 150),
                                             judged(name, judge::RowVerdict::improved, 100, 50),
                                             judged("b", judge::RowVerdict::unchanged, 2, 2)});
  EXPECT_THAT(render_verdict(verdict, Format::table),
              EndsWith("\n        verdict    metric     base     head  change  tol  evidence\n" + name +
                       "\n  FAIL  regressed  time     100 ns   150 ns  +50.0%   5%  tolerance"
                       "\n        improved   time     100 ns  50.0 ns  -50.0%   5%  tolerance"
                       "\nb"
                       "\n        unchanged  time    2.00 ns  2.00 ns    0.0%   5%  tolerance\n"));
}

TEST(VerdictTable, CountsManyQuietRowsButListsAllNews) {
  std::vector<judge::Row> rows(100, judged("quiet", judge::RowVerdict::unchanged, 100, 101));
  rows.insert(rows.end(), 30, whole_case("fresh", judge::RowVerdict::added, ""));
  rows.insert(rows.end(), 30, whole_case("gone", judge::RowVerdict::missing, ""));
  const judge::Verdict verdict = verdict_of(rows);
  const std::vector<std::string> lines = split(render_verdict(verdict, Format::table), '\n');
  EXPECT_THAT(lines, testing::Contains(EndsWith("fresh")).Times(30));
  EXPECT_THAT(lines, testing::Contains(EndsWith("gone")).Times(30));
  EXPECT_THAT(lines, Not(testing::Contains(HasSubstr("quiet"))));
  EXPECT_THAT(lines, testing::Contains(StartsWith("Not shown: 100 unchanged.")));
  EXPECT_EQ(non_empty_lines(render_verdict(verdict, Format::csv)).size(), 161U);
}

TEST(VerdictTable, NamesEachRowsHardwareWhereThereAreSeveral) {
  judge::Verdict verdict = verdict_of(
      {judged("a", judge::RowVerdict::unchanged, 1, 1), judged("a", judge::RowVerdict::unchanged, 2, 2)});
  verdict.rows[1].hardware = "h100";
  EXPECT_THAT(render_verdict(verdict, Format::table),
              testing::AllOf(HasSubstr("bbbbbbb\n"), HasSubstr("xeon-2c   a\n"), HasSubstr("h100      a\n")));
}

TEST(VerdictTable, SaysWhenThereIsNoBaselineOrNoRow) {
  judge::Verdict verdict = verdict_of({whole_case("a", judge::RowVerdict::added, "")});
  verdict.has_baseline = false;
  EXPECT_THAT(render_verdict(verdict, Format::table),
              StartsWith("Performance check passed, with no baseline yet, so nothing was compared: 1 "
                         "new\nbbbbbbb on xeon-2c\n"));
  EXPECT_EQ(render_verdict({}, Format::table), "Performance check passed: nothing to compare\nbase → head\n");
}

TEST(VerdictTable, UsersTextCannotStartAWorkflowCommand) {
  judge::Verdict verdict = verdict_of({whole_case("a", judge::RowVerdict::failed, "::error::x\n::error::y")});
  verdict.base = {"", "::error::z"};
  verdict.rows[0].accept_line = "::error::a\n::error::b";
  verdict.rows[0].functions = {{"::error::c ##[error]", "\n::error::d", 1, 1, 2}};
  verdict.summaries = {{"::error::e", "", "\n::error::f", 1, 0}};
  verdict.notes = {"\n::error::w ##[error]"};
  for (const Format format : {Format::table, Format::markdown}) {
    for (const std::string& line : split(render_verdict(verdict, format), '\n')) {
      EXPECT_THAT(trim(line), testing::AllOf(Not(StartsWith("::")), Not(HasSubstr("##["))));
    }
  }
}

TEST(VerdictCsv, HasRawNumbers) {
  EXPECT_EQ(render_verdict(verdict_of({judged("a", judge::RowVerdict::regressed, 4e6, 5e6)}), Format::csv),
            "name,params,version,hardware,metric,unit,better,base,head,change,interval_low,interval_high,"
            "tolerance,evidence,verdict,blocks,ignored,note,detectable,suite,functions,cause\n"
            "a,{},1,xeon-2c,time,ns,lower,4000000,5000000,0.25,,,0.05,tolerance,regressed,true,false,,,,,\n");
}

TEST(VerdictCsv, HasTheDetectableChangeAndTheFunctions) {
  EXPECT_THAT(
      render_verdict(explained_verdict(), Format::csv),
      testing::AllOf(HasSubstr(",0.0612,,,\n"),
                     HasSubstr("\"check(int) +1,600 src/check.h:12 (new); memcpy -100 libc.so.6\",\n")));
}

TEST(Wording, ALopsidedIntervalShowsItsEnds) {
  EXPECT_EQ(change_text({.change = 0.1, .interval = judge::Interval{0.08, 0.3}}), "+10.0% [+8.0%, +30.0%]");
}

TEST(Wording, ALongNameLosesItsDeepestArgumentsFirst) {
  const std::string name = "Box<std::pair<long, std::vector<int> > >::operator<<(std::span<float const>)";
  EXPECT_EQ(brief_name(name, 100), name);
  EXPECT_EQ(brief_name(name, 60), "Box<std::pair<…> >::operator<<(std::span<…>)");
  EXPECT_EQ(brief_name(name, 30), "Box<…>::operator<<(…)");
  EXPECT_EQ(brief_name(
                "std::_Function_handler<void (long), State::measure<(anonymous namespace)::dot<float>(State&)"
                "::{lambda()}>()::{lambda(long)}>::_M_invoke(std::_Any_data const&)",
                100),
            "lambda in (anonymous namespace)::dot<float>(State&)");
}

TEST(Ordering, RespectsDirectionAndWhatBlocks) {
  judge::Row halved_rate = judged("halved_rate", judge::RowVerdict::regressed, 100, 50);
  halved_rate.better = Better::higher;
  judge::Row warning = judged("warning", judge::RowVerdict::regressed, 100, 900);
  warning.blocks = false;
  judge::Row ignored = warning;
  ignored.id.name = "ignored";
  ignored.ignored = true;
  const judge::Verdict verdict =
      verdict_of({ignored, judged("same", judge::RowVerdict::unchanged, 100, 100),
                  judged("small_gain", judge::RowVerdict::improved, 100, 90),
                  judged("big_gain", judge::RowVerdict::improved, 100, 10),
                  judged("doubt", judge::RowVerdict::inconclusive, 100, 120), warning,
                  judged("plus_60", judge::RowVerdict::regressed, 100, 160),
                  judged("negative", judge::RowVerdict::regressed, -100, -20), halved_rate,
                  judged("from_zero", judge::RowVerdict::regressed, 0, 1),
                  whole_case("crash", judge::RowVerdict::failed, "")});
  EXPECT_THAT(names_worst_first(verdict),
              ElementsAre("crash", "from_zero", "halved_rate", "negative", "plus_60", "warning", "doubt",
                          "big_gain", "small_gain", "same", "ignored"));
}

TEST(Wording, NoChangeIsInfinite) {
  EXPECT_EQ(change_text({.base = 0, .head = 0, .change = 0}), "0.0%");
  EXPECT_EQ(change_text(judged("a", judge::RowVerdict::regressed, 0, 3000)), "+3.00 us");
  EXPECT_EQ(change_text(judged("a", judge::RowVerdict::regressed, 1e-307, 2)), "+2.00 ns");
  EXPECT_EQ(change_text(whole_case("a", judge::RowVerdict::missing, "")), "");
}

TEST(Wording, AnInvalidZeroIsNoGain) {
  EXPECT_EQ(
      change_text(
          {.metric = "time", .unit = "ns", .base = 4e6, .head = 0, .verdict = judge::RowVerdict::failed}),
      "");
}

TEST(Wording, SqnrIsInDecibels) {
  judge::Row row = judged("a", judge::RowVerdict::inconclusive, 40, 38);
  row.metric = "sqnr";
  row.unit = "dB";
  row.tolerance = 1;
  EXPECT_EQ(change_text(row), "-2 dB");
  EXPECT_EQ(tolerance_text(row), "1 dB");
  EXPECT_TRUE(needs_attention(row));
}

TEST(Comment, OpensWithTheVerdictAndFoldsTheRest) {
  const judge::Verdict verdict = verdict_of({judged("small", judge::RowVerdict::inconclusive, 100, 104),
                                             judged("large", judge::RowVerdict::inconclusive, 100, 106)});
  const std::string short_header =
      "\n| verdict | case | metric | base | head | change |\n| --- | --- | --- | --: | --: | --: |\n";
  const std::string header =
      "\n| verdict | case | metric | base | head | change | tolerance | evidence |\n"
      "| --- | --- | --- | --: | --: | --: | --: | --- |\n";
  EXPECT_EQ(
      comment_body(verdict),
      "<!-- pawl:verdict -->\n"
      "✅ **Performance check passed: 2 inconclusive; no case is more than 6.0% slower in these readings** · "
      "`aaaaaaa` (`main`) → `bbbbbbb` on `xeon-2c`\n" +
          short_header + "| inconclusive | `large` | `time` | 100 ns | 106 ns | +6.0% |\n" +
          "\n<details>\n<summary>1 inconclusive</summary>\n" + header +
          "| inconclusive | `small` | `time` | 100 ns | 104 ns | +4.0% | 5% | tolerance |\n\n</details>\n" +
          "\n<!-- pawl:commit " + verdict.head.commit + " -->\n");
}

TEST(Comment, ExplainsAboveTheFold) {
  const std::string body = comment_body(explained_verdict());
  std::size_t at = 0;
  for (const char* part : {"| ❌ **improved** | `win` |", "| +1,600 | `check(int)` | `src/check.h:12 (new)` |",
                           "\n```yaml\n- {case: dot, up_to: 2500}\n```\n", "these do not block**",
                           "| flaky | `flips` | `status` | `failed in 3 of 10 runs` |", "<details>",
                           "| +3.0% ±4.0% | 5% | 6.1% | paired |", "- `quick: time -28.2%"}) {
    at = body.find(part, at);
    ASSERT_NE(at, std::string::npos) << part << "\n" << body;
  }
}

TEST(Comment, FitsWhateverTheTextsHold) {
  for (const std::string piece : {"|", "`a", "\xff", "##[", "漢"}) {
    std::string huge;
    while (huge.size() < 20'000) huge += piece;
    judge::Row row = judged(huge, judge::RowVerdict::regressed, 1, 2);
    row.metric = row.unit = row.note = row.hardware = huge;
    row.derived[huge] = {huge, 1, 2};
    row.functions.assign(2, {huge, huge, 1, 1, 2});
    row.accept_line = huge;
    judge::Verdict verdict{
        {huge, huge + "a"}, {huge, huge + "b"}, true, std::vector(50, huge), std::vector(60, row)};
    for (int i = 0; i < 18; ++i) {
      verdict.rows[i].verdict = static_cast<judge::RowVerdict>(i / 2);
      verdict.rows[i].blocks = i % 2 == 0;
    }
    verdict.rows[0].hardware = "other";
    for (int i = 0; i < 20; ++i) verdict.summaries.push_back({std::to_string(i) + huge, huge, huge, 1, 1});
    const std::string body = comment_body(verdict);
    EXPECT_LE(body.size(), kCommentBytes);
    EXPECT_EQ(body, valid_utf8(body));
    EXPECT_THAT(body, testing::AllOf(HasSubstr("more notes\n"), HasSubstr("**failed**"),
                                     HasSubstr("Not shown"), EndsWith("</details>\n")));
  }
}

TEST(VerdictFile, ReadsBackWhatItWrites) {
  judge::Verdict verdict = mixed_verdict();
  verdict.has_baseline = false;
  verdict.rows[0].ignored = true;
  verdict.rows[0].better = Better::higher;
  verdict.rows[0].evidence = judge::Evidence::history;
  verdict.rows[0].suite = "quick";
  const judge::Verdict copy = read(verdict_file_text(verdict));
  for (const Format format : {Format::table, Format::csv, Format::json}) {
    EXPECT_EQ(render_verdict(copy, format), render_verdict(verdict, format));
  }
  EXPECT_EQ(copy.rows[0].suite, "quick");
  EXPECT_TRUE(read(verdict_file_text({})).passed());
}

TEST(VerdictFile, KeepsTheExplanations) {
  const judge::Verdict copy = read(verdict_file_text(explained_verdict()));
  for (const Format format : {Format::table, Format::csv, Format::json}) {
    EXPECT_EQ(render_verdict(copy, format), render_verdict(explained_verdict(), format));
  }
}

TEST(VerdictFile, InfersTheDirectionOfAMinimalRow) {
  const judge::Verdict verdict =
      read(R"({"pawl": 1, "passed": false, "base": {"commit": "51ab"}, "head": {"commit": "9f2c"},
    "rows": [{"name": "a", "params": {"dtype": "bf16"}, "hardware": "x", "metric": "time", "unit": "ns",
              "base": 4.1e6, "head": 4.6e6, "change": 0.122, "interval": [0.10, 0.14], "tolerance": 0.02,
              "evidence": "paired", "verdict": "regressed", "blocks": true},
             {"name": "b", "metric": "score", "base": 10, "head": 5, "change": -0.5, "verdict": "regressed",
              "blocks": true}]})");
  EXPECT_TRUE(verdict.has_baseline);
  EXPECT_EQ(verdict.rows[0].evidence, judge::Evidence::paired);
  EXPECT_EQ(verdict.rows[0].better, Better::lower);
  EXPECT_THAT(names_worst_first(verdict), ElementsAre("b", "a"));
}

TEST(VerdictFile, RefusesWhatIsNotAVerdict) {
  const auto with_row = [](const std::string& fields) {
    return refusal("{\"pawl\": 1, \"passed\": true, \"rows\": [\n{\"name\": \"a\", " + fields + "}]}");
  };
  const std::string fine = R"("verdict": "unchanged", "blocks": false)";
  EXPECT_EQ(with_row(fine), "accepted");
  EXPECT_THAT(with_row(R"("verdict": "regresed", "blocks": false)"),
              testing::AllOf(StartsWith("v.json:2: rows[0].verdict"), HasSubstr("did you mean 'regressed'")));
  EXPECT_THAT(with_row(R"("verdict": "regressed", "blocks": true)"),
              HasSubstr("it is true, but the rows and doubts make the outcome 'failed'"));
  EXPECT_THAT(with_row(R"("verdict": "regressed")"), HasSubstr("'blocks' is missing"));
  EXPECT_THAT(with_row(fine + R"(, "interval": [2, 1])"), HasSubstr("expected [low, high]"));
  EXPECT_THAT(with_row(fine + R"(, "interval": [2])"), HasSubstr("expected [low, high]"));
  EXPECT_THAT(with_row(fine + R"(, "tolerance": -1)"), HasSubstr("from 0 up"));
  EXPECT_THAT(with_row(fine + R"(, "base": "fast")"), HasSubstr("expected a number"));
  EXPECT_THAT(with_row(fine + R"(, "chnage": 1)"), HasSubstr("did you mean 'change'"));
  EXPECT_THAT(refusal(R"({"pawl": 1, "results": []})"), HasSubstr("this is a result file"));
  EXPECT_THAT(refusal(R"({"pawl": 2, "rows": []})"), HasSubstr("upgrade pawl"));
  EXPECT_THAT(with_row(fine + R"(, "detectable": -1)"), HasSubstr("from 0 up"));
  EXPECT_THAT(with_row(fine + R"(, "functions": [{"name": "f", "base": 1, "head": -1}])"),
              HasSubstr("functions[0].head"));
  EXPECT_THAT(refusal(R"({"pawl": 1, "rows": [], "summaries": [{"metric": "t", "cases": 0, "change": 0}]})"),
              HasSubstr("summaries[0].cases"));
  EXPECT_THAT(refusal("[]"), HasSubstr("not a pawl verdict"));
}

}  // namespace
}  // namespace pawl::report
