// One verdict from the output folders of a matrix's jobs.
#pragma once

#include <optional>
#include <vector>

#include "core/io/files.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

struct Merged {
  judge::Verdict verdict;  // `head.commit` is the one commit that every job, and the plan, names.
  std::vector<Run> runs;   // Without the attempts that a re-run replaced. Empty if only the plan arrived.
  std::optional<int> pr;   // Only what the runs claim.
};

// `folder` holds, at any depth, each job's results.json and verdict.json, and perhaps plan.json. None
// of it is trusted. Throws InputError, also if it holds neither a job nor a plan.
[[nodiscard]] Merged merge_folder(const fs::path& folder);

}  // namespace pawl::flows
