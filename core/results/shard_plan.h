// The file in which one job fixes the split for all the jobs of a matrix. docs/github.md describes it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/results/run.h"
#include "core/text/json.h"

namespace pawl {

// A matrix of GitHub Actions may have this many jobs.
inline constexpr int kMostJobs = 256;

struct ShardPlan {
  std::string id;
  Timestamp time;
  std::optional<int> pr;
  int shards = 1;
  int machines = 1;
  std::vector<std::string> machine_names;  // Empty, or one name for each machine.
  Split split;

  // `index` is from 1 to `shards`.
  [[nodiscard]] Shard shard(int index) const;
  [[nodiscard]] bool is_followed_by(const Run& run) const;
};

// Returns a hash that is equal for plans that ask the same of every job.
[[nodiscard]] std::string plan_id(const ShardPlan& plan);

[[nodiscard]] std::string plan_file_text(const ShardPlan& plan);
// The file may come from a fork's job, so every field is checked. Throws InputError.
[[nodiscard]] ShardPlan read_plan_file(const JsonValue& document);

}  // namespace pawl
