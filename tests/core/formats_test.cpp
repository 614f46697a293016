// pawl.yml and the result file.
#include <gtest/gtest.h>
#include <algorithm>
#include <cmath>

#include "core/config/config.h"
#include "core/results/result_file.h"
#include "tests/input_errors.h"

namespace pawl {
namespace {

std::string config_error(const std::string& text) {
  return refusal_of([&] { return parse_config(text, "pawl.yml"); });
}

Policy policy(const std::string& text, const std::string& name, const std::string& metric) {
  return policy_for(parse_config(text, "pawl.yml").rules, {name, {{"dtype", "bf16"}}}, metric, {});
}

TEST(Config, DefaultTolerancesFollowTheMetric) {
  EXPECT_EQ(policy("", "a", "time").tolerance, 0.05);
  EXPECT_EQ(policy("", "a", "time").paired_tolerance, 0.02);
  EXPECT_EQ(policy("", "a", "instructions").tolerance, 0.01);
  EXPECT_EQ(policy("", "a", "peak_memory").tolerance, 0.02);
  EXPECT_EQ(policy("", "a", "widgets").tolerance, 0.05);
}

TEST(Config, TheLastRuleThatSetsAFieldWins) {
  const std::string text = R"(tolerances:
  - {metric: time, tolerance: 7%, action: warn}
  - {match: "softmax_*", metric: time, tolerance: 10%}
  - {match: "*[dtype=bf16]", better: higher}
)";
  EXPECT_EQ(policy(text, "softmax_forward", "time").tolerance, 0.10);
  EXPECT_EQ(policy(text, "softmax_forward", "time").paired_tolerance, 0.10);
  EXPECT_EQ(policy(text, "softmax_forward", "time").action, Action::warn);
  EXPECT_EQ(policy(text, "mm", "time").tolerance, 0.07);
  EXPECT_EQ(policy(text, "mm", "instructions").action, std::nullopt);
  EXPECT_EQ(policy(text, "mm", "instructions").better, Better::higher);
}

TEST(Config, ReadsAsPeopleTypeIt) {
  for (const char* text : {"Tolerances:\n\t- Metric: time\n\t  Tolerance: 2,5 %\n",
                           "---\ntolerances:\n\u00A0\u00A0- {metric: time, tolerance: 0.025}\n...\n",
                           "tolerances:\n  metric: time\n  tolerance: '2.5%'  # one rule, no dash\n",
                           "tolerances:\n- &a {metric: x, tolerance: 2.5%}\n- {<<: *a, metric: time}\n"}) {
    EXPECT_EQ(policy(text, "a", "time").tolerance, 0.025) << text;
  }
}

TEST(Config, ErrorsNameTheLineAndTheRemedy) {
  EXPECT_THAT(config_error("project: a\ntolerence: []"), Mentions("pawl.yml:2", "'tolerances'"));
  EXPECT_THAT(config_error("benchmarks:\n- worker: a\n- comand: b"), Mentions("pawl.yml:3", "'command'"));
  EXPECT_THAT(config_error("tolerances:\n- {action: wran}"), Mentions("pawl.yml:2", "'warn'"));
  EXPECT_THAT(config_error("tolerances:\n- {tolerance: 5}"), Mentions("pawl.yml:2", "write 5%"));
  EXPECT_THAT(config_error("tolerances:\n- {tolerance: -1%}"), Mentions("pawl.yml:2", "not a tolerance"));
  EXPECT_THAT(config_error("tolerances:\n- match: *_forward"), Mentions("pawl.yml:2", "quotes"));
  EXPECT_THAT(config_error("build: a\nbuild: b"), Mentions("pawl.yml:2", "twice"));
  EXPECT_THAT(config_error("build: a\n---\nbuild: b"), Mentions("pawl.yml:3", "second"));
  EXPECT_THAT(config_error("pawl: 2\nfuture: 1"), Mentions("pawl.yml:1", "upgrade"));
  EXPECT_THAT(config_error("benchmarks:\n- {worker: a, command: b}"),
              Mentions("pawl.yml:2", "another entry"));
}

pawl::Run read(const std::string& text) { return read_result_file(JsonValue::parse(text, "r.json")).front(); }

std::string result_error(const std::string& text) {
  return refusal_of([&] { return read(text); });
}

// A file of version 1 with every field. It must keep opening.
constexpr const char* kEveryField = R"({"pawl": 1,
 "run": {"id":"r1","project":"a/b","commit":"9f2c","branch":"main","time":"2026-12-25T03:00:00Z","hardware":{"name":"x","cores":"2"},"toolchain":{"compiler":"gcc"},"pr":7,"dirty":true,"interrupted":true,"shard":"1/2","selection":{"suites":["pr"],"globs":["m*"],"tags":["short"],"params":{"mode":"jit"}}},
 "results": [
  {"name":"mm","params":{"n":"4"},"version":2,"status":"inaccurate","reason":"why","suite":"pr","tags":["short"],"metrics":{"error":{"unit":"ratio","value":null,"bound":0.01},"time":{"unit":"ns","better":"lower","value":0.1,"exact":false,"samples":[0.1,3086359081]}}}
 ]}
)";

