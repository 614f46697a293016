#include "dashboard_export/hud/hud.h"

#include <gmock/gmock.h>
#include <cmath>
#include <random>
#include <set>

#include "core/text/json.h"
#include "dashboard_export/hud/values.h"

namespace pawl::dashboard {
namespace {

double as_the_hud_shows(double value) { return std::floor(100.0 * static_cast<float>(value)) / 100; }

std::vector<JsonValue> records_of(const std::vector<CaseId>& ids) {
  Run run;
  for (const CaseId& id : ids) run.results.push_back({.id = id, .metrics = {{"time", {"ns", 5}}}});
  return JsonValue::parse(hud_json({run}, {}), "hud.json").items();
}

TEST(HudValues, EachKindOfMetricHasOneUnit) {
  struct Example {
    std::string name;
    Metric metric;
    std::string unit;
    double value;
  };
  for (const Example& example :
       std::vector<Example>{{"time", {"us", 0.0042}, "ns", 4.2},
                            {"time", {"s", 3}, "ns", 3e9},
                            {"peak_memory", {"KiB", 2}, "bytes", 2048},
                            {"instructions", {"Ir", 3086359081}, "count", 3086359081},
                            {"bandwidth", {"GB/s", 0.004}, "MB/s", 4},
                            {"flops", {"FLOP/s", 2e12}, "MFLOP/s", 2e6},
                            {"bandwidth_share", {"ratio", 0.612}, "%", 61.2},
                            {"speedup", {"x", 1.004}, "%", 100.4},
                            {"error", {"ratio", 6e-8}, "ppb", 60},
                            {"error", {"", 0}, "ppb", 0},
                            {"decode", {"tokens/ms", 2}, "tokens/s", 2000},
                            {"sqnr", {"dB", -3.5}, "dB", -3.5}}) {
    const std::vector<HudValue> values = hud_values(example.name, example.metric);
    ASSERT_EQ(values.size(), 1U) << example.name;
    EXPECT_EQ(values[0].unit, example.unit);
    EXPECT_DOUBLE_EQ(values[0].value, example.value);
  }
  EXPECT_DOUBLE_EQ(hud_values("error", {.unit = "ratio", .value = 1e-7, .bound = 1e-5}).at(0).target, 1e4);
}

TEST(HudValues, ASmallValueAlsoComesInAFinerUnit) {
  using testing::FieldsAre;
  EXPECT_THAT(hud_values("time", {"ns", 0.25}),
              testing::ElementsAre(FieldsAre("ns", 0.25, 0), FieldsAre("1e-3 ns", 250, 0)));
  EXPECT_THAT(hud_values("loss", {"nats", 0x1p-18}),
              testing::ElementsAre(FieldsAre("1e-6 nats", 0x1p-18 * 1e6, 0)));
}

TEST(HudValues, NothingShowsAsZeroAndOneSeriesIsWithinOnePercent) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> exponent(-30, 30);
  for (int i = 0; i < 5000; ++i) {
    const std::vector<HudValue> values = hud_values("loss", {"nats", std::pow(10, exponent(random))});
    ASSERT_FALSE(values.empty());
    for (const HudValue& each : values) EXPECT_GT(as_the_hud_shows(each.value), 0);
    EXPECT_NEAR(as_the_hud_shows(values.back().value) / values.back().value, 1, 0.01);
  }
}

TEST(HudValues, AnInvalidValueIsNoMeasurement) {
  for (const double value : {0.0, -1.0, 1e39, double{NAN}, double{INFINITY}}) {
    EXPECT_TRUE(hud_values("time", {"ns", value}).empty()) << value;
  }
}

TEST(Hud, CasesThatPrintAlikeStayDistinctSeries) {
  const std::vector<CaseId> ids{{"a"},
                                {"a", {}, 2},
                                {"a[v2]"},
                                {"a[x=1,y=2]"},
                                {"a", {{"x", "1"}, {"y", "2"}}},
                                {"a", {{"x", "1,y=2"}}},
                                {"a", {{"x", "1\\"}, {"y", "2"}}},
                                {"a", {{"x=1,y", "2"}}},
                                {"a", {{"dtype", "fp32"}}},
                                {"a", {{"dtype", "float32"}}},
                                {"a", {{"device", "cpu"}}}};
  std::set<std::string> names;
  for (const JsonValue& record : records_of(ids)) names.insert(record.at("model").text_at("name"));
  EXPECT_EQ(names.size(), ids.size());
  EXPECT_TRUE(names.contains("a[x=1,y=2]"));
}

TEST(Hud, BackwardPassesAreTraining) {
  std::vector<std::string> modes;
  for (const JsonValue& record : records_of({{"softmax_forward"},
                                             {"backwards_scan"},
                                             {"mm", {{"pass", "forward"}}},
                                             {"softmax_backward"},
                                             {"overhead_backward_dynamic"},
                                             {"mm", {{"pass", "backward"}}}})) {
    modes.push_back(record.at("benchmark").text_at("mode"));
  }
  EXPECT_THAT(
      modes, testing::ElementsAre("inference", "inference", "inference", "training", "training", "training"));
}

TEST(Hud, LeavesWhatItDoesNotKnowToTheUploader) {
  const JsonValue record = records_of({{"a"}}).at(0);
  for (const char* key :
       {"repo", "head_branch", "head_sha", "workflow_id", "run_attempt", "job_id", "runners"}) {
    EXPECT_FALSE(record.has(key)) << key;
  }
  EXPECT_EQ(hud_json({}, {}), "[]\n");
}

}  // namespace
}  // namespace pawl::dashboard
