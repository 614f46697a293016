#include <gtest/gtest.h>
#include <algorithm>
#include <random>

#include "core/results/statistics.h"
#include "runner/formats/formats.h"
#include "runner/machine/hardware.h"
#include "runner/measure/sampling.h"
#include "runner/measure/worker.h"
#include "runner/plan/suite.h"
#include "tests/input_errors.h"

namespace pawl::runner {
namespace {

using testing::ElementsAre;

// A listing of protocol version 1. It must keep working.
const Catalog& catalog() {
  static const Catalog listed = read_catalog(JsonValue::parse(R"({"pawl": 1, "benchmarks": [
    {"name": "softmax", "tags": ["kernel"], "options": {"backend": "simd"}, "choices": {"dtype": ["fp32", "bf16"]},
     "grids": [{"tags": ["short"], "axes": [{"name": "dtype", "values": ["fp32", "bf16"]}, {"name": "n", "values": ["1"]}]},
               {"tags": ["long"], "axes": [{"name": "dtype", "values": ["bf16"]}, {"name": "n", "values": ["9"]}]}]},
    {"name": "call", "measure": "instructions"}]})",
                                                              "listing"));
  return listed;
}

std::vector<std::string> cases_of(const std::string& entries,
                                  OnUnknownName on_unknown_name = OnUnknownName::refuse) {
  std::vector<std::string> labels;
  for (const SuiteCase& found :
       expand_suite(parse_suite("benchmarks:\n" + entries, "s.yml"), catalog(), on_unknown_name)) {
    labels.push_back(found.id.label());
  }
  return labels;
}

std::string suite_error(const std::string& entries) {
  return refusal_of([&] { return cases_of(entries); });
}

TEST(Suite, TakesDeclaredCasesByNameAndTag) {
  EXPECT_THAT(cases_of("- call\n- {tags: long}"), ElementsAre("call", "softmax[dtype=bf16,n=9]"));
  EXPECT_THAT(cases_of("- {name: 'soft*', tags: '!long'}"),
              ElementsAre("softmax[dtype=fp32,n=1]", "softmax[dtype=bf16,n=1]"));
}

TEST(Suite, AGridReplacesOnlyItsOwnAxes) {
  EXPECT_THAT(cases_of("- {name: softmax, params: {n: [2, 3]}}"),
              ElementsAre("softmax[dtype=fp32,n=2]", "softmax[dtype=fp32,n=3]", "softmax[dtype=bf16,n=2]",
                          "softmax[dtype=bf16,n=3]"));
}

TEST(Suite, AnOptionAtItsFallbackIsNotInTheName) {
  EXPECT_THAT(cases_of("- {tags: long, params: {backend: [simd, naive]}}"),
              ElementsAre("softmax[dtype=bf16,n=9]", "softmax[backend=naive,dtype=bf16,n=9]"));
}

TEST(Suite, MisspellingsNameTheLineAndTheNearestWord) {
  EXPECT_THAT(suite_error("- call\n- name: sofmax"), Mentions("s.yml:3", "'softmax'"));
  EXPECT_THAT(suite_error("- name: softmax\n  parms: {}"), Mentions("s.yml:3", "'params'"));
  EXPECT_THAT(suite_error("- name: softmax\n  params:\n    dtpye: bf16"), Mentions("s.yml:4", "'dtype'"));
  EXPECT_THAT(suite_error("- name: softmax\n  params:\n    dtype:\n    - fp32\n    - bf61"),
              Mentions("s.yml:6", "'bf16'"));
  EXPECT_THAT(suite_error("- tags: shrot"), Mentions("s.yml:2", "'short'"));
}

TEST(Suite, AnOlderWorkerRunsWhatItKnows) {
  EXPECT_THAT(cases_of("- added\n- {tags: long, params: {dtype: [fp8, fp32]}}", OnUnknownName::leave_out),
              ElementsAre("softmax[dtype=fp32,n=9]"));
}

// A machine on which an iteration takes `cost`, give or take `noise`.
struct Machine {
  Seconds cost;
  double noise = 0;
  Seconds spent{0};
  std::mt19937 random{1};