TEST(ResultFile, RoundTripsEveryField) { EXPECT_EQ(result_file_text(read(kEveryField)), kEveryField); }

TEST(ResultFile, TakesWhatScriptsPrint) {
  const pawl::Run run =
      read(R"({"pawl": 1, "results": [{"name": "a", "params": {"n": 4, "on": true}, "metrics": {
      "time": {"unit": "ms", "samples": [10, 20]}, "cv": {"value": NaN}, "x": {"value": "1.5"},}},]})");
  const CaseResult& result = run.results.at(0);
  EXPECT_EQ(result.id.label(), "a[n=4,on=true]");
  EXPECT_EQ(result.metrics.at("time").value, 15);
  EXPECT_TRUE(std::isnan(result.metrics.at("cv").value));
  EXPECT_EQ(result.metrics.at("x").value, 1.5);
}

TEST(ResultFile, ErrorsNameTheLineAndThePath) {
  const std::string start = "{\"pawl\": 1, \"results\": [\n{\"name\": \"a\"},\n";
  EXPECT_THAT(result_error(start + R"({"name": "b", "status": "okay"}]})"),
              Mentions("r.json:3", "results[1].status", "'ok'"));
  EXPECT_THAT(result_error(start + R"({"name": "b", "metrcs": {}}]})"), Mentions("r.json:3", "'metrics'"));
  EXPECT_THAT(result_error(start + R"({"name": "a"}]})"), Mentions("r.json:3", "twice"));
  EXPECT_THAT(result_error(start + R"({"name": "b", "name": "c"}]})"), Mentions("r.json:3", "twice"));
  EXPECT_THAT(result_error(start + R"({"name": "b", "metrics": {"t": {"value": "1,5"}}}]})"),
              Mentions("r.json:3", "1,5"));
  EXPECT_THAT(result_error(start), Mentions("r.json:3", "cut short"));
  EXPECT_THAT(result_error(R"({"pawl": 2, "results": []})"), Mentions("r.json:1", "upgrade"));
  EXPECT_THAT(result_error(std::string(100'000, '[')), Mentions("r.json:1", "nested"));
}

TEST(ResultFile, TheIdFollowsContentCommitAndHardwareButNotOrder) {
  const pawl::Run run{.commit = "a", .hardware = {"h"}, .results = {{.id = {"x"}}, {.id = {"y"}}}};
  pawl::Run other = run;
  std::reverse(other.results.begin(), other.results.end());
  EXPECT_EQ(run_id(other), run_id(run));
  other.commit = "b";
  EXPECT_NE(run_id(other), run_id(run));
  other = run;
  other.hardware.name = "g";
  EXPECT_NE(run_id(other), run_id(run));
  other = run;
  other.results[0].metrics["time"].value = 1;
  EXPECT_NE(run_id(other), run_id(run));
}

}  // namespace
}  // namespace pawl
