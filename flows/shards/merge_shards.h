// Reads the output folders of a matrix's jobs, and merges them into one verdict.
#pragma once

#include <optional>

#include "core/io/files.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

struct Merged {
  judge::Verdict verdict;  // `head.commit` is the one commit that every job, and the plan, names.
  std::optional<int> pr;   // The number is only what the runs claim, and is not checked.
};

// `folder` holds, at any depth, each job's results.json and verdict.json, and perhaps plan.json. None of
// these is trusted. Throws InputError if one is wrong, or if there is neither a job nor a plan. Each of
// `machines` that has no job blocks.
[[nodiscard]] Merged merge_folder(const fs::path& folder, const std::vector<std::string>& machines);

}  // namespace pawl::flows
