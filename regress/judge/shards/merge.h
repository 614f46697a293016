// Merges the verdicts of a matrix's jobs into one.
#pragma once

#include <optional>
#include <vector>

#include "core/results/shard_plan.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

struct JobReport {
  Run run;
  std::optional<Verdict> verdict;  // There is none if the job ended before it judged.
};

struct MergedJobs {
  Verdict verdict;
  std::vector<Run> runs;  // Attempts that a re-run replaced are left out.
};

// The jobs and the plan must be of one commit. Each row stays as its job judged it, and each job or case that
// never reported gets a blocking row. Of two attempts with the same time, the later in `jobs` counts.
// `machines` must report too, whether or not the plan has them.
[[nodiscard]] MergedJobs merge_jobs(std::vector<JobReport> jobs, const std::optional<ShardPlan>& plan,
                                    const std::vector<std::string>& machines = {});

}  // namespace pawl::judge
