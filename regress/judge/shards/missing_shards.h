// Finds which jobs of a matrix reported, and which did not.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/results/shard_plan.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

// This value of Shard::plan marks a run that a shard made of its base. The other shards need not have made
// one.
inline constexpr const char* kShardOfBase = "base";

// The jobs that split one selection on one machine.
struct MachineShards {
  std::string machine;           // The machine's name, or else its hardware, or empty if neither is needed.
  std::vector<const Run*> jobs;  // The newest attempt at each shard, by index. There is at least one.
  std::vector<Row> absent;       // A blocking row for each shard that did not report, or stopped early.

  [[nodiscard]] bool has_one_hardware() const;
  // Returns a name such as "shard 2/4 on arm".
  [[nodiscard]] std::string job_name(int index) const;
  // Returns a blocking row for something that these jobs should have reported.
  [[nodiscard]] Row absence(CaseId id, std::string note) const;
};

struct MissingShards {
  std::vector<MachineShards> machines;
  std::vector<Row> absent_machines;
};

// Says which split counts if a machine ran one selection twice, under different splits.
enum class Repeats { newest_counts, any_whole_one_counts };

// `runs` are of one commit, newest first. With a plan, the rows also name the absent machines and cases.
[[nodiscard]] MissingShards find_missing_shards(const std::vector<const Run*>& runs,
                                                const std::optional<ShardPlan>& plan, Repeats repeats);

[[nodiscard]] Row absence_row(CaseId id, std::string note);
[[nodiscard]] Row absent_machine(const std::string& name);

}  // namespace pawl::judge
