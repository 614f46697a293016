// One small input for each format that pawl reads. tests/e2e/formats has the awkward and the faulty ones.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <string>
#include <vector>

#include "runner/formats/expected_update.h"
#include "runner/formats/formats.h"
#include "runner/formats/readers/pytorch_csv.h"
#include "runner/formats/series_csv.h"
#include "tests/input_errors.h"

namespace pawl::runner {
namespace {

struct FormatExample {
  std::string format;
  std::string text;
  std::vector<std::string> values;
};

std::vector<FormatExample> format_examples() {
  return {
      {"pawl",
       R"({"pawl": 1, "results": [
           {"name": "mm", "params": {"n": 4}, "metrics": {"time": {"unit": "ms", "value": 2.5}}}]})",
       {"mm[n=4] time=2.5 ms"}},
      {"Google Benchmark",
       R"({"context": {}, "benchmarks": [{"name": "BM_sort/n:8", "run_type": "iteration",
           "real_time": 12.5, "cpu_time": 12, "time_unit": "us", "bytes_per_second": 1000}]})",
       {"BM_sort[n=8] bandwidth=1000 B/s", "BM_sort[n=8] cpu_time=12 us", "BM_sort[n=8] time=12.5 us"}},
      {"nvbench",
       R"({"meta": {}, "devices": [{"id": 0, "name": "H100"}], "benchmarks": [{"name": "scan", "states": [
           {"device": 0, "axis_values": [{"name": "n", "value": "8"}], "summaries": [
            {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "0.25"}]}]}]}]})",
       {"scan[gpu=H100,n=8] time=0.25 s"}},
      {"pytest-benchmark",
       R"({"benchmarks": [{"name": "test_sort[8]", "params": {"n": 8}, "stats": {"median": 0.5}}]})",
       {"test_sort[n=8] time=0.5 s"}},
      {"hyperfine",
       R"({"results": [{"command": "ls", "median": 0.5, "exit_codes": [0]},
                       {"command": "false", "median": 0.1, "exit_codes": [1]}]})",
       {"ls time=0.5 s", "false failed"}},
      {"JMH",
       R"([{"benchmark": "a.Sort.run", "mode": "avgt",
            "primaryMetric": {"score": 7, "scoreUnit": "ns/op"}}])",
       {"a.Sort.run[mode=avgt] time=7 ns"}},
      {"PyTorch HUD",
       R"json([{"benchmark": {"name": "llm", "dtype": "bf16"}, "model": {"name": "llama"},
                "metric": {"name": "latency (ms)", "benchmark_values": [3, 5]}}])json",
       {"llama[dtype=bf16] time=4 ms"}},
      {"github-action-benchmark's history",
       R"(window.BENCHMARK_DATA = {"lastUpdate": 1, "entries": {"main": [{"commit": {"id": "9f2c"},
          "tool": "cargo", "benches": [{"name": "fib", "value": 9, "unit": "ns/iter"}]}]}})",
       {"fib[suite=main] time=9 ns"}},
      {"github-action-benchmark", R"([{"name": "size", "value": 64, "unit": "KiB"}])", {"size value=64 KiB"}},
      {"Bencher", R"({"sort": {"latency": {"value": 88}}})", {"sort time=88 ns"}},
      {"Catch2",
       R"(<Catch2TestRun><TestCase name="fib">
            <BenchmarkResults name="20"><mean value="35.5"/></BenchmarkResults>
          </TestCase></Catch2TestRun>)",
       {"fib/20 time=35.5 ns"}},
      {"Callgrind",
       "# callgrind format\ncmd: ./sort\npositions: line\nevents: Ir\nfl=sort.c\nfn=main\n1 30\ntotals: 30\n",
       {"./sort instructions=30 count"}},
      {"Go",
       "BenchmarkSort/n=8-4 100 12.5 ns/op 3 allocs/op\n",
       {"BenchmarkSort[n=8] allocations=3 count", "BenchmarkSort[n=8] time=12.5 ns"}},
      {"Cargo", "test fib ... bench: 1,250 ns/iter (+/- 5)\n", {"fib time=1250 ns"}},
      {"operator_benchmark", "Case Name,Execution Time\nadd_M8,6.5\n", {"add_M8 time=6.5 us"}},
      {"plain CSV", "name,value,unit\nsort,4.5,ms\n", {"sort time=4.5 ms"}},
      {"dynamo's accuracy",
       "name,accuracy,graph_breaks\nbert,pass,2\nvit,fail_accuracy,0\n",
       {"bert graph_breaks=2 count", "vit inaccurate"}},
      {"pr_time_benchmarks", "add,instruction_count,1000\n", {"add instruction_count=1000 count"}},
  };
}

// Gives a line for each metric, or the status of a case that is not ok.
std::vector<std::string> values_read_from(const std::string& text) {
  std::vector<std::string> values;
  for (const Run& run : read_runs(text, "input")) {
    for (const CaseResult& result : run.results) {
      if (result.status != Status::ok) {
        values.push_back(fmt::format("{} {}", result.id.label(), kStatusWords.name(result.status)));
        continue;
      }
      for (const auto& [name, metric] : result.metrics)
        values.push_back(fmt::format("{} {}={} {}", result.id.label(), name, metric.value, metric.unit));
    }
  }
  return values;
}

TEST(Readers, EachFormatGivesItsCasesAndValues) {
  for (const FormatExample& example : format_examples()) {
    SCOPED_TRACE(example.format);
    EXPECT_EQ(values_read_from(example.text), example.values);
    EXPECT_EQ(values_read_from("[ 50%] Building\n" + example.text + "\nDone\n"), example.values);
  }
}

TEST(Readers, AnUnknownFormatIsRefusedWithItsPlace) {
  EXPECT_THAT(refusal_of([] { return values_read_from("\nhello\n"); }), Mentions("input:2", "known format"));
}

TEST(Readers, AHistoryIsSortedByIndex) {
  const std::vector<CsvSeries> series =
      parse_series_csv("series,index,value\na,3,4.5\nb,0,7\na,1,2\n", "input");
  ASSERT_EQ(series.size(), 2U);
  EXPECT_EQ(series[0].name, "a");
  EXPECT_THAT(series[0].indexes, testing::ElementsAre(1, 3));
  EXPECT_THAT(series[0].values, testing::ElementsAre(2.0, 4.5));
}

TEST(Readers, AnExpectedResultHasParamsAndAMargin) {
  const std::vector<ExpectedResult> rows = read_expected_results("mm[n=4],memory,50,25%\n", "input");
  ASSERT_EQ(rows.size(), 1U);
  EXPECT_EQ(rows[0].id.params.at("n"), "4");
  EXPECT_EQ(rows[0].metric, "memory");
  EXPECT_EQ(rows[0].value, 50);
  EXPECT_EQ(rows[0].margin, 0.25);
}

TEST(Readers, AnUpdateKeepsEveryOtherByteOrIsRefused) {
  EXPECT_EQ(
      with_expected_values("\uFEFF# µs\r\na,m,1,0.1\r\n\r\nb,m, 20 ,0.1\r\n", "input", {{0, 75}, {1, 3}}),
      "\uFEFF# µs\r\na,m,75,0.1\r\n\r\nb,m, 3 ,0.1\r\n");
  EXPECT_THAT(refusal_of([] {
                return with_expected_values("# \xB5s\na,m,1,0.1\n", "input", {{0, 2}});
              }),
              Mentions("input: ", "save it as UTF-8"));
}

}  // namespace
}  // namespace pawl::runner
