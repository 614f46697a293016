#include "regress/judge/shards/merge.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "regress/judge/judge.h"
#include "regress/report/comment.h"
#include "regress/report/verdict_file.h"

namespace pawl::judge {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Shard 1 has "a", and shard 2 "b" and "c".
ShardPlan plan_for(int machines) {
  return {.id = "p",
          .shards = 2,
          .machines = machines,
          .split = {"c0ffee", {{{"a"}, 1}, {{"b"}, 2}, {{"c"}, 2}}}};
}

struct Job {
  Shard shard;
  std::string machine;
  std::string hardware = "xeon";
  double cost = 100;  // 100 at the base.
  int second = 0;
  std::vector<std::string> cases;  // By default, those of the plan.

  [[nodiscard]] JobReport report() const {
    std::vector<std::string> names = cases;
    if (names.empty()) names = shard.index == 1 ? std::vector<std::string>{"a"} : decltype(names){"b", "c"};
    const auto run = [&](double value) {
      pawl::Run made{.commit = "c0ffee",
                     .time = Timestamp(std::chrono::seconds(second)),
                     .hardware = {hardware},
                     .shard = shard,
                     .machine = machine};
      for (const std::string& name : names)
        made.results.push_back({.id = {name}, .metrics = {{"instructions", {"count", value}}}});
      return made;
    };
    Verdict verdict = judge_runs({run(100)}, {run(cost)}, {});
    verdict.base = {"ba5e"};
    verdict.head = {"c0ffee"};
    return {run(cost), verdict};
  }
};

Verdict merged(const std::vector<Job>& jobs, const std::optional<ShardPlan>& plan = std::nullopt) {
  std::vector<JobReport> reports;
  reports.reserve(jobs.size());
  for (const Job& job : jobs) reports.push_back(job.report());
  return merge_jobs(reports, plan).verdict;
}

std::vector<std::string> blockers(const Verdict& verdict) {
  std::vector<std::string> lines;
  for (const Row& row : verdict.rows) {
    if (row.blocks) lines.push_back(row.id.label() + ": " + row.note);
  }
  return lines;
}

TEST(Merge, ALoneJobKeepsItsVerdict) {
  JobReport job = Job{.cost = 150}.report();
  job.run.shard.reset();
  job.verdict.value().notes = {"one", "two"};
  EXPECT_EQ(report::verdict_file_text(merge_jobs({job}, {}).verdict),
            report::verdict_file_text(job.verdict.value()));
}

TEST(Merge, EverySetOfJobsButTheWholeOneFails) {
  const ShardPlan plan = plan_for(2);
  const std::vector<Job> all{{plan.shard(1), "x86"},
                             {plan.shard(2), "x86"},
                             {plan.shard(1), "arm", "neoverse"},
                             {plan.shard(2), "arm", "neoverse"}};
  std::mt19937 random(1);
  for (unsigned present = 0; present < 16; ++present) {
    std::vector<Job> jobs;
    for (unsigned i = 0; i < 4; ++i) {
      if ((present >> i) % 2 == 1) jobs.push_back(all[i]);
    }
    std::shuffle(jobs.begin(), jobs.end(), random);
    EXPECT_EQ(merged(jobs, plan).passed(), present == 15) << present;
    if (jobs.empty()) continue;
    EXPECT_EQ(merged(jobs).passed(), present == 15) << present << " without the plan";
  }
}

TEST(Merge, WhatNeverReportedIsNamed) {
  ShardPlan plan = plan_for(2);
  EXPECT_THAT(
      blockers(merged({{plan.shard(1), "x86"}}, plan)),
      ElementsAre("1 of 2 machines: only x86 reported", "shard 2/2 on x86: it never reported; it has b, c"));
  plan.machine_names = {"x86", "arm"};
  EXPECT_THAT(
      blockers(
          merged({{plan.shard(1), "x86"}, {.shard = plan.shard(2), .machine = "x86", .cases = {"b"}}}, plan)),
      ElementsAre("machine arm: none of its jobs reported", "c: shard 2/2 on x86 never reported it"));
}

TEST(Merge, AJobThatDidNotJudgeOrFinishDoesNotPass) {
  JobReport first = Job{{1, 2}}.report();
  JobReport second = Job{{2, 2}}.report();
  first.verdict.value().rows.clear();
  second.verdict.reset();
  EXPECT_THAT(blockers(merge_jobs({first, second}, {}).verdict),
              ElementsAre("a: shard 1/2 never judged it", HasSubstr("shard 2/2: it left results, but no")));
  second.run.interrupted = true;
  EXPECT_THAT(blockers(merge_jobs({Job{{1, 2}}.report(), second}, {}).verdict),
              ElementsAre("shard 2/2: it was stopped before its end"));
}

TEST(Merge, TheNewestAttemptCountsOnWhateverHardware) {
  const ShardPlan plan = plan_for(1);
  for (const double cost : {100, 200}) {
    const Verdict verdict = merged(
        {{plan.shard(1), "", "epyc", cost, 9}, {plan.shard(1), "", "xeon", 300 - cost, 1}, {plan.shard(2)}},
        plan);
    EXPECT_EQ(verdict.passed(), cost == 100);
    EXPECT_EQ(verdict.rows.size(), 3U);
    EXPECT_THAT(verdict.notes, ElementsAre(HasSubstr("Left out: 1 job")));
  }
}

TEST(Merge, AJobOfAnEarlierPlanFillsNoGap) {
  const ShardPlan plan = plan_for(1);
  ShardPlan earlier = plan;
  earlier.id = "earlier";
  const std::vector<Job> jobs{{earlier.shard(1)}, {earlier.shard(2)}, {.shard = plan.shard(1), .second = 5}};
  EXPECT_THAT(blockers(merged(jobs, plan)), ElementsAre(HasSubstr("shard 2/2")));
  EXPECT_THAT(blockers(merged(jobs)), ElementsAre("shard 2/2: it never reported"));
}

TEST(Merge, NamelessMachinesAreToldApartOnlyWhereAShardRepeats) {
  EXPECT_THAT(blockers(merged({{{1, 2}, "", "xeon"}, {{2, 2}, "", "epyc"}})), IsEmpty());
  EXPECT_THAT(blockers(merged({{{1, 2}, "", "xeon"}, {{1, 2}, "", "epyc"}, {{2, 2}, "", "epyc"}})),
              ElementsAre("shard 2/2 on xeon: it never reported"));
}

TEST(Merge, JobsOfDifferentSuitesDoNotReplaceEachOther) {
  JobReport slow = Job{.cost = 200, .cases = {"slow"}}.report();
  slow.run.selection.suites = {"other"};
  EXPECT_THAT(blockers(merge_jobs({slow, Job{.second = 5}.report()}, {}).verdict), ElementsAre("slow: "));
}

TEST(Merge, MachinesWithOneHardwareBothCount) {
  EXPECT_THAT(blockers(merged({{{}, "gcc", "xeon", 200}, {{}, "clang", "xeon", 100, 5}})),
              ElementsAre("a: from the job on gcc"));
}

TEST(Merge, ANoteSaysWhoseItIsUnlessItIsEveryJobs) {
  std::vector<JobReport> jobs;
  for (const char* machine : {"arm", "x86"}) {
    for (const int index : {1, 2}) {
      jobs.push_back(Job{{index, 2}, machine, machine}.report());
      jobs.back().verdict.value().notes = {"Shared."};
    }
  }
  jobs[0].verdict.value().has_baseline = jobs[1].verdict.value().has_baseline = false;
  jobs[3].verdict.value().notes.emplace_back("Slow.");
  const Verdict verdict = merge_jobs(jobs, {}).verdict;
  EXPECT_TRUE(verdict.has_baseline);
  EXPECT_THAT(verdict.notes,
              ElementsAre("From arm: There is no baseline yet.", "Shared.", "From shard 2/2 on x86: Slow."));
}

TEST(Merge, AnAbsurdShardCountStaysSmall) {
  const Verdict verdict = merged({{{1, std::numeric_limits<int>::max()}}});
  EXPECT_EQ(blockers(verdict).size(), kMostJobs + 1U);
  EXPECT_EQ(blockers(verdict).back(), "2147483390 more shards: they never reported");
}

TEST(Merge, TheCommentSaysHowEachHardwareFared) {
  EXPECT_THAT(report::comment_body(merged({{{}, "arm", "neoverse"}, {{}, "x86", "xeon", 200}})),
              HasSubstr("| `xeon` | ❌ 1 regressed |\n| `neoverse` | ✅ 1 unchanged |\n"));
}

// The upper end of the first case's interval, in a job that has `cases` of a matrix of `shard`.
double reach(int cases, const std::optional<Shard>& shard, Evidence evidence) {
  pawl::Run run{.shard = shard};
  JudgeOptions options;
  options.history.commits = {"c"};
  for (int i = 0; i < cases; ++i) {
    const SeriesId series{"", {std::to_string(i)}, "time"};
    run.results.push_back({.id = series.id, .metrics = {{"time", {"ns", 100}}}});
    std::mt19937 random(1);
    std::normal_distribution<double> noise(0, 0.02);
    for (int k = 0; k < 30; ++k) {
      if (evidence == Evidence::paired) {
        options.pairs[series].rounds.push_back(summarise_round({100}, {100 * std::exp(noise(random))}));
      } else {
        SeriesValues& past = options.history.series[series];
        past.kind.unit = "ns";
        past.add(0, 100 * (1 + noise(random)), "ns");
      }
    }
  }
  const Row row = judge_runs({run}, {run}, options).rows.at(0);
  EXPECT_EQ(row.evidence, evidence);
  return row.interval.value().high;
}

TEST(Merge, TheJobsOfAMatrixShareOneBudgetOfFalseAlarms) {
  for (const Evidence evidence : {Evidence::paired, Evidence::history}) {
    const double in_matrix = reach(2, Shard{1, 4, 3}, evidence);
    EXPECT_EQ(in_matrix, reach(24, {}, evidence));
    EXPECT_GT(in_matrix, reach(2, {}, evidence));
  }
}

}  // namespace
}  // namespace pawl::judge
