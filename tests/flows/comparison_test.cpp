#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "flows/compare/baseline.h"
#include "flows/compare/pairing.h"
#include "runner/adapters/adapter.h"

namespace pawl::flows {
namespace {

CaseResult good_case_named(const std::string& name) {
  CaseResult result;
  result.id.name = name;
  result.metrics["time"].value = 10;
  return result;
}

TEST(BaseReuse, NeedsAGoodValueOfTheBaseItselfForEveryCase) {
  struct Sides {
    pawl::Run stored;
    pawl::Run head;
  };
  struct Example {
    const char* why;
    bool is_reused;
    std::function<void(Sides&)> change;
  };
  const std::vector<Example> examples{
      {"the runs are alike", true, [](Sides& /*sides*/) {}},
      {"an ancestor is not the base", false, [](Sides& sides) { sides.stored.commit = "older"; }},
      {"the hardware differs", false, [](Sides& sides) { sides.stored.hardware.name = "arm"; }},
      {"the compiler differs", false, [](Sides& sides) { sides.head.toolchain["cc"] = "13"; }},
      {"the base omits a tool", false, [](Sides& sides) { sides.head.toolchain["go"] = "1.22"; }},
      {"the base failed", false, [](Sides& sides) { sides.stored.results[0].status = Status::failed; }},
      {"the base's time is invalid", false,
       [](Sides& sides) { sides.stored.results[0].metrics["time"].value = 0; }},
      {"only the head was counted", false,
       [](Sides& sides) { sides.head.results[0].metrics["instructions"].value = 5; }},
      {"the head adds a case", true,
       [](Sides& sides) { sides.head.results.push_back(good_case_named("b")); }},
      {"the base stopped before a case", false,
       [](Sides& sides) {
         sides.head.results.push_back(good_case_named("b"));
         sides.stored.interrupted = true;
       }},
      {"the base did not select a case", false,
       [](Sides& sides) {
         sides.head.results.push_back(good_case_named("b"));
         sides.stored.selection.globs.emplace_back("a");
       }},
  };
  pawl::Run alike;
  alike.commit = "base";
  alike.hardware.name = "x86";
  alike.toolchain["cc"] = "12";
  alike.results.push_back(good_case_named("a"));
  for (const Example& example : examples) {
    Sides sides{alike, alike};
    example.change(sides);
    EXPECT_EQ(can_reuse_base({sides.stored}, "base", sides.head), example.is_reused) << example.why;
  }
}

class IdleAdapter final : public runner::Adapter {
 public:
  [[nodiscard]] runner::Launch launch(const runner::PlannedCase& /*planned*/,
                                      const runner::Stretch& /*stretch*/) const override {
    return {};
  }
};

TEST(RoundKinds, FollowWhatRunsOnBothSides) {
  runner::PlannedCase worker_case;
  worker_case.catalog = std::make_shared<runner::Catalog>();
  const auto harness_catalog = std::make_shared<runner::Catalog>();
  harness_catalog->adapter = std::make_shared<IdleAdapter>();
  runner::PlannedCase harness_case;
  harness_case.catalog = harness_catalog;
  const runner::PlannedCommand printing_command{.kind = runner::CommandKind::printing};
  const runner::PlannedCommand counted_command{.kind = runner::CommandKind::counted};
  const Runnable worker{.planned = &worker_case};
  const Runnable harness{.planned = &harness_case};
  const Runnable printing{.command = &printing_command};
  const Runnable counted{.command = &counted_command};

  struct Example {
    const char* why;
    Runnable base;
    Runnable head;
    const char* metric;
    RoundKind kind;
    judge::Scrutiny scrutiny = judge::Scrutiny::prove;
  };
  const std::vector<Example> examples{
      {"workers are sampled in turns", worker, worker, "time", RoundKind::workers},
      {"samples give no other metric", worker, worker, "peak_memory", RoundKind::readings},
      {"a confirmation repeats the reading", worker, worker, "time", RoundKind::readings,
       judge::Scrutiny::confirm},
      {"a harness gives every metric", harness, harness, "peak_memory", RoundKind::adapted},
      {"a count needs callgrind", harness, harness, "instructions", RoundKind::readings},
      {"the case moved to a harness", worker, harness, "time", RoundKind::readings},
      {"the case moved to a worker", printing, worker, "time", RoundKind::readings},
      {"commands run on both sides", printing, printing, "time", RoundKind::commands},
      {"one command is counted", printing, counted, "time", RoundKind::readings},
  };
  for (const Example& example : examples) {
    judge::Row row;
    row.metric = example.metric;
    EXPECT_EQ(round_kind_of(row, example.scrutiny, example.base, example.head), example.kind) << example.why;
  }
}

}  // namespace
}  // namespace pawl::flows
