#include "flows/nightly/life_cycle.h"

#include <gtest/gtest.h>

namespace pawl::flows {
namespace {

class FakeMemory : public AlertMemory {
 public:
  bool update(const Edit& edit) override {
    if (!has_failed) edit(alerts_);
    return !has_failed;
  }
  void announce() override { ++announcements; }

  bool has_failed = false;
  int announcements = 0;
};

class LifeCycle : public testing::Test {
 protected:
  LifeCycle() {
    for (const char* commit : {"c0", "c1", "c2"}) line.add_child(commit);
  }

  static judge::LevelChange count_change(double before, double after, const std::string& good,
                                         const std::string& bad) {
    return {.series = {"box", {"work"}, "instructions"},
            .unit = "count",
            .before = before,
            .after = after,
            .evidence = judge::Evidence::exact,
            .good = good,
            .bad = bad};
  }

  FakeMemory memory;
  judge::OrderedCommits line;
  NightFindings regressed{.regressions = {count_change(100, 120, "c0", "c1")}};
};

TEST_F(LifeCycle, AnAlertOpensOnceAndItsRecoveryIsNoImprovement) {
  report::NightlyReport first;
  ASSERT_TRUE(advance_alerts(memory, regressed, line, nullptr, first));
  ASSERT_EQ(first.opened.size(), 1U);
  EXPECT_EQ(first.opened[0].commit, "c1");

  report::NightlyReport second;
  ASSERT_TRUE(advance_alerts(memory, regressed, line, nullptr, second));
  EXPECT_TRUE(second.opened.empty());
  EXPECT_EQ(second.still_open.size(), 1U);

  NightFindings fixed{.recoveries = regressed.regressions};
  fixed.recoveries[0].recovered_at = "c2";
  report::NightlyReport third{.improvements = {count_change(120, 100, "c1", "c2")}};
  ASSERT_TRUE(advance_alerts(memory, fixed, line, nullptr, third));
  EXPECT_EQ(third.recovered.size(), 1U);
  EXPECT_TRUE(third.improvements.empty());
  EXPECT_EQ(memory.announcements, 3);
}

TEST_F(LifeCycle, NothingIsAnnouncedThatTheMemoryDidNotTake) {
  memory.has_failed = true;
  report::NightlyReport night;
  EXPECT_FALSE(advance_alerts(memory, regressed, line, nullptr, night));
  EXPECT_EQ(memory.announcements, 0);
}

}  // namespace
}  // namespace pawl::flows