  std::vector<double> sample(Seconds max_time) {
    return take_samples(
        [&](std::uint64_t iterations) {
          const double cold_start = spent == Seconds::zero() ? 100 : 1;
          const Seconds time = cost * static_cast<double>(iterations) * cold_start *
                               (1 + noise * std::uniform_real_distribution(-1.0, 1.0)(random));
          spent += time;
          return Batch{time, time};
        },
        max_time);
  }
};

TEST(Sampling, StopsEarlyWhenSteadyAndLeavesOutTheColdStart) {
  Machine machine{Seconds(50e-9), 0.001};
  const std::vector<double> samples = machine.sample(Seconds(10));
  EXPECT_NEAR(*std::max_element(samples.begin(), samples.end()), 50, 0.1);
  EXPECT_GE(samples.size(), 10);
  EXPECT_LT(machine.spent, Seconds(0.3));
}

TEST(Sampling, UsesItsWholeBudgetWhenNoisy) {
  Machine machine{Seconds(1e-5), 0.5};
  EXPECT_NEAR(median(machine.sample(Seconds(1))), 1e4, 1e3);
  EXPECT_NEAR(machine.spent.count(), 1, 0.02);
}

TEST(Sampling, IsNotSteadyWhileEitherOfTwoSpeedsCouldBeTheMedian) {
  int batches = 0;
  Seconds spent{};
  const auto run = [&](std::uint64_t /*iterations*/) {
    const Seconds time(++batches % 31 % 2 == 0 ? 0.004 : 0.005);
    spent += time;
    return Batch{time, time};
  };
  static_cast<void>(take_samples(run, Seconds(1)));
  EXPECT_NEAR(spent.count(), 1, 0.01);
}

TEST(Sampling, TakesThreeSamplesOfASlowCase) { EXPECT_EQ(Machine{Seconds(5)}.sample(Seconds(1)).size(), 3); }

TEST(Sampling, RefusesWorkThatTakesNoTime) {
  EXPECT_THROW(Machine{Seconds(0)}.sample(Seconds(1)), CaseEnded);
}

TEST(Hardware, IsNamedByModelInstructionSetAndCores) {
  EXPECT_EQ(
      describe_hardware("model name\t: Intel(R) Xeon(R) Platinum 8488C\nflags\t: avx2 avx512f amx_tile\n", 2)
          .name,
      "xeon-platinum-8488c-amx-2c");
  EXPECT_EQ(describe_hardware("model name : AMD EPYC 7763 64-Core Processor\nflags : avx avx2\n", 4).name,
            "epyc-7763-avx2-4c");
  EXPECT_EQ(describe_hardware("cpu family : 25\nmodel : 1\nmodel name : AMD EPYC\nflags : avx2\n", 4).name,
            "epyc-f25m1-avx2-4c");
  EXPECT_EQ(describe_hardware("Features : fp asimd\nCPU implementer : 0x41\nCPU part : 0xd0c\n", 8).name,
            "arm-0x41-0xd0c-neon-8c");
}

TEST(Formats, PassOverLogLinesAndColours) {
  const std::string data = "\x1B[32m{\"pawl\": 1,\n\"results\": [{\"name\": \"a}\"}]}\x1B[0m\n";
  const std::vector<pawl::Run> runs =
      read_runs("[ 50%] Building\n{\"level\": \"info\"}\n" + data + "done {\n", "out");
  ASSERT_EQ(runs.size(), 1);
  EXPECT_EQ(runs[0].results.at(0).id.name, "a}");
}

TEST(Formats, ErrorsCountTheLogsLinesToo) {
  EXPECT_THAT(refusal_of([] { return read_runs("log\n{\"pawl\": 1,\n\"results\": 3}", "out"); }),
              Mentions("out:3", "list"));
  EXPECT_THAT(
      refusal_of([] { return read_runs("{\"pawl\": 1, \"results\": []},\n{\"name\": \"lost\"}]}", "out"); }),
      Mentions("out:1", "not valid"));
}

}  // namespace
}  // namespace pawl::runner
