// Pruning deletes the old runs and samples that no verdict and no alert depends on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "regress/store/store.h"

namespace pawl::store {

struct PruneRules {
  Timestamp runs_before;
  Timestamp samples_before;
  bool dirty_too = false;  // Runs of uncommitted changes go as those of pull requests do.
  bool dry_run = false;
};

struct PrunedRun {
  std::string project;
  std::string id;
  std::string commit;
  Timestamp time;
  std::optional<int> pr;
  bool is_whole = false;  // True if the whole run goes, and false if only its samples do.
  std::int64_t measurements = 0;
  std::int64_t samples = 0;
  int row_id = 0;  // The run's id in pawl.runs.
};

// Prunes the project in one transaction, and returns what went, oldest first. Other jobs wait only for the
// last step.
[[nodiscard]] std::vector<PrunedRun> prune_project(Store& store, const std::string& project,
                                                   const PruneRules& rules);

// Lets new rows use the space of pruned ones, which the private server does not do by itself.
void reclaim_space(Store& store);

}  // namespace pawl::store
