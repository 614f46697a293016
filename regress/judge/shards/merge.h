// One verdict from those of a matrix's jobs.
#pragma once

#include <optional>
#include <vector>

#include "core/results/shard_plan.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

struct JobReport {
  Run run;
  std::optional<Verdict> verdict;  // Absent if the job ended before it judged.
};

struct MergedJobs {
  Verdict verdict;
  std::vector<Run> runs;  // Without the attempts that a re-run replaced.
};

// The jobs and the plan are of one commit. Each row stands as its job judged it, and whatever never
// reported gets a row that blocks. Of two attempts with the same time, the later in `jobs` counts.
[[nodiscard]] MergedJobs merge_jobs(std::vector<JobReport> jobs, const std::optional<ShardPlan>& plan);

}  // namespace pawl::judge
